"""Models of attention."""
