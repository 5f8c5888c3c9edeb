"""The axes that a picture is drawn on, which several models may share."""

from collections.abc import Sequence
from typing import Any

from ..._errors import import_extra, printable
from .text import plain_style

GUIDE_STYLE = {"color": "grey", "linewidth": 1, "linestyle": "--"}
_OUR_LABEL = "fastmetrics_label"  # an attribute of the lines that we name


def axes_or_new(ax: Any, size: tuple[float, float]) -> Any:
    if ax is not None:
        return ax
    # The constrained layout can cut off the labels of axes that must be square.
    return import_extra("matplotlib.pyplot", "matplotlib", "Plotting").subplots(figsize=size, layout="compressed")[1]


def name_line(line: Any, label: str) -> None:
    """Enter it in the next `draw_legend`, as plain text."""
    line.set_label(printable(label))
    setattr(line, _OUR_LABEL, True)


def draw_guide(ax: Any, x: Sequence[float], y: Sequence[float], label: str) -> None:
    """A dashed line to compare with, unless an earlier model has drawn the same."""
    if all(line.get_label() != label for line in ax.lines):
        name_line(ax.plot(x, y, zorder=1.5, **GUIDE_STYLE)[0], label)


def draw_legend(ax: Any, place: str = "best", above: float = 0.0) -> None:
    """Of our lines, with the guides last, and then of the user's. It lies `above` that share of the axes' height."""
    ours = sorted((line for line in ax.lines if hasattr(line, _OUR_LABEL)), key=lambda line: -line.get_zorder())
    handles = ours + [handle for handle in ax.get_legend_handles_labels()[0] if handle not in ours]
    # The labels are set afterwards, since Matplotlib would drop one that starts with an underscore.
    legend = ax.legend(handles, [" "] * len(handles), loc=place, bbox_to_anchor=(0, above, 1, 1 - above))
    for handle, text in zip(handles, legend.get_texts(), strict=True):
        text.set_text(handle.get_label())
        if handle in ours:
            text.set(**plain_style([handle.get_label()]))
