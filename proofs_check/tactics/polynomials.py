"""Normal forms as polynomials in their atoms, which flint can factor and divide."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from flint import fmpq_mpoly_ctx

from exactattn.numbers import to_fmpq, to_fraction
from proofs_check.checker.algebra import cleared
from proofs_check.checker.limits import Number, Unsettled, spend
from proofs_check.checker.terms import Atom, Monomial, Poly, constant, summed, term

_MOST_DEGREE = 64
_MOST_TERMS_FACTORED = 3000


def plain(number: Number) -> Number:
    return number.numerator if number.denominator == 1 else number


def magnitude(number: Number) -> Fraction:
    return abs(Fraction(number))


def alone(x: Atom, exponent: Number = 1) -> Poly:
    return term([(x, plain(exponent))])


def of_monomial(monomial: Monomial) -> Poly:
    return Poly([(monomial, 1)])


def inverted(monomial: Monomial) -> Poly:
    return term((x, -exponent) for x, exponent in monomial)


def common_monomial(f: Poly) -> Monomial:
    """The least power of each atom, leaving out those such as signs whose powers are reduced."""
    powers = [dict(monomial) for monomial in f.terms]
    least = ((x, min(power.get(x, 0) for power in powers)) for x in f.atoms if not x.reduces)
    return frozenset(pair for pair in least if pair[1])


def numerator(f: Poly) -> tuple[Poly, Poly]:
    """g and a monomial m with f = g·m, where g has no divisor, no common factor and no sum in brackets."""
    g, factor = cleared(f, lambda x: x.kind in ("whole", "kept"))
    common = common_monomial(g)
    return (g * inverted(common), factor * of_monomial(common)) if common else (g, factor)


def multiplied_out(f: Poly) -> Poly:
    """With no whole power of a sum in brackets, as squaring a root leaves."""
    while x := next((x for m in f.terms for x, k in m if k >= 1 and x.kind in ("whole", "kept")), None):
        counts = {k: max(k // 1, 0) for k in by_powers(f, x)}
        f = summed([c * alone(x, k - counts[k]) * x.args[0] ** counts[k] for k, c in by_powers(f, x).items()])
    return f


def is_polynomial(f: Poly) -> bool:
    return all(k > 0 and (k < 1 or x.kind not in ("whole", "kept")) for m in f.terms for x, k in m)


def by_powers(f: Poly, x: Atom) -> dict[Number, Poly]:
    """The coefficient of each power of x."""
    groups: dict[Number, list[tuple[Monomial, Number]]] = {}
    for monomial, coefficient in f:
        exponent = dict(monomial).get(x, 0)
        groups.setdefault(exponent, []).append((monomial - {(x, exponent)}, coefficient))
    return {exponent: Poly(terms) for exponent, terms in groups.items()}


def linear_in(f: Poly, x: Atom) -> tuple[Poly, Poly] | None:
    """a and b with f = a + b·x, where x may still occur inside other atoms."""
    parts = by_powers(f, x)
    return (parts.get(0, Poly()), parts[1]) if 1 in parts and set(parts) <= {0, 1} else None


def sides(f: Poly) -> tuple[Poly, Poly]:
    """The terms that are added, and those that are subtracted."""
    added = Poly(pair for pair in f if pair[1] > 0)
    return added, added - f


def unit_of(x: Atom, forms: Iterable[Poly]) -> Fraction:
    """The power of x of which all those in the forms are whole powers."""
    exponents = {k for f in forms for monomial in f.terms for y, k in monomial if y is x}
    top = math.gcd(*(k.numerator for k in exponents)) if x.kind == "exp" else 1
    return Fraction(top, math.lcm(*(k.denominator for k in exponents)))


class Ring:
    """Polynomials in the atoms of some forms, which have no negative powers."""

    def __init__(self, *forms: Poly, is_reversed: bool = False) -> None:
        self.atoms = sorted({x for f in forms for x in f.atoms}, key=lambda x: x.serial, reverse=is_reversed)
        self.units = [unit_of(x, forms) for x in self.atoms]
        self._places = {x: place for place, x in enumerate(self.atoms)}
        self.context: Any = fmpq_mpoly_ctx.get(("x", max(len(self.atoms), 1)), "lex")

    def exponents(self, monomial: Monomial) -> tuple[int, ...]:
        counts = [0] * max(len(self.atoms), 1)
        for x, exponent in monomial:
            unit = self.units[self._places[x]]
            counts[self._places[x]] = int(exponent if unit == 1 else exponent / unit)
        return tuple(counts)

    def monomial(self, exponents: Iterable[int]) -> Poly:
        powers = zip(self.atoms, self.units, map(int, exponents))
        return term((x, plain(unit * count)) for x, unit, count in powers if count)

    def poly(self, f: Poly) -> Any:
        spend(len(f) * (2 + len(self.atoms) // 8))
        terms = {self.exponents(monomial): to_fmpq(coefficient) for monomial, coefficient in f}
        if any(max(exponents) > _MOST_DEGREE for exponents in terms):
            raise Unsettled("the degree is too high")
        return self.context.from_dict(terms)

    def form(self, poly: Any) -> Poly:
        spend(len(poly) * (3 + len(self.atoms) // 8))
        pairs = ((next(iter(self.monomial(exponents))), value) for exponents, value in poly.terms())
        return Poly((monomial, plain(scale * to_fraction(value))) for (monomial, scale), value in pairs)


def factorised(g: Poly) -> tuple[Number, list[tuple[Poly, int]]]:
    """A number, and irreducible factors with their powers. A form that is too large counts as irreducible."""
    if not g.atoms:
        return sum(g.terms.values()), []
    ring = Ring(g)
    if len(g) > _MOST_TERMS_FACTORED or any(max(ring.exponents(m)) > _MOST_DEGREE for m in g.terms):
        return 1, [(g, 1)]
    content, factors = ring.poly(g).factor()
    return to_fraction(content), [(ring.form(factor), int(power)) for factor, power in factors]


def quotient(f: Poly, g: Poly) -> Poly | None:
    """f/g, if the division leaves nothing over."""
    shifts = [common_monomial(h) for h in (f, g)]
    top, bottom = f * inverted(shifts[0]), g * inverted(shifts[1])
    ring = Ring(top, bottom)
    whole, rest = divmod(ring.poly(top), ring.poly(bottom))
    return None if rest else ring.form(whole) * of_monomial(shifts[0]) * inverted(shifts[1])


ONE = constant(1)
