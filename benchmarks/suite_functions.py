"""Each of scikit-learn's functions beside ours of the same name."""

import itertools
from functools import partial

import data
from job import SKLEARN, US, Job, M, name_from
from sklearn import metrics as sk

import fastmetrics as fm

VALUE_FUNCTIONS = [
    "mean_absolute_error",
    "mean_squared_error",
    "root_mean_squared_error",
    "mean_absolute_percentage_error",
    "mean_squared_log_error",
    "root_mean_squared_log_error",
    "r2_score",
    "explained_variance_score",
    "max_error",
    "mean_pinball_loss",
    "median_absolute_error",
]
LABEL_FUNCTIONS = [
    "confusion_matrix",
    "multilabel_confusion_matrix",
    "accuracy_score",
    "balanced_accuracy_score",
    "precision_score",
    "recall_score",
    "f1_score",
    "fbeta_score",
    "precision_recall_fscore_support",
    "jaccard_score",
    "matthews_corrcoef",
    "cohen_kappa_score",
    "hamming_loss",
    "zero_one_loss",
    "classification_report",
]
SCORE_FUNCTIONS = [
    "roc_auc_score",
    "average_precision_score",
    "roc_curve",
    "precision_recall_curve",
    "log_loss",
    "brier_score_loss",
]
NEED_AN_AVERAGE = ["precision_score", "recall_score", "f1_score", "fbeta_score", "jaccard_score"]
OPTIONS = {
    "fbeta_score": {"beta": 2},
    "classification_report": {"output_dict": True},
    "roc_curve": {"drop_intermediate": False},
}


def beside_sklearn(name, kind, weighted, n):
    if name in VALUE_FUNCTIONS:
        y, p = data.values(n)
    elif name in SCORE_FUNCTIONS:
        y, p = data.scores(n)
    else:
        y, p = data.labels(n, kind)
    options = dict(OPTIONS.get(name, {}))
    if weighted:
        options["sample_weight"] = data.weights(n)
    if kind == "10 classes" and name in NEED_AN_AVERAGE:
        options["average"] = "macro"
    return {US: partial(getattr(fm, name), y, p, **options), SKLEARN: partial(getattr(sk, name), y, p, **options)}


def jobs():
    families = (
        (VALUE_FUNCTIONS, ""),
        (LABEL_FUNCTIONS, "binary"),
        (LABEL_FUNCTIONS, "10 classes"),
        (SCORE_FUNCTIONS, ""),
    )
    for n, (names, kind) in itertools.product((1000, 10 * M), families):
        for name, weighted in itertools.product(names, ("", "weighted")):
            if not (weighted and name == "max_error"):
                yield Job(name_from(name, kind, weighted), n, partial(beside_sklearn, name, kind, weighted))
