"""Baselines on vectors, one a file."""
