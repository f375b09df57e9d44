"""What the Transformer computes near one token: an attention model whose W_h are already known.

On [λq + u/λ, λq × m] with λ large, the same units are active as on [q]. The output is then
λ·T([q]) + Σ_h p_h·uᵀg_h/λ, where g_h adds up w_k·V_h[:, k] over those units and p_h = r_h/(r_h + m) is known.
So m = 1..H give a Cauchy system for the uᵀg_h, and d directions u give the g_h.
"""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any

from flint import arb, arb_mat, fmpq, fmpz_mat

from exactattn.arrays import inner, softmax
from exactattn.models.attention import Attention
from exactattn.numbers import precisions, to_arb, to_fmpq, to_fmpq_mat, workprec
from exactattn.oracles.tokens import Token, Tokens
from exactattn.recovery.failures import Contradiction, Unresolved
from exactattn.recovery.interpolate.attempt import MAX_DECODING_BITS
from exactattn.recovery.interpolate.parameters import reconstruct
from exactattn.recovery.stretching import stretched
from exactattn.recovery.transformer.kinks import Piece, Vector

_STRETCH_BITS = (32, 256, 2048)


def region_values(
    ask: Callable[[Tokens], Any],
    odd: Attention,
    piece: Piece,
    normals: Sequence[Vector],
    draws: random.Random,
) -> Vector:
    """g_1, …, g_H end to end, in the order of the heads of `odd`. `normals` bound the piece."""
    q = _query_inside(piece.point, normals, odd, draws)
    us, logits = distinguishing_directions(odd, q, draws)
    repeats = range(1, len(odd.heads) + 1)
    weights = [[[softmax([s, *[0] * m], base=odd.base)[0] for s in row] for m in repeats] for row in logits]
    baseline, probes = inner(piece.gradient, q), [[probe(q, u, m) for m in repeats] for u in us]
    for bits in _STRETCH_BITS:
        stretch = 1 << bits
        responses = [
            [(ask(stretched(x, fmpq(stretch))) - stretch * baseline) * stretch for x in row] for row in probes
        ]
        values = _solve(weights, responses, us, piece.gradient)
        if values is not None:
            return values
    raise Contradiction("longer inputs show a head or a unit that the odd part and single tokens do not")


def probe(q: Vector, u: Vector, repeats: int) -> Tokens:
    """[q + u, q × repeats]."""
    return Tokens([(Token(tuple(a + b for a, b in zip(q, u))), 1), (Token(q), repeats)])


def _query_inside(point: Vector, normals: Sequence[Vector], odd: Attention, draws: random.Random) -> Vector:
    """A short integer token on the same side of every hyperplane, at which the W_h q differ."""
    size, sides = max(map(abs, point)), [inner(normal, point) for normal in normals]
    for bits in count(1):
        q = tuple(Fraction(round(x * 2**bits / size) + draws.randint(-1, 1)) for x in point)
        inside = all(inner(normal, q) * side > 0 for normal, side in zip(normals, sides))
        if inside and len(set(_images(odd, q))) == len(odd.heads):
            break
    return q


def _images(odd: Attention, q: Vector) -> list[Vector]:
    return [tuple(inner(row, q) for row in head.W) for head in odd.heads]


def distinguishing_directions(
    odd: Attention, q: Vector, draws: random.Random, reach: int = 1
) -> tuple[list[Vector], list[list[Fraction]]]:
    """A basis of u, whose logits uᵀW_h q differ wherever the W_h q do; and those logits."""
    images = _images(odd, q)
    rows: list[list[int]] = []
    while len(rows) < odd.dim:
        u = [draws.randint(-reach, reach) for _ in q]
        distinct = len({inner(u, image) for image in images}) == len(set(images))
        if distinct and fmpz_mat([*rows, u]).rank() > len(rows):
            rows.append(u)
        else:
            reach += 1
    # A rational base needs integer logits; base e is better off with modest ones.
    largest = max(abs(inner(u, image)) for u in rows for image in images)
    scale = 2 ** int(largest).bit_length() if odd.base == "e" else 1
    us = [tuple(Fraction(entry, scale) for entry in u) for u in rows]
    return us, [[inner(u, image) for image in images] for u in us]


def _solve(weights: list[Any], responses: list[Any], us: list[Vector], gradient: Vector) -> Vector | None:
    """None if the g_h fail to add up to the single-token gradient, as when some unit has switched."""
    for bits in precisions(256, most=MAX_DECODING_BITS):
        systems = [
            ([[to_arb(p, bits) for p in row] for row in matrix], [[to_arb(y, bits)] for y in column])
            for matrix, column in zip(weights, responses)
        ]
        with workprec(bits), suppress(ZeroDivisionError, Unresolved):
            seen = arb_mat([arb_mat(matrix).solve(arb_mat(column)).entries() for matrix, column in systems])
            values = arb_mat(to_fmpq_mat(us).inv()) * seen
            if not all(sum(row, -arb(to_fmpq(g))).contains(0) for row, g in zip(values.tolist(), gradient)):
                return None
            return tuple(map(reconstruct, values.transpose().entries()))
    raise Unresolved("an entry of V is not recognisable as a rational")
