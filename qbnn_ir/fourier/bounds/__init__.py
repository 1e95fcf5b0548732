"""Lower bounds on the encoding gates that a function needs."""
