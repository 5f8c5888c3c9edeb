"""scikit-learn's text report, in its layout, since programs parse it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._errors import require_flag, require_whole, warn
from ..._inputs.arguments import as_columns
from ..._inputs.labels import positions
from .setwise import Setwise, three_ratios
from .targets import dtype_of

_HEADINGS = ("precision", "recall", "f1-score", "support")


def _class_names(counted: Setwise, labels: Any, target_names: Any, *sides: Any) -> list[Any]:
    shown = counted.scores.labels
    if target_names is None:
        if labels is not None:
            shown = np.asarray(labels)
        elif counted.indicators is None and any(dtype_of(side).kind == "f" for side in sides):
            shown = shown.astype(float)
        return [str(label) for label in shown]
    if len(target_names) != len(shown):
        mismatch = f"There are {len(shown)} classes and {len(target_names)} target_names."
        if labels is None:
            raise ValueError(f"{mismatch} Pass labels= to say which classes they name.")
        warn(mismatch, UserWarning)
    return list(target_names)


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: float | str = "warn",
) -> Any:
    """Precision, recall, F1 and support for each class and on average, as text or as a dict."""
    require_whole("digits", digits, 0)
    require_flag("output_dict", output_dict)
    y_true, y_pred, sample_weight = as_columns(y_true, y_pred, sample_weight)
    counted = Setwise(y_true, y_pred, labels, sample_weight, zero_division)
    names, support = _class_names(counted, labels, target_names, y_true, y_pred), counted.support()
    columns = [column.tolist() for column in (*counted.ratios(three_ratios(), None), support)]
    classes = [(name, list(values)) for name, *values in zip(names, *columns, strict=False)]

    single = counted.indicators is None
    total = support.sum().item()
    averages = {
        f"{average} avg": [*counted.ratios(three_ratios(), average), total]
        for average in ("micro", "macro", "weighted", *["samples"] * (not single))
    }
    if single and (labels is None or positions(counted.scores.labels, counted.tally.labels)[0].min() >= 0):
        averages = {"accuracy": averages.pop("micro avg"), **averages}

    if output_dict:
        report: dict[Any, Any] = {
            name: dict(zip(_HEADINGS, map(float, values), strict=True))
            for name, values in [*classes, *averages.items()]
        }
        return report | ({"accuracy": averages["accuracy"][0]} if "accuracy" in averages else {})

    width = max(*map(len, names), len("weighted avg"), digits)

    def line(name: str, cells: Any) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def scores(name: str, values: list[Any], blank: int = 0) -> str:
        return line(name, [*[""] * blank, *(f"{value:.{digits}f}" for value in values[blank:3]), values[3]])

    footer = (scores(name, values, 2 * (name == "accuracy")) for name, values in averages.items())
    return "\n".join([line("", _HEADINGS), "".join(scores(*row) for row in classes), "".join(footer)])
