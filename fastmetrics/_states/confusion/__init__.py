"""Exact counts of actual and predicted labels."""
