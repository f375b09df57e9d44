"""Recovery: what two tokens show

eˣ/(eˣ + 1) − ½ is odd, so two tokens see only Σv and, for each W, v_W − v_{−W}. Here v_W is the sum of the
v of the heads with that W.
"""

from fractions import Fraction
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._model_grids import (
    LARGER_LINE,
    LARGER_PLANE,
    LINE,
    PLANE,
    agree,
    two_head_models,
)
from proofs_check.claims.recovery._shared import REAL, Matrix, Vector, ours, reals, value

BESIDE = ours("Proposition 3.1")


def _mirrored(W: Matrix, v: Vector) -> tuple[Attention, Attention]:
    return Attention([(W, v), (ea.scale(-1, W), v)]), Attention([(ea.scale(0, W), ea.scale(2, v))])


@entry(
    "length-two-mirror",
    source=BESIDE,
    formula=r"F_{(W,v),(-W,v)}([x, q]) = F_{(0,2v)}([x, q])",
    expected="proved",
)
@claim(W=spaces.matrices(3, 3, REAL), v=reals(3), X=spaces.tokens(3, 2, REAL))
def mirror(W: Matrix, v: Vector, X: Matrix) -> Any:
    """On two tokens, a head and its mirror image together attend uniformly (d = 3)."""
    pair, uniform = _mirrored(W, v)
    return pair(X) == uniform(X)


entry(
    "length-two-mirror-three-tokens",
    source=BESIDE,
    statement="A head and its mirror image together attend uniformly on three tokens too.",
    formula=r"F_{(W,v),(-W,v)}([x, y, q]) = F_{(0,2v)}([x, y, q])",
    neighbour_of="length-two-mirror",
)(mirror.over(W=spaces.matrices(1, 1, REAL), v=reals(1), X=spaces.tokens(1, 3, REAL)))


def _same_sum(a: Attention, b: Attention) -> bool:
    return all(sum(h.v[i] for h in a.heads) == sum(h.v[i] for h in b.heads) for i in range(a.dim))


def _same_odd_part(a: Attention, b: Attention) -> bool:
    """Whether v_(W,b) − v_(−W,−b) agrees for every W and b."""

    def logits(head: Any) -> list[Fraction]:
        return [x for row in (*head.W, head.b) for x in row]

    def odd_part(model: Attention, own: list[Fraction]) -> list[Fraction]:
        negated = [-x for x in own]
        signs = [(other == own) - (other == negated) for other in map(logits, model.heads)]
        return [value(signs, column) for column in zip(*(head.v for head in model.heads))]

    return all(odd_part(a, own) == odd_part(b, own) for own in map(logits, [*a.heads, *b.heads]))


_SAME_ODD_PART = r"v^a_W - v^a_{-W} = v^b_W - v^b_{-W} \text{ for all } W"


@entry(
    "length-two",
    source=BESIDE,
    formula=rf"F_a = F_b \text{{ on two tokens}} \iff \sum v^a = \sum v^b \text{{ and }} {_SAME_ODD_PART}",
    expected="exhausted",
    deep={"a": LARGER_LINE, "b": LARGER_LINE},
)
@claim(a=LINE, b=LINE)
def length_two(a: Attention, b: Attention) -> Any:
    """Two models agree on the inputs of length two that are tried exactly when Σv and every v_W − v_{−W}
    agree, and then `separating_input` finds none either."""
    described = _same_sum(a, b) and _same_odd_part(a, b)
    return agree(a, b, 2) == described and (not described or ea.separating_input(a, b, length=2) is None)


entry(
    "length-two-plane",
    source=BESIDE,
    statement="For d = 2 too, models agree on two tokens exactly when Σv and every v_W − v_{−W} agree.",
    formula=rf"F_a = F_b \text{{ on two tokens}} \iff \sum v^a = \sum v^b \text{{ and }} {_SAME_ODD_PART}",
    expected="exhausted",
    deep={"a": LARGER_PLANE, "b": LARGER_PLANE},
)(length_two.over(a=PLANE, b=PLANE))


@entry(
    "length-two-without-sum",
    source=BESIDE,
    formula=rf"{_SAME_ODD_PART} \Rightarrow F_a = F_b \text{{ on two tokens}}",
    neighbour_of=["length-two", "length-two-plane"],
)
@claim(a=LINE, b=LINE)
def without_sum(a: Attention, b: Attention) -> Any:
    """Equal v_W − v_{−W} for every W is enough for agreement on two tokens."""
    return not _same_odd_part(a, b) or agree(a, b, 2)


_BIASED_HEADS = [
    *(([[W]], [1], [b]) for W, b in [(0, 0), (1, 0), (1, 1), (-1, -1), (0, 1), (0, -1)]),
    ([[1]], [-1], [1]),
]
_WITH_CONSTANT = [Attention(_BIASED_HEADS[k : k + 2], constant=1) for k in (0, 2, 4)]
_BIASED = spaces.choice([*two_head_models(_BIASED_HEADS), *_WITH_CONSTANT])


@entry(
    "lengths-with-biases",
    source=BESIDE,
    formula=r"F_a = F_b \text{ on 1, 2, 3 tokens} \iff \text{the constants and } \sum v; "
    r"\text{ also } v_{W,b} - v_{-W,-b}; \text{ the canonical forms agree}",
    expected="exhausted",
)
@claim(a=_BIASED, b=_BIASED)
def with_biases(a: Attention, b: Attention) -> Any:
    """Models with query biases and constants (d = 1) agree on single tokens exactly when the constants and Σv
    agree, on two when every v_(W,b) − v_(−W,−b) does too, and on three when their canonical forms are equal.
    Two inputs of each length are tried."""
    one = a.constant == b.constant and _same_sum(a, b)
    described = [one, one and _same_odd_part(a, b), a.canonical() == b.canonical()]
    return [agree(a, b, length) for length in (1, 2, 3)] == described


def _without_biases(model: Attention) -> Attention:
    return Attention([(head.W, head.v) for head in model.heads], constant=model.constant)


@entry(
    "lengths-with-biases-ignored",
    source=BESIDE,
    formula=r"F_{(W,v,b)} = F_{(W,v,0)} \text{ on three tokens}",
    neighbour_of="lengths-with-biases",
)
@claim(model=_BIASED)
def biases_ignored(model: Attention) -> Any:
    """A query bias cancels in the softmax, as a key bias does."""
    return agree(model, _without_biases(model), 3)
