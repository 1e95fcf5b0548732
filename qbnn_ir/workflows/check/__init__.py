"""`check`: what is wrong with a model file, or looks wrong."""
