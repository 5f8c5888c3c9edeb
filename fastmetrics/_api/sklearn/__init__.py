"""scikit-learn's names and conventions, as thin callers of the states and formulas."""
