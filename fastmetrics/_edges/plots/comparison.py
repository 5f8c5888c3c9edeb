"""The picture of a comparison: a dot and an interval for each model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._errors import printable
from ..._types import Label
from .canvas import GUIDE_STYLE, axes_or_new
from .text import plain_style, tick_names

_MOST_MODELS, _MOST_IN_LARGE_TYPE = 60, 25


class Bar(NamedTuple):
    """`remark` stands to the right of it."""

    model: Label
    value: float
    low: float
    high: float
    remark: str
    is_clear: bool


def _first_bars(bars: Sequence[Bar], baseline: int) -> list[int]:
    """As many as are legible, and always the baseline."""
    shown = list(range(min(len(bars), _MOST_MODELS)))
    return shown if baseline in shown else [*shown[:-1], baseline]


def comparison_chart(bars: Sequence[Bar], baseline: int, quantity: str, title: str, remarks: str, ax: Any) -> Any:
    """A line marks the baseline's value, and a filled dot a model that clearly differs from it."""
    numbers = _first_bars(bars, baseline)
    shown, places = [bars[number] for number in numbers], range(len(numbers))
    names, is_crowded = tick_names([bar.model for bar in shown]), len(shown) > _MOST_IN_LARGE_TYPE
    ax = axes_or_new(ax, (6.2 + 0.08 * max(map(len, names)), 1.5 + (0.16 if is_crowded else 0.32) * len(shown)))
    ax.axvline(bars[baseline].value, **GUIDE_STYLE)
    for place, number, bar in zip(places, numbers, shown, strict=True):
        colour = "grey" if number == baseline and len(bars) > 1 else "C0"
        ax.plot([bar.low, bar.high], [place, place], color=colour)
        face = colour if bar.is_clear or number == baseline else "white"
        ax.plot(bar.value, place, marker="o", markersize=4.5 if is_crowded else 6, color=colour, markerfacecolor=face)

    size = 8 if is_crowded else 10
    ax.set_yticks(places, names, fontsize=size, **plain_style(names))
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.set_xlabel(printable(quantity), wrap=True, **plain_style([quantity]))
    ax.locator_params(axis="x", nbins=6)
    if len(shown) < len(bars):
        title += f", {len(shown)} of {len(bars)} models"
    ax.set_title(title, fontsize=10, loc="left")
    if remarks:
        right = ax.secondary_yaxis("right")
        right.set_yticks(places, [bar.remark for bar in shown], fontsize=size)
        right.tick_params(length=0)
        ax.annotate(remarks, (1, 1), (4, 6), xycoords="axes fraction", textcoords="offset points", fontsize=10)
    return ax
