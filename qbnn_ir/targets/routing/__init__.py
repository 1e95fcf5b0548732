"""Fitting a program to a device's couplings."""
