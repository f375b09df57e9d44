"""Lossless conversions between Fraction, flint and gmpy2."""

import numbers
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import arb, fmpq, fmpq_mat
from gmpy2 import mpq, mpz

from exactattn._limits import check_bits


@numbers.Rational.register
class _LowestTerms:
    """Fraction copies a Rational's fields as they are, skipping a gcd that takes quadratic time."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: int, denominator: int) -> None:
        self.numerator, self.denominator = numerator, denominator


def to_fraction(value: Any) -> Fraction:
    """A Fraction from any type that keeps its numerator and denominator in lowest terms."""
    return Fraction(_LowestTerms(int(value.numerator), int(value.denominator)))  # type: ignore[call-overload,no-any-return]


def dyadic(mantissa: int, exponent: int, what: str = "a number") -> Fraction:
    """mantissa · 2^exponent."""
    if not mantissa:
        return Fraction(0)
    check_bits(abs(exponent), what)
    zeros = (mantissa & -mantissa).bit_length() - 1
    mantissa, exponent = mantissa >> zeros, exponent + zeros
    if exponent >= 0:
        return Fraction(mantissa << exponent)
    return Fraction(_LowestTerms(mantissa, 1 << -exponent))  # type: ignore[call-overload,no-any-return]


def midpoint(ball: arb, what: str = "a number") -> Fraction:
    """The exact midpoint of a finite flint ball."""
    mantissa, exponent = ball.mid().man_exp()
    return dyadic(int(mantissa), int(exponent), what)


def to_fmpq(value: Any) -> fmpq:
    """An fmpq from an int, Fraction, mpq or fmpq."""
    return fmpq(int(value.numerator), int(value.denominator))


def to_mpq(value: Any) -> mpq:
    """An mpq from an int, Fraction, mpq or fmpq."""
    # Given the Fraction itself, gmpy2 would turn a Ctrl-C that comes while it reads into another error.
    return mpq(int(value.numerator), int(value.denominator))


def to_fmpq_mat(rows: Sequence[Sequence[Any]]) -> fmpq_mat:
    return fmpq_mat([[to_fmpq(entry) for entry in row] for row in rows])


def from_fmpq_mat(matrix: fmpq_mat) -> tuple[tuple[Fraction, ...], ...]:
    return tuple(tuple(map(to_fraction, row)) for row in matrix.tolist())


def height_bits(value: Any) -> int:
    """The length in bits of the longer of a rational's numerator and denominator."""
    return int(max(value.numerator.bit_length(), value.denominator.bit_length()))


def to_text(value: Any) -> str:
    """A rational as "p" or "p/q", at any size: Python's own `str` stops at 4300 digits."""
    top = str(mpz(int(value.numerator)))
    return top if value.denominator == 1 else f"{top}/{mpz(int(value.denominator))}"


def to_latex(value: Any) -> str:
    top, _, bottom = to_text(abs(value)).partition("/")
    return ("-" if value < 0 else "") + (rf"\frac{{{top}}}{{{bottom}}}" if bottom else top)


def latex_decimal(text: str) -> str:
    """A decimal such as "1.5e-7" in LaTeX."""
    front, _, power = text.strip().partition("e")
    return rf"{front} \times 10^{{{power.lstrip('+')}}}" if power else front
