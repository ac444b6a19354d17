"""Several models on one split, side by side."""
