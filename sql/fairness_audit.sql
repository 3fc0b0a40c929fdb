-- Does the model treat groups alike?
--   evalql examples/data/preds.csv -f sql/fairness_audit.sql

-- A gap whose interval reaches parity (0 for a difference, 1 for a ratio) may be chance.
SELECT demographic_parity_ratio_ci(p, sex) AS selection_ratio,
       equalized_odds_diff_ci(p, y, sex) AS odds_gap
FROM preds;

-- The rates behind the gaps, for each intersection that is large enough to judge.
SELECT "group", n, selection_rate, tpr, tpr_low, tpr_high, fpr
FROM (SELECT fairness_report(p, y, struct(sex, class), min_rows => 50).* FROM preds);
