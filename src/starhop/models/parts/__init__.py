"""Shared operations and layers, in plain tensor code. On a CPU, some run a twin in `kernels`."""
