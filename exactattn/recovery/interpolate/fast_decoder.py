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

Another head adds a share of drift·drift'/gap² times the ratio of the two heads' `errors`, which is at most
1 + the largest r. So the drifts must be tiny against the rooms even after multiplying by that.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx, fmpq_mat, fmpz_mat

from exactattn.algebra.blocks import (
    Block,
    balls,
    block,
    least,
    midpoints,
    rising,
    times,
    upper_sizes,
    values_at,
)
from exactattn.numbers import workprec
from exactattn.recovery.interpolate.pole_guesses import guess_roots

_TINY = 2.0**-40  # the drifts' sum over the least room; at this size the next margin covers all higher orders
_MARGIN = 1 + 2.0**-20
_BOUND_BITS = 64

Pairs = list[tuple[arb, arb]]


class _Tables(NamedTuple):
    powers: arb_mat  # from a polynomial's H + 1 coefficients to its values at the z_m
    lower_powers: arb_mat  # the same from H coefficients
    through: arb_mat  # from its values at the first H of the z_m to those H coefficients
    weights: arb_mat  # a column of n·C(n−1, m−1)/(m·(n − 1)!)


def tight_poles(probes: Sequence[Sequence[arb]], baseline: arb) -> list[Pairs | None]:
    """For each probe of 2H samples, enclosures of its H pairs (r, c) by rising r; None unless narrow."""
    n, bits = len(probes[0]), ctx.prec
    # Going from samples to moments and back cancels this many bits.
    with np.errstate(all="ignore"), workprec(bits + math.ceil(n * math.log2(n + 1))):
        responses = block(probes, n) - baseline.mid()
        return _enclose(responses, baseline.rad(), guess_roots(responses, bits))


def _enclose(responses: Block, baseline_error: arb, roots: Block) -> list[Pairs | None]:
    """The bound above, which is sound for any exact roots. Each row is one probe."""
    n, heads, one = responses.shape[1], roots.shape[1], arb(1)
    tables = _tables(n, ctx.prec)
    denominators = list(map(arb_poly.from_roots, roots.tolist()))
    below = times(block((each.coeffs() for each in denominators), heads + 1), tables.powers)
    above = responses * below
    numerators = midpoints(times(above[:, :heads], tables.through))
    misses = above - times(numerators, tables.lower_powers)
    tops = values_at(map(arb_poly, numerators.tolist()), roots)
    slopes = values_at(map(arb_poly.derivative, denominators), roots)
    ratios = roots + one
    values = -tops / (slopes * ratios)
    gaps = np.hstack([ratios[:, :1], np.diff(roots)])

    with workprec(_BOUND_BITS):
        # m/(m + r) is at most n/(n + r).
        pulls = times(upper_sizes(misses * below), tables.weights)
        errors = pulls / (ratios + arb(n)) + baseline_error
        drifts = upper_sizes(rising(ratios + one, arb(n)) * errors / (tops * slopes) * arb(_MARGIN))
        rooms = least(gaps, np.hstack([gaps[:, 1:], gaps[:, -1:]]))
        spreads = drifts.sum(axis=1) * (ratios[:, -1] + one) / arb(_TINY)
        is_narrow = ((rooms > arb(0)) & (spreads[:, None] < rooms)).all(axis=1)
        shares = values * drifts / rooms * arb(2 * n + 1)
    rows = zip(is_narrow, balls(ratios, drifts).tolist(), balls(values, shares).tolist())
    return [list(zip(r, c)) if narrow else None for narrow, r, c in rows]


@lru_cache(maxsize=8)
def _tables(n: int, bits: int) -> _Tables:
    """Call it at `bits` of precision."""
    powers = [[(-m - 1) ** k for m in range(1, n + 1)] for k in range(n // 2 + 1)]
    through = fmpq_mat([row[: n // 2] for row in powers[:-1]]).inv()
    weights = [arb(n * math.comb(n - 1, m - 1)) / (m * math.factorial(n - 1)) for m in range(1, n + 1)]
    return _Tables(
        arb_mat(fmpz_mat(powers)), arb_mat(fmpz_mat(powers[:-1])), arb_mat(through), arb_mat(n, 1, weights)
    )
