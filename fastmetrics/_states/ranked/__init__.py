"""Values that are kept to be sorted."""
