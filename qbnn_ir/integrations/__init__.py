"""qbnn inside PyTorch, JAX and scikit-learn. Each framework is imported only by its own files."""
