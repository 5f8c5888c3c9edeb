"""Exact, streaming evaluation metrics. Results never depend on chunks, threads or row order."""

from . import _numba_api, reference, tuning
from ._by_name.bootstrap import Interval, bootstrap
from ._by_name.score import score, score_many
from ._classification.accumulator import ClassificationAccumulator
from ._classification.report import ClassificationReport
from ._errors import UndefinedMetricWarning
from ._groups.accumulator import GroupedAccumulator, score_groups
from ._metrics import greater_is_better
from ._plots import plot_predictions
from ._regression.accumulator import RegressionAccumulator
from ._regression.report import RegressionReport
from ._reports import classification, regression, thresholds
from ._scores.thresholds import ThresholdReport
from ._sklearn_api.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from ._sklearn_api.areas import average_precision_score, roc_auc_score
from ._sklearn_api.curves import auc, precision_recall_curve, roc_curve
from ._sklearn_api.losses import brier_score_loss, log_loss
from ._sklearn_api.regression import (
    explained_variance_score,
    max_error,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_pinball_loss,
    mean_squared_error,
    mean_squared_log_error,
    median_absolute_error,
    r2_score,
    root_mean_squared_error,
    root_mean_squared_log_error,
)
from ._sklearn_api.report import classification_report
from ._sklearn_api.setwise import (
    f1_score,
    fbeta_score,
    jaccard_score,
    multilabel_confusion_matrix,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from ._threads import get_num_threads, set_num_threads

__version__ = "0.1.0"
__all__ = [
    "ClassificationAccumulator",
    "ClassificationReport",
    "GroupedAccumulator",
    "Interval",
    "RegressionAccumulator",
    "RegressionReport",
    "ThresholdReport",
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "bootstrap",
    "brier_score_loss",
    "classification",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "explained_variance_score",
    "f1_score",
    "fbeta_score",
    "get_num_threads",
    "greater_is_better",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "max_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_pinball_loss",
    "mean_squared_error",
    "mean_squared_log_error",
    "median_absolute_error",
    "multilabel_confusion_matrix",
    "plot_predictions",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "r2_score",
    "recall_score",
    "reference",
    "regression",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
    "score",
    "score_groups",
    "score_many",
    "set_num_threads",
    "thresholds",
    "tuning",
    "zero_one_loss",
]

_numba_api.register()
