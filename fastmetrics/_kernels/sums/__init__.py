"""From rows to exact sums of their terms, and from those to metrics."""
