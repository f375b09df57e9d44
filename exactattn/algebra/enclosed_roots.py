"""Certified real roots of a polynomial whose coefficients are balls. Call these inside `workprec`."""

from contextlib import suppress

import numpy as np
from flint import acb, acb_poly, arb, arb_mat, arb_poly, ctx, fmpq_poly

from exactattn.numbers.convert import midpoint, to_fmpq
from exactattn.numbers.precision import workprec

_MOST_NEWTON_STEPS = 20
_WIDEST_EXPONENT = 2**20
_MOST_ISOLATION_BITS = 1024  # flint's isolation takes a step for each bit that close roots share


class NonRealRoot(Exception):
    """Every polynomial in the enclosure has a root that is not real."""


def real_simple_roots(polynomial: arb_poly) -> list[arb] | None:
    """Disjoint balls, one around each root of every monic polynomial in the enclosure, in rising order.

    None if that cannot be certified, as happens when the roots are too close for the coefficients' radii.
    """
    for estimate in (_float_estimates, _symmetric_estimates, _isolated_estimates):
        starts = estimate(polynomial)
        if starts is not None and (roots := _certified(polynomial, starts)) is not None:
            return roots
    return None


def _float_estimates(polynomial: arb_poly) -> list[arb] | None:
    coefficients = list(map(float, polynomial.coeffs()))
    companion = np.eye(len(coefficients) - 1, k=-1)
    companion[0] = [-c for c in coefficients[-2::-1]]
    with suppress(np.linalg.LinAlgError):
        roots = np.linalg.eigvals(companion)
        if roots.dtype.kind == "f" and np.isfinite(roots).all():
            return [arb(root) for root in sorted(roots.tolist())]
    return None


def _symmetric_estimates(polynomial: arb_poly) -> list[arb] | None:
    """Real roots as the eigenvalues of a symmetric matrix, which QR finds quickly however close they are.

    Sturm's sequence p_k = (x − a_k)·p_{k+1} − b_k·p_{k+2} gives the diagonal a_k and off-diagonal √b_k.
    """
    degree = polynomial.degree()
    upper = [c.mid() for c in polynomial.coeffs()]
    lower = [(c * k / degree).mid() for k, c in enumerate(upper)][1:]
    matrix = arb_mat(degree, degree)
    for k in range(degree):
        once = [(a - b).mid() for a, b in zip(upper[:-1], [arb(0), *lower])]
        matrix[k, k] = -once[-1]
        rest = [(a - once[-1] * b).mid() for a, b in zip(once[:-1], lower)]
        if rest:
            if not rest[-1] < 0:
                return None
            matrix[k, k + 1] = matrix[k + 1, k] = (-rest[-1]).sqrt().mid()
            upper, lower = lower, [(c / rest[-1]).mid() for c in rest]
    return sorted(root.real.mid() for root in matrix.eig(algorithm="approx"))


def _isolated_estimates(polynomial: arb_poly) -> list[arb] | None:
    """The roots of the midpoint polynomial, from flint's complete but slower method."""
    coefficients = polynomial.coeffs()
    if not all(c.is_finite() and abs(c.mid().man_exp()[1]) < _WIDEST_EXPONENT for c in coefficients):
        return None
    with workprec(min(ctx.prec, _MOST_ISOLATION_BITS)):
        centre = fmpq_poly([to_fmpq(midpoint(+c)) for c in coefficients])
        roots: list[tuple[acb, int]] = centre.complex_roots()  # type: ignore[assignment]
    wide = acb_poly(coefficients)
    for root, _ in roots:
        # Some root lies within degree·|p(z)/p'(z)| of any point z.
        point = root.mid()
        if abs(point.imag) > wide.degree() * abs(wide(point) / wide.derivative()(point)):
            raise NonRealRoot
    if any(multiplicity > 1 or not root.imag.is_zero() for root, multiplicity in roots):
        return None
    return sorted(root.real.mid() for root, _ in roots)


def is_lost(step: arb) -> bool:
    """Whether a Newton step is lost in its own radius. flint counts an exact zero as fully accurate."""
    return step.is_zero() or step.rel_accuracy_bits() < 4


def _certified(polynomial: arb_poly, starts: list[arb]) -> list[arb] | None:
    slope = polynomial.derivative()
    roots: list[arb] = []
    for x in starts:
        for _ in range(_MOST_NEWTON_STEPS):
            value = polynomial(x)
            step = value / slope(x)
            if is_lost(step):
                break
            x = (x - step).mid()
        else:
            return None
        # Interval Newton: if the image lies in the interval, the interval holds exactly one root.
        interval = arb(x, 2 * step.abs_upper())
        root = x - value / slope(interval)
        if not (root.is_finite() and (value.is_zero() or interval.contains(root))):
            return None
        if roots and not roots[-1] < root:
            return None
        roots.append(root)
    return roots
