"""`verify`: final gates against the reference evaluator."""
