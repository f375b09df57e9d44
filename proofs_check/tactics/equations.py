"""Under equations such as c² + s² = 1 or Σp = 1, a form may be replaced by its remainder."""

from __future__ import annotations

from proofs_check.checker.signs import ZERO, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.ingredients import Ingredient, equations_for
from proofs_check.tactics.notation import joined, multiple
from proofs_check.tactics.polynomials import Ring, is_polynomial


def by_remainder(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if by_remainder in draft.trail[-2:-1] or not is_polynomial(f):
        return False
    equations = [equation for equation in equations_for(draft, f) if is_polynomial(equation.form)]
    if not equations:
        return False
    divisions = [_divided(f, equations, is_reversed) for is_reversed in (False, True)]
    for rest, multiples in sorted(divisions, key=lambda pair: len(pair[0])):
        if rest != f and (not rest or wanted != ZERO or draft.effort) and draft.need(rest, wanted):
            notation = draft.notation()
            terms = [multiple(1, notation.factor(q), equation.text) for q, equation in multiples]
            return draft.show(f, wanted, joined([draft.known(rest) if rest else "0", *terms]))
    return False


def _divided(
    f: Poly, equations: list[Ingredient], is_reversed: bool
) -> tuple[Poly, list[tuple[Poly, Ingredient]]]:
    ring = Ring(f, *(equation.form for equation in equations), is_reversed=is_reversed)
    divisors = [ring.poly(equation.form) for equation in equations]
    rest, before = ring.poly(f), None
    quotients = [rest * 0 for _ in divisors]
    while before is None or rest != before:
        before = rest
        for k, divisor in enumerate(divisors):
            more, rest = divmod(rest, divisor)
            quotients[k] = quotients[k] + more
    return ring.form(rest), [(ring.form(q), equation) for q, equation in zip(quotients, equations) if q]
