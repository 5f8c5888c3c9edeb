"""One metric of one model, or of many."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.formulas import RATIOS
from .._classification.quick import quick_score
from .._errors import import_extra, warn
from .._inputs.arguments import as_columns
from .._inputs.arrays import as_array
from .._inputs.column import Column
from .._inputs.containers import frame_columns
from .._inputs.headings import require_one_order
from .._inputs.matching import matched
from .._inputs.rows import WORTH_THREADS, Rows
from .._kernels.classification.entries import ACCURACY
from .._kernels.lowlevel.arrays import is_readable
from .._kernels.regression import entries
from .._kernels.regression.sums import UNFORCED
from .._regression.state import Sums
from .._threads import each, get_num_threads
from .families import Family, ValueMetrics, family_for
from .ranking import check_actuals, check_predictions, rankable

ShortCut = Callable[[Any, Any, Any], float]
_LEAST_SHARED_ROWS = 8192  # shorter calls would mostly wait for the GIL
_BATCH = 16  # candidates to a kernel call


def _declined(*_: Any) -> float:
    return math.nan


@lru_cache(256, typed=True)
def _remembered_short_cut(metric: str, **options: Any) -> ShortCut:
    family = family_for(metric, options)
    if isinstance(family, ValueMetrics) and metric != "adjusted_r2":
        request = family.request._replace(plan=family.request.strict_plan | UNFORCED)
        number, plan, most_rows = request.kernel_arguments
        return lambda y, p, w: entries.score.call(y, p, w, number, plan, 0.0, most_rows)
    # The general path knows that a class which never occurs has no rates of true negatives either.
    if metric in (*RATIOS, "accuracy") and metric not in ("specificity", "npv", "fpr"):
        ratio, beta = RATIOS.get(metric, (ACCURACY, 0.0))
        positive = metric in RATIOS and options.get("pos_label") == 1
        if options.keys() <= {"zero_division", "nan_policy", *["pos_label"] * positive}:
            return lambda y, p, w: value if (value := quick_score(y, p, w, ratio, beta)) >= 0 else math.nan
    return _declined


def _short_cut(metric: str, options: dict[str, Any]) -> ShortCut:
    """One kernel call for small plain arrays. It gives NaN for whatever the general path must answer."""
    try:
        return _remembered_short_cut(metric, **options)
    except TypeError:  # an argument cannot be hashed, or is wrong
        return _declined


def score(y_true: Any, y_pred: Any, metric: str, *, sample_weight: Any = None, **options: Any) -> Any:
    """One metric by name, with the options of `regression` or `classification`.

    `y_pred` holds values or labels; or, for `roc_auc`, `average_precision`, `log_loss` and `brier`, the scores of
    `pos_label`, or a column for each class.

    >>> score(["a", "b", "b"], ["a", "b", "a"], "recall", pos_label="b")
    0.5
    """
    value = _short_cut(metric, options)(y_true, y_pred, sample_weight)
    if value - value == 0:
        return value
    family = family_for(metric, options)
    value, cause = family.evaluate(family.rows(y_true, y_pred, sample_weight))[metric]
    if cause:
        warn(f"{metric} is undefined: {cause}.")
    return value


def _batched(family: ValueMetrics, rows: Rows, matrix: NDArray[Any]) -> NDArray[np.float64]:
    """Score the rows of a matrix as if they were outputs. NaN leaves a candidate to the general path."""
    y, _, w = rows.unchecked()
    request = family.request._replace(plan=family.request.plan | UNFORCED)

    def evaluate(first: int) -> NDArray[np.float64]:
        values = np.full(len(matrix[first : first + step]), np.nan)
        for start in range(0, len(values), _BATCH):
            batch = matrix[first : first + step][start : start + _BATCH].T
            sums = Sums.empty(batch.shape[1], request.plan).filled(y, batch, w, request.plan, 0.0)
            if sums is not None and sums.counts()[0]:
                values[start : start + _BATCH] = sums.evaluate(request.numbers, request.plan, request.n_features)[:, 0]
        return values

    step = _share(len(matrix), matrix.size * request.row_cost)
    return np.concatenate(each(evaluate, range(0, len(matrix), step)))


def _share(candidates: int, nanoseconds: float) -> int:
    """How many candidates make one thread's task."""
    return min(-(-candidates // get_num_threads()), 4 * _BATCH) if nanoseconds > 2 * WORTH_THREADS else candidates


def _one_by_one(short_cut: ShortCut, y_true: Any, models: Any, sample_weight: Any, n: int) -> NDArray[np.float64]:
    step = _share(len(models), n * len(models) * 0.3) if n >= _LEAST_SHARED_ROWS else len(models)
    parts = each(
        lambda first: [short_cut(y_true, p, sample_weight) for p in models[first : first + step]],
        range(0, len(models), step),
    )
    return np.concatenate(parts)


def _one_of_many(family: Family, metric: str, name: Any, first: Column, *arguments: Any) -> Any:
    try:
        rows = family.rows(*arguments)
        if rows.predicted.indexes or rows.predicted.headings.columns:  # y_true may have no names to hold them to
            rows = rows.with_predicted(matched(first, rows.predicted))
            if first.indexes and rows.predicted.indexes:
                require_one_order(first.name, first.indexes[0], "y_pred", rows.predicted.indexes[0])
        check_predictions(family, rows)
        return rankable(metric, family.evaluate(rows)[metric])
    except (ValueError, TypeError) as error:
        raise type(error)(f"Candidate {name!r}: {error}") from None


def _read_candidates(candidates: Any, y_true: Any) -> tuple[Mapping[Any, Any] | None, Any]:
    """The models by name if they have names, and the list or matrix of their predictions."""
    if not hasattr(candidates, "__len__"):
        if hasattr(candidates, "__arrow_c_stream__"):
            candidates = import_extra("pyarrow", "pyarrow", "Reading candidates").table(candidates)
        elif hasattr(candidates, "__array__") or hasattr(candidates, "__dlpack__"):
            candidates = as_array(candidates, "candidates")
    named = candidates if isinstance(candidates, Mapping) else frame_columns(candidates)
    if named is not None:
        return named, list(named.values())
    axes = getattr(y_true, "dims", ())
    if axes and set(axes) < set(getattr(candidates, "dims", ())):  # xarray: the models lie along the axis that is left
        candidates = candidates.transpose(..., *axes)
    return None, candidates if getattr(candidates, "ndim", 1) > 1 else list(candidates)


def score_many(y_true: Any, candidates: Any, metric: str, *, sample_weight: Any = None, **options: Any) -> Any:
    """One metric for each of several models' predictions, each exactly as `score` gives it.

    `candidates` is a sequence of arrays or an (m, n) array, which gives an array; or a mapping or data frame of
    models, which gives a dict. A value that could not be ranked is an error.

    >>> score_many([1, 2], {"good": [1, 2], "bad": [3, 4]}, "mae")
    {'good': 0.0, 'bad': 2.0}
    """
    family = family_for(metric, options)
    named, models = _read_candidates(candidates, y_true)
    if not len(models) or np.isscalar(models[0]) or getattr(models[0], "ndim", 1) == 0:
        raise ValueError("candidates must hold one or more arrays of predictions. For a single model, use fm.score.")
    y_true, first_model, sample_weight = as_columns(y_true, models[0], sample_weight)
    if type(models) is list and type(models[0]) is not np.ndarray:
        models = [first_model, *models[1:]]
    first = family.rows(y_true, first_model, sample_weight)
    check_actuals(family, first)

    values: Any = np.full(len(models), np.nan)
    plain = type(models) is np.ndarray and models.ndim == 2 and is_readable(models.dtype)
    if isinstance(family, ValueMetrics) and plain and not family.omit_missing and 0 < first.n < 2**18:
        values = _batched(family, first, models)
    else:
        values = _one_by_one(_short_cut(metric, options), _plain(y_true), models, _plain(sample_weight), first.n)
    names, unsettled = (
        range(len(models)) if named is None else list(named),
        np.flatnonzero(~np.isfinite(values)).tolist(),
    )
    if unsettled:
        values, first_named = values.tolist(), first.predicted._replace(name="the first candidate")
        for index in unsettled:
            values[index] = _one_of_many(
                family, metric, names[index], first_named, y_true, models[index], sample_weight
            )
    return (
        np.asarray(values) if named is None else dict(zip(names, values if unsettled else values.tolist(), strict=True))
    )


def _plain(source: Any) -> Any:
    """The array for a short cut. That takes only plain candidates, which have no names to match with the column's."""
    return source.array if isinstance(source, Column) and source.array is not None else source
