"""From scores to their order, and from that to the steps of a curve."""
