"""Metrics of predicted scores and probabilities: every threshold from one sort, log loss and Brier score."""
