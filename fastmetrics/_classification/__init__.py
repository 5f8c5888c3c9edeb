"""Classification: a state of exact counts, the scores derived from it, and the reports."""
