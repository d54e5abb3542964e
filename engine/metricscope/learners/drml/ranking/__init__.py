"""DRML with the softmax loss, which ranks each item's matches first, in minibatches."""
