"""Functions of one input, held exactly."""
