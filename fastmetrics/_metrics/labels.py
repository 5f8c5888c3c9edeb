"""Metrics of predicted labels that set one class against the rest. Each ratio also has its three averages."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Literal

from .._errors import require_number
from .._states.confusion.classes import DIVIDED_BY_ZERO, Classes
from .._states.confusion.formula import LabelFormula
from .._states.confusion.quotients import LIFT, SCOPES, Quotient, Ratio, divide
from .._states.expressions import where
from .._states.protocol import Cause, Values
from .kinds import LABELS
from .registry import Better, Declaration, register, summary_of

Terms = tuple[Values, Values]  # a numerator and a denominator
Needs = Literal["positive", "negative", "both"] | None
AVERAGES = {
    "macro": "the mean over the classes",
    "micro": "of the classes' pooled counts",
    "weighted": "the mean over the classes, weighted by support",
}
RATIOS: dict[str, Ratio] = {}
COUNTS = {
    "tp": "The positive rows that are predicted so.",
    "fp": "The negative rows that are predicted positive.",
    "fn": "The positive rows that are predicted negative.",
    "tn": "The negative rows that are predicted so.",
    "support": "The positive rows.",
}


_INFINITE = Cause("it divides by a rate of 0; pass zero_division= to choose a value")
_ONE_SIDE = Cause("y_true has no positive rows, or no negative ones", in_actuals=True)


def _formula(name: str, average: str | None, needs: Needs, **parameters: float) -> LabelFormula:
    ratio = RATIOS[name]
    if parameters:
        ratio = ratio.with_parameters(
            **{name: require_number(name, value, 0, math.inf) for name, value in parameters.items()}
        )
    if needs == "both":  # its rates are NaN otherwise, which no program gives
        compute = (
            partial(Classes.average, ratio=ratio, average=average)
            if average
            else partial(Classes.of_positive, ratio=ratio)
        )
        return LabelFormula(
            compute, _INFINITE, _ONE_SIDE, scope=SCOPES.get(average or "", 1), needs_every_class=average == "macro"
        )
    if average:
        return LabelFormula(
            lambda classes: classes.average(ratio, average),
            program=ratio.program(),
            scope=SCOPES[average],
            needs_every_class=average == "macro",
        )
    if_filled = (
        Cause(f"y_true has no {needs} rows, so {DIVIDED_BY_ZERO.text}", in_actuals=True) if needs else DIVIDED_BY_ZERO
    )
    # Only the general path knows that a class which never occurs has no rates of true negatives either.
    program = None if "tn" in ratio.counts else ratio.program()
    return LabelFormula(lambda classes: classes.of_positive(ratio), if_filled, program=program, scope=1)


def declare_ratio(
    better: Better, *other_names: str, needs: Needs = None, reported: bool = True, is_unbounded: bool = False
) -> Callable[[Callable[..., Terms]], Ratio]:
    """Register a function of tp, fp, fn or tn, and of parameters from 0 up. It may need actual rows on some sides."""

    def declared(terms: Callable[..., Terms]) -> Ratio:
        name = terms.__name__
        ratio = RATIOS[name] = Ratio.of_terms(terms)._replace(is_unbounded=is_unbounded)
        parameters = list(inspect.signature(terms).parameters.values())[len(ratio.counts) :]
        for average in (None, *AVERAGES):
            formula = partial(_formula, name, average, needs)
            formula.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
            suffix, summary = (f"_{average}", f"{name}: {AVERAGES[average]}.") if average else ("", summary_of(terms))
            others = tuple(other + suffix for other in other_names) + ((f"{average}_{name}",) if average else ())
            register(Declaration(name + suffix, LABELS, better, summary, formula, others, reported))
        return ratio

    return declared


@declare_ratio("greater", "ppv", "positive_predictive_value")
def precision(tp: Values, fp: Values) -> Terms:
    """tp / (tp + fp)."""
    return tp, tp + fp


@declare_ratio("greater", "sensitivity", "tpr", "true_positive_rate", "hit_rate", needs="positive")
def recall(tp: Values, fn: Values) -> Terms:
    """tp / (tp + fn)."""
    return tp, tp + fn


@declare_ratio("greater", "tnr", "true_negative_rate", needs="negative")
def specificity(tn: Values, fp: Values) -> Terms:
    """tn / (tn + fp)."""
    return tn, tn + fp


@declare_ratio("greater", "negative_predictive_value")
def npv(tn: Values, fn: Values) -> Terms:
    """tn / (tn + fn)."""
    return tn, tn + fn


@declare_ratio("less", "false_positive_rate", "fall_out", needs="negative")
def fpr(fp: Values, tn: Values) -> Terms:
    """fp / (fp + tn)."""
    return fp, fp + tn


@declare_ratio("less", "false_negative_rate", "miss_rate", needs="positive")
def fnr(fn: Values, tp: Values) -> Terms:
    """fn / (fn + tp)."""
    return fn, fn + tp


@declare_ratio("greater", "iou", "intersection_over_union", "jaccard_index", "csi")
def jaccard(tp: Values, fn: Values, fp: Values) -> Terms:
    """tp / (tp + fn + fp)."""
    return tp, tp + fn + fp


def _f_terms(tp: Values, fp: Values, fn: Values, beta: Values) -> Terms:
    is_recall = beta > 1e30  # whose square could overflow
    of_recall, of_precision = where(is_recall, 1.0, beta * beta), where(is_recall, 0.0, 1.0)
    hits = (of_precision + of_recall) * LIFT * tp
    return hits, hits + of_recall * LIFT * fn + of_precision * LIFT * fp


@declare_ratio("greater", "f0.5", "f0_5")
def f05(tp: Values, fp: Values, fn: Values) -> Terms:
    """fbeta with beta = 0.5."""
    return _f_terms(tp, fp, fn, 0.5)


@declare_ratio("greater", "dice", "f_measure", "fscore")
def f1(tp: Values, fp: Values, fn: Values) -> Terms:
    """The harmonic mean of precision and recall."""
    return _f_terms(tp, fp, fn, 1.0)


@declare_ratio("greater")
def f2(tp: Values, fp: Values, fn: Values) -> Terms:
    """fbeta with beta = 2."""
    return _f_terms(tp, fp, fn, 2.0)


@declare_ratio("greater", "f_beta", reported=False)
def fbeta(tp: Values, fp: Values, fn: Values, *, beta: Values) -> Terms:
    """(1 + beta²)·tp / ((1 + beta²)·tp + beta²·fn + fp)."""
    return _f_terms(tp, fp, fn, beta)


def _rates(of_positives: Values, positives: Values, of_negatives: Values, negatives: Values) -> Terms:
    """Both are NaN unless there are rows on both sides."""
    first, second = divide(of_positives, positives, math.nan).value, divide(of_negatives, negatives, math.nan).value
    return first + 0 * second, second + 0 * first


@declare_ratio("greater", "youden_j", "informedness", "true_skill_statistic", needs="both", reported=False)
def youden(tp: Values, fp: Values, fn: Values, tn: Values) -> Terms:
    """recall - fpr."""
    hits, false_alarms = _rates(tp, tp + fn, fp, fp + tn)
    return hits - false_alarms, 1.0 + 0 * tp


@declare_ratio("greater", "lr+", "positive_likelihood_ratio", needs="both", reported=False, is_unbounded=True)
def lr_positive(tp: Values, fp: Values, fn: Values, tn: Values) -> Terms:
    """The positive likelihood ratio, recall / fpr."""
    return _rates(tp, tp + fn, fp, fp + tn)


@declare_ratio("less", "lr-", "negative_likelihood_ratio", needs="both", reported=False, is_unbounded=True)
def lr_negative(tp: Values, fp: Values, fn: Values, tn: Values) -> Terms:
    """The negative likelihood ratio, fnr / specificity."""
    return _rates(fn, tp + fn, tn, fp + tn)


@declare_ratio(None, "positive_rate", "detection_prevalence", "alert_rate", reported=False)
def selection_rate(tp: Values, fp: Values, fn: Values, tn: Values) -> Terms:
    """The share of rows that are predicted positive."""
    return tp + fp, (tp + fp) + (fn + tn)


def _count_formula(name: str) -> Callable[[], LabelFormula]:
    def count(classes: Classes) -> Quotient:
        return Quotient(classes.positive().count(name))

    return lambda: LabelFormula(count)


for _name, _summary in COUNTS.items():
    register(Declaration(_name, LABELS, None, _summary, _count_formula(_name), reported=True))
