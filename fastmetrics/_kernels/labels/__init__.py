"""From labels to counts, and from sorted scores to counts at each threshold."""
