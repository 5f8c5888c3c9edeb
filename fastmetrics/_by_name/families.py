"""One way to ask for metrics of values, of labels and of scores."""

from __future__ import annotations

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._classification.counter import Counter, distinct_labels
from .._classification.formulas import mean
from .._classification.multilabel import read_labels
from .._classification.options import check_pos_label, positive_label
from .._classification.options import parse_options as label_options
from .._classification.scores import ONE_CLASS, Scores, Tally
from .._errors import InvalidParameterError, require, unknown_name
from .._inputs.arguments import indicator_rows, score_rows, value_rows
from .._inputs.column import Piece
from .._inputs.faults import NUMBERS
from .._inputs.labels import find
from .._inputs.rows import Rows, no_rows
from .._metrics import LABEL, SCORE, VALUE, metric_named
from .._regression.causes import RESCALE, first_cause
from .._regression.request import metric_names
from .._regression.request import parse_options as value_options
from .._scores.probabilities import Loss, by_class, class_places, require_known, scored_classes
from .._scores.ranking import AREAS, Ranking, rows_with

_NOT_IN_SOME = "a class is in no row of y_true, or in all"


class Outcome(NamedTuple):
    """A metric's value, and what is wrong with it if anything is."""

    value: Any
    cause: str | None = None


class ValueMetrics:
    defaults: ClassVar = {"n_features": None, "zero_actual": "inf", "nan_policy": "raise"}
    rows = staticmethod(value_rows)

    def __init__(self, names: tuple[str, ...], options: dict[str, Any]) -> None:
        self.names, self.request = names, value_options(names, **options)
        self.keywords = options | ({} if options["n_features"] is None else {"n_features": self.request.n_features})
        self.omit_missing, self.skips_zero_actuals = options["nan_policy"] == "omit", options["zero_actual"] == "skip"

    def evaluate(self, rows: Rows) -> dict[str, Outcome]:
        sums = self.request.add(None, rows)
        columns = self.request.evaluate(sums).T.tolist()
        assert sums is not None
        return {
            name: Outcome(
                values[0] if len(values) == 1 else np.array(values), first_cause(name, values, self.request, sums)
            )
            for name, values in zip(self.names, columns, strict=True)
        }


class _OfClasses:
    def __init__(self, names: tuple[str, ...], options: dict[str, Any]) -> None:
        self.names, self.options = names, label_options(**options)
        self.omit_missing = self.options.omit_missing
        self.keywords = {option: value for option, value in self.options.as_keywords().items() if option in options}


class LabelMetrics(_OfClasses):
    defaults: ClassVar = {
        "labels": None,
        "pos_label": None,
        "ignore_label": None,
        "zero_division": "warn",
        "nan_policy": "raise",
        "multilabel": None,
    }

    def rows(self, y_true: Any, y_pred: Any, sample_weight: Any) -> Rows:
        rows, form = read_labels(y_true, y_pred, sample_weight, self.options.multilabel)
        form.require_clear(self.options.multilabel)
        return rows

    def evaluate(self, rows: Rows) -> dict[str, Outcome]:
        counter = Counter(self.options.counting(with_matrix=False)).add(rows)
        scores = Scores(Tally.of(counter), self.options).checked()
        return {name: Outcome(*scores.plain(name, scores.named(name))) for name in self.names}


class Target(NamedTuple):
    """What scores are scores of: the positive class, or, with a column for each, all the classes."""

    positive: Any
    classes: NDArray[Any] | None = None

    def area(self, name: str, actual: Piece, scores: NDArray[Any], weights: NDArray[Any] | None) -> float:
        """For several classes, the mean of each against the rest."""
        if self.classes is None:
            return getattr(Ranking(rows_with(actual, self.positive), scores, weights), name)()
        places = None if actual.values.ndim > 1 else class_places(actual, self.classes)

        def of_column(column: Any) -> float:
            is_positive = actual.values[:, column] != 0 if places is None else places == column
            return getattr(Ranking(is_positive, scores[:, column], weights), name)()

        columns = range(len(self.classes)) if self.positive is None else [find(self.classes, self.positive)]
        areas = np.array(list(map(of_column, columns)))
        return math.nan if np.isnan(areas).any() else float(mean(areas))

    def lacks_negatives(self, name: str, actual: Piece) -> bool:
        """Whether an average precision is 1 for any scores, because every row is positive."""
        if name != "average_precision":
            return False
        if actual.values.ndim == 1:
            return self.positive is not None and bool(rows_with(actual, self.positive).all())
        columns = slice(None) if self.positive is None else self.positive
        return bool(actual.values[:, columns].all(axis=0).any())

    def loss(self, name: str) -> tuple[Loss, float]:
        """The loss and its factor: the Brier score of two columns is halved to match that of one."""
        halved = name == "brier" and self.classes is not None and len(self.classes) == 2
        return Loss(name, self.positive, self.classes), 0.5 if halved else 1.0


