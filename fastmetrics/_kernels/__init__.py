"""All compiled loops. They know nothing of containers, options or reports."""
