"""The table of metrics. Everything that takes a metric's name reads it."""

from typing import Any, NamedTuple

from ._classification.formulas import COUNTS
from ._classification.scores import NAMES
from ._errors import unknown_name
from ._regression.request import REPORTED

VALUE, LABEL, SCORE = "value", "label", "score"  # what a prediction is


class Metric(NamedTuple):
    kind: str
    direction: int  # 1 if greater is better, -1 if less is, 0 if neither


_GAINS, _LABEL_LOSSES = ("r2", "adjusted_r2", "explained_variance"), ("fpr", "fnr")
_UNDIRECTED = ("mean_residual", "ss_tot", *COUNTS)

METRICS = {
    **{name: Metric(VALUE, 1 if name in _GAINS else -1) for name in REPORTED},
    **{name: Metric(LABEL, -1 if name.startswith(_LABEL_LOSSES) else 1) for name in NAMES},
    "roc_auc": Metric(SCORE, 1),
    "average_precision": Metric(SCORE, 1),
    "log_loss": Metric(SCORE, -1),
    "brier": Metric(SCORE, -1),
}
METRICS |= {name: METRICS[name]._replace(direction=0) for name in _UNDIRECTED}


def metric_named(name: Any) -> Metric:
    if not isinstance(name, str):
        raise TypeError(f"A metric is given by its name, such as 'rmse' or 'f1'. Got {name!r} instead.")
    if name not in METRICS:
        raise ValueError(unknown_name("metric", name, METRICS))
    return METRICS[name]


def greater_is_better(metric: str) -> bool:
    """Whether a higher value of the metric means a better model. A metric with no direction is an error.

    >>> greater_is_better("rmse"), greater_is_better("f1_macro")
    (False, True)
    """
    if metric == "n" or not metric_named(metric).direction:
        raise ValueError(f"{metric} has no direction, so it is no objective: neither higher nor lower is better.")
    return METRICS[metric].direction > 0
