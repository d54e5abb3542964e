"""The ways to ask: by typing, by dropping a file, and by picking an item."""
