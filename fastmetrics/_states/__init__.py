"""What is kept of the rows: one protocol, and its kinds."""
