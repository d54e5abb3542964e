"""Playing a run, and what it is doing."""
