"""Let users' `@njit` code call the scikit-learn functions.

Each call becomes a direct call of a checked kernel, with the options that are given as arguments of the same
name. No code of ours is compiled under the caller's flags, so fastmath cannot reach the sums.
"""

import inspect
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

from ._kernels.checked import label_metric, value_metric
from ._kernels.classification.entries import ACCURACY
from ._kernels.classification.ratios import FBETA, PRECISION, RECALL
from ._kernels.lowlevel.arrays import is_viewable
from ._kernels.lowlevel.compile import kernel
from ._kernels.regression.formulas import NUMBER, plan_for
from ._kernels.regression.sums import SKLEARN_RULES
from ._sklearn_api import agreement, regression, setwise

_UNSET = {
    "sample_weight": None,
    "alpha": 0.5,
    "force_finite": True,
    "beta": 1.0,
    "pos_label": 1,
    "zero_division": 0.0,
    "normalize": True,
}


def _check_type(name: str, kind: Any, default: Any) -> None:
    if name in ("y_true", "y_pred", "sample_weight"):
        if not is_viewable(kind):
            raise TypingError(f"Inside @njit, fastmetrics takes 1-D arrays of real numbers or bools; {name} is {kind}.")
        return
    is_number = name in _UNSET and isinstance(kind, types.Integer | types.Float | types.Boolean)
    if not is_number and (None if kind == types.none else getattr(kind, "literal_value", kind)) != default:
        raise TypingError(f"Inside @njit, {name} must be {'a number or ' * (name in _UNSET)}{default!r}.")


def _register(function: Callable[..., Any], target: kernel, **constants: int) -> None:
    public = inspect.signature(function)

    @infer_global(function)
    class _Template(AbstractTemplate):  # type: ignore[misc]
        prefer_literal = True

        def generic(self, arguments: Any, keywords: Any) -> Any:
            given = public.bind(*arguments, **keywords).arguments
            for name, kind in given.items():
                _check_type(name, kind, public.parameters[name].default)
            names = inspect.Signature(
                [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in given]
            )
            return signature(types.float64, *given.values()).replace(pysig=names)

    @lower_builtin(function, types.VarArg(types.Any))
    def _lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
        given = {name: pair for name, *pair in zip(called.pysig.parameters, values, called.args, strict=True)}
        arguments = []
        for name, wanted in zip(inspect.signature(target.source).parameters, target.signature.args, strict=True):
            if name not in given or isinstance(given[name][1], types.StringLiteral):  # "warn" gives 0 silently
                constant = (_UNSET | constants)[name]
                kind = context.typing_context.resolve_value_type(constant)
                given[name] = [context.get_constant_generic(builder, kind, constant), kind]
            arguments.append(context.cast(builder, *given[name], wanted))
        callee = context.typing_context.resolve_value_type(target)
        call = callee.get_call_type(context.typing_context, target.signature.args, {})
        return context.get_function(callee, call)(builder, arguments)


def register() -> None:
    formulas: dict[Callable[..., Any], str] = {
        regression.mean_absolute_error: "mae",
        regression.mean_squared_error: "mse",
        regression.root_mean_squared_error: "rmse",
        regression.mean_absolute_percentage_error: "floored_mape",
        regression.mean_squared_log_error: "msle",
        regression.root_mean_squared_log_error: "rmsle",
        regression.r2_score: "r2",
        regression.explained_variance_score: "explained_variance",
        regression.max_error: "max_error",
        regression.mean_pinball_loss: "pinball",
    }
    for function, formula in formulas.items():
        _register(function, value_metric, metric=NUMBER[formula], plan=plan_for(formula) | SKLEARN_RULES)
    _register(agreement.accuracy_score, label_metric, metric=ACCURACY)
    _register(setwise.precision_score, label_metric, metric=PRECISION)
    _register(setwise.recall_score, label_metric, metric=RECALL)
    _register(setwise.f1_score, label_metric, metric=FBETA)
    _register(setwise.fbeta_score, label_metric, metric=FBETA)
