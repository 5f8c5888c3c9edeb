"""A declaration with some of its options chosen, under a name."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NoReturn, Self

import numpy as np

from .._errors import InvalidParameterError, require, unknown_name
from .._states.history import History
from .._states.protocol import Formula
from .._types import Keywords
from .registry import DECLARATIONS, REQUIRED, Declaration, declaration_named


def _frozen(value: Any) -> Any:
    """A checked option in a form that can be hashed, and that equals itself."""
    if isinstance(value, list):
        return tuple(value)
    if isinstance(value, np.number | np.bool_) and not isinstance(value, np.timedelta64):
        value = value.item()
    return math.nan if isinstance(value, float) and value != value else value


@lru_cache(1024, typed=True)
def _remembered_formula(declaration: Declaration, /, **parameters: object) -> Formula:
    return declaration.formula(**parameters)


class BoundMetric:
    """Immutable. `chosen` holds only the options that were given; `settings` has them all."""

    __slots__ = ("_hash", "_options", "_settings", "declaration", "name")
    declaration: Declaration
    name: str
    _options: tuple[tuple[str, Any], ...]
    _settings: Keywords
    _hash: int

    def __init__(self, declaration: Declaration, chosen: Keywords, name: str | None = None) -> None:
        require_applicable(chosen, [declaration], declaration.name)
        kind, chosen = declaration.kind, declaration.read(chosen)
        of_kind = kind.checked(**{option: value for option, value in chosen.items() if option in kind.options})
        settings = declaration.parameters | chosen | {option: of_kind[option] for option in kind.options}
        settings = {option: _frozen(value) for option, value in settings.items()}
        options = tuple((option, value) for option, value in settings.items() if option in chosen)
        if name is None:
            listed = ", ".join(
                f"{option}={list(value) if type(value) is tuple else value!r}"
                for option, value in options
                if not isinstance(value, History)
            )
            name = f"{declaration.name}({listed})" if listed else declaration.name
        for field, value in {
            "declaration": declaration,
            "name": name,
            "_options": options,
            "_settings": settings,
        }.items():
            object.__setattr__(self, field, value)
        parameters = self._parameters()
        if all(value is not REQUIRED for value in parameters.values()) and chosen.keys() & parameters:
            declaration.formula(**parameters)  # which checks them
        object.__setattr__(self, "_hash", hash((declaration, name, options)))

    @property
    def chosen(self) -> Keywords:
        return dict(self._options)

    @property
    def settings(self) -> Keywords:
        return dict(self._settings)

    @property
    def holds_data(self) -> bool:
        """Then nothing may remember it."""
        return any(isinstance(value, History) for _, value in self._options)

    @property
    def sign(self) -> int:
        """1 if greater is better, and -1 if less is."""
        if self.declaration.better is None:
            raise no_direction(self.name)
        return 1 if self.declaration.better == "greater" else -1

    def with_options(self, options: Keywords, name: str | None = None) -> Self:
        return type(self)(self.declaration, self.chosen | options, name)

    def _parameters(self) -> Keywords:
        settings = self._settings
        return {
            name: REQUIRED if settings[name] is None and default is REQUIRED else settings[name]
            for name, default in self.declaration.parameters.items()
        }

    def formula(self) -> Formula:
        parameters = self._parameters()
        for parameter, value in parameters.items():
            if value is REQUIRED:
                raise InvalidParameterError(f"{self.name} needs the parameter {parameter}. Pass {parameter}=.")
        if self.holds_data:
            return self.declaration.formula(**parameters)
        return _remembered_formula(self.declaration, **parameters)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Metric is immutable. Make another with fm.metric(this_one, ...).")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BoundMetric):
            return NotImplemented
        return (self.declaration, self.name, self._options) == (other.declaration, other.name, other._options)


MetricLike = str | BoundMetric
Metrics = MetricLike | Iterable[MetricLike]


def no_direction(name: str) -> ValueError:
    return ValueError(f"{name} has no direction, so it is no objective: neither higher nor lower is better.")


def require_applicable(options: Iterable[str], declarations: list[Declaration], metrics: object) -> None:
    for option in options:
        if not any(option in declaration.options for declaration in declarations):
            known = sorted({name for one in (*DECLARATIONS.values(), *declarations) for name in one.options})
            if option not in known:
                raise InvalidParameterError(unknown_name("option", option, known))
            raise InvalidParameterError(f"The option {option} does not apply to {metrics!r}. Leave it out.")


def one_metric(metric: object) -> BoundMetric:
    if isinstance(metric, BoundMetric):
        return metric
    if not isinstance(metric, str):
        advice = " A function of one row becomes one with fm.custom_metric." if callable(metric) else ""
        raise TypeError(
            f"A metric is given by its name, such as 'rmse' or 'f1', or as a Metric. Got {metric!r} instead.{advice}"
        )
    return _by_name(str(metric))


@lru_cache(256)
def _by_name(name: str) -> BoundMetric:
    return BoundMetric(declaration_named(name), {})


def sign_of(metric: MetricLike) -> int:
    if metric == "n":
        raise no_direction("n")
    return one_metric(metric).sign


def is_one(metrics: object) -> bool:
    return isinstance(metrics, str | BoundMetric) or not isinstance(metrics, Iterable)


def as_several(metrics: Any) -> tuple[Any, ...]:
    several = (metrics,) if is_one(metrics) else tuple(metrics)
    if isinstance(metrics, Mapping):
        raise TypeError("metrics is a mapping. Pass a list, and choose names with fm.metric(..., name=).")
    is_flat = not any(isinstance(metric, list | tuple | set) for metric in several)
    require(bool(several) and is_flat, "metrics", metrics, "one or more names or Metrics")
    return several


def bound_metrics(metrics: Metrics, options: Keywords) -> list[BoundMetric]:
    """Each metric once, with those of a call's options that it takes and has not chosen itself."""
    asked = list(map(one_metric, as_several(metrics)))
    names = [metric.name for metric in asked]
    require_applicable(options, [metric.declaration for metric in asked], names[0] if len(names) == 1 else names)
    for metric in asked:
        options = metric.declaration.read(options)  # once for all of them
    by_name: dict[str, BoundMetric] = {}
    for metric in asked:
        own = metric.chosen
        more = {
            option: value
            for option, value in options.items()
            if option in metric.declaration.options and option not in own
        }
        bound = BoundMetric(metric.declaration, own | more, metric.name) if more else metric
        first = by_name.setdefault(metric.name, bound)
        if (first.declaration, first._settings) != (bound.declaration, bound._settings):
            raise ValueError(f"Two different metrics are named {metric.name!r}. Give one another with name=.")
    for option, value in options.items():
        owners = [metric for metric in asked if option in metric.declaration.options]
        if all(
            option in metric.chosen and metric.with_options({option: value}, metric.name) != metric for metric in owners
        ):
            raise InvalidParameterError(
                f"{owners[0].name} has its own {option}, so {option}={value!r} would be ignored. Leave it out."
            )
    return list(by_name.values())
