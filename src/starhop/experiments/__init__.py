"""Comparisons of models on one protocol."""
