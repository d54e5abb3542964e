"""The set-to-set metric on SPD manifolds (Gao, Wu & Jia 2018)."""
