"""How small embeddings can be made: the scores of each size, and their chart."""
