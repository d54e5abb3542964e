"""What everything that draws has in common: the colours, and small pictures of items."""
