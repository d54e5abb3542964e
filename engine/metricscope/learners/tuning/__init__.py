"""Choosing the settings that are left on "auto", on validation items."""
