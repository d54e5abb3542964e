"""The manifolds that the optimisers move on."""
