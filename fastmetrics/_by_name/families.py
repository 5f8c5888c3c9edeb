"""One way to ask for metrics of values, of labels and of scores."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._classification.counter import Counter, distinct_labels
from .._classification.formulas import mean
from .._classification.options import check_pos_label, positive_label
from .._classification.options import parse_options as label_options
from .._classification.scores import Scores, Tally
from .._errors import InvalidParameterError, unknown_name
from .._inputs.arguments import label_rows, score_rows, value_rows
from .._inputs.column import Piece
from .._inputs.labels import find
from .._inputs.rows import Rows, no_rows
from .._metrics import LABEL, SCORE, VALUE, metric_named
from .._regression.causes import RESCALE, first_cause
from .._regression.request import metric_names
from .._regression.request import parse_options as value_options
from .._scores.probabilities import Loss, class_places, require_columns, require_known
from .._scores.ranking import AREAS, Ranking, rows_with
from .._scores.thresholds import ONE_CLASS, weighty_rows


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
    }
    rows = staticmethod(label_rows)

    def evaluate(self, rows: Rows) -> dict[str, Outcome]:
        counter = Counter(self.options.counting(with_matrix=False)).add(rows)
        scores = Scores(Tally.of(counter), self.options).checked()
        return {name: Outcome(*scores.plain(scores.named(name))) for name in self.names}


class Target(NamedTuple):
    """What scores are scores of: the positive class, or, with a column for each, all the classes."""

    positive: Any
    classes: NDArray[Any] | None = None

    def area(self, name: str, actual: Piece, scores: NDArray[Any], weights: NDArray[Any] | None) -> float:
        """For several classes, the mean of each against the rest."""
        if self.classes is None:
            return getattr(Ranking(rows_with(actual, self.positive), scores, weights), name)()
        places = class_places(actual, self.classes)
        columns = range(len(self.classes)) if len(self.classes) > 2 else [find(self.classes, self.positive)]
        areas = np.array([getattr(Ranking(places == column, scores[:, column], weights), name)() for column in columns])
        return math.nan if np.isnan(areas).any() else float(mean(areas))

    def loss(self, name: str) -> tuple[Loss, float]:
        """The loss and its factor: the Brier score of two columns is halved to match that of one."""
        halved = name == "brier" and self.classes is not None and len(self.classes) == 2
        return Loss(name, self.positive, self.classes), 0.5 if halved else 1.0


class ScoreMetrics(_OfClasses):
    defaults: ClassVar = {"labels": None, "pos_label": None, "nan_policy": "raise"}

    @staticmethod
    def rows(y_true: Any, y_pred: Any, sample_weight: Any) -> Rows:
        return score_rows(y_true, y_pred, sample_weight, "y_pred")

    def found_labels(self, rows: Rows) -> NDArray[Any]:
        """The actual labels of the rows that count."""
        return distinct_labels(rows.actual, self.omit_missing, rows.columns[2])

    def target(self, found: NDArray[Any], rows: Rows | None) -> Target:
        classes = found if self.options.labels is None else self.options.labels
        if not len(classes):
            raise no_rows()
        if self.options.labels is not None:
            require_known(found, classes)
        check_pos_label(self.options.pos_label, classes)
        if rows is None or len(rows.predicted.shape) == 1:
            return Target(positive_label(self.options.pos_label, classes))
        require_columns(rows, classes)
        if len(classes) > 2 and self.options.pos_label is not None:
            raise ValueError("With pos_label, pass only that class's column of scores. Without it, all classes count.")
        needs_positive = len(classes) == 2 and any(name in AREAS for name in self.names)
        return Target(positive_label(self.options.pos_label, classes) if needs_positive else None, classes)

    def evaluate(self, rows: Rows) -> dict[str, Outcome]:
        target = self.target(self.found_labels(rows), rows)
        outcomes = {}
        for name in self.names:
            if name in AREAS:
                actual, scores, weights = weighty_rows(rows, self.omit_missing)
                value = target.area(name, actual, scores.values, weights and weights.values)
                outcomes[name] = (
                    Outcome(value, ONE_CLASS if target.classes is None else "a class is absent from y_true")
                    if value != value
                    else Outcome(value)
                )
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
