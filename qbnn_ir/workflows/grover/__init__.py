"""`run`, `count` and `train`: searching for the weights of a network."""
