"""Proofs that gates give every weight string the right phase, by symbolic execution."""
