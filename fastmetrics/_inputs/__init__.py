"""From any container to checked pieces of NumPy arrays that the kernels can read."""
