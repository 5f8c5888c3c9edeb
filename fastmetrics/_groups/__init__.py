"""Metrics for each group of rows: the core's own states, with a row for each group."""
