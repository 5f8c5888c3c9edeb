"""Metrics of predicted scores and probabilities."""

import math
from functools import cache

import numpy as np

from .._kernels.labels.probabilities import row_losses
from .._kernels.sums import bases
from .._states.confusion.quotients import divide
from .._states.losses import LossFormula
from .._states.protocol import Values
from .._states.ranked.areas import AreaFormula
from .._states.ranked.segments import Segments
from .._states.sums.state import SumFormula
from .._states.sums.terms import mean, term
from .._types import FloatArray, Numbers
from .kinds import SCORES
from .registry import declare
from .values import mean_residual, mse


def roc_area(scores: Segments) -> Values:
    positives, negatives = scores.scaled_sides()
    return divide(scores.summed(lambda step: step.run * step.height), 2 * positives * negatives, math.nan).value


@declare(SCORES, "greater", other_names=("auc", "auroc", "auc_roc", "c_statistic"))
def roc_auc() -> AreaFormula:
    """The area under the ROC curve; a tie counts half."""
    return AreaFormula(roc_area)


def precision_area(scores: Segments) -> Values:
    positives, _ = scores.scaled_sides()
    return divide(scores.summed(lambda step: step.rise * step.precision), positives, math.nan).value


@declare(SCORES, "greater", needs_positive=True, other_names=("pr_auc", "auprc", "aucpr", "auc_pr", "ap"))
def average_precision() -> AreaFormula:
    """The sum over the thresholds of the rise in recall times the precision."""
    return AreaFormula(precision_area)


def losses_of_rows(is_log: bool, clip: float, marked: Numbers, probabilities: Numbers) -> tuple[FloatArray, float]:
    """Also how far from 1 the worst row's probabilities add up."""
    losses = np.empty(len(marked))
    return losses, row_losses.call(marked, probabilities, is_log, clip, losses)


@cache
def mean_loss(factor: float = 1.0) -> SumFormula:
    return SumFormula(mean_residual().value * factor)


@declare(SCORES, "less", needs_probabilities=True, other_names=("cross_entropy", "logloss", "nll", "bce"))
def log_loss() -> LossFormula:
    """The mean of -log(the actual class's probability), which is clipped to [2⁻⁵², 1 - 2⁻⁵²]."""
    binary = SumFormula(mean(term(bases.surprise, bases.EPSILON)))
    return LossFormula(binary, lambda *rows: losses_of_rows(True, bases.EPSILON, *rows)[0], lambda classes: mean_loss())


@declare(SCORES, "less", needs_probabilities=True, other_names=("brier_score_loss", "brier_loss"))
def brier() -> LossFormula:
    """The mean of (probability - outcome)², summed over the classes if there are more than two."""
    return LossFormula(
        mse(), lambda *rows: losses_of_rows(False, 0.0, *rows)[0], lambda classes: mean_loss(0.5 if classes == 2 else 1)
    )
