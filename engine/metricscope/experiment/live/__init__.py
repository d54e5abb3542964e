"""One run, scored step by step for display."""
