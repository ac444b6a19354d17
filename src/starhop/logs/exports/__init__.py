"""The logs that known tools export, one file each."""
