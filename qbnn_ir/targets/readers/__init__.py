"""Circuits from elsewhere, read as programs."""
