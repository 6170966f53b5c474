"""The Cython kernels of the rivals. They run without the GIL, and know nothing of files or names."""
