"""Data sets, the files they come from, and the spaces that kernels put them in."""
