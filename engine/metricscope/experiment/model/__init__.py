"""A fitted model in use: its inputs, its gallery and its archive."""
