"""Certified roots."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any, cast

from flint import acb, arb

from exactattn.algebra.factoring import factor
from exactattn.algebra.limits import check_total
from exactattn.algebra.polynomial import Polynomial
from exactattn.errors import LimitError
from exactattn.numbers import Ball, bits_for, precisions, to_arb, to_text, workprec
from exactattn.numbers.convert import to_latex


@dataclass(frozen=True, eq=False)
class Root:
    """real + imag·i, a root `multiplicity` times over. A part is a Fraction if known exactly, else a Ball.

    `minimal_polynomial` is the irreducible factor that the root belongs to.
    """

    real: Fraction | Ball
    imag: Fraction | Ball
    multiplicity: int
    minimal_polynomial: Polynomial

    @property
    def is_real(self) -> bool:
        """Proved either way, not judged from a small imaginary part."""
        return isinstance(self.imag, Fraction) and not self.imag

    def __complex__(self) -> complex:
        return complex(float(self.real), float(self.imag))

    def __str__(self) -> str:
        real, imag = (str(x) if isinstance(x, Ball) else to_text(x) for x in (self.real, self.imag))
        count = f" (multiplicity {self.multiplicity})" if self.multiplicity > 1 else ""
        return (real if self.is_real else f"{real} + {imag}*i") + count

    def __repr__(self) -> str:
        return f"<Root {self}>"

    def _repr_latex_(self) -> str:
        real, imag = (
            x._repr_latex_()[1:-1] if isinstance(x, Ball) else to_latex(x) for x in (self.real, self.imag)
        )
        count = rf" \text{{ (multiplicity {self.multiplicity})}}" if self.multiplicity > 1 else ""
        return f"${real if self.is_real else f'{real} + {imag} i'}{count}$"


def roots(polynomial: Any, *, digits: int | None = None, real: bool = False) -> tuple[Root, ...]:
    """Every distinct complex root with its exact multiplicity; with `real=True`, the real ones only.

    Rational roots are exact. Each other root is enclosed to at least `digits` digits of its modulus, and
    to more where needed, so that no enclosure meets another. Real roots come first, in rising order.

    >>> roots([12, 16, 7, 1])
    (<Root -3>, <Root -2 (multiplicity 2)>)
    >>> roots([-2, 0, 0, 1], digits=10, real=True)
    (<Root [1.259921050 +/- ...]>,)
    """
    factors = factor(polynomial).factors
    for bits in precisions(bits_for(digits)):
        check_total(bits * sum(base.degree for base, _ in factors), "enclosing these roots")
        with workprec(bits):
            found = [(z, base, k) for base, k in factors for z in _enclosures(base, bits)]
        # flint isolates the roots of one factor; those of different factors may still need parting.
        if not any(f is not g and z.overlaps(w) for (z, f, _), (w, g, _) in combinations(found, 2)):
            break
    else:
        raise LimitError("two roots are too close to tell apart within the limit on precision")
    with workprec(2 * bits):
        found.sort(key=lambda item: (not item[0].imag.is_zero(), item[0].real.mid(), item[0].imag.mid()))
    listed = (
        Root(-base.coefficients[0] if base.degree == 1 else _part(z.real, bits), _part(z.imag, bits), k, base)
        for z, base, k in found
    )
    return tuple(root for root in listed if root.is_real or not real)


def _enclosures(irreducible: Polynomial, bits: int) -> list[acb]:
    if irreducible.degree == 1:
        return [acb(to_arb(-irreducible.coefficients[0], bits))]
    return [z for z, _ in cast("list[tuple[acb, int]]", irreducible._poly.complex_roots())]


def _part(ball: arb, bits: int) -> Fraction | Ball:
    return Fraction(0) if ball.is_zero() else Ball._wrap(ball, bits)
