"""Recovery: orthonormal directions in the plane are not generic

In the plane an orthonormal basis is u_1 and u_2 = ±J·u_1, with J the quarter turn. Four heads that J permutes
then have a mirror image which answers every query of the schedule alike, whatever the basis. The schedule is
our reconstruction, and the library avoids the trap by giving its directions random lengths.
"""

from fractions import Fraction
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import assume, claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    Matrix,
    Vector,
    determinant,
    ours,
    plus,
    probe,
    reals,
    recorded_run,
    value,
)

BESIDE = ours("Appendix B")
_TURNS = (((1, 0), (0, 1)), ((0, -1), (1, 0)), ((-1, 0), (0, -1)), ((0, 1), (-1, 0)))
_VECTOR = reals(2)
_SLANT = (Fraction(3, 5), Fraction(4, 5))
_SAMPLES = range(1, 2 * len(_TURNS) + 1)


def _times(M: Matrix, v: Vector) -> list[Any]:
    return [value(row, v) for row in M]


def pinwheel(W: Matrix = _TURNS[0], v: Vector = (1, 0)) -> Attention:
    """The heads (JᵏW, Jᵏv) for k = 0, 1, 2, 3."""
    return Attention([(ea.matmul(turn, W), _times(turn, v)) for turn in _TURNS])


def mirror_image(u: Vector) -> Attention:
    """The pinwheel, reflected in the line through u and scaled by ‖u‖², which spares a division."""
    x, y = u
    S = [[x * x - y * y, 2 * x * y], [2 * x * y, y * y - x * x]]
    return pinwheel(S, _times(S, (1, 0)))


def _answer_alike(u: Vector, q: Vector, lengths: Vector) -> bool:
    """On [q], and along u_1 = u, u_2 = length·J·u and u_1 + u_2 for each of the lengths."""
    size = value(u, u)
    a, b = pinwheel(ea.scale(size, _TURNS[0]), (size, 0)), mirror_image(u)
    seconds = [ea.scale(length, _times(_TURNS[1], u)) for length in lengths]
    steps = [u, *seconds, *(plus(u, second) for second in seconds)]
    return all(a(X) == b(X) for X in [[q], *(probe(step, q, m) for step in steps for m in _SAMPLES)])


@entry(
    "orthonormal-twins",
    source=BESIDE,
    formula=r"F_{\{(J^k, J^k e_1)\}} = F_{\{(S J^k, S J^k e_1)\}} \text{ on } [q + u, q \times m], "
    r"\quad u \in \{u_1, u_2, u_1 + u_2\}",
    expected="proved",
)
@claim(u=_VECTOR, q=_VECTOR)
def twins(u: Vector, q: Vector) -> Any:
    """For every orthonormal basis u_1, u_2 of the plane, the four heads (Jᵏ, Jᵏe_1) have a twin, their
    reflection S in u_1, which answers all of Algorithm 1's queries alike for every q. Yet the two differ:
    their W have determinants 1 and −1. For u_1 of any other length, scale both models by ‖u_1‖²."""
    assume(value(u, u) != 0)
    signs = [[determinant(head.W) for head in model.heads] for model in (pinwheel(), mirror_image(u))]
    return signs == [[1] * 4, [-(value(u, u) ** 2)] * 4] and _answer_alike(u, q, [1, -1])


@entry(
    "orthonormal-twins-unequal-lengths",
    source=BESIDE,
    formula=r"F_{\{(J^k, J^k e_1)\}} = F_{\{(S J^k, S J^k e_1)\}} \text{ along } u_1,\; u_2 = 2 J u_1",
    neighbour_of=["orthonormal-twins", "orthonormal-twins-recovered"],
)
@claim(u=spaces.vectors(2), q=spaces.vectors(2))
def unequal_lengths(u: Vector, q: Vector) -> Any:
    """The two models also answer alike along orthogonal directions of unequal lengths."""
    assume(value(u, u) != 0)
    return _answer_alike(u, q, [2])


@entry(
    "orthonormal-twins-one-for-every-basis",
    source=BESIDE,
    formula=r"F_{\{(J^k, J^k e_1)\}} = F_{\{(S J^k, S J^k e_1)\}} \text{ along } e_1, e_2 \text{ for } "
    r"u_1 = (3/5, 4/5)",
    neighbour_of="orthonormal-twins",
)
@claim(q=spaces.vectors(2), step=spaces.choice([(1, 0), (0, 1), (1, 1)]))
def one_for_every_basis(q: Vector, step: Vector) -> Any:
    """One twin serves every basis: the twin for u_1 = (3/5, 4/5) answers alike along the axes too."""
    return pinwheel()(probe(step, q, 2)) == mirror_image(_SLANT)(probe(step, q, 2))


@entry(
    "orthonormal-twins-recovered",
    source=BESIDE,
    formula=r"\mathrm{recover}(F_{\{(J^k, J^k e_1)\}}) = \{(J^k, J^k e_1)\}",
    expected="exhausted",
    deep={"seed": spaces.integers(0, 49)},
)
@claim(seed=spaces.integers(0, 2))
def recovered(seed: int) -> Any:
    """The library's directions, orthogonal with random lengths, recover those heads at the first draw."""
    run = recorded_run(pinwheel(), heads=len(_TURNS), seed=seed)
    return run.is_exact and run.result.attempts == 1
