"""The metrics again, short, slow and obvious: whole-array NumPy, `math.fsum` and fractions.

The kernels give these very bits. Only the logarithm is shared with them. Input is taken to be clean.
"""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._kernels.logarithm import log_ratio
from ._metrics.bound import MetricLike, bound_metrics
from ._metrics.custom import CustomDeclaration
from ._metrics.kinds import VALUES

__all__ = [
    "average_precision",
    "brier",
    "classification",
    "huber",
    "linear_kappa",
    "log_loss",
    "median_ae",
    "pearson",
    "pinball",
    "quadratic_kappa",
    "regression",
    "roc_auc",
    "score",
]
_LEAST_NORMAL = 2.0**-1022
_NAN = math.nan


def _float(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _sum(terms: NDArray[Any]) -> float:
    if not np.isfinite(terms).all():
        return math.inf
    try:
        return math.fsum(terms.tolist())
    except OverflowError:
        return _float(sum(map(Fraction, terms.tolist()), Fraction()))


def _weights(sample_weight: Any, n: int) -> NDArray[np.float64]:
    return np.ones(n) if sample_weight is None else np.asarray(sample_weight, np.float64).ravel()


def _divide(top: float, bottom: float) -> float:
    return _NAN if math.isinf(bottom) else float(np.float64(top) / bottom)


def _centred(values: NDArray[np.float64], w: NDArray[np.float64]) -> tuple[float, float]:
    """The weighted sum of squares about the mean, and a bound on it if it underflows, else 0."""
    if not np.isfinite(values).all():
        return math.inf, 0.0
    pairs = [(Fraction(weight), Fraction(value)) for weight, value in zip(w.tolist(), values.tolist(), strict=True)]
    weight, linear, square = (sum((u * x**power for u, x in pairs), Fraction()) for power in range(3))
    exact = (weight * square - linear**2) / weight
    return _float(exact), _LEAST_NORMAL if exact and _float(exact) < _LEAST_NORMAL else 0.0


def _one_output(y: Any, p: Any, w: Any, weighted: bool, n_features: int | None, zero_actual: str) -> dict[str, float]:
    e, n, weight = y - p, len(y), _sum(w)

    def total(base: NDArray[Any], squared: bool = False) -> tuple[float, float]:
        """A sum of terms that are not negative, and a bound on it if underflow spoiled it, else 0."""
        value = _sum(w * (base * base if squared else base))
        floor = _LEAST_NORMAL * ((max(n, weight) if weight < math.inf else n) if squared else n * weighted)
        return value, floor if base.any() and value < floor else 0.0

    def sure(checked: tuple[float, float]) -> float:
        return _NAN if checked[1] else checked[0]

    def explained(top: tuple[float, float], bottom: tuple[float, float]) -> float:
        if n < 2 or bottom[1] or math.isinf(bottom[0]):
            return _NAN
        if bottom[0] == 0:
            return float(top == (0, 0))
        return _NAN if top[1] * 2.0**56 > bottom[0] else 1 - _divide(top[0], bottom[0])

    ratio = np.where(y == 0, np.where((e == 0) | (zero_actual == "skip"), 0.0, np.inf), e / y)
    ratio_weight = sure(total(1.0 * (y != 0))) if zero_actual == "skip" else weight
    scale = np.abs(y) + np.abs(p)
    symmetric = np.where(e == 0, 0.0, np.where(scale < np.inf, np.abs(e) / scale * 2, np.inf))
    in_domain = min(y.min(), p.min()) > -1
    absolute, squares, spread = sure(total(np.abs(e))), total(e, squared=True), _centred(y, w)
    absolute_actual = sure(total(np.abs(y)))

    mse, mape, r2 = (
        _divide(sure(squares), weight),
        _divide(sure(total(np.abs(ratio))), ratio_weight),
        explained(squares, spread),
    )
    msle = _divide(sure(total(log_ratio(y + 1, p + 1, e), squared=True)), weight) if in_domain else _NAN
    metrics = {
        "mae": _divide(absolute, weight),
        "mse": mse,
        "rmse": math.sqrt(mse),
        "max_error": float(np.abs(e).max()),
        "mean_residual": _divide(_sum(w * e), weight) if np.isfinite(w * e).all() and absolute == absolute else _NAN,
        "mape": mape,
        "mape_percent": 100 * mape,
        "rmspe": math.sqrt(_divide(sure(total(ratio, squared=True)), ratio_weight)),
        "smape": _divide(sure(total(symmetric)), weight),
        "wape": 0.0 if absolute == 0 == absolute_actual else _divide(absolute, absolute_actual),
        "msle": msle,
        "rmsle": math.sqrt(msle),
        "ss_res": sure(squares),
        "ss_tot": sure(spread),
        "r2": r2,
    }
    if n_features is not None:
        metrics["adjusted_r2"] = 1 - (1 - r2) * (n - 1) / (n - n_features - 1) if n > n_features + 1 else _NAN
    return metrics | {"explained_variance": explained(_centred(e, w), spread)}


def regression(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    metrics: Any = None,
    n_features: int | None = None,
    zero_actual: str = "inf",
    nan_policy: str = "raise",
) -> dict[str, Any]:
    """What `fm.regression(...).to_dict()` gives."""
    y, p = (np.asarray(side, np.float64).reshape(len(side), -1) for side in (y_true, y_pred))
    w = _weights(sample_weight, len(y))
    kept = (w > 0) & ~(np.isnan(y) | np.isnan(p)).any(axis=1) if nan_policy == "omit" else w > 0
    with np.errstate(all="ignore"):
        outputs = [
            _one_output(y[kept, j], p[kept, j], w[kept], sample_weight is not None, n_features, zero_actual)
            for j in range(y.shape[1])
        ]
    names = (
        outputs[0]
        if metrics is None
        else [name for name in ([metrics] if isinstance(metrics, str) else metrics) if name != "n"]
    )
    return {"n": int(kept.sum())} | {
        name: outputs[0][name] if len(outputs) == 1 else np.array([one[name] for one in outputs]) for name in names
    }


def _values(y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    """The rows of one output that have weight."""
    w = _weights(sample_weight, len(y_true))
    return np.asarray(y_true, np.float64)[w > 0], np.asarray(y_pred, np.float64)[w > 0], w[w > 0]


def pinball(y_true: Any, y_pred: Any, *, alpha: float = 0.5, sample_weight: Any = None) -> float:
    y, p, w = _values(y_true, y_pred, sample_weight)
    return _sum(w * ((y - p) * np.where(y < p, alpha - 1, alpha))) / _sum(w)


def huber(y_true: Any, y_pred: Any, *, delta: float = 1.0, sample_weight: Any = None) -> float:
    y, p, w = _values(y_true, y_pred, sample_weight)
    miss = np.abs(y - p)
    return _sum(w * np.where(miss <= delta, miss / 2 * miss, delta * (miss - delta / 2))) / _sum(w)


def pearson(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    y, p, w = (np.array(list(map(Fraction, side.tolist()))) for side in _values(y_true, y_pred, sample_weight))
    y, p = (side - (w * side).sum() / w.sum() for side in (y, p))
    exact = [(w * a * b).sum() for a, b in ((y, p), (y, y), (p, p))]
    together, *spreads = rounded = list(map(_float, exact))
    is_in_range = all(not e or _LEAST_NORMAL <= abs(r) < math.inf for e, r in zip(exact, rounded, strict=True))
    if not (is_in_range and all(spreads)):
        return _NAN
    return math.copysign(min(math.sqrt(together / spreads[0] * (together / spreads[1])), 1.0), together)


def median_ae(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    y, p, w = _values(y_true, y_pred, sample_weight)
    errors, half = np.abs(y - p), _sum(w) / 2
    slack = half * 2.0**-52  # weights that balance to rounding count as balanced
    low, high = (min(e for e in errors if _sum(w[errors <= e]) >= limit) for limit in (half - slack, half + 2 * slack))
    return float(low if low == high else low / 2 + high / 2)


def _ratios(
    counts: list[Fraction], fill: float, multilabel: bool = False, beta: float | None = None
) -> dict[str, float]:
    tp, fp, fn, tn = map(float, counts)
    terms = {
        "precision": (tp, tp + fp),
        "recall": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "npv": (tn, tn + fn),
        "fpr": (fp, fp + tn),
        "fnr": (fn, fn + tp),
        "jaccard": (tp, tp + fn + fp),
    }
    tp, fp, fn = (count * 2.0**60 for count in (tp, fp, fn))  # so that the least weights do not underflow
    squares = {"f05": 0.25, "f1": 1.0, "f2": 4.0} | ({} if beta is None else {"fbeta": beta * beta})
    terms |= {name: ((1 + b2) * tp, (1 + b2) * tp + b2 * fn + fp) for name, b2 in squares.items()}
    scores = {name: top / bottom if bottom else fill for name, (top, bottom) in terms.items()}
    if any(counts[:3]):
        return scores
    kept = ("specificity", "npv", "fpr") if multilabel else ()  # a column of only 0 has its true negatives
    return {name: score if name in kept else _NAN for name, score in scores.items()}


def _mean(values: list[float], weights: list[float] | None = None) -> float:
    pairs = [
        (value, weight * 2.0**60)
        for value, weight in zip(values, weights or [0.0] * len(values), strict=True)
        if value == value
    ]
    if weight := math.fsum(weight for _, weight in pairs):
        return math.fsum(value * weight for value, weight in pairs) / weight
    return math.fsum(value for value, _ in pairs) / len(pairs) if pairs else _NAN


def _of_classes(
    shown: list[list[Fraction]],
    positive: list[Fraction] | None,
    fill: float,
    number: type[int] | type[float],
    beta: float | None,
    multilabel: bool = False,
) -> dict[str, Any]:
    """From the tp, fp, fn and tn of each class that is shown, and of the positive one."""
    result: dict[str, Any] = {}
    if positive is not None:
        result |= _ratios(positive, fill, multilabel, beta)
        result |= zip(
            ("tp", "fp", "fn", "tn", "support"), map(number, [*positive, positive[0] + positive[2]]), strict=True
        )
    occurring = [counts for counts in shown if multilabel or any(counts[:3])]
    per_class, support = (
        [_ratios(one, fill, multilabel, beta) for one in occurring],
        [float(one[0] + one[2]) for one in occurring],
    )
    for name, pooled in _ratios(
        [sum((one[i] for one in occurring), Fraction()) for i in range(4)], fill, multilabel, beta
    ).items():
        values = [one[name] for one in per_class]
        result |= {f"{name}_macro": _mean(values), f"{name}_micro": pooled, f"{name}_weighted": _mean(values, support)}
    return result


def _multilabel(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    labels: Any,
    pos_label: Any,
    fill: float,
    number: type[int] | type[float],
    beta: float | None,
) -> dict[str, Any]:
    y, p = np.asarray(y_true, np.float64), np.asarray(y_pred, np.float64)
    w = _weights(sample_weight, len(y))
    kept = (w > 0) & ~np.isnan(y + p).any(axis=1)
    y, p, w = y[kept] == 1, p[kept] == 1, w[kept]

    def weight(rows: NDArray[np.bool_]) -> Fraction:
        return sum(map(Fraction, w[rows].tolist()), Fraction())

    counts = [[weight(a & b), weight(~a & b), weight(a & ~b), weight(~a & ~b)] for a, b in zip(y.T, p.T, strict=True)]
    shown = counts if labels is None else [counts[column] for column in labels]
    overall = {"n": len(y), "accuracy": float(weight((y == p).all(axis=1))) / float(weight(w > 0))}
    return overall | _of_classes(
        shown, None if pos_label is None else counts[pos_label], fill, number, beta, multilabel=True
    )


def classification(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    ignore_label: Any = None,
    zero_division: Any = "warn",
    nan_policy: str = "raise",
    multilabel: bool | None = None,
    beta: float | None = None,
) -> dict[str, Any]:
    """What `fm.classification(...).to_dict()` gives, and with `beta` also `fbeta` and its averages."""
    fill, number = 0.0 if zero_division == "warn" else float(zero_division), int if sample_weight is None else float
    if multilabel:
        return _multilabel(y_true, y_pred, sample_weight, labels, pos_label, fill, number, beta)
    y, p = (np.asarray(side, object).ravel().tolist() for side in (y_true, y_pred))
    rows = [
        row
        for row in zip(y, p, _weights(sample_weight, len(y)).tolist(), strict=True)
        if row[2] > 0 and row[0] != ignore_label
    ]
    if nan_policy == "omit":
        rows = [row for row in rows if all(label is not None and label == label for label in row[:2])]
    actual, predicted, hits = (defaultdict[Any, Fraction](Fraction) for _ in range(3))
    for a, b, weight in rows:
        actual[a] += Fraction(weight)
        predicted[b] += Fraction(weight)
        hits[a] += Fraction(weight) * (a == b)
    classes = sorted({*actual, *predicted})
    shown = [label for label in (classes if labels is None else labels) if label != ignore_label]
    total, correct = sum(actual.values(), Fraction()), sum(hits.values(), Fraction())

    def counts(label: Any) -> list[Fraction]:
        tp = hits[label]
        return [tp, predicted[label] - tp, actual[label] - tp, total - predicted[label] - actual[label] + tp]

    recalls = [_ratios(counts(label), _NAN)["recall"] for label in shown]
    by_chance = sum(actual[label] * predicted[label] for label in classes)
    covariance = correct * total - by_chance
    spreads = [total**2 - sum(side[label] ** 2 for label in classes) for side in (actual, predicted)]
    result: dict[str, Any] = {
        "n": len(rows),
        "accuracy": float(correct) / float(total),
        "balanced_accuracy": _mean(recalls) if sum(map(bool, actual.values())) > 1 else _NAN,
        "mcc": math.copysign(
            math.sqrt(math.prod(float(covariance / spread) for spread in spreads)), -1 if covariance < 0 else 1
        )
        if all(spreads)
        else fill,
        "kappa": float(covariance / (total**2 - by_chance)) if total**2 != by_chance else fill,
    }
    has_positive = pos_label is not None or set(shown) <= {0, 1} or set(shown) <= {-1, 1}
    positive = counts(1 if pos_label is None else pos_label) if has_positive else None
    return result | _of_classes(list(map(counts, shown)), positive, fill, number, beta)


def _graded_kappa(y_true: Any, y_pred: Any, labels: Any, sample_weight: Any, power: int) -> float:
    rows = [row for row in zip(y_true, y_pred, _weights(sample_weight, len(y_true)).tolist(), strict=True) if row[2]]
    grades = sorted({label for row in rows for label in row[:2]}) if labels is None else list(labels)
    matrix = np.full((len(grades), len(grades)), Fraction())
    for a, b, weight in rows:
        if a in grades and b in grades:
            matrix[grades.index(a), grades.index(b)] += Fraction(weight)
    costs = (abs(np.arange(len(grades))[:, None] - np.arange(len(grades))) ** power).astype(object)
    by_chance = (np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) * costs).sum()
    return float(1 - (matrix * costs).sum() * matrix.sum() / by_chance) if by_chance else 0.0


def linear_kappa(y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None) -> float:
    return _graded_kappa(y_true, y_pred, labels, sample_weight, 1)


def quadratic_kappa(y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None) -> float:
    return _graded_kappa(y_true, y_pred, labels, sample_weight, 2)


def _scored(y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    scores = np.asarray(y_score, np.float64)
    w = _weights(sample_weight, len(scores))
    return (np.asarray(y_true) == (1 if pos_label is None else pos_label))[w > 0], scores[w > 0], w[w > 0]


def _curve(y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any) -> tuple[Any, Any]:
    """tp and fp above all the scores, and then at each from the highest down."""
    positive, scores, w = _scored(y_true, y_score, pos_label, sample_weight)
    thresholds = [np.inf, *np.unique(scores)[::-1]]
    tp, fp = (
        np.array([_sum(w[side & (scores >= threshold)]) for threshold in thresholds]) for side in (positive, ~positive)
    )
    return tp, fp


def roc_auc(y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None) -> float:
    tp, fp = (np.ldexp(side, -math.frexp(side[-1])[1]) for side in _curve(y_true, y_score, pos_label, sample_weight))
    return float(_sum(np.diff(fp) * (tp[1:] + tp[:-1])) / (2 * tp[-1] * fp[-1])) if tp[-1] and fp[-1] else _NAN


def average_precision(y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None) -> float:
    tp, fp = _curve(y_true, y_score, pos_label, sample_weight)
    scaled = np.ldexp(tp, -math.frexp(tp[-1])[1])
    return float(_sum(np.diff(scaled) * (tp[1:] / (tp[1:] + fp[1:]))) / scaled[-1]) if tp[-1] else _NAN


def log_loss(y_true: Any, y_proba: Any, *, pos_label: Any = None, sample_weight: Any = None) -> float:
    positive, p, w = _scored(y_true, y_proba, pos_label, sample_weight)
    p = np.clip(p, 2.0**-52, 1 - 2.0**-52)
    right, wrong = np.where(positive, p, 1 - p), np.where(positive, 1 - p, p)
    return _sum(w * log_ratio(np.ones(len(p)), right, wrong)) / _sum(w)


def brier(y_true: Any, y_proba: Any, *, pos_label: Any = None, sample_weight: Any = None) -> float:
    positive, p, w = _scored(y_true, y_proba, pos_label, sample_weight)
    return _sum(w * (positive - p) ** 2) / _sum(w)


def score(y_true: Any, y_pred: Any, metric: MetricLike, *, sample_weight: Any = None, **options: Any) -> float:
    """What `fm.score` gives for one metric: from the function of its name here, or else from its report."""
    (bound,) = bound_metrics(metric, options)
    declaration, name = bound.declaration, bound.declaration.name
    if isinstance(declaration, CustomDeclaration):
        y, p, w = _values(y_true, y_pred, sample_weight)
        parameters = {parameter: float(bound.settings[parameter]) for parameter in declaration.parameters}
        terms = [declaration.source(*row, **parameters) for row in zip(y.tolist(), p.tolist(), strict=True)]
        return math.fsum(w * terms) / _sum(w)
    function = globals()[name] if name in __all__ else regression if declaration.kind is VALUES else classification
    result = function(y_true, y_pred, sample_weight=sample_weight, **bound.chosen)
    return result[name] if isinstance(result, dict) else result
