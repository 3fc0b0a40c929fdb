"""Freeze the answers of scikit-learn, SciPy and Fairlearn as the .slt files beside this script.

Run `python tests/sklearn/freeze.py` with the packages of benches/requirements.txt.
"""

import warnings

import fairness
import inputs
import labels
import numeric
import scores
import slt

FILES = {
    "binary_labels": labels.binary,
    "many_labels": labels.many,
    "scores": scores.binary,
    "class_scores": scores.per_class,
    "probabilities": numeric.probabilities,
    "regression": numeric.regression,
    "ranking": numeric.ranking,
    "fairness": fairness.gaps_and_report,
}

if __name__ == "__main__":
    # The inputs have such classes on purpose.
    warnings.filterwarnings("ignore", "y_pred contains classes not in y_true")
    # Float32 probabilities sum to 1 only in Float32.
    warnings.filterwarnings("ignore", "The y_prob values do not sum to one")
    inputs.write()
    for name, queries in FILES.items():
        slt.write(name, queries())
