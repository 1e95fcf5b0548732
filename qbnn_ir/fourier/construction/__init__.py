"""Circuits that compute a given function."""
