"""The Python API, one file a verb. `starhop` exposes its names."""
