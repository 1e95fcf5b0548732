"""Runs final gates with amplitudes, on many weight strings at once."""
