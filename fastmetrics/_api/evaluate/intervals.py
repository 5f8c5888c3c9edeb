"""The bootstrap intervals of a table. Each key is resampled on its own, and all the models on the same draws."""

from __future__ import annotations

import itertools
import numbers
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..._edges.frames import Batch
from ..._engine.comparison import Comparison
from ..._engine.key_resampling import tasks_of
from ..._engine.models import ModelRows
from ..._engine.plan import Plan, plan_for
from ..._engine.progress import progress_of
from ..._engine.resampling import Resampler, TooFewUnitsError
from ..._engine.schemes import Resamples, Scheme, percentile_interval, resampled
from ..._errors import warn
from ..._inputs.arrays import from_masked
from ..._inputs.column import Column, from_array
from ..._inputs.faults import LABELS
from ..._inputs.labels import readable_labels
from ..._inputs.rows import Rows
from ..._metrics.bound import BoundMetric
from ..._states.history import History
from ..._states.keys import Keys, NamedKeys, key_union, numbered_keys
from ..._types import FloatArray, IntArray
from .board import Board, Sheet, portable
from .columns import Roles, key_columns

Samples = Callable[[], Resamples | None]  # None where there are too few rows, groups or units
Task = tuple[str, int, Samples]  # with its metric, and its key's place in the table


def sheets_to_resample(plan: Plan, roles: Roles, has_rows: bool) -> list[Sheet]:
    """Those that are needed besides the table's own. Units are resampled from their values, and groups from states."""
    if not roles.groups or (has_rows and not roles.per):
        return []
    if roles.per:
        return [Sheet(plan, roles.by + roles.groups, roles.per)]
    return [Sheet(plan_for(portable(metric), {}), roles.by + roles.groups, ()) for metric in plan.metrics.values()]


def _places(table: Keys | None, keys: Keys) -> IntArray:
    """Each key's place in the table, or -1."""
    if table is None:
        return np.zeros(1, np.intp)
    union, (shown, own) = key_union([table, keys])
    places = np.full(union.size, -1)
    places[shown] = np.arange(table.size)
    return places[own]


def _tasks_of_states(board: Board, table: Keys | None, scheme: Scheme) -> Iterator[Task]:
    def samples(make: Callable[[], Resampler | None]) -> Resamples | None:
        resampler, generator = make(), np.random.default_rng(scheme.seed)
        return resampler and Resamples(resampler.samples(scheme.n_resamples, generator, lambda _: None), False, 0)

    first = 1 if len(board.sheets) > 1 else 0
    for sheet, states in zip(board.sheets[first:], board.states[first:], strict=True):
        for keys, tasks in tasks_of(sheet.plan, states, len(board.roles.by)):
            places = _places(table, keys)
            yield from ((task.metric, places[task.key], partial(samples, task.resampler)) for task in tasks)


def _taker(column: Column) -> Callable[[IntArray], Column]:
    """The column is read once, whatever its chunks."""
    pieces = [column.read(*span) for span in Rows([column], [LABELS]).unbroken_spans()]
    values = np.concatenate([piece.decoded() for piece in pieces])
    masks = [np.zeros(piece.values.shape, bool) if piece.missing is None else piece.missing for piece in pieces]
    missing = np.concatenate(masks)

    def take(rows: IntArray) -> Column:
        taken = from_masked(column.name, values[rows], missing[rows])
        return taken._replace(headings=column.headings, key_type=column.key_type)

    return take


def _rows_by_key(batch: Batch, roles: Roles, table: Keys) -> list[IntArray]:
    """Rows whose key is missing have been found not to count."""
    columns = list(map(readable_labels, key_columns(batch, roles.by, ()).columns))
    places_in_frame = from_array("rows", np.arange(columns[0].shape[0]))
    *pieces, rows = Rows([*columns, places_in_frame], [LABELS] * (len(columns) + 1)).whole(omit=True)
    keys, codes = numbered_keys(pieces)
    places = _places(table, keys)[codes.from_zero()]
    order = np.argsort(places, kind="stable")
    starts = np.searchsorted(places[order], np.arange(table.size + 1))
    return [rows.values[order[start:stop]] for start, stop in itertools.pairwise(starts)]


