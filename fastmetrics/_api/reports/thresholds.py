"""The result of `fm.thresholds`."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from ..._edges import plots
from ..._errors import warn
from ..._inputs.column import Piece, from_piece
from ..._metrics.bound import MetricLike, Metrics, as_several, one_metric, sign_of
from ..._metrics.kinds import LABELS
from ..._metrics.labels import COUNTS, RATIOS
from ..._metrics.registry import names_of, unknown_metric
from ..._states.confusion.classes import ONE_CLASS, Classes, Tally
from ..._states.confusion.counter import NO_PAIRS
from ..._states.confusion.options import Options, check_pos_label, positive_label
from ..._states.confusion.quotients import Quotient, Ratio
from ..._states.confusion.state import distinct_labels
from ..._states.ranked.areas import AreaFormula
from ..._states.ranked.ranking import Ranking, Steps
from ..._states.targets import rows_with
from ..._types import BoolArray, FloatArray, Label, ZeroDivision
from ..tables import ByName, Table, Tabular
from .attributes import EveryScore
from .classification import fbeta_ratio, reading_of

_AREAS = ("roc_auc", "average_precision")
_BOTH = np.array([0, 1])
Curve = Callable[[Steps], Quotient]


def positive_rows(actual: Piece, pos_label: Label) -> BoolArray:
    labels = distinct_labels(from_piece("y_true", actual))
    check_pos_label(pos_label, labels)
    return rows_with(actual, positive_label(pos_label, labels))


class ThresholdReport(EveryScore[FloatArray], ByName, Tabular):
    """Every classification score at every threshold, as arrays. Positive means score >= threshold."""

    roc_auc: float
    average_precision: float
    _names = (*names_of(LABELS), *_AREAS)

    def __init__(self, ranking: Ranking, zero_division: ZeroDivision = "warn") -> None:
        self._ranking, self._options = ranking, Options(zero_division=zero_division)
        self.n = ranking.n

    @property
    def thresholds(self) -> FloatArray:
        """The distinct scores, from the highest down."""
        return self._ranking.all_steps.thresholds.copy()

    def fbeta(self, beta: float) -> FloatArray:
        """The F-score that counts recall `beta` times as much as precision."""
        return self._ratio(fbeta_ratio(beta), self._ranking.all_steps).value

    def best(self, metric: MetricLike) -> tuple[float, float]:
        """The threshold at which the metric is best, and its value there. Of equals, the highest threshold wins."""
        sign, name = sign_of(metric), one_metric(metric).name
        if one_metric(metric).declaration.kind is not LABELS:
            raise ValueError(
                f"{name} does not depend on a threshold. Choose a metric of labels, such as 'f1' or 'mcc'."
            )
        if not self._ranking.has_both_classes():
            raise ValueError(f"No threshold is best: {ONE_CLASS.text}.")
        curve, threshold, best = self._curve(metric), np.nan, -np.inf
        for steps in self._ranking.steps():
            values, filled = curve(steps)
            values = sign * values
            values[filled] = -np.inf  # a filled-in 0/0 never wins
            place = int(values.argmax())
            if values[place] > best:
                threshold, best = steps.thresholds.item(place), values.item(place)
        if best == -np.inf:
            raise ValueError(f"{name} is 0/0 at every threshold, since all the scores are equal.")
        return threshold, sign * best

    def __getitem__(self, metric: MetricLike) -> Any:
        if isinstance(metric, str) and metric not in self._names:
            raise KeyError(unknown_metric(metric, self._names))
        bound = one_metric(metric)
        if bound.declaration.name not in _AREAS or bound.chosen:
            return np.concatenate([part.value for part in map(self._curve(metric), self._ranking.steps())])
        if not self._ranking.has_both_classes():
            warn(f"{bound.name} is undefined: {ONE_CLASS.text}.")
        return self._area(bound)

    def plot(self, metrics: Metrics = ("precision", "recall", "f1"), *, ax: Any = None) -> Any:
        """Draw scores against the threshold with Matplotlib, and return the axes."""
        several = list(map(one_metric, as_several(metrics)))
        for metric in several:
            if metric.declaration.kind is not LABELS:
                raise ValueError(unknown_metric(metric.name, names_of(LABELS)))
        return plots.threshold_chart(self._ranking.all_steps.thresholds, {one.name: self[one] for one in several}, ax)

    def _area(self, metric: MetricLike) -> float:
        return cast(AreaFormula, one_metric(metric).formula()).area(self._ranking)

    def _ratio(self, ratio: Ratio, steps: Steps) -> Quotient:
        return ratio.of(partial(self._ranking.count, steps=steps), self._options.fill)

    def _curve(self, metric: MetricLike) -> Curve:
        """Ratios and counts of the positive class read only the counts that they need."""
        reading, bound = reading_of(metric), one_metric(metric)
        name = bound.declaration.name
        if name in RATIOS:
            return partial(self._ratio, RATIOS[name].with_parameters(**bound.chosen))
        if name in COUNTS:
            return lambda steps: Quotient(self._ranking.count(name, steps))
        if reading.pairs != NO_PAIRS:  # of two classes, every miss is equally far
            reading = reading_of("kappa")
        return lambda steps: reading.compute(Classes(Tally(_BOTH, self._ranking.both_classes(steps)), self._options))

    def _layout(self) -> tuple[list[Table], list[str]]:
        tables: list[Table] = [[["metric", "value"], ["n", self.n], *([name, self._area(name)] for name in _AREAS)]]
        if not self._ranking.has_both_classes():
            return tables, [f"No threshold is best: {ONE_CLASS.text}."]
        return [
            *tables,
            [["best", "threshold", "value"], *([name, *self.best(name)] for name in ("f1", "accuracy"))],
        ], []
