"""From a claim to its Statement. This is trusted: the checker never sees the claim itself."""
