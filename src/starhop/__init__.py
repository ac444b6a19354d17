"""Predict an anonymous visitor's next click from the current session."""
