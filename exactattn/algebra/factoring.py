"""Factorization over the rationals, and the partial fractions that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from exactattn.algebra.limits import check_size, height
from exactattn.algebra.polynomial import Polynomial, as_polynomial, joined
from exactattn.algebra.rational_function import RationalFunction
from exactattn.errors import InputError
from exactattn.numbers import to_fraction, to_text
from exactattn.numbers.convert import to_latex


@dataclass(frozen=True)
class Factorization:
    """constant · Π fᵏ over the pairs (f, k) in `factors`; each f is monic and irreducible over ℚ."""

    constant: Fraction
    factors: tuple[tuple[Polynomial, int], ...]

    def expand(self) -> Polynomial:
        """The product, multiplied out."""
        product = Polynomial([self.constant])
        for base, power in self.factors:
            product *= base**power
        return product

    def __str__(self) -> str:
        return self._written(to_text, _power_text, "*")

    def _repr_latex_(self) -> str:
        return f"${self._written(to_latex, _power_latex, ' ')}$"

    def _written(
        self, number: Callable[[Any], str], power: Callable[[Polynomial, int], str], times: str
    ) -> str:
        parts = [power(*pair) for pair in self.factors]
        if parts and abs(self.constant) == 1:
            return ("-" if self.constant < 0 else "") + times.join(parts)
        return times.join([number(self.constant), *parts])


def factor(polynomial: Any) -> Factorization:
    """The exact factorization over ℚ, with the factors in order of degree and then of coefficients.

    >>> print(factor([12, 16, 7, 1]))
    (t + 2)^2*(t + 3)
    >>> print(factor([-2, 0, 0, 0, "1/2"]))
    1/2*(t^2 - 2)*(t^2 + 2)
    """
    poly = as_polynomial(polynomial, "the polynomial")._poly
    if poly.degree() < 0:
        raise InputError("the zero polynomial has no factorization: every number is a root of it")
    pairs = [(Polynomial._wrap(f / f.leading_coefficient()), int(k)) for f, k in poly.factor()[1]]
    pairs.sort(key=lambda pair: (pair[0].degree, pair[0].coefficients.tolist()[::-1]))
    return Factorization(to_fraction(poly.leading_coefficient()), tuple(pairs))


class Term(NamedTuple):
    """numerator / factorᵖᵒʷᵉʳ, with deg numerator < deg factor."""

    numerator: Polynomial
    factor: Polynomial
    power: int


@dataclass(frozen=True)
class PartialFractions:
    """polynomial + Σ numerator/factorᵖᵒʷᵉʳ over the triples in `terms`, none of which is zero."""

    polynomial: Polynomial
    terms: tuple[Term, ...]

    def together(self) -> RationalFunction:
        """The sum, over one denominator."""
        parts = (RationalFunction(top, base**power) for top, base, power in self.terms)
        return sum(parts, RationalFunction(self.polynomial))

    def __str__(self) -> str:
        return self._written(str, lambda top, base, k: f"{top._grouped()}/{_power_text(base, k)}")

    def _repr_latex_(self) -> str:
        def fraction(top: Polynomial, base: Polynomial, power: int) -> str:
            return rf"\frac{{{top._latex()}}}{{{_power_latex(base, power) if power > 1 else base._latex()}}}"

        return rf"$\displaystyle {self._written(Polynomial._latex, fraction)}$"

    def _written(
        self, whole: Callable[[Polynomial], str], fraction: Callable[[Polynomial, Polynomial, int], str]
    ) -> str:
        shown = [whole(self.polynomial)] if self.polynomial else []
        for top, base, power in self.terms:
            negative = top.coefficients[-1] < 0
            shown.append("-" + fraction(-top, base, power) if negative else fraction(top, base, power))
        return joined(shown)


def partial_fractions(function: Any) -> PartialFractions:
    """The unique expansion of a RationalFunction over the irreducible factors of its denominator.

    >>> t = Polynomial([0, 1])
    >>> print(partial_fractions((t**4 + 1) / (t**2 * (t**2 + 1))))
    1 + 1/t^2 - 2/(t^2 + 1)
    """
    ratio = function if isinstance(function, RationalFunction) else RationalFunction(function)
    polynomial, remainder = divmod(ratio.numerator, ratio.denominator)
    terms: list[Term] = []
    for base, power in factor(ratio.denominator).factors:
        block = base**power
        cofactor = Polynomial._wrap(ratio.denominator._poly / block._poly) % block
        bits = block.degree * (height(cofactor._poly) + height(block._poly))
        check_size(block.degree, bits, "a partial fraction")
        inverse = Polynomial._wrap(cofactor._poly.xgcd(block._poly)[1])
        share = (remainder % block) * inverse % block
        found = []
        for exponent in range(power, 0, -1):  # the digits of the share, written in base `base`
            share, digit = divmod(share, base)
            if digit:
                found.append(Term(digit, base, exponent))
        terms += reversed(found)
    return PartialFractions(polynomial, tuple(terms))


def _power_text(base: Polynomial, power: int) -> str:
    return base._grouped() + (f"^{power}" if power > 1 else "")


def _power_latex(base: Polynomial, power: int) -> str:
    body = base._latex()
    return (body if body == "t" else rf"\left({body}\right)") + (f"^{{{power}}}" if power > 1 else "")
