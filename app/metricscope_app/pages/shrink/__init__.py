"""The Shrink page."""
