"""How closely predicted values follow the actual ones, in size or in order."""

import math

import numpy as np

from .._states.expressions import Expression, is_finite, sqrt, where
from .._states.protocol import Cause
from .._states.ranked.pairs import ByKey, PairFormula, Pairs
from .._states.sums.state import RESCALE, SumFormula
from .._states.sums.terms import ACTUAL, ERROR, PREDICTED, about_mean, mean, quotient, times_actual_about_means, total
from .kinds import VALUES
from .registry import declare
from .values import SS_TOT

CONSTANT_ACTUALS, CONSTANT_PREDICTIONS = Cause("y_true is constant", in_actuals=True), Cause("y_pred is constant")
_TOGETHER, _SS_PREDICTED = total(times_actual_about_means(PREDICTED)), total(about_mean(PREDICTED))
_IS_EITHER_CONSTANT = (SS_TOT.equals(0), CONSTANT_ACTUALS), (_SS_PREDICTED.equals(0), CONSTANT_PREDICTIONS)


def _within_one(value: Expression) -> Expression:
    """Rounding may have carried it just beyond."""
    return where(is_finite(value), where(value > 1, 1, where(value < -1, -1, value)), math.nan)


def _correlation() -> Expression:
    # The product of the two variances could overflow. That of the two slopes cannot, and is exactly 1 where p is y.
    size = sqrt(quotient(_TOGETHER, SS_TOT) * quotient(_TOGETHER, _SS_PREDICTED))
    return _within_one(where(_TOGETHER < 0, 0 - size, size))


_PEARSON = SumFormula(_correlation(), *_IS_EITHER_CONSTANT)
_COVARIATION = SumFormula(_TOGETHER, _IS_EITHER_CONSTANT[0])


@declare(VALUES, "greater", other_names=("pearsonr", "pearson_corrcoef", "correlation", "corr", "r"))
def pearson() -> SumFormula:
    """The correlation of y and p."""
    return _PEARSON


@declare(VALUES, "greater", other_names=("ccc", "concordance_corrcoef", "lin"))
def concordance() -> SumFormula:
    """Lin's concordance: 2 cov(y, p) / (var y + var p + (mean y - mean p)²), with divisor n."""
    spread = SS_TOT + _SS_PREDICTED + total(ERROR) * mean(ERROR)
    return SumFormula(
        _within_one(2 * quotient(_TOGETHER, spread)), (spread.equals(0), Cause("y_true and y_pred are one constant"))
    )


@declare(VALUES, "greater", other_names=("kling_gupta", "kling_gupta_efficiency"))
def kge() -> SumFormula:
    """The Kling-Gupta efficiency: 1 - the distance of r, sd p / sd y and mean p / mean y from (1, 1, 1)."""
    timing, variability = _correlation() - 1, sqrt(quotient(_SS_PREDICTED, SS_TOT)) - 1
    bias, has_zero_mean = quotient(total(PREDICTED), total(ACTUAL)) - 1, total(ACTUAL).equals(0)
    value = 1 - sqrt(timing * timing + variability * variability + bias * bias)
    return SumFormula(
        where(has_zero_mean, math.nan, value),
        (has_zero_mean, Cause("the mean of y_true is 0", in_actuals=True)),
        *_IS_EITHER_CONSTANT,
    )


@declare(VALUES, "greater", takes="order", other_names=("spearmanr", "spearman_corrcoef", "rho", "rank_ic"))
def spearman() -> PairFormula:
    """The correlation of the mid-ranks of y and p."""
    return PairFormula(lambda pairs: pairs.summed(_PEARSON, *pairs.ranks), _PEARSON.causes)


def _lorenz_ratio(pairs: Pairs) -> ByKey:
    """The area between a Lorenz curve and the diagonal is in proportion to the covariance of y and the mid-ranks."""
    (ideal, ideal_codes), (own, codes) = (pairs.summed(_COVARIATION, pairs.actuals, ranks) for ranks in pairs.ranks)
    codes = np.where(ideal_codes, ideal_codes, codes)
    codes[(codes == 0) & (ideal == 0)] = _COVARIATION.causes.index(RESCALE) + 1  # one row outweighs all the others
    return np.where(codes, math.nan, own) / np.where(codes, 1, ideal), codes


@declare(VALUES, "greater", takes="order", other_names=("normalized_gini", "gini_coefficient", "accuracy_ratio"))
def gini() -> PairFormula:
    """The area between the diagonal and the Lorenz curve of y in the order of p, over that in its own order."""
    return PairFormula(_lorenz_ratio, _COVARIATION.causes)
