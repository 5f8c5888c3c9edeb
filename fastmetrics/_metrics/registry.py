"""The declarations by name. Suggestions, reports, docs and tests all read them here."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from .._errors import unknown_name
from .._lazy import lazy
from .._states.protocol import Formula
from .._types import Keywords
from .kinds import Kind

Better = Literal["greater", "less"] | None
Takes = Literal["probabilities", "margins", "order"] | None
Readers = Mapping[str, Callable[[Any], Hashable]]
Maker = TypeVar("Maker", bound=Callable[..., Formula])
REQUIRED = inspect.Parameter.empty


class Traits(TypedDict, total=False):
    other_names: tuple[str, ...]  # what other libraries call it, for suggestions
    reported: bool  # it is among the default metrics of its kind's report
    takes: Takes  # what tuners ask of a classifier, where that is not what its kind says
    readers: Readers  # for parameters that are no plain numbers: each gives an immutable form, and takes that too
    needs_classes: bool  # it matters which label is which
    needs_positive: bool  # of two classes, it matters which is the positive one


@dataclass(frozen=True, eq=False)
class Declaration:
    """`formula` takes the metric's parameters, checks them, and says how the metric is made of a state."""

    name: str
    kind: Kind
    better: Better
    summary: str
    formula: Callable[..., Formula]
    other_names: tuple[str, ...] = ()
    reported: bool = False
    takes: Takes = None
    readers: Readers = field(default_factory=dict)
    needs_classes: bool = False
    needs_positive: bool = False

    @lazy
    def parameters(self) -> Keywords:
        """Each one's default, or REQUIRED."""
        return {name: parameter.default for name, parameter in inspect.signature(self.formula).parameters.items()}

    @lazy
    def options(self) -> frozenset[str]:
        return frozenset([*self.parameters, *self.kind.options])

    def read(self, options: Keywords) -> Keywords:
        return options | {
            name: read(options[name]) for name, read in self.readers.items() if options.get(name) is not None
        }

    def identity(self) -> Keywords:
        """Plain data that tells it from other metrics, also in another process."""
        return {"metric": self.name}


DECLARATIONS: dict[str, Declaration] = {}


def register(declaration: Declaration) -> None:
    assert declaration.name not in DECLARATIONS
    DECLARATIONS[declaration.name] = declaration


def summary_of(function: Callable[..., object]) -> str:
    return (function.__doc__ or "").strip().partition("\n")[0]


def declare(kind: Kind, better: Better, **traits: Unpack[Traits]) -> Callable[[Maker], Maker]:
    """Register a function from parameters to a formula, under its name and with its docstring as the summary."""

    def declared(formula: Maker) -> Maker:
        register(Declaration(formula.__name__, kind, better, summary_of(formula), formula, **traits))
        return formula

    return declared


def names_of(kind: Kind, only_reported: bool = False) -> tuple[str, ...]:
    return tuple(name for name, one in DECLARATIONS.items() if one.kind is kind and (one.reported or not only_reported))


def unknown_metric(name: object, known: Collection[str], what: str = "metric") -> str:
    """The message, with the right name if this is another library's."""
    spelled = str(name).lower().removeprefix("neg_")
    for ours in known:
        theirs = DECLARATIONS[ours].other_names if ours in DECLARATIONS else ()
        if spelled in theirs or spelled.removesuffix("_score") in (ours, *theirs):
            return f"Unknown {what} {name!r}. Did you mean {ours!r}?"
    return unknown_name(what, name, known)


def declaration_named(name: str) -> Declaration:
    if name not in DECLARATIONS:
        raise ValueError(unknown_metric(name, DECLARATIONS))
    return DECLARATIONS[name]
