"""The shop's items: reading its feed, rules for lists, and cold start. Never imports PyTorch."""
