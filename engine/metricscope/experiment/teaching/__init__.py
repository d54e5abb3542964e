"""Teaching a distance by example, and finding the items that deserve a second look."""
