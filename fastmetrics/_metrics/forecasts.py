"""Metrics of forecasts: errors on the scale of a series' history, quantiles and intervals."""

from typing import Any

import numpy as np

from .._errors import require, require_number, require_whole
from .._kernels.sums import bases, forecasts
from .._states.bands import BandFormula
from .._states.history import History, read_history
from .._states.protocol import Cause
from .._states.scaled import ScaledFormula
from .._states.sums.state import SumFormula
from .._states.sums.terms import Term, has_undefined_row, mean, term
from .kinds import VALUES
from .registry import declare
from .values import mae, rmse

_MAE, _RMSE = mae(), rmse()
_CROSSED = Cause("the lower end of some interval lies above its upper end; sort the two, or pass (lower, upper)")


@declare(VALUES, "less", readers={"history": read_history}, other_names=("mean_absolute_scaled_error",))
def mase(history: History, season: int = 1) -> ScaledFormula:
    """The MAE over the history's mean |x[t] - x[t - season]|."""
    return ScaledFormula(_MAE, history, require_whole("season", season, 1))


@declare(VALUES, "less", readers={"history": read_history}, other_names=("root_mean_squared_scaled_error",))
def rmsse(history: History, season: int = 1) -> ScaledFormula:
    """The RMSE over the root of the history's mean (x[t] - x[t - season])²."""
    return ScaledFormula(_RMSE, history, require_whole("season", season, 1))


def _read_quantiles(quantiles: Any) -> tuple[float, ...]:
    listed = np.atleast_1d(np.asarray(quantiles, object)).tolist()
    require(bool(listed), "quantiles", quantiles, "one or more numbers from 0 to 1")
    return tuple(require_number("quantiles", quantile, 0, 1) for quantile in listed)


@declare(VALUES, "less", readers={"quantiles": _read_quantiles}, other_names=("mqloss", "multi_quantile_loss"))
def quantile_loss(quantiles: tuple[float, ...]) -> BandFormula:
    """The mean pinball loss, where y_pred has a column for each quantile."""
    return BandFormula(SumFormula(mean(term(bases.uncapped))), quantiles)


def _of_intervals(rows: Term) -> BandFormula:
    return BandFormula(SumFormula(mean(rows), (has_undefined_row(rows), _CROSSED)))


@declare(VALUES, None, other_names=("picp", "coverage_probability", "interval_coverage"))
def coverage() -> BandFormula:
    """The share of rows with lower ≤ y ≤ upper, where y_pred is (lower, upper)."""
    return _of_intervals(term(forecasts.covered))


@declare(VALUES, "less", other_names=("winkler", "mis", "mean_interval_score"))
def interval_score(level: float) -> BandFormula:
    """The mean of the interval's width, plus 2 / (1 - level) times the distance by which it misses y."""
    require(0 < require_number("level", level, 0, 1) < 1, "level", level, "between 0 and 1, such as 0.9")
    return _of_intervals(term(forecasts.interval_score, 2 / (1 - level)))
