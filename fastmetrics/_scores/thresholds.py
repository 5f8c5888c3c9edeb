"""The result of `fm.thresholds`."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _plots
from .._classification.counter import distinct_labels
from .._classification.formulas import COUNTS, OVERALL, RATIOS, Ratio, Score, ratio_of
from .._classification.options import Options, check_beta, check_pos_label, positive_label
from .._classification.scores import AVERAGED, ONE_CLASS, Scores, Tally
from .._errors import unknown_name, warn
from .._inputs.column import Piece, from_piece
from .._kernels.classification.ratios import FBETA
from .._metrics import greater_is_better
from .._tables import ByName, Table, Tabular
from .ranking import AREAS, Ranking, Steps, rows_with

_CURVES = (*OVERALL, *RATIOS, *COUNTS, *AVERAGED)
_BOTH = np.array([0, 1])


def positive_rows(actual: Piece, pos_label: Any) -> NDArray[np.bool_]:
    labels = distinct_labels(from_piece("y_true", actual))
    check_pos_label(pos_label, labels)
    return rows_with(actual, positive_label(pos_label, labels))


class ThresholdReport(ByName, Tabular):
    """Every classification score at every threshold, as arrays. Positive means score >= threshold."""

    _names = (*_CURVES, *AREAS)

    def __init__(self, ranking: Ranking, zero_division: Any = "warn") -> None:
        self._ranking, self._options = ranking, Options(zero_division=zero_division)
        self.n = ranking.n

    @property
    def thresholds(self) -> NDArray[np.float64]:
        """The distinct scores, from the highest down."""
        return self._ranking.all_steps.thresholds.copy()

    def fbeta(self, beta: float) -> NDArray[np.float64]:
        """The F-score that counts recall `beta` times as much as precision."""
        return self._ratio((FBETA, check_beta(beta)), self._ranking.all_steps).value

    def best(self, metric: str) -> tuple[float, float]:
        """The threshold at which the metric is best, and its value there. Of equals, the highest threshold wins."""
        sign = 1 if greater_is_better(metric) else -1
        if metric not in _CURVES:
            raise ValueError(
                f"{metric} does not depend on a threshold. Choose a metric of labels, such as 'f1' or 'mcc'."
            )
        if not self._ranking.has_both_classes:
            raise ValueError(f"No threshold is best: {ONE_CLASS}.")
        threshold, best = np.nan, -np.inf
        for steps in self._ranking.steps():
            values, filled = self._curve(metric, steps)
            values = sign * values
            values[filled] = -np.inf  # a filled-in 0/0 never wins
            place = int(values.argmax())
            if values[place] > best:
                threshold, best = steps.thresholds.item(place), values.item(place)
        if best == -np.inf:
            raise ValueError(f"{metric} is 0/0 at every threshold, since all the scores are equal.")
        return threshold, sign * best

    def __getitem__(self, name: str) -> Any:
        if name in AREAS:
            area = getattr(self._ranking, name)()
            if not self._ranking.has_both_classes:
                warn(f"{name} is undefined: {ONE_CLASS}.")
            return area
        if name not in _CURVES:
            raise KeyError(unknown_name("metric", name, self._names))
        return np.concatenate([self._curve(name, steps).value for steps in self._ranking.steps()])

    def plot(self, metrics: Any = ("precision", "recall", "f1"), *, ax: Any = None) -> Any:
        """Draw scores against the threshold with Matplotlib, and return the axes."""
        names = [metrics] if isinstance(metrics, str) else list(metrics)
        for name in names:
            if name not in _CURVES:
                raise ValueError(unknown_name("metric", name, _CURVES))
        return _plots.threshold_chart(self._ranking.all_steps.thresholds, {name: self[name] for name in names}, ax)

    def _ratio(self, ratio: Ratio, steps: Steps) -> Score:
        return ratio_of(partial(self._ranking.count, steps=steps), ratio, self._options.fill)

    def _curve(self, name: str, steps: Steps) -> Score:
        if name in RATIOS:
            return self._ratio(RATIOS[name], steps)
        if name in COUNTS:
            return Score(self._ranking.count(name, steps))
        return Scores(Tally(_BOTH, self._ranking.both_classes(steps)), self._options).named(name)

    def _layout(self) -> tuple[list[Table], list[str]]:
        ranking = self._ranking
        tables: list[Table] = [
            [["metric", "value"], ["n", self.n], *([name, getattr(ranking, name)()] for name in AREAS)]
        ]
        if not ranking.has_both_classes:
            return tables, [f"No threshold is best: {ONE_CLASS}."]
        return [
            *tables,
            [["best", "threshold", "value"], *([name, *self.best(name)] for name in ("f1", "accuracy"))],
        ], []
