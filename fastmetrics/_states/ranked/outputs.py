"""What the ranked states of predicted values share: a bag for each output."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from ..._inputs.arguments import require_outputs, value_rows
from ..._inputs.headings import Headings
from ..._inputs.rows import Rows
from ..._types import Data, Stored
from .state import Ranked


@dataclass(frozen=True)
class OfOutputs(Ranked):
    omits: bool = False
    outputs: int = 0  # until rows are seen

    @property
    def omit_missing(self) -> bool:
        return self.omits

    def read(self, y_true: Data, y_pred: Data, sample_weight: Data, first_row: int = 0) -> tuple[Self, Rows]:
        return self, value_rows(y_true, y_pred, sample_weight, first_row)

    def _with_outputs(self, outputs: int) -> Self:
        if self.outputs and outputs:
            require_outputs(self.outputs, outputs)
        return self if self.outputs else self._replace(outputs=outputs)

    def prepared(self, rows: Rows) -> tuple[Self, Rows]:
        return self._with_outputs(rows.width), rows

    def plus(self, other: Self) -> Self:
        return super().plus(other)._with_outputs(other.outputs)

    def reordered(self, order: list[int], predicted: Headings) -> Self:
        return self._with_columns(order)

    def export(self) -> Stored:
        return super().export() | {"outputs": self.outputs}

    def restore(self, stored: Stored, n_keys: int | None) -> Self:
        return super().restore(stored, n_keys)._with_outputs(stored["outputs"])
