"""The own-data page: rate a table of options, or import answers collected elsewhere."""
