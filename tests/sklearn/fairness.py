"""Fairness gaps from Fairlearn, and the report's Wilson intervals from SciPy."""

from functools import partial

from fairlearn import metrics as fl
from inputs import sample, synthetic
from scipy.stats import binomtest
from sklearn.metrics import precision_score
from slt import repeated

predictive_parity = partial(fl.make_derived_metric, metric=precision_score)

GAPS = {
    "demographic_parity_diff": fl.demographic_parity_difference,
    "demographic_parity_ratio": fl.demographic_parity_ratio,
    "equal_opportunity_diff": fl.equal_opportunity_difference,
    "equal_opportunity_ratio": fl.equal_opportunity_ratio,
    "equalized_odds_diff": fl.equalized_odds_difference,
    "equalized_odds_ratio": fl.equalized_odds_ratio,
    "predictive_parity_diff": predictive_parity(transform="difference"),
    "predictive_parity_ratio": predictive_parity(transform="ratio"),
}
# Each rate is the share of ones among some of a group's rows.
RATES = {
    "base_rate": lambda t: t.y,
    "selection_rate": lambda t: t.p,
    "tpr": lambda t: t.p[t.y == 1],
    "fnr": lambda t: 1 - t.p[t.y == 1],
    "fpr": lambda t: t.p[t.y == 0],
    "precision": lambda t: t.y[t.p == 1],
}


def gaps(attributes, pred="p", truth="y", options="", predict=lambda t: t.p):
    group = attributes[0] if len(attributes) == 1 else f"struct({', '.join(attributes)})"

    def call(name):
        columns = pred if name.startswith("demographic") else f"{pred}, {truth}"
        return f"{name}({columns}, {group}{options})"

    def reference(gap):
        return lambda t, w: gap(t.y, predict(t), sensitive_features=t[attributes], sample_weight=w)

    return {call(name): reference(gap) for name, gap in GAPS.items()}


def report(outcomes, reference=None):
    def rows(t):
        groups = dict(list(t.groupby("team")))
        base = groups[reference or t.groupby("team").size().idxmax()]
        for name, group in groups.items():
            ones = outcomes(group)
            interval = binomtest(ones.sum(), len(ones)).proportion_ci(method="wilson")
            yield name, len(group), ones.mean(), *interval, ones.mean() / outcomes(base).mean()

    return repeated(rows)


def gaps_and_report():
    source = synthetic("binary")
    yield from source.numbers(gaps(["team"]))
    yield from source.numbers(gaps(["shift"], "p_text", "y_text", ", positive => 'spam'"))
    yield from source.numbers(
        gaps(["team"], "tied", options=", threshold => 0.4", predict=lambda t: 1 * (t.tied >= 0.4))
    )
    yield from synthetic("binary", key="shift").numbers(gaps(["team", "slice"]))
    yield from sample("preds.csv", "class").numbers(gaps(["sex"]))

    whole = synthetic("binary", key="shift", weight="times")
    for rate, outcomes in RATES.items():
        fields = f'"group", n, {rate}, {rate}_low, {rate}_high, {rate}_ratio'
        for reference, option in [(None, ""), ("red", ", reference => 'red'")]:
            call = f"fairness_report(p, y, team{option})"
            yield from whole.table(call, report(outcomes, reference), '"group"', fields)
