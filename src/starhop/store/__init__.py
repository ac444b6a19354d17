"""The model folder. Never imports PyTorch."""
