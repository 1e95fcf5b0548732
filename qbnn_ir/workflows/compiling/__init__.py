"""`compile` and `cost`: emitting a compilation, and accounting for its gates."""
