"""What a fitted distance predicts: an item's class or number, or whether a pair is similar."""
