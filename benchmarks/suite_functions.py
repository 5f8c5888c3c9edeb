"""Each of scikit-learn's functions beside ours of the same name."""

import itertools
from functools import partial

import data
import numpy as np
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
    "mean_poisson_deviance",
    "mean_gamma_deviance",
    "mean_tweedie_deviance",
    "d2_tweedie_score",
    "d2_absolute_error_score",
    "d2_pinball_score",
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
    "d2_log_loss_score",
    "d2_brier_score",
    "det_curve",
    "confusion_matrix_at_thresholds",
    "metric_at_thresholds",
    "hinge_loss",
]
CLASS_SCORE_FUNCTIONS = ["top_k_accuracy_score", "hinge_loss"]
RANKING_FUNCTIONS = [
    "dcg_score",
    "ndcg_score",
    "coverage_error",
    "label_ranking_loss",
    "label_ranking_average_precision_score",
]
NEED_AN_AVERAGE = ["precision_score", "recall_score", "f1_score", "fbeta_score", "jaccard_score"]
OPTIONS = {
    "fbeta_score": {"beta": 2},
    "classification_report": {"output_dict": True},
    "roc_curve": {"drop_intermediate": False},
    "mean_tweedie_deviance": {"power": 1.5},
    "d2_tweedie_score": {"power": 1.5},
    "d2_pinball_score": {"alpha": 0.9},
}
# scikit-learn subtracts running sums of weights, which costs its smallest counts some digits.
TOLERANCES = {"det_curve": 1e-7, "confusion_matrix_at_thresholds": 1e-7}


def class_scores(n, classes=10):
    """Here and below, `n` counts the scores."""
    rng = np.random.default_rng(6)
    y = rng.integers(classes, size=n // classes)
    return y, rng.normal(y[:, None] == np.arange(classes))


def rankings(n, most_gain):
    """scikit-learn takes the rows one by one in Python, so a million short ones would take it minutes."""
    rng = np.random.default_rng(7)
    width = 10 if n < M else 100
    y = rng.integers(most_gain + 1, size=(n // width, width))
    return y, rng.normal(y)


def arguments_for(name, kind, n):
    if name in VALUE_FUNCTIONS:
        return data.values(n)
    if name in RANKING_FUNCTIONS:
        return rankings(n, 3 if "dcg" in name else 1)
    if name in CLASS_SCORE_FUNCTIONS and kind:
        return class_scores(n)
    if name == "metric_at_thresholds":  # it makes a pass for each distinct score, so there are only three
        y, p = data.scores(n)
        return y, np.round(2 * p) / 2
    return data.scores(n) if name in SCORE_FUNCTIONS else data.labels(n, kind)


def call_of(library, name, y, p, options):
    if name == "metric_at_thresholds":
        options = options | {"metric_func": library.accuracy_score}
    return partial(getattr(library, name), y, p, **options)


def beside_sklearn(name, kind, weighted, n):
    y, p = arguments_for(name, kind, n)
    options = dict(OPTIONS.get(name, {}))
    if weighted:
        options["sample_weight"] = data.weights(len(y))
    if kind == "10 classes" and name in NEED_AN_AVERAGE:
        options["average"] = "macro"
    if kind == "ties ignored":
        options["ignore_ties"] = True
    return {US: call_of(fm, name, y, p, options), SKLEARN: call_of(sk, name, y, p, options)}


def jobs():
    families = (
        (VALUE_FUNCTIONS, ""),
        ([*LABEL_FUNCTIONS, "class_likelihood_ratios"], "binary"),
        (LABEL_FUNCTIONS, "10 classes"),
        (SCORE_FUNCTIONS, ""),
        (CLASS_SCORE_FUNCTIONS, "10 classes"),
        (RANKING_FUNCTIONS, ""),
        (["dcg_score", "ndcg_score"], "ties ignored"),
    )
    for n, (names, kind) in itertools.product((1000, 10 * M), families):
        for name, weighted in itertools.product(names, ("", "weighted")):
            if weighted and name == "max_error":
                continue
            if weighted and name in RANKING_FUNCTIONS and n > M:  # slow, and the weights are a hundredth of the data
                continue
            job = Job(name_from(name, kind, weighted), n, partial(beside_sklearn, name, kind, weighted))
            yield job._replace(tolerance=TOLERANCES.get(name, job.tolerance)) if weighted else job
