"""Threads, caches, memory and files: plumbing that the other layers share."""
