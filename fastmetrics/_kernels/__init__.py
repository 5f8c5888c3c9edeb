"""All compiled loops. Nothing here imports from the rest of the package."""
