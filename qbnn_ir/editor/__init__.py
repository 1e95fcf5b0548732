"""Editor support: the formatter, and the language server with what it knows of a file."""
