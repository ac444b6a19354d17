"""The kinds of list, each written once for a frozen and a live model."""
