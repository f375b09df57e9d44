"""Grids of small models, and the inputs on which pairs of them are compared."""

from itertools import combinations_with_replacement, product

from exactattn.models.attention import Attention
from exactattn.oracles import Tokens
from proofs_check import spaces
from proofs_check.claims.recovery._shared import Matrix, Vector, probe

# Each first probe gives different W of the grids different logits. The second guards against luck.
_PROBES = {1: [([1], [1]), ([-3], [2])], 2: [([1, 3], [1, 9]), ([2, -1], [-3, 1])]}
INPUTS = {
    (dim, length): [Tokens.of(probe(u, q, length - 1)) for u, q in probes]
    for dim, probes in _PROBES.items()
    for length in (2, 3)
}


def agree(a: Attention, b: Attention, length: int) -> bool:
    """Whether the exact outputs are equal on the inputs of this length."""
    return all(a(X) == b(X) for X in INPUTS[a.dim, length])


def _two_head_models(weights: list[Matrix], values: list[Vector]) -> list[Attention]:
    """One model for each unordered pair of heads. Built once, they spare each instance the construction."""
    return [Attention(pair) for pair in combinations_with_replacement(list(product(weights, values)), 2)]


def line_models(weight_reach: int, value_reach: int) -> list[Attention]:
    """d = 1, with integer W and v up to these sizes."""
    weights, values = (sorted(range(-reach, reach + 1), key=abs) for reach in (weight_reach, value_reach))
    return _two_head_models([[[W]] for W in weights], [[v] for v in values])


# These W are negatives and transposes of one another, which a careless probe would confuse.
_PLANE_WEIGHTS: list[Matrix] = [[[0, 0], [0, 0]], [[0, 1], [0, 0]], [[0, -1], [0, 0]], [[0, 0], [1, 0]]]

LINE = spaces.choice(line_models(1, 1))
WIDE_LINE = spaces.choice(line_models(2, 1))
LARGER_LINE = spaces.choice(line_models(2, 2))
PLANE = spaces.choice(_two_head_models(_PLANE_WEIGHTS, [[1, 0], [0, 1]]))
LARGER_PLANE = spaces.choice(_two_head_models(_PLANE_WEIGHTS, [[1, 0], [0, 1], [-1, 0], [1, 1], [0, 0]]))
