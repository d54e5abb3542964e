"""How changes reach a browser."""
