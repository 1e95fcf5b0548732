"""`run`, `train` and `evaluate`: searching for the weights of a network."""
