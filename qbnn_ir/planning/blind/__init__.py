"""Plans for training, made from the data, a small sample and measured strings: never a count."""
