"""Numba loops for the CPU: the compiled twins of the layers in `parts`, and the search for neighbours."""
