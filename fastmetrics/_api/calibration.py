"""The bins of `ece`, as a picture."""

from typing import Any

import numpy as np

from .._edges.plots.calibration import Calibration, calibration_chart
from .._engine.plan import Plan, plan_for
from .._inputs.column import Piece
from .._inputs.rows import no_rows
from .._metrics.losses import bin_edges
from .._states.losses import Losses
from .._states.protocol import Codes
from .._states.sums.state import SumFormula, empty_sums
from .._states.sums.terms import ACTUAL, PREDICTED, mean
from .._types import Data, Label, NanPolicy

_MEANS = (SumFormula(mean(PREDICTED)), SumFormula(mean(ACTUAL)))


def _calibration(plan: Plan, y_true: Data, y_pred: Data, sample_weight: Data) -> Calibration:
    """The metric's own state makes an outcome and a probability of each row, which are also summed by bin."""
    (state,) = plan.states
    assert isinstance(state, Losses)
    state, rows = state.read(y_true, y_pred, sample_weight)
    if not rows.n:
        raise no_rows()
    state, rows = state.prepared(rows)

    bins = plan.metrics["ece"].settings["bins"]
    edges = bin_edges(bins)
    by_bin = empty_sums(_MEANS, keyed=True).with_outputs(1).spread(bins, np.empty(0, np.intp))
    for span in state.spans(rows):
        pieces: list[Piece] = rows.read(span)  # type: ignore[assignment]
        probabilities = pieces[1].values
        if len(probabilities):
            state = state.added_checked(pieces)
            added = by_bin.added(pieces, Codes(np.searchsorted(edges[1:-1], probabilities, side="left")), True)
            assert added is not None
            by_bin = added

    (error,) = state.finish().values
    counts, (probability, outcome), _ = by_bin.finish()
    classes = state.target.classes
    return Calibration(edges, counts, probability, outcome, error, classes is not None and len(classes) > 2)


def plot_calibration(
    y_true: Data,
    y_pred: Data,
    *,
    bins: int = 10,
    sample_weight: Data = None,
    pos_label: Label = None,
    labels: Data = None,
    ignore_label: Label = None,
    nan_policy: NanPolicy = "raise",
    multilabel: bool | None = None,
    class_axis: int | None = None,
    logits: bool = False,
    label: Label = None,
    ax: Any = None,
) -> Any:
    """Draw the mean outcome against the mean probability in each bin of `ece`, with Matplotlib.

    The legend gives the ECE, and a strip below the curve the rows in each bin, whatever their weights.

    Parameters
    ----------
    y_true : array-like
        Labels.
    y_pred : array-like
        The probabilities of `pos_label`, or a column for each class. Of more than two, the likeliest one counts.
    bins : int
        Up to 200 equal bins (low, high], of which the first includes 0. An empty one has no dot.
    sample_weight, pos_label, labels, ignore_label, nan_policy, multilabel, class_axis, logits
        As in `score`, for the metric `ece`.
    label : str, optional
        The model's name in the legend.
    ax : matplotlib.axes.Axes, optional
        Draw on these, and not in a new figure. Several models can share them.

    Returns
    -------
    matplotlib.axes.Axes
    """
    options = {
        "bins": bins,
        "pos_label": pos_label,
        "labels": labels,
        "ignore_label": ignore_label,
        "nan_policy": nan_policy,
        "multilabel": multilabel,
        "class_axis": class_axis,
        "logits": logits,
    }
    return calibration_chart(_calibration(plan_for("ece", options), y_true, y_pred, sample_weight), label, ax)
