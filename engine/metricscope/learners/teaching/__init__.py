"""Learning a distance from a few marks, with the help of the items that have none."""