def _with_own_history(metric: BoundMetric, key: NamedKeys | None) -> BoundMetric:
    history = metric.chosen.get("history")
    if not isinstance(history, History) or history.keys is None:
        return metric
    return metric.with_options({"history": history.values_of(key)}, metric.name)


def _tasks_of_rows(batch: Batch, roles: Roles, plan: Plan, table: Keys | None, scheme: Scheme) -> Iterator[Task]:
    whole, groups = roles.rows(batch, 0), key_columns(batch, roles.groups, ()).columns
    columns = [whole.actual, *whole.predictions, *groups, *([whole.weights] if whole.weights else [])]
    takers = [] if table is None else list(map(_taker, columns))

    def samples(metric: BoundMetric, key: NamedKeys | None, rows: IntArray | None) -> Resamples | None:
        actual, *others = columns if rows is None else [take(rows) for take in takers]
        own = ModelRows(actual, others[: len(roles.models)], others.pop() if whole.weights else None)
        drawn = dict(zip(roles.groups, others[len(roles.models) :], strict=True)) or None
        strict, names = plan_for(_with_own_history(metric, key), {}, strict=True), list(map(repr, roles.models))
        comparison = Comparison(strict, own.actual, own.predictions, names, own.weights, drawn)
        try:
            return resampled(comparison, scheme, warns=False) if comparison.models[0].n > 1 else None
        except TooFewUnitsError:
            return None

    for place, rows in enumerate([None] if table is None else _rows_by_key(batch, roles, table)):
        key = None if table is None else NamedKeys(table.where(np.array([place])), roles.by, ())
        yield from ((name, place, partial(samples, metric, key, rows)) for name, metric in plan.metrics.items())


def intervals_of(
    board: Board, batch: Batch | None, table: Keys | None, scheme: Scheme, confidence: float
) -> dict[str, FloatArray]:
    """For each metric, the ends by key, model and side. `batch` has all the rows, if they are in memory."""
    plan, roles, quiet = board.sheets[0].plan, board.roles, scheme._replace(progress=False)
    if not isinstance(scheme.seed, numbers.Integral):  # so that the order of the tasks cannot matter
        quiet = quiet._replace(seed=int(np.random.default_rng(scheme.seed).integers(2**63)))
    if batch is None or roles.per:
        tasks = list(_tasks_of_states(board, table, quiet))
    else:
        tasks = list(_tasks_of_rows(batch, roles, plan, table, quiet))
    ends = {name: np.full((1 if table is None else table.size, len(roles.models), 2), np.nan) for name in plan.names}
    undefined, too_few, stratified = Counter[str](), set[int](), Counter[str]()
    with progress_of("intervals", len(tasks), scheme.progress) as advance:
        for name, place, draw in tasks:
            drawn = draw()
            if drawn is None:
                too_few.add(place)
            else:
                ends[name][place] = [percentile_interval(own, confidence) for own in drawn.samples]
                undefined[name] += int(np.isnan(drawn.samples).sum())
                stratified[name] += drawn.stratified and not np.isnan(drawn.samples).all()
            advance(1)
    n_keys = len(ends[plan.names[0]])
    if too_few:
        warn(f"{len(too_few)} of {n_keys} keys have too few rows, groups or units to resample, so they lack intervals.")
    for name, count in (+stratified).items():
        warn(f"At {count} of {n_keys} keys most resamples lack a class that {name} needs, so they were drawn by class.")
    for name, count in (+undefined).items():
        warn(f"{name} is undefined in {count} resamples of all the keys and models; they are left out.")
    return ends
