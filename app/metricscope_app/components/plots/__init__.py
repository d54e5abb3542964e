"""Curves, the map and pictures of the metric."""
