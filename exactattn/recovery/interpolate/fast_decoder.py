"""The decoder for answers with digits to spare: solve for their midpoints, then bound the error at once.

Ball arithmetic through a solver forgets how errors cancel. This bound is tight to first order instead.

Put z_m = −m − 1 for the samples m = 1..n, with n = 2H. Then R(m) = N*(z_m)/T*(z_m), where T* is monic with
the roots r_h − 1. Let N/T fit the samples with errors ε_m + δ, where δ is the baseline's. The polynomial
N*·T − N·T* has degree below n and the values (ε_m + δ)·T·T* at the z_m. Interpolate it at a root t = r − 1
of T, and write Ω = (r + 1)…(r + n)/(n − 1)!:

    |T*(t)/T'(t)| ≤ Ω·(Σ_m C(n−1, m−1)·|ε_m·T*(z_m)·T(z_m)|/(m + r) + (n − 1)!·|δ|) / |N(t)·T'(t)|.

Call the right side, with T in place of T*, the drift at t. The left sides are the β in
T* = T·(1 + Σ β/(z − t)), so if all drifts are tiny against the gaps between the roots, then T* is T up to a
tiny factor at every z_m, and changes sign within just over one drift of each t.

For the values, take the (n − 1)-th difference of R·ℓ² with ℓ = T/(z − t). It is c·r·ℓ(r − 1)²/Ω for this
head's true c and r, plus terms of second order from the others. The errors ε_m change it by a share of at
most drift/(1 + r), and moving r by one drift changes its other factors by at most (2n − 1)·drift/room, where
the room is the distance from r to zero or to the nearest other r.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from flint import arb, arb_mat, arb_poly, ctx, fmpq_mat, fmpz_mat

from exactattn.algebra.enclosed_roots import quick_real_roots
from exactattn.numbers import workprec
from exactattn.recovery.interpolate.moments import moments_of

_TINY = 2.0**-40  # the drifts' sum over the least room; at this size the next margin covers all higher orders
_MARGIN = arb(1 + 2.0**-20)
_BOUND_BITS = 64


class _Tables(NamedTuple):
    powers: arb_mat  # of the z_m, up to degree H
    through: arb_mat  # from a polynomial's values at the first H of the z_m to its coefficients
    weights: list[arb]  # C(n−1, m−1)/m
    factorial: arb  # (n − 1)!


def tight_poles(outputs: Sequence[arb], baseline: arb) -> list[tuple[arb, arb]] | None:
    """Enclosures of the H pairs (r, c) behind 2H samples, by rising r; None unless they are all narrow."""
    n, bits = len(outputs), ctx.prec
    # Going from samples to moments and back cancels this many bits.
    with workprec(bits + n * n.bit_length()):
        tables, level = _tables(n, ctx.prec), baseline.mid()
        denominator = _denominator(moments_of(outputs, level))
        roots = None if denominator is None else quick_real_roots(arb_poly(denominator), bits - 32 - 3 * n)
        if denominator is None or roots is None or not roots[0] > -1:
            return None
        below = (tables.powers * arb_mat(len(denominator), 1, denominator)).entries()
        above = [(output - level) * value for output, value in zip(outputs, below)]
        numerator = (tables.through * arb_mat(n // 2, 1, above[: n // 2])).mid().entries()
        fitted = (tables.powers * arb_mat(n // 2 + 1, 1, [*numerator, 0])).entries()
        misses = [(a - b).abs_upper() for a, b in zip(above, fitted)]
        tops = arb_poly(numerator).evaluate(roots, "iter")
        slopes = arb_poly(denominator).derivative().evaluate(roots, "iter")
        ratios = [root + 1 for root in roots]
        values = [-top / (slope * ratio) for top, slope, ratio in zip(tops, slopes, ratios)]
        gaps = [ratios[0], *(b - a for a, b in pairwise(ratios))]

    with workprec(_BOUND_BITS):
        # m/(m + r) is at most n/(n + r).
        pull = n * sum(w * miss * abs(value) for w, miss, value in zip(tables.weights, misses, below))
        pull, shift = pull / tables.factorial, baseline.rad()
        drifts = [
            ((ratio + 1).rising(n) * (pull / (ratio + n) + shift) / (top * slope) * _MARGIN).abs_upper()
            for ratio, top, slope in zip(ratios, tops, slopes)
        ]
        rooms = [a.min(b) for a, b in pairwise([*gaps, gaps[-1]])]
        spread = sum(drifts) * (ratios[-1] + 1) / _TINY
        if not all(spread < room for room in rooms):
            return None
        shares = [value * drift / room * (2 * n + 1) for value, drift, room in zip(values, drifts, rooms)]
    return [
        (ratio + arb(0, drift), value + arb(0, share))
        for ratio, drift, value, share in zip(ratios, drifts, values, shares)
    ]


def _denominator(moments: list[arb]) -> list[arb] | None:
    """Exact coefficients of a monic T that nearly annihilates the moments. Any T gives a sound bound."""
    order = len(moments) // 2
    hankel = arb_mat(order, order, [moment for i in range(order) for moment in moments[i : i + order]])
    try:
        solution = hankel.solve(-arb_mat(order, 1, moments[order:]), algorithm="approx")
    except ZeroDivisionError:
        return None
    return [*solution.mid().entries(), arb(1)]


@lru_cache(maxsize=8)
def _tables(n: int, bits: int) -> _Tables:
    """Call it at `bits` of precision."""
    powers = [[(-m - 1) ** k for k in range(n // 2 + 1)] for m in range(1, n + 1)]
    through = arb_mat(fmpq_mat([row[:-1] for row in powers[: n // 2]]).inv())
    weights = [arb(math.comb(n - 1, m - 1)) / m for m in range(1, n + 1)]
    return _Tables(arb_mat(fmpz_mat(powers)), through, weights, arb.fac_ui(n - 1))
