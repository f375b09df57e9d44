"""Guesses at the poles of many probes at once. Nothing here is trusted: a bad guess only fails its bound."""

from contextlib import suppress

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx
from numpy.typing import NDArray

from exactattn.algebra.blocks import Block, block, from_floats, midpoints, times, values_at
from exactattn.algebra.enclosed_roots import NonRealRoot, real_simple_roots
from exactattn.numbers import workprec
from exactattn.recovery.interpolate.moments import differences

_POLISH_BITS = 128
_FIRST_HALLEY_BITS = 320
_SPARE_BITS = 20
_MOST_FULL_STEPS = 4

Floats = NDArray[np.float64]


def guess_roots(responses: Block, bits: int) -> Block:
    """For each row R(1), …, R(2H), exact points by rising size, within about 2^−bits of the r_h − 1."""
    order = responses.shape[1] // 2
    moments = times(responses, differences(2 * order)).tolist()
    coefficients = [_annihilator(row) for row in moments]
    polynomials = list(map(arb_poly, coefficients))
    slopes = [polynomial.derivative() for polynomial in polynomials]
    family = [polynomials, slopes, [slope.derivative() * arb(0.5) for slope in slopes]]
    roots = _polished(polynomials, _float_roots(block(coefficients, order + 1).astype(float)))
    rough = _FIRST_HALLEY_BITS
    while rough < bits * 2 // 3:
        with workprec(rough):
            roots = midpoints(roots - _halley_steps(family, roots))
        rough = 3 * rough - 64
    unsettled = np.arange(len(roots))
    for _ in range(_MOST_FULL_STEPS):
        steps = _halley_steps([[members[i] for i in unsettled] for members in family], roots[unsettled])
        roots[unsettled] = midpoints(roots[unsettled] - steps)
        unsettled = unsettled[~(_errors_left(steps, roots[unsettled], bits) < 1)]
        if not unsettled.size:
            break
    for i in unsettled:
        roots[i] = _careful_roots(polynomials[i])
    return roots


def _careful_roots(polynomial: arb_poly) -> list[arb]:
    """For roots that floats cannot part. Failing that, NaN, as a rough guess would get a loose bound."""
    with suppress(NonRealRoot):
        if roots := real_simple_roots(polynomial):
            return [root.mid() for root in roots]
    return [arb.nan()] * polynomial.degree()


def _annihilator(moments: list[arb]) -> list[arb]:
    """The coefficients of the monic polynomial that solves Prony's system."""
    order = len(moments) // 2
    hankel = arb_mat(order, order, [moment for i in range(order) for moment in moments[i : i + order]])
    try:
        solution = hankel.solve(-arb_mat(order, 1, moments[order:]), algorithm="approx")
    except ZeroDivisionError:
        solution = arb_mat(order, 1)
    return [*solution.mid().entries(), arb(1)]


def _float_roots(coefficients: Floats) -> Floats:
    count, order = len(coefficients), coefficients.shape[1] - 1
    companions = np.tile(np.eye(order, k=-1), (count, 1, 1))
    companions[:, 0] = -np.nan_to_num(coefficients[:, -2::-1], posinf=0, neginf=0)
    roots = np.zeros((count, order))
    with suppress(np.linalg.LinAlgError):
        found = np.linalg.eigvals(companions)
        # Rounding can turn two close real roots into a complex pair. This parts them again.
        roots = np.sort(found.real + found.imag)
    return roots


def _polished(polynomials: list[arb_poly], points: Floats) -> Block:
    """One cubic step that needs only the polynomials' values in balls, and does the rest in floats.

    A monic T is Π(z − x)·(1 + Σ β/(z − x)), where β is T(x) over the product of x's distances to the others.
    """
    starts, others = from_floats(points), ~np.eye(points.shape[1], dtype=bool)
    distances = points[:, :, None] - points[:, None, :]
    with workprec(_POLISH_BITS):
        betas = values_at(polynomials, starts).astype(float) / distances.prod(axis=2, where=others)
        steps = betas / (1 + (betas[:, None, :] / distances).sum(axis=2, where=others))
        return midpoints(starts - from_floats(steps))


def _halley_steps(family: list[list[arb_poly]], points: Block) -> Block:
    """Halley's method triples the digits, so the derivatives need fewer of them than the value."""
    polynomials, slopes, bends = family
    value, third = values_at(polynomials, points), ctx.prec // 3
    with workprec(2 * third + _SPARE_BITS):
        slope = values_at(slopes, points)
        with workprec(third + _SPARE_BITS):
            turn = values_at(bends, points) * value / slope
        return value / (slope - turn)  # type: ignore[no-any-return]


def _errors_left(steps: Block, roots: Block, bits: int) -> Floats:
    """For each row, about the cube root of the error after these steps, in units of 2^−bits."""
    points = roots.astype(float)
    gaps = np.diff(points, prepend=-1).min(axis=1)
    return np.abs((steps * arb((1, bits // 3))).astype(float)).max(axis=1) / np.abs(gaps) ** (2 / 3)  # type: ignore[no-any-return]
