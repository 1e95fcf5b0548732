"""Data files and arrays, read as columns."""
