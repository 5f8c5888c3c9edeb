"""Tests of whether two models differ, one to a file. `method.py` says what they have in common."""
