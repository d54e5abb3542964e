"""Baselines on SPD matrices, one a file."""
