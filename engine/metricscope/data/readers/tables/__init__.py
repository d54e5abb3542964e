"""What a table means: its header, numbers, labels and ids."""
