"""Standard lemmas about softmax, for every sequence length, each beside a false neighbour."""
