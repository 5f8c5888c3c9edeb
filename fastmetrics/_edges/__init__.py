"""What needs an optional library, which is imported on use."""
