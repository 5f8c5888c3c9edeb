"""Plan, run, group and resample states, without knowing any metric."""
