"""The Save page."""
