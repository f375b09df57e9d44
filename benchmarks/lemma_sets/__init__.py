"""The lemmas of benchmarks/lemmas.py. A name that ends in _false is a false neighbour."""
