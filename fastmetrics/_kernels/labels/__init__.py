"""From labels to counts, and from class probabilities to losses."""
