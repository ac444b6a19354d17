"""Searches for better settings, on validation data alone."""
