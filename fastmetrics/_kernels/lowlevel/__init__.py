"""What the kernels are written with: the compile helper, pointers, vectors and array views."""
