"""The defining property of rotary positions. Standard."""

import exactattn as ea
from proofs_check import claim, spaces

VECTOR, POSITION = spaces.vectors(4, spaces.symbol()), spaces.symbol()


def score(q, k, m, n, key_layout="half"):
    return ea.rotary(q, m) @ ea.rotary(k, n, layout=key_layout)


@claim(q=VECTOR, k=VECTOR, m=POSITION, n=POSITION)
def rotary_scores_depend_on_distance(q, k, m, n):
    """A query at m and a key at n score as a query at m − n and a key at 0."""
    return score(q, k, m, n) == score(q, k, m - n, 0)


@claim(q=VECTOR, k=VECTOR, m=POSITION, n=POSITION)
def rotary_with_mixed_layouts(q, k, m, n):
    """False: the queries and the keys must pair their entries in the same way."""
    return score(q, k, m, n, "interleaved") == score(q, k, m - n, 0, "interleaved")
