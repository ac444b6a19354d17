"""Comparisons, studies and tuning, on one protocol, and their reports."""
