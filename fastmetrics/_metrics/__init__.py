"""One declaration for each metric, in files by topic. Importing a topic registers its metrics."""

from . import values, labels, agreement, scores  # noqa: I001 - the order in which metrics are listed

__all__ = ["agreement", "labels", "scores", "values"]
