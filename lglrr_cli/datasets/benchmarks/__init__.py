"""The public benchmarks, and the generators of synthetic data."""
