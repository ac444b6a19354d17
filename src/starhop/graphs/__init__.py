"""Batches of session graphs, and the co-click graph, as flat arrays."""
