"""Compiled kernels. They run without the GIL and know nothing of files or names."""
