"""The pictures. Matplotlib is imported only when one is drawn."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import import_extra, printable
from .._inputs.arguments import value_rows
from .._types import Data, FloatArray, IntArray, Label, Numbers

_MOST_TICKS, _MOST_ANNOTATED, _LONGEST_LABEL = 60, 16, 28
_MOST_DOTS, _MOST_POINTS, _BINS = 5000, 2000, 200
_NARROWEST, _SMALLEST_DRAWN, _LARGEST_DRAWN = 1e-12, 1e-280, 1e300  # what Matplotlib's axes can resolve


def _axes(ax: Any, size: tuple[float, float]) -> Any:
    if ax is not None:
        return ax
    return import_extra("matplotlib.pyplot", "matplotlib", "Plotting").subplots(figsize=size, layout="constrained")[1]


def _shortened(label: Label) -> str:
    """Cut from the middle, since long labels often differ only at one end."""
    text, half = printable(" ".join(str(label).split())), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _font_families(texts: Sequence[str]) -> list[str]:
    """The usual font, and then installed ones that have the characters it lacks."""
    from matplotlib import font_manager, ft2font, rcParams

    families = list(rcParams["font.family"])
    lacking = set(map(ord, "".join(texts))) - set(
        font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    )
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        if lacking and font.name not in families and font.style == "normal" and "Last Resort" not in font.name:
            covered = lacking & set(ft2font.FT2Font(font.fname).get_charmap())
            families += [font.name] * bool(covered)
            lacking -= covered
    return families


def confusion_chart(matrix: Numbers, labels: Sequence[Label], ax: Any) -> Any:
    classes = len(labels)
    shown = range(0, classes, math.ceil(classes / _MOST_TICKS))
    names = [_shortened(labels[place]) for place in shown]
    longest = max(map(len, names))
    side = min(3.4 + (0.4 if classes <= _MOST_ANNOTATED else 0.12) * classes, 10.5) + 0.06 * longest
    ax = _axes(ax, (side + 1, side))
    image = ax.imshow(matrix, cmap="Blues", vmin=0)
    ax.figure.colorbar(image, ax=ax, shrink=0.75, label="rows" if matrix.dtype.kind == "i" else "weight")
    style = {
        "parse_math": False,
        "usetex": False,
        "fontfamily": _font_families(names),
        "fontsize": 10 if len(shown) <= 25 else 7,
    }
    slanted = {"rotation": 45 if len(shown) <= 25 else 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    ax.set_xticks(shown, names, **style, **(slanted if longest * len(shown) > 36 else {}))
    ax.set_yticks(shown, names, **style)
    ax.set(xlabel="predicted", ylabel="actual")
    ax.grid(False)
    if classes <= _MOST_ANNOTATED:
        for (row, column), value in np.ndenumerate(matrix):
            text = f"{value:,}" if matrix.dtype.kind == "i" else f"{value:.4g}"
            colour = "white" if value > matrix.max() / 2 else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=10 if classes <= 5 else 7)
    return ax


def threshold_chart(thresholds: FloatArray, curves: dict[str, Numbers], ax: Any) -> Any:
    ax = _axes(ax, (7, 4.5))
    kept: slice | IntArray = slice(None)
    if len(thresholds) > _MOST_POINTS:  # evenly in rank and evenly in value, so that neither tail is lost
        by_value = np.searchsorted(-thresholds, -np.linspace(thresholds[0], thresholds[-1], _MOST_POINTS))
        kept = np.union1d(
            np.linspace(0, len(thresholds) - 1, _MOST_POINTS).astype(int), by_value.clip(max=len(thresholds) - 1)
        )
    for name, values in curves.items():
        # Between two scores, the rows that count as positive are those of the higher one.
        ax.plot(
            thresholds[kept],
            values[kept],
            label=name,
            drawstyle="steps-post",
            marker="o" if len(thresholds) == 1 else None,
        )
    ax.set(xlabel="threshold", ylabel="score")
    ax.legend()
    return ax


def progress_chart(scores: FloatArray, metric: str, greater_is_better: bool, label: str, ax: Any) -> Any:
    ax = _axes(ax, (7, 4.5))
    trials = np.arange(1, len(scores) + 1)
    best = (np.fmax if greater_is_better else np.fmin).accumulate(scores)
    (line,) = ax.plot(trials, best, drawstyle="steps-post", label=label)
    ax.scatter(trials, scores, s=10, alpha=0.35, color=line.get_color(), linewidths=0)
    ax.set(xlabel="trial", ylabel=f"{metric} (line: best so far)")
    if ax.get_xscale() == "linear":
        ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend()
    return ax


def plot_predictions(y_true: Data, y_pred: Data, *, ax: Any = None) -> Any:
    """Draw actual against predicted values with Matplotlib, as a density if there are many, and return the axes."""
    y, p = (piece.values for piece in value_rows(y_true, y_pred, None).whole(omit=False)[:2])
    if y.ndim > 1:
        raise ValueError(f"y_true has {y.shape[1]} outputs. Plot one column at a time.")
    ax = _axes(ax, (6.2, 5.2))
    low, high = float(min(y.min(), p.min())), float(max(y.max(), p.max()))
    largest = max(abs(low), abs(high))
    if largest > _LARGEST_DRAWN:
        raise ValueError(f"Values beyond {_LARGEST_DRAWN:g} cannot be drawn. Rescale them.")
    margin = max((high - low) * 0.02 or largest * 0.02, largest * _NARROWEST, _SMALLEST_DRAWN) if largest else 1.0
    low, high = low - margin, high + margin
    if len(y) <= _MOST_DOTS:
        ax.scatter(p, y, s=12, alpha=0.5, linewidths=0)
    else:
        density = np.zeros(_BINS * _BINS, np.int64)
        for start in range(0, len(y), 2**18):
            row, column = (
                ((side[start : start + 2**18].astype(float) - low) / (high - low) * _BINS).astype(int)
                for side in (y, p)
            )
            density += np.bincount(row * _BINS + column, minlength=density.size)
        grid = np.ma.masked_equal(density.reshape(_BINS, _BINS), 0)
        image = ax.imshow(grid, origin="lower", extent=(low, high, low, high), norm="log", interpolation="nearest")
        ax.figure.colorbar(image, ax=ax, label="rows")
    ax.plot([low, high], [low, high], color="grey", linewidth=1, linestyle="--")
    ax.set(xlabel="predicted", ylabel="actual", xlim=(low, high), ylim=(low, high), aspect="equal")
    return ax
