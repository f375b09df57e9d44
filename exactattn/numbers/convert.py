"""Lossless conversions between Fraction, flint and gmpy2."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import arb, fmpq, fmpq_mat
from gmpy2 import bit_scan1, mpq, mpz

from exactattn._limits import check_bits


def _in_lowest_terms(numerator: int, denominator: int) -> Fraction:
    """Fill Fraction's two slots, which skips a gcd that takes quadratic time."""
    value: Any = object.__new__(Fraction)
    value._numerator, value._denominator = numerator, denominator
    return value  # type: ignore[no-any-return]


def to_fraction(value: Any) -> Fraction:
    """A Fraction from any type that keeps its numerator and denominator in lowest terms."""
    return _in_lowest_terms(int(value.numerator), int(value.denominator))


def dyadic(mantissa: int | mpz, exponent: int, what: str = "a number") -> Fraction:
    """mantissa · 2^exponent."""
    zeros = bit_scan1(mantissa)
    if zeros is None:
        return Fraction(0)
    check_bits(abs(exponent), what)
    odd, exponent = int(mantissa >> zeros), exponent + zeros
    return _in_lowest_terms(odd << exponent, 1) if exponent >= 0 else _in_lowest_terms(odd, 1 << -exponent)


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
