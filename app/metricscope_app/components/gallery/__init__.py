"""Queries beside their nearest neighbours."""
