"""Ratios of polynomials."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactattn._limits import describe, whole
from exactattn.algebra.limits import MAX_DEGREE
from exactattn.algebra.polynomial import Polynomial, as_polynomial, operand
from exactattn.errors import DivisionByZero


@dataclass(frozen=True, init=False, eq=False, repr=False)
class RationalFunction:
    """P(t)/Q(t), kept in lowest terms with Q monic, so that equal functions have equal parts.

    Each part is a Polynomial, its coefficients with the constant first, or a number.

    >>> f = RationalFunction([-2, 0, 2], [-3, 3])
    >>> print(f)
    2/3*t + 2/3
    >>> print(1 / f + 1)
    (t + 5/2)/(t + 1)
    """

    numerator: Polynomial
    denominator: Polynomial
    __array_ufunc__ = None

    def __init__(self, numerator: Any, denominator: Any = 1) -> None:
        top = as_polynomial(numerator, "the numerator")._poly
        bottom = as_polynomial(denominator, "the denominator")._poly
        if bottom.degree() < 0:
            raise DivisionByZero("the denominator is the zero polynomial")
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
        leading = Polynomial([1 / bottom.leading_coefficient()])
        object.__setattr__(self, "numerator", Polynomial._wrap(top) * leading)
        object.__setattr__(self, "denominator", Polynomial._wrap(bottom) * leading)

    def __call__(self, point: Any) -> Any:
        below = self.denominator(point)
        if isinstance(below, Fraction) and not below:
            raise DivisionByZero(f"the function has a pole at {describe(point)}")
        return self.numerator(point) / below

    def derivative(self) -> RationalFunction:
        """d/dt."""
        p, q = self.numerator, self.denominator
        return RationalFunction(p.derivative() * q - p * q.derivative(), q * q)

    def to_sympy(self) -> Any:
        """An expression in the sympy symbol t."""
        return self.numerator.to_sympy() / self.denominator.to_sympy()

    def _combine(self, other: Any, parts: Callable[..., tuple[Polynomial, Polynomial]]) -> RationalFunction:
        """`parts(p, q, r, s)` is the result's numerator and denominator, for p/q and r/s."""
        if not isinstance(other, RationalFunction):
            polynomial = operand(other)
            if polynomial is None:
                return NotImplemented  # type: ignore[no-any-return]
            other = RationalFunction(polynomial)
        return RationalFunction(*parts(self.numerator, self.denominator, other.numerator, other.denominator))

    def __add__(self, other: Any) -> RationalFunction:
        return self._combine(other, lambda p, q, r, s: (p * s + r * q, q * s))

    def __sub__(self, other: Any) -> RationalFunction:
        return self._combine(other, lambda p, q, r, s: (p * s - r * q, q * s))

    def __rsub__(self, other: Any) -> RationalFunction:
        return self._combine(other, lambda p, q, r, s: (r * q - p * s, q * s))

    def __mul__(self, other: Any) -> RationalFunction:
        return self._combine(other, lambda p, q, r, s: (p * r, q * s))

    def __truediv__(self, other: Any) -> RationalFunction:
        return self._combine(other, lambda p, q, r, s: (p * s, q * r))

    def __rtruediv__(self, other: Any) -> RationalFunction:
        return self._combine(other, lambda p, q, r, s: (q * r, p * s))

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> RationalFunction:
        power = whole(exponent, "the exponent", least=-MAX_DEGREE, most=MAX_DEGREE)
        parts = self.numerator ** abs(power), self.denominator ** abs(power)
        return RationalFunction(*(parts if power >= 0 else reversed(parts)))

    def __neg__(self) -> RationalFunction:
        return RationalFunction(-self.numerator, self.denominator)

    def __bool__(self) -> bool:
        return bool(self.numerator)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, RationalFunction):
            return (self.numerator, self.denominator) == (other.numerator, other.denominator)
        return self.denominator.degree == 0 and self.numerator == other

    def __hash__(self) -> int:
        return hash((self.numerator, self.denominator) if self.denominator.degree else self.numerator)

    def __repr__(self) -> str:
        return f"RationalFunction({self.numerator!r}, {self.denominator!r})"

    def __str__(self) -> str:
        if not self.denominator.degree:
            return str(self.numerator)
        return f"{self.numerator._grouped()}/{self.denominator._grouped()}"

    def _repr_latex_(self) -> str:
        if not self.denominator.degree:
            return self.numerator._repr_latex_()
        return rf"$\displaystyle \frac{{{self.numerator._latex()}}}{{{self.denominator._latex()}}}$"


Polynomial._ratio = RationalFunction
