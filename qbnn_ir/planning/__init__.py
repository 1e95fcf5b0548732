"""Choosing the stages of a search, and how many iterations each takes."""
