"""The search for proofs, with one module for each kind of argument. Nothing here is trusted."""
