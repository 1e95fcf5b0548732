"""Evaluating parameterised circuits and their gradients."""