class ScoreMetrics(_OfClasses):
    defaults: ClassVar = {"labels": None, "pos_label": None, "nan_policy": "raise", "multilabel": None}

    def rows(self, y_true: Any, y_pred: Any, sample_weight: Any) -> Rows:
        if not self.options.multilabel:
            return score_rows(y_true, y_pred, sample_weight, "y_pred")
        if losses := [name for name in self.names if name not in AREAS]:
            raise ValueError(f"{losses[0]} needs one label for each row. For multilabel rows, flatten both arguments.")
        return indicator_rows(y_true, y_pred, sample_weight, predicted_role=NUMBERS)

    def found_labels(self, rows: Rows) -> NDArray[Any]:
        """The actual labels of the rows that count, or the numbers of the columns of indicators."""
        if self.options.multilabel:
            return np.arange(rows.width if rows.n else 0)
        return distinct_labels(rows.actual, self.omit_missing, rows.columns[2])

    def _classes(self, found: NDArray[Any]) -> NDArray[Any]:
        classes = found if self.options.labels is None else self.options.labels
        if not len(classes):
            raise no_rows()
        if self.options.labels is not None:
            require_known(found, classes)
        check_pos_label(self.options.pos_label, classes)
        return classes

    def single_target(self, found: NDArray[Any]) -> Target:
        """For one column of scores."""
        return Target(positive_label(self.options.pos_label, self._classes(found)))

    def target(self, found: NDArray[Any], rows: Rows) -> tuple[Target, Rows]:
        """What the scores are of, and the rows with any columns of scores in the order of the classes."""
        if len(rows.predicted.shape) == 1:
            return self.single_target(found), rows
        pos_label = self.options.pos_label
        if self.options.multilabel:
            require(self.options.labels is None, "labels", self.options.labels, "None for areas of multilabel rows")
            return Target(pos_label, self._classes(found)), rows
        classes = self._classes(scored_classes(found, rows))
        rows = by_class(rows, classes)
        if len(classes) > 2 and pos_label is not None:
            raise ValueError("With pos_label, pass only that class's column of scores. Without it, all classes count.")
        needs_positive = len(classes) == 2 and any(name in AREAS for name in self.names)
        return Target(positive_label(pos_label, classes) if needs_positive else None, classes), rows

    def evaluate(self, rows: Rows) -> dict[str, Outcome]:
        target, rows = self.target(self.found_labels(rows), rows)
        outcomes = {}
        for name in self.names:
            if name in AREAS:
                actual, scores, weights = rows.whole(self.omit_missing)
                value = target.area(name, actual, scores.values, weights and weights.values)
                cause = ONE_CLASS if target.classes is None else _NOT_IN_SOME
                is_undefined = value != value or target.lacks_negatives(name, actual)
                outcomes[name] = Outcome(value, cause if is_undefined else None)
            else:
                loss, factor = target.loss(name)
                value = loss.of(rows, self.omit_missing) * factor
                outcomes[name] = Outcome(value, None if math.isfinite(value) else RESCALE)
        return outcomes


Family = ValueMetrics | LabelMetrics | ScoreMetrics
_FAMILIES: dict[str, type[Family]] = {VALUE: ValueMetrics, LABEL: LabelMetrics, SCORE: ScoreMetrics}
_ALL_OPTIONS = sorted({option for family in _FAMILIES.values() for option in family.defaults})


def families_for(metrics: Any, options: dict[str, Any]) -> dict[str, Family]:
    """The metrics by kind, each kind with the options that apply to it."""
    by_kind: dict[str, list[str]] = {}
    for name in metric_names(metrics):
        by_kind.setdefault(metric_named(name).kind, []).append(name)
    for option in options:
        if option not in _ALL_OPTIONS:
            raise InvalidParameterError(unknown_name("option", option, _ALL_OPTIONS))
        if not any(option in _FAMILIES[kind].defaults for kind in by_kind):
            raise InvalidParameterError(f"The option {option} does not apply to {metrics!r}. Leave it out.")
    return {
        kind: _FAMILIES[kind](
            tuple(names), {option: options.get(option, default) for option, default in _FAMILIES[kind].defaults.items()}
        )
        for kind, names in by_kind.items()
    }


def options_for(names: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """The options that apply to at least one of the metrics."""
    taken = {option for name in names for option in _FAMILIES[metric_named(name).kind].defaults}
    return {option: value for option, value in options.items() if option in taken}


def family_for(metric: Any, options: dict[str, Any]) -> Family:
    kind = metric_named(metric).kind
    return families_for(metric, options)[kind]
