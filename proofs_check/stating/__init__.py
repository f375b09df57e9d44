"""Claims and their spaces, and running a claim on numbers."""
