"""Sums of float64 terms with no rounding error."""
