"""What the pretrained descriptor needs: a model's files, its network, and a cache of embeddings."""
