"""Runs an oracle's blocks on every weight string, bit-sliced."""
