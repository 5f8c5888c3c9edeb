"""The function itself."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from ..._edges.frames import source_of
from ..._edges.frames.tables import frame_of
from ..._engine.run import finished
from ..._engine.schemes import Seed
from ..._errors import InvalidParameterError
from ..._metrics.bound import Metrics
from ..._threads import each
from ..accumulators import plan_beside_n
from ..bootstrap import checked_confidence, checked_scheme
from .board import Board, Sheet
from .classes import with_classes
from .columns import Named, Roles
from .history import history_of
from .intervals import intervals_of, sheets_to_resample
from .table import columns_of, require_distinct_names, require_one_output, warn_of_causes


def evaluate(
    frame: object,
    actual: Named,
    predicted: Named | Mapping[Any, Named],
    metrics: Metrics,
    *,
    by: Named = None,
    per: Named = None,
    weight: Hashable = None,
    history: object = None,
    time: Hashable = None,
    confidence: float | None = None,
    groups: Named = None,
    n_resamples: int = 1000,
    seed: Seed = 0,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Score the models in a frame: a row for each key and model, and a column for each metric.

    Parameters
    ----------
    frame : a data frame
        Of pandas, Polars or PyArrow. A Polars LazyFrame, or an Arrow dataset or stream, is read batch by batch.
        A Dask or Spark frame is reduced where it lies.
    actual : a column's name
        Several names give soft labels or multilabel rows.
    predicted : one or more names, or a mapping from each model's name to its columns
        Several columns hold class scores, quantiles, or the ends of an interval.
    metrics : a name or a Metric, or several
    by : one or more names, optional
        The keys of the table.
    per : one or more names, optional
        Units such as series. Each value is the plain mean over a key's units.
    weight : a name, optional
    history, time : a frame and a name, optional
        For `mase` and `rmsse`: the past, with the columns `actual`, `per` and `time`, in any order.
    confidence : float, optional
        Add a bootstrap interval for each value. Unless the frame is in memory, this needs `groups` or `per`.
    groups : one or more names, optional
        Resample these groups whole. By default, the units of `per` are.
    n_resamples, seed
        As in `bootstrap`.
    progress : bool
        Show how far a long run has come.
    **options
        As in `score`.

    Returns
    -------
    A frame of Polars or PyArrow if that came in, and else of pandas. Its columns are the keys, "model", "n" and the
    metrics, each followed by any "<metric>_low" and "<metric>_high". Each value has the bits of `score` on its rows.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"store": ["a", "a", "b"], "y": [1, 2, 3], "old": [2, 4, 3], "new": [1, 3, 3]})
    >>> evaluate(frame, actual="y", predicted=["old", "new"], metrics=["mae"], by="store")
      store model  n  mae
    0     a   old  2  1.5
    1     a   new  2  0.5
    2     b   old  1  0.0
    3     b   new  1  0.0
    """
    roles, source = Roles.of(actual, predicted, weight, by, per, groups), source_of(frame, "frame")
    source.require(roles.columns, "The frame")
    scheme, level = checked_scheme(n_resamples, seed, False, None, progress), None
    if confidence is not None:
        level = checked_confidence(confidence)
    elif groups is not None:
        raise InvalidParameterError(
            "groups= says what an interval resamples. Pass confidence=, or by= for a table's keys."
        )
    if "sample_weight" in options:
        raise InvalidParameterError("evaluate takes the name of a column of weights, as weight=.")
    if history is not None:
        options["history"] = history_of(history, time, roles)
    elif time is not None:
        raise InvalidParameterError("time= orders the rows of history=. Pass both, or neither.")
    plan, batch = plan_beside_n(metrics, options), source.whole(roles.columns)
    require_distinct_names(roles, plan, level is not None)
    if level is not None and batch is None and not (roles.groups or roles.per):
        raise InvalidParameterError(
            "This frame is not in memory, so its rows cannot be resampled. Pass groups= or per=, whose states can be."
        )

    plan = with_classes(plan, roles, source, draws_rows=level is not None and batch is not None and not roles.per)
    sheets = [Sheet(plan, roles.by, roles.per), *sheets_to_resample(plan, roles, batch is not None)]
    if source.is_remote:
        empty = Board(roles, [sheet.without_histories() for sheet in sheets], streams=True)
        board = source.reduced(empty, roles.columns, progress).under(sheets)
    else:
        board = source.reduced(Board(roles, sheets, streams=batch is None), roles.columns, progress)

    by_model = each(partial(finished, plan), board.states[0])
    require_one_output(by_model[0])
    warn_of_causes(by_model, list(roles.models))
    ends = {} if level is None else intervals_of(board, batch, by_model[0].numbered_keys, scheme, level)
    return frame_of(source.library, columns_of(by_model, roles, ends, source))
