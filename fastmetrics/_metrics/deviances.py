"""The Tweedie deviances, and the share of one that a model explains."""

import math

from .._errors import require, require_number
from .._kernels.sums import deviances as bases
from .._states.expressions import Expression, where
from .._states.protocol import Cause
from .._states.sums.state import Condition, SumFormula
from .._states.sums.terms import (
    ACTUAL,
    ROWS,
    WEIGHT,
    Term,
    absolute,
    applied,
    has_undefined_row,
    mean,
    quotient,
    term,
    times_actual_about_means,
    total,
)
from .kinds import VALUES
from .registry import declare
from .values import IS_CONSTANT, IS_ONE_ROW, SS_TOT, any_actual_within, mse, r2

NOT_POSITIVE = Cause("y_pred is 0 or less in some row, where this deviance does not exist")
NEGATIVE = Cause("y_true is negative, or y_pred is 0 or less, in some row, where this deviance does not exist")
EITHER_NOT_POSITIVE = Cause("y_true or y_pred is 0 or less in some row, where this deviance does not exist")
MEAN_NOT_POSITIVE = Cause("the mean of y_true is 0 or less, where this deviance does not exist", in_actuals=True)
DOMAIN_CAUSES = (NOT_POSITIVE, NEGATIVE, EITHER_NOT_POSITIVE, MEAN_NOT_POSITIVE)
_CLOSED_FORMS = {1: bases.poisson_deviance, 1.5: bases.deviance_by_roots, 2: bases.gamma_deviance}
_MOST_POWER = 100
_NO_SKEW = 2.0**-50  # at a lower relative variance, the rounding of the logarithms outweighs it
_ROUNDING = 2.0**-46  # of a potential, with room for that of its logarithm and exponential


def checked_power(power: object) -> float:
    number = require_number("power", power, -_MOST_POWER, _MOST_POWER)
    require(not 0 < number < 1, "power", power, "0 or less, or 1 or more")
    return number


def _deviances(power: float) -> Term:
    if power in _CLOSED_FORMS:
        return term(_CLOSED_FORMS[power])
    if power < 0:
        return term(bases.deviance_below_0, power)
    return term(bases.deviance_from_1_to_2 if power < 2 else bases.deviance_above_2, power)


def _within_domain(value: Expression, power: float, *undefined: Condition) -> SumFormula:
    is_outside = has_undefined_row(_deviances(power))
    if power < 0:
        return SumFormula(value, (is_outside, NOT_POSITIVE), *undefined)
    most, cause = (-bases.LEAST_POSITIVE, NEGATIVE) if power < 2 else (0.0, EITHER_NOT_POSITIVE)
    return SumFormula(
        value, (is_outside, cause), *undefined, flawed_actuals=[any_actual_within(-math.inf, most, cause)]
    )


@declare(VALUES, "less", other_names=("mean_tweedie_deviance", "tweedie"))
def tweedie_deviance(power: float) -> SumFormula:
    """The mean deviance of the Tweedie distribution whose variance is the mean to this power."""
    power = checked_power(power)
    return mse() if power == 0 else _within_domain(mean(_deviances(power)), power)


@declare(VALUES, "less", other_names=("mean_poisson_deviance", "poisson"))
def poisson_deviance() -> SumFormula:
    """The mean of 2(y·log(y / p) - y + p)."""
    return tweedie_deviance(1)


@declare(VALUES, "less", other_names=("mean_gamma_deviance", "gamma"))
def gamma_deviance() -> SumFormula:
    """The mean of 2(log(p / y) + y / p - 1)."""
    return tweedie_deviance(2)


def _null_deviance(power: float) -> Expression:
    """The mean deviance of predicting the mean, from one pass.

    It is a difference of potentials, which cancels if y varies little for its size. A series in y / mean y - 1 is
    good just there, so that is taken wherever the two agree to within the rounding of the first.
    """
    potentials, centre = term(bases.potential, power, signed=True), mean(ACTUAL)
    direct = 2 * (mean(potentials) - applied(bases.potential, centre, power))
    scale = applied(bases.raised, centre, 2 - power)
    squares = quotient(SS_TOT, WEIGHT) / centre / centre
    skewed = mean(times_actual_about_means(term(bases.log_of_actual, signed=True))) / centre
    series = scale * where(squares < _NO_SKEW, squares, squares + 2 * power / 3 * (skewed - squares))
    return where(abs(series - direct) < _ROUNDING * (mean(absolute(potentials)) + scale), series, direct)


@declare(VALUES, "greater", other_names=("deviance_explained",))
def d2_tweedie(power: float) -> SumFormula:
    """1 - the Tweedie deviance over that of predicting the mean of y."""
    power = checked_power(power)
    if power == 0:
        return r2()
    deviance = mean(_deviances(power))
    if_constant = where(deviance.equals(0), 1, where(deviance > 0, 0, math.nan))
    has_no_null = ~(total(ACTUAL) > 0) & ~SS_TOT.equals(0)
    explained = where(SS_TOT.equals(0), if_constant, 1 - quotient(deviance, _null_deviance(power)))
    value = where((ROWS < 2) | has_no_null, math.nan, explained)
    return _within_domain(value, power, IS_ONE_ROW, IS_CONSTANT, (has_no_null, MEAN_NOT_POSITIVE))
