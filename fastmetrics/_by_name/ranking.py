"""The rules for whatever ranks models: a meaningless number must not win."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.scores import ABSENT_CLASS, DIVIDED_BY_ZERO
from .._errors import warn
from .._inputs.faults import missing_rows
from .._inputs.rows import Rows
from .._regression.causes import ALL_ZERO, CONSTANT, RESCALE, ZERO_ACTUAL
from .._scores.ranking import AREAS
from .families import Family, Outcome, ValueMetrics

_PERCENTAGES = ("mape", "mape_percent", "rmspe")
_NEEDS_ACTUAL = {"recall": "positive", "fnr": "positive", "specificity": "negative", "fpr": "negative"}


def _refusal(metric: str, cause: str) -> ValueError:
    return ValueError(f"Cannot rank by {metric}: {cause}.")


def _any_actual(rows: Rows, compare: np.ufunc) -> NDArray[np.bool_]:
    """For each output, whether the comparison with 0 holds for the actual of any row that has weight."""
    found = np.zeros(rows.width, bool)
    for span in rows.spans(1.0):
        y, _, w = rows.read(span)[:3]
        found |= (compare(y.values, 0).T & (w is None or w.values > 0)).any(axis=-1)
        if found.all():
            break
    return found


def check_actuals(family: Family, rows: Rows) -> None:
    """Refuse zero actuals that leave a metric undefined, even for a model that happens to predict them exactly."""
    if "wape" in family.names and rows.n and not _any_actual(rows, np.not_equal).all():
        raise _refusal("wape", ALL_ZERO)
    percentage = next((name for name in family.names if name in _PERCENTAGES), None)
    counts_zeros = isinstance(family, ValueMetrics) and not family.skips_zero_actuals
    if percentage and counts_zeros and _any_actual(rows, np.equal).any():
        raise _refusal(percentage, ZERO_ACTUAL)


def check_predictions(family: Family, rows: Rows) -> None:
    """Refuse missing predictions under nan_policy="omit" too: a model could win by skipping the hard rows."""
    for span in rows.spans(1.0) if family.omit_missing else ():
        y, p, w = rows.read(span)[:3]
        skipped = missing_rows(p) & ~missing_rows(y) & (w is None or w.values > 0)
        if skipped.any():
            raise ValueError(
                f"{rows.predicted.name} has a missing value (NaN) in row {span[0] + int(skipped.argmax())}. Models are "
                'ranked on the same rows, so nan_policy="omit" drops only missing actuals. Fill it, or drop the row.'
            )


def rankable(metric: str, outcome: Outcome) -> Any:
    """The value, if it can be ranked."""
    value, cause = outcome
    if cause is DIVIDED_BY_ZERO and metric in _NEEDS_ACTUAL:
        raise _refusal(metric, f"y_true has no {_NEEDS_ACTUAL[metric]} rows")
    if cause is not None and cause.startswith(CONSTANT):
        raise _refusal(metric, "y_true is constant, so there is no variance to explain")
    overflowed = cause is not None and cause.startswith(RESCALE)  # an infinite error rightly loses
    if np.isnan(value).any() or (np.isinf(value).any() and not overflowed) or (cause and metric in AREAS):
        raise _refusal(metric, cause or f"it is 0/0, or {ABSENT_CLASS}")
    if cause:
        warn(f"{metric} is undefined: {cause}.")
    return value


def ranked_values(family: Family, rows: Rows) -> dict[str, Any]:
    check_actuals(family, rows)
    check_predictions(family, rows)
    return {name: rankable(name, outcome) for name, outcome in family.evaluate(rows).items()}
