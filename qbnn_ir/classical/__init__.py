"""Classical methods that read the model and not a circuit: counting, sampling and annealing."""
