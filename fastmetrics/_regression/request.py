"""A choice of regression metrics and options, as the kernels take it, and the pass that serves it."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import require, require_choice, require_whole, unknown_name
from .._inputs.arguments import value_rows
from .._inputs.rows import WORTH_THREADS, Rows, Span, no_rows, omits_missing
from .._kernels.exact.table import UNWEIGHTED_ROWS, WEIGHTED_ROWS
from .._kernels.plain import plain_rows
from .._kernels.regression.formulas import FORMULAS, NUMBER, plan_for
from .._kernels.regression.sums import ALL_SUMS, OMIT_MISSING
from .._threads import fold
from .state import Sums

REPORTED = tuple(FORMULAS)[: NUMBER["explained_variance"] + 1]


class Request(NamedTuple):
    metrics: tuple[str, ...]
    numbers: NDArray[np.int64]
    plan: int
    row_cost: float  # roughly the nanoseconds that a row takes
    n_features: int = 0
    parameter: float = 0.0  # the pinball loss's alpha, or where log loss clips

    @property
    def strict_plan(self) -> int:
        """The plan that reports missing values to the caller, whatever the policy."""
        return self.plan & ~OMIT_MISSING

    @property
    def kernel_arguments(self) -> tuple[int, int, int]:
        """For the kernel that scores small inputs: the first metric, the plan, and the most rows to take."""
        return self.numbers.item(0), self.plan, int(WORTH_THREADS / self.row_cost)

    def add_span(self, sums: Sums, rows: Rows, span: Span) -> Sums:
        y, p, w = pieces = rows.read(span)
        # The kernel omits rows output by output, but a row must leave all outputs together.
        plan = self.strict_plan if p.values.ndim > 1 else self.plan
        added = sums.filled(y.values, p.values, w and w.values, plan, self.parameter)
        if added is None:
            y, p, w = rows.screened(pieces, span[0], bool(self.plan & OMIT_MISSING))
            added = sums.filled(y.values, p.values, w and w.values, plan, self.parameter)
        assert added is not None
        return added

    def add(self, sums: Sums | None, rows: Rows) -> Sums | None:
        """`sums` with the rows added. None stands for no rows yet."""
        if not rows.n:
            return sums
        outputs = rows.width
        if sums is not None:
            require_outputs(len(sums.table), outputs)
        spans = rows.spans(self.row_cost * outputs, 64 if outputs > 1 else 1)
        if len(spans) == 1:
            return self.add_span(sums or Sums.empty(outputs, self.plan), rows, spans[0])
        parts = fold(spans, lambda: Sums.empty(outputs, self.plan), lambda part, span: self.add_span(part, rows, span))
        return reduce(Sums.plus, [sums, *parts] if sums else parts)

    def add_arguments(
        self, sums: Sums | None, y_true: Any, y_pred: Any, sample_weight: Any, first_row: int = 0
    ) -> Sums | None:
        """Like `add`, with a short cut for small plain arrays."""
        if 0 < plain_rows.call(y_true, y_pred, sample_weight) * self.row_cost < WORTH_THREADS and (
            sums is None or len(sums.table) == 1
        ):
            added = (sums or Sums.empty(1, self.plan)).filled(y_true, y_pred, sample_weight, self.plan, self.parameter)
            if added is not None:
                return added
        return self.add(sums, value_rows(y_true, y_pred, sample_weight, first_row))

    def evaluate(self, sums: Sums | None) -> NDArray[np.float64]:
        """A row of metrics for each output."""
        if sums is None or not rows_in(sums):
            raise no_rows()
        return sums.evaluate(self.numbers, self.plan, self.n_features)


def rows_in(sums: Sums) -> int:
    return int(sums.table.item(UNWEIGHTED_ROWS) + sums.table.item(WEIGHTED_ROWS))


def require_outputs(expected: int, found: int) -> None:
    if expected != found:
        raise ValueError(
            f"These rows have {found} outputs, and earlier ones had {expected}. Use one accumulator for each shape."
        )


@lru_cache(256)
def request_for(metrics: tuple[str, ...], flags: int = 0, skip_zero_actuals: bool = False) -> Request:
    plan = reduce(int.__or__, (plan_for(name, skip_zero_actuals) for name in metrics or ("max_error",)), flags)
    return Request(
        metrics, np.array([NUMBER[name] for name in metrics], np.int64), plan, 0.2 * (plan & ALL_SUMS).bit_count()
    )


def metric_names(metrics: Any) -> tuple[str, ...]:
    """One name or several, without repeats."""
    names = (metrics,) if isinstance(metrics, str) or not isinstance(metrics, Iterable) else tuple(metrics)
    require(
        bool(names) and all(isinstance(name, str) for name in names), "metrics", metrics, "one or more names of metrics"
    )
    return tuple(dict.fromkeys(names))


def parse_options(metrics: Any, n_features: Any, zero_actual: Any, nan_policy: Any) -> Request:
    """Check the report's options. The answer is remembered, since small calls cannot afford the checks."""
    names = metrics if metrics is None else tuple(metrics) if type(metrics) is list else metric_names(metrics)
    try:
        return _remembered(names, n_features, zero_actual, nan_policy)
    except TypeError:  # an option is wrong, perhaps because it cannot be hashed: say how below
        pass
    return _parse_options(names, n_features, zero_actual, nan_policy)


def _parse_options(metrics: Any, n_features: Any, zero_actual: Any, nan_policy: Any) -> Request:
    require_choice("zero_actual", zero_actual, ("inf", "skip"))
    if n_features is not None:
        require_whole("n_features", n_features, 0)
    if metrics is None:
        names = tuple(name for name in REPORTED if name != "adjusted_r2" or n_features is not None)
    else:
        names = tuple(name for name in metric_names(metrics) if name != "n")
    for name in names:
        if name not in REPORTED:
            raise ValueError(unknown_name("regression metric", name, REPORTED))
    if "adjusted_r2" in names and n_features is None:
        raise ValueError("adjusted_r2 needs the number of the model's features. Pass n_features=.")
    request = request_for(names, OMIT_MISSING * omits_missing(nan_policy), zero_actual == "skip")
    return request._replace(n_features=int(n_features or 0))


_remembered = lru_cache(256, typed=True)(_parse_options)
