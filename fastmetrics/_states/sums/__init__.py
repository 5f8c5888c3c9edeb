"""Exact sums of a term for each row."""
