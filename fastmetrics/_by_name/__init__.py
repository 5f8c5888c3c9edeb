"""Any metric by its name: for one model, for many, for each group, and with an interval."""
