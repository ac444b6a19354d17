"""The public benchmarks, their preparation, and a simulated shop."""
