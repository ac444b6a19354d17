"""Bringing a model up to date with a new log or a new catalogue."""
