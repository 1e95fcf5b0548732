"""Circuits from other libraries, as models."""
