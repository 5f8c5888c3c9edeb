"""`fm.evaluate`: a table of metrics for the models in a frame."""
