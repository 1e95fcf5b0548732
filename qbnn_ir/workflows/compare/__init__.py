"""`compare`: one model through each compiler."""
