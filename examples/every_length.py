"""A lemma for every sequence length. Run `proofs-check run examples/every_length.py --explain`."""

import exactattn as ea
from proofs_check import claim, spaces


@claim(z=spaces.vectors("n"), v=spaces.vectors("n"))
def variance_bound(z, v):
    """Under softmax weights, the variance of the values is at most a quarter of their squared range."""
    p = ea.softmax(z)
    return p @ v**2 - (p @ v) ** 2 <= (v.max() - v.min()) ** 2 / 4
