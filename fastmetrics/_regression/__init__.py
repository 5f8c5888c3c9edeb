"""Regression: a state of exact sums, and the report on it."""
