"""From a model's scores to a list. Never imports PyTorch."""
