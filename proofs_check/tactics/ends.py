"""A polynomial in the distances of its variables from the ends of their ranges, as in Bernstein's basis.

In one variable this settles every sign, after the range is cut often enough.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from flint import fmpq_poly

from exactattn.numbers import to_fmpq, to_fraction
from proofs_check.checker.limits import spend
from proofs_check.checker.signs import NONNEGATIVE, NONPOSITIVE, Signs
from proofs_check.checker.terms import Poly, constant
from proofs_check.tactics.bisection import Range, cut_point
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.facts import bounds
from proofs_check.tactics.ingredients import rounded
from proofs_check.tactics.notation import joined, multiple
from proofs_check.tactics.polynomials import ONE, Ring, alone, is_polynomial

_MOST_TERMS = 400
_MOST_CUTS = 60


def by_distances_from_ends(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if not f.atoms or not is_polynomial(f) or len(f) > _MOST_TERMS or any(x.reduces for x in f.atoms):
        return False
    ring = Ring(f)
    poly, variables = ring.poly(f), [alone(x, unit) for x, unit in zip(ring.atoms, ring.units)]
    ranges = [_range(draft, u) for u in variables]
    sizes = [int(degree) + 1 for degree, ends in zip(poly.degrees(), ranges) if any(ends)]
    if len(variables) > 1 and (not sizes or math.prod(sizes) > _MOST_TERMS):
        return False
    if (evidence := _evidence(draft, poly, variables, ranges)) and draft.show(f, wanted, evidence):
        return True
    if len(variables) > 1 or not _keeps_its_sign(poly, *ranges[0]):
        return False
    lemma = draft.restated(f, wanted)
    return draft.conclude(f, wanted, lemma, _pieces(draft, f, poly, variables[0], ranges[0], _MOST_CUTS))


def _keeps_its_sign(poly: Any, low: Fraction | None, high: Fraction | None) -> bool:
    """Whether a polynomial in one variable is positive on a closed range, by its real roots."""
    degree = int(poly.degrees()[0])
    roots: Any = fmpq_poly([poly[(k,)] for k in range(degree + 1)]).complex_roots()
    for root, _ in roots:
        is_outside = (low is not None and root.real < to_fmpq(low)) or (
            high is not None and root.real > to_fmpq(high)
        )
        if root.imag.contains(0) and not is_outside:
            return False
    return bool(poly(to_fmpq(next((end for end in (low, high) if end is not None), 0))) > 0)


def _range(draft: Draft, u: Poly) -> Range:
    (x,) = u.atoms
    if x.kind == "exp" and x.free:  # An interval never shows that eˣ ≥ 1, since it is rounded outward.
        for signs in NONNEGATIVE, NONPOSITIVE:
            if draft.signs(x.args[0]) <= signs:
                draft.need(u - ONE, signs)
    low, high = (
        end if end is None or not end or 1e-30 < abs(end) < 1e30 else None for end in bounds(draft.context, u)
    )
    return low and rounded(low, -1, 6), high and rounded(high, 1, 6)


def _pieces(draft: Draft, f: Poly, poly: Any, u: Poly, ends: Range, cuts_left: int) -> list[dict[str, Any]]:
    draft.prover.count_case()
    if evidence := _evidence(draft, poly, [u], [ends]):
        return [{"show": draft.text(f), "by": evidence}]
    point = cut_point(*ends)
    if not cuts_left:
        raise draft.stuck()
    halves = (ends[0], point), (point, ends[1])
    below, above = (_pieces(draft, f, poly, u, half, cuts_left - 1) for half in halves)
    return [{"cases": f"{draft.notation().poly(u)} <= {point}", "then": below, "else": above}]


def _evidence(draft: Draft, poly: Any, variables: list[Poly], ranges: list[Range]) -> str:
    """A sum of products of the distances, if no coefficient is negative."""
    degrees, notation = list(map(int, poly.degrees())), draft.notation()
    poly = _in_distances(poly, ranges)
    terms, least = [], min(poly.coeffs())
    is_even = all(k % 2 == 0 for m in poly.monoms() for k, ends in zip(m, ranges) if ends == (None, None))
    if least <= 0 or not is_even or len(poly) > _MOST_TERMS:
        return ""
    margin = _margin(poly, degrees, ranges)
    for exponents, value in (poly - margin * _of_one(poly, degrees, ranges)).terms():
        weight, factors = to_fraction(value), []
        for u, (low, high), k, degree in zip(variables, ranges, map(int, exponents), degrees):
            if low is not None and high is not None:
                weight /= (high - low) ** degree
                powers = [(u - constant(low), k), (constant(high) - u, degree - k)]
            else:
                powers = [(u - constant(low or 0) if high is None else constant(high) - u, k)]
            factors += [f"known({notation.poly(g)})" + f"**{n}" * (n > 1) for g, n in powers if n]
        terms.append(multiple(weight, *factors))
    return joined([multiple(to_fraction(margin)) if margin else "0", *terms])


def _in_distances(poly: Any, ranges: list[Range]) -> Any:
    """In w ≥ 0, where a variable is low + w, high − w or (low + high·w)/(1 + w), times the divisors."""
    for place, (low, high) in enumerate(ranges):
        w, degree = poly.context().gen(place), int(poly.degrees()[place])
        if low is not None and high is not None:
            top, bottom = to_fmpq(low) + to_fmpq(high) * w, 1 + w
        else:
            top, bottom = w + to_fmpq(low or 0) if high is None else to_fmpq(high) - w, w**0
        spend(len(poly) * degree)
        moved = poly * 0
        for k in range(degree + 1):
            poly, coefficient = divmod(poly, w)
            moved += coefficient * top**k * bottom ** (degree - k)
        poly = moved
    return poly


def _of_one(poly: Any, degrees: list[int], ranges: list[Range]) -> Any:
    """The number 1 in the same basis."""
    factors = ((1 + w) ** k for w, k, ends in zip(poly.context().gens(), degrees, ranges) if None not in ends)
    return math.prod(factors, start=poly**0)


def _margin(poly: Any, degrees: list[int], ranges: list[Range]) -> Any:
    """The largest constant that can be set apart. It shows a strict sign at the ends too."""
    return min(poly[exponents] / value for exponents, value in _of_one(poly, degrees, ranges).terms())
