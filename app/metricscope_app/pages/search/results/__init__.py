"""What the Search page finds: neighbours to mark, and items that deserve a second look."""
