"""The declarations of a model file, carried out on the builders."""
