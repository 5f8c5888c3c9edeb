"""Metrics that are a mean over rows of a label and its scores or probabilities."""

import itertools
from functools import cache, reduce
from operator import add

import numpy as np

from .._errors import require_whole
from .._kernels.class_scores import summaries
from .._kernels.sums import bases
from .._states.losses import Loss, LossFormula
from .._states.protocol import Cause
from .._states.summaries import Summary
from .._states.sums.state import SumFormula
from .._states.sums.terms import WEIGHT, Term, has_infinite_row, mean, quotient, term, total
from .._types import FloatArray
from .kinds import SCORES
from .registry import declare
from .values import mean_residual, mse

_MOST_BINS = 200  # each is a sum of its own
_RULED_OUT = Cause("the scores of some row rule its actual class out, or overflow", rankable=True)
_FIRST = term(bases.uncapped)  # the first number that a summary gives


def _mean_of(losses: Term) -> SumFormula:
    return SumFormula(mean(losses), (has_infinite_row(losses), _RULED_OUT))


@cache
def mean_loss(factor: float = 1.0) -> SumFormula:
    """Of a summary that gives a loss and 0, so that the loss is the error."""
    return SumFormula(mean_residual().value * factor)


@declare(SCORES, "less", takes="probabilities", other_names=("cross_entropy", "logloss", "nll", "bce"))
def log_loss(logits: bool = False) -> LossFormula:
    """The mean of -log(the actual class's probability), which is clipped to [2⁻⁵², 1 - 2⁻⁵²] unless it is a logit."""
    if logits:
        of_one_column = Loss(_mean_of(term(bases.surprise_of_logit)), False)
        of_table = Loss(_mean_of(_FIRST), False, Summary(summaries.cross_entropy_of_logits))
    else:
        of_one_column = Loss(SumFormula(mean(term(bases.surprise, bases.EPSILON))), True)
        of_table = Loss(mean_loss(), True, Summary(summaries.cross_entropy, bases.EPSILON))
    return LossFormula(of_one_column, lambda classes, positive: of_table, takes_soft_labels=True)


def _of_one_probability(formula: SumFormula, logits: bool) -> Loss:
    return Loss(formula, False, Summary(summaries.outcome_and_sigmoid)) if logits else Loss(formula, True)


@declare(SCORES, "less", takes="probabilities", other_names=("brier_score_loss", "brier_loss"))
def brier(logits: bool = False) -> LossFormula:
    """The mean of (probability - outcome)², summed over the classes if there are more than two."""
    summary = summaries.squared_distance_of_logits if logits else summaries.squared_distance
    return LossFormula(
        _of_one_probability(mse(), logits),
        lambda classes, positive: Loss(mean_loss(0.5 if classes == 2 else 1), not logits, Summary(summary)),
        takes_soft_labels=True,
    )


def bin_edges(bins: int) -> FloatArray:
    return np.arange(bins + 1) / bins


@declare(SCORES, "less", takes="probabilities", other_names=("expected_calibration_error", "calibration_error"))
def ece(bins: int = 10, logits: bool = False) -> LossFormula:
    """The expected calibration error: over equal bins of probability, share × |mean outcome - mean probability|."""
    edges = [-1.0, *bin_edges(require_whole("bins", bins, 1, _MOST_BINS))[1:].tolist()]  # the first bin includes 0
    gaps = [abs(total(term(bases.error_within, *ends, signed=True))) for ends in itertools.pairwise(edges)]
    formula = SumFormula(quotient(reduce(add, gaps), WEIGHT))
    summary = summaries.outcome_and_probability_of_logits if logits else summaries.outcome_and_probability
    return LossFormula(
        _of_one_probability(formula, logits),
        lambda classes, positive: Loss(formula, not logits, Summary(summary, positive if classes == 2 else -1)),
    )


@declare(SCORES, "less", takes="margins", other_names=("hinge_loss",))
def hinge() -> LossFormula:
    """The mean of max(0, 1 - the margin by which the actual class leads)."""
    of_table = Loss(_mean_of(_FIRST), False, Summary(summaries.hinge))
    return LossFormula(Loss(_mean_of(term(bases.binary_hinge)), False), lambda classes, positive: of_table)


@declare(SCORES, "greater", other_names=("top_k", "topk", "top_k_categorical_accuracy"))
def top_k_accuracy(k: int, logits: bool = False) -> LossFormula:
    """The share of rows whose actual class is among the k highest scored. A tie at the cut counts by its share."""
    of_table = Loss(SumFormula(mean(_FIRST)), False, Summary(summaries.share_in_top, require_whole("k", k, 1)))
    hits = term(bases.on_right_side, 0.0 if logits else 0.5) if k == 1 else term(bases.actual_within, 0, 1)
    return LossFormula(Loss(SumFormula(mean(hits)), not logits), lambda classes, positive: of_table)
