"""Scoring ranked lists against what was clicked."""
