"""How a metric of labels is declared."""

from __future__ import annotations

from ..._types import Keywords
from ..protocol import State
from .classes import Reading
from .counter import ALL_PAIRS, NO_PAIRS, PAIRS_IF_FEW, Counting
from .grouped import KeyedConfusion
from .options import parse_options
from .state import Confusion, Setup


class LabelFormula(Reading):
    family = "labels"

    def empty_state(self, formulas: tuple[LabelFormula, ...], options: Keywords, keyed: bool, strict: bool) -> State:
        parsed, pairs = parse_options(**options), max(formula.pairs for formula in formulas)
        if parsed.multilabel:
            pairs = NO_PAIRS
        elif pairs == PAIRS_IF_FEW and parsed.labels is not None:  # the matrix of these few may be asked for
            pairs = ALL_PAIRS
        setup = Setup(formulas, parsed, Counting(pairs, parsed.ignore_label), are_units=keyed and strict)
        return KeyedConfusion(setup) if keyed else Confusion(setup)
