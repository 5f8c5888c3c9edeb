"""Apply the options to counts: which classes are shown, which is positive, and what 0/0 gives."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidParameterError, warn
from .._inputs.labels import find, kind_of, positions, unify
from .._inputs.rows import no_rows
from .._inputs.spelling import spelling
from .._kernels.classification.cells import FN, FP, TP
from .amounts import Amounts
from .counter import Counter
from .counts import Counts, require_light
from .formulas import AVERAGES, COUNTS, OVERALL, RATIOS, Ratio, Score, has_true_negatives, mean, ratio_of
from .options import Options, check_pos_label, is_zero_one, positive_label, preview

AVERAGED = tuple(f"{ratio}_{average}" for average in AVERAGES for ratio in RATIOS)
NAMES = (*OVERALL, *RATIOS, *COUNTS, *AVERAGED)
DIVIDED_BY_ZERO = "it involves 0/0, which was set to 0; pass zero_division= to choose the value"
ABSENT_CLASS = "its class does not occur"
ONE_CLASS = "y_true holds only one class"


def cause_of_nan(name: str) -> str:
    return f"{ONE_CLASS}, or none of labels=" if name == "balanced_accuracy" else ABSENT_CLASS


def require_one_spelling(labels: NDArray[Any], margins: Amounts) -> None:
    """Refuse two sides that share no label only because they write their labels differently."""
    if labels.dtype.kind != "O" or kind_of(labels) != "strings":
        return
    occurs = margins.rows > 0
    actual, predicted = occurs[:, TP] | occurs[:, FN], occurs[:, TP] | occurs[:, FP]
    if (actual & predicted).any():
        return
    spellings = {spelling(label): label for label in labels[actual]}
    for label in labels[predicted]:
        if (twin := spellings.get(spelling(label))) is not None:
            raise ValueError(
                f"y_true and y_pred share no label, but {twin!r} and {label!r} differ only in spacing, case or "
                "the spelling of a number. Write the labels of both sides the same way."
            )


class Tally(NamedTuple):
    """Sorted labels and their counts. For multilabel rows, `whole_rows` counts a row as a hit if all of it is right."""

    labels: NDArray[Any]
    counts: Counts
    margins: Amounts | None = None
    whole_rows: Counts | None = None

    @staticmethod
    def of_margins(labels: NDArray[Any], margins: Amounts, multilabel: bool | None = False) -> "Tally":
        """From amounts with the axes (label, fn/tp/fp), and any further one."""
        if not (multilabel and len(labels)):
            return Tally(labels, Counts.of(margins.exact.swapaxes(0, 1), margins.first_limb), margins)
        columns, whole = labels[-1], Tally.of_margins(labels[-1:], margins.like(margins.table[-1:]))
        is_column = (labels >= 0) & (labels < columns)
        cells = np.zeros((columns, *margins.exact.shape[1:]), np.int64)
        cells[labels[is_column]] = margins.exact[is_column]
        counts = whole.counts.of_other_classes(cells.swapaxes(0, 1))
        return Tally(np.arange(columns), counts, whole.margins, whole.counts)

    @staticmethod
    def of(counter: Counter) -> "Tally":
        counter.form.require_clear(counter.counting.multilabel)
        return Tally.of_margins(*counter.all_margins(), counter.counting.multilabel).checked()

    def checked(self) -> "Tally":
        weight = None if self.counts.first_limb is None else self.counts.rounded(self.counts.total)
        if not len(self.labels) or weight == 0:
            raise no_rows()
        if weight is not None:
            require_light(weight)
        assert self.margins is not None
        require_one_spelling(self.labels, self.margins)
        return self

    @property
    def n(self) -> Any:
        """The rows counted."""
        assert self.margins is not None
        return np.add.reduce(self.margins.rows[:, :FP], (0, 1))


class Scores:
    """Scores by name. With `absent_classes_count`, a class that never occurs is just 0/0, as in scikit-learn."""

    def __init__(self, tally: Tally, options: Options, absent_classes_count: bool = False) -> None:
        self.tally, self.options, self._absent_classes_count = tally, options, absent_classes_count
        labels = tally.labels if options.labels is None else options.labels
        ignored = None if options.ignore_label is None else find(labels, options.ignore_label)
        self.labels = labels if ignored is None else np.delete(labels, ignored)
        self.shown = tally.counts if self.labels is tally.labels else self._counts_of(self.labels)

    def checked(self) -> "Scores":
        """Refuse `labels` and `pos_label` that do not fit the data."""
        labels, known = self.options.labels, self.labels
        if labels is not None:
            if not self.shown.occurs().any():
                raise ValueError(
                    f"None of labels={preview(labels)} occurs in the data, which hold {preview(self.tally.labels)}."
                )
            known = unify([known, Scores(self.tally, self.options._replace(labels=None)).labels])[0]
        check_pos_label(self.options.pos_label, known)
        return self

    def _counts_of(self, labels: NDArray[Any]) -> Counts:
        return self.tally.counts.with_absent_class().of_classes(positions(self.tally.labels, labels)[0])

    def of_label(self, label: Any) -> Counts:
        counts, place = self.tally.counts, find(self.tally.labels, label)
        return counts.with_absent_class().of_classes(-1) if place is None else counts.of_classes(place)

    @property
    def has_positive(self) -> bool:
        return self.options.pos_label is not None or (is_zero_one(self.labels) and not self.options.multilabel)

    def positive(self) -> Counts:
        alternative = ", or read an average: c.macro.f1 on a report, or 'f1_macro' by name"
        if self.options.multilabel and not self.has_positive:
            raise InvalidParameterError(
                f"The rows are multilabel, so give a column's number as pos_label{alternative}."
            )
        return self.of_label(positive_label(self.options.pos_label, self.labels, alternative))

    def _counts_absent_classes(self, ratio: Ratio) -> bool:
        """A multilabel column of only 0 is still a class, whose rows are all true negatives."""
        return self._absent_classes_count or bool(self.options.multilabel and has_true_negatives(ratio))

    def ratio(self, counts: Counts, ratio: Ratio) -> Score:
        score = ratio_of(counts.count, ratio, self.options.fill)
        occurs = self._counts_absent_classes(ratio) or counts.occurs()
        if occurs.all() if isinstance(occurs, np.ndarray) else occurs:
            return score
        return Score(np.where(occurs, score.value, np.nan)[()], score.filled & occurs)

    def average(self, ratio: Ratio, average: str) -> Score:
        counts = self.shown
        if average == "micro":
            classes = counts.classes if self._counts_absent_classes(ratio) else counts.occurs().sum(axis=0)
            return self.ratio(counts.pooled(classes), ratio)
        value, filled = self.ratio(counts, ratio)
        return Score(
            mean(value, counts.count("support") if average == "weighted" else None), np.logical_or.reduce(filled)
        )

    def named(self, name: str) -> Score:
        if name in RATIOS:
            return self.ratio(self.positive(), RATIOS[name])
        if name in COUNTS:
            return Score(self.positive().count(name))
        if name in OVERALL:
            return self._overall(name)
        ratio, _, average = name.rpartition("_")
        return self.average(RATIOS[ratio], average)

    @property
    def overall_names(self) -> tuple[str, ...]:
        return ("accuracy",) if self.options.multilabel else tuple(OVERALL)

    def _overall(self, name: str) -> Score:
        if name not in self.overall_names:
            raise ValueError(
                f"{name} needs one label for each row. For multilabel rows, use an average such as f1_macro."
            )
        if name != "balanced_accuracy":
            return OVERALL[name](self.tally.whole_rows or self.tally.counts, self.options.fill)
        value = OVERALL[name](self.shown, self.options.fill).value
        return Score(np.where(self.tally.counts.is_actual().sum(axis=0) > 1, value, np.nan)[()])

    def plain(self, name: str, score: Score) -> tuple[Any, str | None]:
        """The value as a Python number or an array, and the cause of the warning that reading it deserves."""
        value = (
            score.value.item()
            if isinstance(score.value, np.generic | np.ndarray) and not score.value.ndim
            else score.value
        )
        if self.options.zero_division == "warn" and np.count_nonzero(score.filled):
            return value, DIVIDED_BY_ZERO
        undefined = self.options.zero_division == "warn" and isinstance(value, float) and value != value
        return value, cause_of_nan(name) if undefined else None

    def read(self, name: str, score: Score) -> Any:
        value, cause = self.plain(name, score)
        if cause:
            warn(f"{name} is undefined: {cause}.")
        return value
