"""Scores, as tiles and as tables."""
