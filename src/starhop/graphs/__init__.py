"""Batches of session graphs, as flat arrays."""
