"""One type of expression, the symbols that build it, and the table of functions."""
