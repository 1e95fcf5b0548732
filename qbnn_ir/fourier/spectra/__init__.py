"""The frequencies and coefficients that a circuit can give."""
