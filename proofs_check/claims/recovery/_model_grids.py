"""Grids of small models, and the inputs on which pairs of them are compared."""

from collections.abc import Iterable
from itertools import combinations_with_replacement, product
from typing import Any

from exactattn.models.attention import Attention
from exactattn.oracles import Tokens
from proofs_check import spaces
from proofs_check.claims.recovery._shared import Matrix, probe

# Each first probe gives different W of the grids different logits. The second guards against luck.
_PROBES = {1: [([1], [1]), ([-3], [2])], 2: [([1, 3], [1, 9]), ([2, -1], [-3, 1])]}
INPUTS = {
    (dim, length): [Tokens.of(probe(u, q, length - 1)) for u, q in probes]
    for dim, probes in _PROBES.items()
    for length in (1, 2, 3)
}


def agree(a: Attention, b: Attention, length: int) -> bool:
    """Whether the exact outputs are equal on the inputs of this length."""
    return all(a(X) == b(X) for X in INPUTS[a.dim, length])


def two_head_models(heads: Iterable[Any]) -> list[Attention]:
    """One model for each unordered pair of heads. Built once, they spare each instance the construction."""
    return [Attention(pair) for pair in combinations_with_replacement(heads, 2)]


def line_models(weight_reach: int, value_reach: int) -> list[Attention]:
    """d = 1, with integer W and v up to these sizes."""
    weights, values = (sorted(range(-reach, reach + 1), key=abs) for reach in (weight_reach, value_reach))
    return two_head_models(([[W]], [v]) for W, v in product(weights, values))


# These W are negatives and transposes of one another, which a careless probe would confuse.
_PLANE_WEIGHTS: list[Matrix] = [[[0, 0], [0, 0]], [[0, 1], [0, 0]], [[0, -1], [0, 0]], [[0, 0], [1, 0]]]
# With −v and 0 among the values, heads cancel and drop out, so that unequal models compute one function.
_PLANE_HEADS = [
    *product(_PLANE_WEIGHTS, [[1, 0]]),
    *product(_PLANE_WEIGHTS[1:], [[-1, 0]]),
    *product(_PLANE_WEIGHTS[1::2], [[0, 1], [0, 0]]),
]

LINE = spaces.choice(line_models(1, 1))
WIDE_LINE = spaces.choice(line_models(2, 1))
LARGER_LINE = spaces.choice(line_models(2, 2))
PLANE = spaces.choice(two_head_models(_PLANE_HEADS))
LARGER_PLANE = spaces.choice(
    two_head_models(product(_PLANE_WEIGHTS, [[1, 0], [0, 1], [-1, 0], [1, 1], [0, 0]]))
)
