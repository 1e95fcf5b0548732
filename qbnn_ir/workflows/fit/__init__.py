"""`fit`: training a parameterised circuit."""
