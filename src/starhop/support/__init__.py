"""Plumbing that knows nothing of recommending."""
