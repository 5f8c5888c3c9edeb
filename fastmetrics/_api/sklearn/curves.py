"""scikit-learn's curves over the thresholds."""

from __future__ import annotations

import numpy as np

from ..._errors import require_flag, warn
from ..._inputs.arguments import score_rows
from ..._inputs.bare import bare
from ..._inputs.column import from_piece
from ..._inputs.faults import NUMBERS, SKLEARN_WEIGHTS
from ..._inputs.labels import as_label
from ..._inputs.numbers import read_numbers
from ..._inputs.rows import Rows, no_rows
from ..._states.confusion.options import positive_label
from ..._states.confusion.state import distinct_labels
from ..._states.ranked.ranking import Ranking, plain_ranking
from ..._states.sums.totals import exact_sum
from ..._states.targets import rows_with
from ..._types import BoolArray, Data, FloatArray, Label, Numbers

Curve = tuple[FloatArray, FloatArray, FloatArray]


def checked_ranking(is_positive: BoolArray, scores: Numbers, weights: Numbers | None) -> Ranking:
    if scores.ndim > 1:
        raise ValueError(f"y_score has shape {scores.shape}. For two classes, pass the positive class's column.")
    ranking = Ranking(is_positive, scores, weights)
    if not ranking.n:
        raise no_rows()
    return ranking


def _ranking(y_true: Data, y_score: Data, pos_label: Label, sample_weight: Data) -> Ranking:
    if pos_label is None and (ranking := plain_ranking(*bare(y_true, y_score, sample_weight))):
        return ranking
    actual, scores, weights = score_rows(y_true, y_score, sample_weight, weight_role=SKLEARN_WEIGHTS).whole(omit=False)
    labels = distinct_labels(from_piece("y_true", actual))
    if len(labels) > 2 and pos_label is None:
        raise ValueError("y_true is multiclass. Pass pos_label= to rank one class against the rest.")
    is_positive = rows_with(actual, positive_label(as_label(pos_label, "pos_label"), labels))
    return checked_ranking(is_positive, scores.values, weights and weights.values)


def _points(ranking: Ranking) -> Curve:
    steps = ranking.all_steps
    return ranking.count("tp", steps), ranking.count("fp", steps), steps.thresholds


def _ends_and(inner: Numbers, curve: Curve) -> Curve:
    kept = np.concatenate([[True], inner, [True]])
    return curve[0][kept], curve[1][kept], curve[2][kept]


def roc_points(ranking: Ranking, drop_intermediate: bool) -> Curve:
    tp, fp, thresholds = curve = _points(ranking)
    if drop_intermediate and len(tp) > 2:
        tp, fp, thresholds = _ends_and(np.logical_or(np.diff(fp, 2), np.diff(tp, 2)), curve)

    def rate(counts: Numbers, side: str) -> FloatArray:
        if not counts[-1]:
            warn(f"y_true has no {side} rows, so their rate is NaN.")
        return np.concatenate([[0], counts]) / (counts[-1] or np.nan)

    return rate(fp, "negative"), rate(tp, "positive"), np.concatenate([[np.inf], thresholds])


def roc_curve(
    y_true: Data, y_score: Data, *, pos_label: Label = None, sample_weight: Data = None, drop_intermediate: bool = True
) -> Curve:
    """The false and true positive rates, and their thresholds, from infinity down."""
    require_flag("drop_intermediate", drop_intermediate)
    return roc_points(_ranking(y_true, y_score, pos_label, sample_weight), drop_intermediate)


def warn_of_no_positives() -> None:
    warn("y_true has no positive rows, so recall is taken as 1 throughout.", UserWarning)


def precision_recall_curve(
    y_true: Data, y_score: Data, *, pos_label: Label = None, sample_weight: Data = None, drop_intermediate: bool = False
) -> Curve:
    """Precision and recall at each threshold from the lowest up, then the point (1, 0); and the thresholds."""
    require_flag("drop_intermediate", drop_intermediate)
    tp, fp, thresholds = curve = _points(_ranking(y_true, y_score, pos_label, sample_weight))
    if drop_intermediate and len(tp) > 2:
        tp, fp, thresholds = _ends_and(tp[2:] != tp[:-2], curve)
    if not tp[-1]:
        warn_of_no_positives()
    recall = tp / tp[-1] if tp[-1] else np.ones(len(tp))
    return np.append((tp / (tp + fp))[::-1], 1.0), np.append(recall[::-1], 0.0), thresholds[::-1]


def auc(x: Data, y: Data) -> float:
    """The area under a curve by the trapezoidal rule, for `x` that rises or falls throughout."""
    rows = Rows([read_numbers(x, "x"), read_numbers(y, "y")], [NUMBERS, NUMBERS])
    if rows.n < 2:
        raise ValueError(f"An area needs at least 2 points, and x has {rows.n}.")
    # A curve of one class holds NaN, and its area is NaN, as in scikit-learn.
    xs, ys = (side.astype(np.float64, copy=False) for side in rows.unchecked())
    if xs.ndim + ys.ndim > 2:
        raise ValueError(f"x and y should be 1d arrays, and have shapes {xs.shape} and {ys.shape}.")
    widths = np.diff(xs)
    if widths.min() < 0 < widths.max():
        raise ValueError("x both rises and falls. Sort the points by x.")
    areas = np.abs(widths) * (ys[1:] + ys[:-1]) / 2
    return exact_sum(areas) if np.isfinite(areas).all() else float(areas.sum())
