"""Recovery: matching heads across probes

A decoder returns its poles without labels. Logits add, s_h(u_1 + u_2, q) = s_h(u_1, q) + s_h(u_2, q), so a
probe along the sum of two directions tells which poles belong together, unless unrelated ones add up too.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import exactattn as ea
from exactattn.numbers import to_fmpq
from exactattn.recovery.interpolate.arithmetic import Pole
from exactattn.recovery.interpolate.ball_decoder import BallArithmetic
from exactattn.recovery.interpolate.matching import match_column, match_row
from exactattn.recovery.interpolate.rational_decoder import RationalArithmetic
from proofs_check import assume, claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    PAPER,
    REAL,
    SIGNS,
    Matrix,
    Vector,
    determinant,
    distinct,
    generic_vectors,
    logit,
    ours,
    plus,
    probe,
    reals,
    value,
)

SOURCE, BESIDE = f"{PAPER}, Lemma 4.3", ours("Lemma 4.3")
_MATCH = r"s_a(u_1, q) + s_b(u_2, q) = s_c(u_1 + u_2, q)"
_MATRIX, _VECTOR = spaces.matrices(2, 2, REAL), reals(2)
_UNITS, _ZERO = ((1, 0), (0, 1)), (0, 0)


def _ratio(W: Matrix, u: Vector, q: Vector, weigh: Callable[[list[Any]], Sequence[Any]]) -> Any:
    """r(u, q): how much more weight q + u gets than q."""
    first, own = weigh([logit(x, W, q) for x in probe(u, q, 1)])
    return first / own


def _multiplies(W: Matrix, x: Vector, y: Vector, z: Vector, weigh: Any) -> Any:
    def r(u: Vector, q: Vector) -> Any:
        return _ratio(W, u, q, weigh)

    return r(plus(x, y), z) == r(x, z) * r(y, z) and r(z, plus(x, y)) == r(z, x) * r(z, y)


@entry(
    "lemma-4.3",
    source=SOURCE,
    formula=r"r(x + y, z) = r(x, z)\, r(y, z), \quad r(z, x + y) = r(z, x)\, r(z, y)",
    expected="proved",
)
@claim(W=_MATRIX, x=_VECTOR, y=_VECTOR, z=_VECTOR)
def additive(W: Matrix, x: Vector, y: Vector, z: Vector) -> Any:
    """A head always matches itself: the logarithm of its ratio r(u, q) of softmax weights is additive in u
    and in q (d = 2)."""
    return _multiplies(W, x, y, z, ea.softmax)


@entry(
    "lemma-4.3-other-kernel",
    source=BESIDE,
    formula=r"r(x + y, z) = r(x, z)\, r(y, z) \text{ for the kernel } 1 + s^2",
    neighbour_of="lemma-4.3",
)
@claim(W=spaces.matrices(1, 1, REAL), **dict.fromkeys("xyz", reals(1)))
def other_kernel(W: Matrix, x: Vector, y: Vector, z: Vector) -> Any:
    """A head still matches itself when the positive kernel 1 + s² replaces the exponential."""
    return _multiplies(W, x, y, z, lambda logits: [1 + s * s for s in logits])


def _mismatch(Ws: Sequence[Matrix], u_1: Vector, u_2: Vector, q: Vector) -> Any:
    W_a, W_b, W_c = Ws
    return logit(u_1, W_a, q) + logit(u_2, W_b, q) - logit(plus(u_1, u_2), W_c, q)


@entry(
    "lemma-4.3-generic",
    source=SOURCE,
    formula=r"s_a(u_1, q) + s_b(u_2, q) - s_c(u_1 + u_2, q) "
    r"= u_1^\top (W_a - W_c) q + u_2^\top (W_b - W_c) q",
    expected="proved",
)
@claim(Ws=spaces.vectors(3, _MATRIX), u_1=_VECTOR, u_2=_VECTOR, q=_VECTOR)
def generic(Ws: Sequence[Matrix], u_1: Vector, u_2: Vector, q: Vector) -> Any:
    """The mismatch of heads a, b and c is a polynomial in the directions whose coefficients are the entries
    of W_a − W_c and W_b − W_c. So it is zero only if W_a = W_b = W_c; transposing gives the same in q."""
    W_a, W_b, W_c = Ws
    expected = logit(u_1, ea.subtract(W_a, W_c), q) + logit(u_2, ea.subtract(W_b, W_c), q)
    return _mismatch(Ws, u_1, u_2, q) == expected


def _matches_only_itself(Ws: Sequence[Matrix], u_1: Vector, u_2: Vector, q: Vector) -> bool:
    return all(
        (_mismatch([Ws[a], Ws[b], Ws[c]], u_1, u_2, q) == 0) == (a == b == c)
        for a, b, c in product(range(len(Ws)), repeat=3)
    )


_BINARY = spaces.matrices(2, 2, spaces.integers(0, 1))
_GENERIC = generic_vectors(3, 2)


@entry(
    "lemma-4.3-grid",
    source=SOURCE,
    formula=rf"{_MATCH} \iff a = b = c",
    expected="exhausted",
    deep={"Ws": spaces.vectors(3, _BINARY)},
)
@claim(Ws=spaces.vectors(2, _BINARY))
def grid(Ws: Sequence[Matrix]) -> Any:
    """Along generic directions, heads with distinct W match only themselves, in u and in q."""
    assume(distinct(Ws))
    return all(_matches_only_itself(side, *_GENERIC) for side in (Ws, [list(zip(*W)) for W in Ws]))


_HEADS = (((1, 0), (2, -1)), ((0, 1), (-1, 1)), ((1, 2), (0, -1)))
# Built on use, since flint's contexts cannot be sent to a worker.
_ARITHMETICS: dict[str, Any] = {
    "rationals": lambda: RationalArithmetic(Fraction(2)),
    "balls": lambda: BallArithmetic("e", 256, Fraction(0), Fraction(0)),
}


@entry(
    "lemma-4.3-library",
    source=SOURCE,
    formula=r"\mathrm{match}(D(u_1, q), D(u_2, q), D(u_1 + u_2, q))_h = s_h(u_2, q)",
    expected="exhausted",
)
@claim(numbers=spaces.choice(list(_ARITHMETICS)), cell=spaces.permutations(3), bridge=spaces.permutations(3))
def library(numbers: str, cell: Vector, bridge: Vector) -> Any:
    """Three heads share their v, so only logits can label them. In whatever order the probes list their
    poles, the library's matching gives each head its own, in u and in q."""
    arithmetic, (x, y, z) = _ARITHMETICS[numbers](), _GENERIC

    def poles(u: Vector, q: Vector, order: Any = range(3)) -> list[Pole]:
        pairs = [(logit(u, _HEADS[int(h)], q), value(u, (1, 2))) for h in order]
        return [Pole(*(arithmetic.number(to_fmpq(Fraction(n))) for n in pair)) for pair in pairs]

    with arithmetic.scope():
        row = match_row(arithmetic, poles(x, z), poles(y, z, cell), poles(plus(x, y), z, bridge))
        column = match_column(arithmetic, poles(z, x), poles(z, y, cell), poles(z, plus(x, y), bridge))
        return row == poles(y, z) and column == [pole.logit for pole in poles(z, y)]


