"""Loops over tables that have a column of scores for each class."""
