"""`evaluate` and `predict`: a trained model on rows of data."""
