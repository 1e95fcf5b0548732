"""The syntax tree of a model file, and the meaning of its expressions."""
