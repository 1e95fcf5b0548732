"""The oracle as Wrighter and Lopez Alarcon draw it."""
