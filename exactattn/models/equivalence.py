"""Whether two models agree on all inputs of a given length, and a small input where they do not."""

import math
import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice, product
from typing import Any

from exactattn._limits import MAX_LENGTH, describe, whole
from exactattn.arrays import Array
from exactattn.errors import InputError, LimitError
from exactattn.models.attention import Attention
from exactattn.models.head import Head, LowRank
from exactattn.oracles.tokens import Token, Tokens

Vector = tuple[int, ...]
_SPARSE_TRIES = 64
_OVERSIZED_TRIES = 200
_MODEST_LOGIT = 1000


def separating_input(a: Attention, b: Attention, length: int = 3) -> Array | None:
    """`length` small tokens on which `a` and `b` differ, or None if they agree on all inputs that long.

    None is a proof, read off the parameters. Tokens are confirmed by exact evaluation. Two tokens cannot
    tell this pair apart, and three can:

    >>> a, b = Attention([([[1]], [1]), ([[-1]], [1])]), Attention([([[0]], [2])])
    >>> separating_input(a, b, length=2) is None
    True
    >>> X = separating_input(a, b, length=3)
    >>> a(X) != b(X)
    True
    """
    check_comparable(a, b)
    length = whole(length, "length", least=1, most=MAX_LENGTH)
    if _agree(a, b, length):
        return None

    oversized = count()

    def separating(x: Vector, q: Vector) -> Tokens | None:
        try:
            tokens = _input(a, b, x, q, length)
            return tokens if a(tokens) != b(tokens) else None
        except LimitError:
            if next(oversized) >= _OVERSIZED_TRIES:
                raise
            return None

    # The difference is a non-zero analytic function on these inputs, so the search ends.
    x, q, found = next((x, q, found) for x, q in _candidates(a.dim) if (found := separating(x, q)))
    entries, before = [*x, *q], None
    while entries != before:
        before = entries
        for index, smaller in product(range(len(entries)), (0, 1, -1)):
            if abs(smaller) < abs(entries[index]):
                trial = [*entries[:index], smaller, *entries[index + 1 :]]
                if simpler := separating(tuple(trial[: a.dim]), tuple(trial[a.dim :])):
                    entries, found = trial, simpler
    return Array.of_rows([token.entries for token in found])


def check_comparable(a: Any, b: Any) -> None:
    for model in (a, b):
        if not isinstance(model, Attention):
            raise InputError(f"only Attention models can be compared, not {describe(model)}")
        model._require_rational("a comparison")
    if a.dim != b.dim:
        raise InputError(f"the models have different dimensions, {a.dim} and {b.dim}")
    if a.base != b.base:
        raise InputError(f"the models have different bases, {a.base} and {b.base}")


def _agree(a: Attention, b: Attention, length: int) -> bool:
    if a.constant != b.constant:
        return False
    if length >= 3:
        return a.canonical() == b.canonical()
    if _value_sum(a) != _value_sum(b):
        return False
    return length == 1 or _odd_part(a) == _odd_part(b)


def _value_sum(model: Attention) -> list[Fraction]:
    return [sum((head.v[i] for head in model.heads), Fraction(0)) for i in range(model.dim)]


def _odd_part(model: Attention) -> Attention:
    """What two tokens show beyond Σv: σ(s) − ½ is odd, so (W, b, v) acts as (−W, −b, −v) does."""
    heads = []
    for head in model.heads:
        leading = next((entry for entry in _logit_entries(head) if entry), 0)
        if leading:
            heads.append(head if leading > 0 else _negated(head))
    return Attention(heads, dim=model.dim).canonical()


def _logit_entries(head: Head) -> Iterator[Fraction]:
    yield from head._first_row
    for row in (*head.W, head.b)[1:]:
        yield from row


def _negated(head: Head) -> Head:
    def minus(rows: Any) -> list[list[Fraction]]:
        return [[-entry for entry in row] for row in rows]

    W = LowRank(minus(head.factors[0]), head.factors[1]) if head.factors else minus(head.W)
    return Head(W, *minus([head.v, head.b]))


def _candidates(dim: int) -> Iterator[tuple[Vector, Vector]]:
    """Pairs (first token, query): the sparsest, then dense ones from a growing range."""
    units = [(0,) * dim] + [tuple(int(i == j) for j in range(dim)) for i in range(min(dim, 7))]
    yield from islice(product(units, units), _SPARSE_TRIES)
    draws = random.Random(0)
    for tried in count(8):
        reach = tried // 8
        x, q = (tuple(draws.randint(-reach, reach) for _ in range(dim)) for _ in range(2))
        yield x, q


def _input(a: Attention, b: Attention, x: Vector, q: Vector, length: int) -> Tokens:
    """[x, q, …, q], with x moved along the line to q if a rational base needs that for integer logits."""
    first, query = Token(tuple(map(Fraction, x))), Token(tuple(map(Fraction, q)))
    if length == 1:
        return Tokens([(query, 1)])
    if a.base != "e":
        step = Token(tuple(Fraction(x_i - q_i) for x_i, q_i in zip(x, q)))
        gaps = [gap for model in (a, b) for gap in model._scorer.reader(query)(step).logits]
        scale = Fraction(math.lcm(*(int(gap.denominator) for gap in gaps)))
        if any(abs(gap) * scale > _MODEST_LOGIT for gap in gaps):
            scale /= math.gcd(*(int(gap.numerator) for gap in gaps))
        first = Token(tuple(q_i + scale * u_i for q_i, u_i in zip(query, step)))
    return Tokens([(first, 1), (query, length - 1)])
