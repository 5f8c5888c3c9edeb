"""The reliability diagram, above a strip that shows the rows in each bin."""

from typing import Any, NamedTuple

import numpy as np

from ..._types import FloatArray, IntArray, Label
from .canvas import axes_or_new, draw_guide, draw_legend, name_line
from .text import captioned

_MOST_ANNOTATED, _MOST_LARGE_DOTS = 12, 30
_STRIP_NAME = "rows in each bin"
_STRIP_SHARE = 0.2  # of the height. It lies within the axes, so that it fits any layout
_MARGIN = 0.03


class Calibration(NamedTuple):
    """For each bin its rows, and their mean probability and outcome, which are NaN if it has none."""

    edges: FloatArray
    rows: IntArray
    probability: FloatArray
    outcome: FloatArray
    error: float
    is_of_top_class: bool


def _in_short(count: int) -> str:
    """At most five characters, which fit over a bar."""
    if count < 10_000:
        return f"{count:,}"
    if count < 999_500:
        return f"{count / 1e3:.3g}k"
    return f"{count / 1e6:.3g}M" if count < 999_500_000 else f"{count / 1e9:.3g}G"


def _strip_of(ax: Any) -> Any:
    """That of an earlier model, or a new one."""
    for child in ax.child_axes:
        if child.get_label() == _STRIP_NAME:
            return child
    strip = ax.inset_axes([0, 0, 1, _STRIP_SHARE], sharex=ax, label=_STRIP_NAME)
    strip.set_yscale("log")
    strip.set_ylabel("rows (log)")
    strip.yaxis.set_major_formatter(lambda count, _: _in_short(round(count)))
    strip.yaxis.get_major_locator().set_params(numticks=4)
    strip.minorticks_off()
    strip.tick_params(bottom=False, labelbottom=False, labelsize=8)
    strip.grid(False)
    return strip


def _draw_rows(strip: Any, bins: Calibration, colour: object) -> None:
    is_first = not strip.patches
    strip.stairs(bins.rows, bins.edges, fill=True, facecolor=(colour, 0.2), edgecolor=colour, linewidth=1)
    most = max(int(patch.get_data().values.max()) for patch in strip.patches)
    strip.set_ylim(0.6, 2 * most**1.3)  # a single row shows, and a number fits over the highest bar
    for text in list(strip.texts):  # those of two models would overlap
        text.remove()
    if is_first and len(bins.rows) <= _MOST_ANNOTATED:
        middles = (bins.edges[:-1] + bins.edges[1:]) / 2
        for middle, count in zip(middles, bins.rows.tolist(), strict=True):
            strip.text(middle, max(count, 0.6), _in_short(count), ha="center", va="bottom", fontsize=8)


def calibration_chart(bins: Calibration, label: Label, ax: Any) -> Any:
    ax = axes_or_new(ax, (5.6, 6.4))
    is_filled = bins.rows > 0
    style = {"markersize": 5} if len(bins.rows) <= _MOST_LARGE_DOTS else {"markersize": 2.5, "linewidth": 0.6}
    (line,) = ax.plot(bins.probability[is_filled], bins.outcome[is_filled], marker="o", **style)
    name_line(line, captioned(label, f"ECE {bins.error:#.3g}"))
    draw_guide(ax, [0, 1], [0, 1], "perfectly calibrated")
    _draw_rows(_strip_of(ax), bins, line.get_color())

    top = 1 + _MARGIN
    bottom = top - (1 + 2 * _MARGIN) / (1 - _STRIP_SHARE)
    ax.set(xlim=(-_MARGIN, top), ylim=(bottom, top), yticks=np.linspace(0, 1, 6))
    if bins.is_of_top_class:
        across, up = "mean probability of the likeliest class", "share predicted correctly"
    else:
        across, up = "mean predicted probability", "share of positives"
    ax.set_xlabel(across)
    ax.set_ylabel(up, y=(1 + _STRIP_SHARE) / 2)
    draw_legend(ax, above=_STRIP_SHARE)
    return ax
