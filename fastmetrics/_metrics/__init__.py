"""One declaration for each metric, in files by topic. Importing a topic registers its metrics."""

# Metrics are listed in this order.
from . import values, deviances, correlations, forecasts, labels, agreement, costs, scores, losses, ranking  # noqa: I001

__all__ = [
    "agreement",
    "correlations",
    "costs",
    "deviances",
    "forecasts",
    "labels",
    "losses",
    "ranking",
    "scores",
    "values",
]
