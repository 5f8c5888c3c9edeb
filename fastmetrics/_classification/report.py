"""The result of `fm.classification`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _plots
from .._errors import unknown_name
from .._inputs.labels import as_label, find
from .._kernels.classification.ratios import FBETA
from .._lazy import lazy
from .._tables import MOST_ROWS, ByName, Table, Tabular
from .counter import Counter
from .counts import Counts
from .formulas import AVERAGES, COUNTS, RATIOS, Ratio, Score
from .matrix import dense_matrix
from .options import Options, check_beta, preview
from .scores import AVERAGED, NAMES, Scores, Tally

_PRINTED = ("precision", "recall", "f1")
_MOST_PRINTED_COLUMNS = 12


class ScoreView(ByName, Tabular):
    """The scores of one class against the rest, of each class, or of an average over classes."""

    def __init__(self, scores: Scores, ratio: Callable[[Ratio], Score], counts: Counts | None = None) -> None:
        self._scores, self._ratio, self._counts = scores, ratio, counts
        self._names = (*RATIOS, *(COUNTS if counts else ()))

    def fbeta(self, beta: float) -> Any:
        """The F-score that counts recall `beta` times as much as precision."""
        return self._scores.read("fbeta", self._ratio((FBETA, check_beta(beta))))

    def _score(self, name: str) -> Score:
        if name not in self._names:
            raise KeyError(unknown_name("score", name, self._names))
        return self._ratio(RATIOS[name]) if name in RATIOS else Score(np.array(self._counts.count(name)))  # type: ignore[union-attr]

    def __getitem__(self, name: str) -> Any:
        return self._scores.read(name, self._score(name))

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(self._score(name).value).tolist() for name in self._names}

    def _layout(self) -> tuple[list[Table], list[str]]:
        values = self.to_dict()
        if not isinstance(values["f1"], list):
            return [[["score", "value"], *values.items()]], []
        labels = self._scores.labels
        rows = zip(labels[:MOST_ROWS].tolist(), *values.values(), strict=False)
        return [[["class", *values], *rows]], _cut_note(len(labels))


def _cut_note(classes: int) -> list[str]:
    return [f"{classes - MOST_ROWS:,} more classes are not shown."] * (classes > MOST_ROWS)


class ClassificationReport(ByName, Tabular):
    """A confusion matrix and its scores, as attributes or by name. Plain `f1` is the positive class's."""

    _names = NAMES

    def __init__(self, counter: Counter, options: Options) -> None:
        self._counter, self._scores = counter, Scores(Tally.of(counter), options).checked()

    @property
    def n(self) -> int:
        """The rows counted."""
        return int(self._scores.tally.n)

    @property
    def labels(self) -> NDArray[Any]:
        """The classes shown: sorted, or in the order of `labels=`."""
        return self._scores.labels.copy()

    @lazy
    def matrix(self) -> NDArray[Any]:
        """Rows are actual classes and columns predicted ones, in the order of `labels`."""
        if self._scores.options.multilabel:
            raise ValueError("Multilabel rows have no one matrix. Read each class's tp, fp, fn and tn from per_class.")
        return dense_matrix(self._counter, self._scores.labels)

    def for_label(self, label: Any) -> ScoreView:
        """One class against the rest."""
        scores, label = self._scores, as_label(label, "label")
        if find(scores.labels, label) is None and (
            find(scores.tally.labels, label) is None or label == scores.options.ignore_label
        ):
            raise ValueError(f"{label!r} is not one of the labels, {preview(scores.labels)}.")
        return self._view(scores.of_label(label))

    @property
    def per_class(self) -> ScoreView:
        """Arrays in the order of `labels`."""
        return self._view(self._scores.shown)

    @property
    def macro(self) -> ScoreView:
        """The plain mean over the classes."""
        return self._average("macro")

    @property
    def micro(self) -> ScoreView:
        """The scores of the classes' pooled counts."""
        return self._average("micro")

    @property
    def weighted(self) -> ScoreView:
        """The mean over the classes, weighted by their support."""
        return self._average("weighted")

    def fbeta(self, beta: float) -> float:
        """The positive class's F-score that counts recall `beta` times as much as precision."""
        return float(self._view(self._scores.positive()).fbeta(beta))

    def __getitem__(self, name: str) -> Any:
        if name == "n":
            return self.n
        if name not in NAMES:
            raise KeyError(unknown_name("classification metric", name, NAMES))
        return self._scores.read(name, self._scores.named(name))

    def to_dict(self) -> dict[str, Any]:
        """Every score under its name, with the positive class's if there is one. This does not warn."""
        positive = (*RATIOS, *COUNTS) if self._scores.has_positive else ()
        return {"n": self.n} | self._plain((*self._scores.overall_names, *positive, *AVERAGED))

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the confusion chart with Matplotlib, and return its axes."""
        return _plots.confusion_chart(self.matrix, self._scores.labels.tolist(), ax)

    def _plain(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: np.asarray(self._scores.named(name).value).item() for name in names}

    def _view(self, counts: Counts) -> ScoreView:
        scores = self._scores
        return ScoreView(scores, lambda ratio: scores.ratio(counts, ratio), counts)

    def _average(self, average: str) -> ScoreView:
        scores = self._scores
        return ScoreView(scores, lambda ratio: scores.average(ratio, average))

    def _layout(self) -> tuple[list[Table], list[str]]:
        labels, per_class = self._scores.labels[:MOST_ROWS].tolist(), self.per_class
        columns = [per_class._score(name).value[:MOST_ROWS].tolist() for name in (*_PRINTED, "support")]
        averages = [
            [f"{how} average", *self._plain(tuple(f"{name}_{how}" for name in _PRINTED)).values(), ""]
            for how in AVERAGES
        ]
        tables: list[Table] = [
            [["class", *_PRINTED, "support"], *zip(labels, *columns, strict=True), *averages],
            [["metric", "value"], ["n", self.n], *self._plain(self._scores.overall_names).items()],
        ]
        if len(labels) <= _MOST_PRINTED_COLUMNS and not self._scores.options.multilabel:
            rows = ([label, *row] for label, row in zip(labels, self.matrix.tolist(), strict=True))
            tables.insert(0, [["actual \\ predicted", *labels], *rows])
        return tables, _cut_note(len(self._scores.labels))
