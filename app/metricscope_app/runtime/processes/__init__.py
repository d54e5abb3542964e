"""A workshop's worker processes, which take the steps of live runs so that every core works."""
