"""`analyze`, `bound` and `synthesize`: what an input encoding can express."""
