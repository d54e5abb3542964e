"""Data sets of pictures: what their folders and names say, and what they have in common."""
