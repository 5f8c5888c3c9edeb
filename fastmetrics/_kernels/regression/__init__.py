"""From rows to exact sums, and from exact sums to regression metrics."""