@entry(
    "lemma-4.3-equal-weights",
    source=BESIDE,
    formula=rf"{_MATCH} \iff a = b = c, \text{{ even if }} W_a = W_b",
    neighbour_of=["lemma-4.3-grid", "lemma-4.3-generic", "lemma-4.3-library"],
)
@claim(Ws=spaces.vectors(2, _BINARY))
def equal_weights(Ws: Sequence[Matrix]) -> Any:
    """Along generic directions heads match only themselves, even if two share their W."""
    return _matches_only_itself(Ws, *_GENERIC)


_THREE_HEADS = (((0, 0), (0, 0)), ((1, 0), (0, 1)), ((2, 0), (0, 2)))


@entry(
    "lemma-4.3-any-directions",
    source=BESIDE,
    formula=rf"{_MATCH} \iff a = b = c, \text{{ for every basis }} u_1, u_2",
    neighbour_of=["lemma-4.3-grid", "lemma-4.3-generic"],
)
@claim(directions=spaces.matrices(3, 2, SIGNS))
def any_directions(directions: Matrix) -> Any:
    """The directions need not be generic: a basis along which each probe has distinct poles is enough."""
    u_1, u_2, q = directions
    assume(determinant([u_1, u_2]) != 0)
    assume(all(distinct([logit(u, W, q) for W in _THREE_HEADS]) for u in (u_1, u_2, plus(u_1, u_2))))
    return _matches_only_itself(_THREE_HEADS, u_1, u_2, q)


def _turned(u: Vector) -> Vector:
    return [-u[1], u[0]]


@entry(
    "lemma-4.3-orthonormal",
    source=BESIDE,
    formula=rf"{_MATCH} \text{{ fails for some rotation }} (u_1, u_2) \text{{ and some }} q",
    neighbour_of=["lemma-4.3-grid", "lemma-4.3-generic"],
)
@claim(W_a=spaces.matrices(2, 2, SIGNS), W_b=spaces.matrices(2, 2, SIGNS))
def orthonormal(W_a: Matrix, W_b: Matrix) -> Any:
    """Random orthonormal directions are generic enough in the plane: for distinct W_a, W_b and W_c = 0, some
    rotation u_1, u_2 = J·u_1 of the axes avoids the false match."""
    Ws = [W_a, W_b, (_ZERO, _ZERO)]
    assume(distinct(Ws))
    # The mismatch is bilinear in u_1 and q, so unit vectors decide whether it is ever non-zero.
    return any(_mismatch(Ws, u, _turned(u), q) for u, q in product(_UNITS, repeat=2))
