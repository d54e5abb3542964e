"""What a visitor has asked for, and what there is to show."""
