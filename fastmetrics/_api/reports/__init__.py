"""The results that hold many metrics."""
