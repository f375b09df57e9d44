"""Powers of any two numbers. Python's own `**` rounds when both are rational."""

from fractions import Fraction
from typing import Any

from flint import arb
from gmpy2 import iroot

from exactattn._limits import check_bits, describe
from exactattn._watch import handed_out, watch
from exactattn.errors import DivisionByZero, InputError
from exactattn.numbers.ball import refine
from exactattn.numbers.convert import height_bits, to_fmpq
from exactattn.numbers.reading import operand, scalar
from exactattn.numbers.scalar_base import Scalar, is_formula


def power(base: Any, exponent: Any) -> Any:
    """base^exponent. Unless the exponent is whole, the base must not be negative.

    >>> power(8, "-2/3"), power(2, "1/2") < "1.415"
    (Fraction(1, 4), True)
    """
    base, exponent = scalar(operand(base), "the base"), scalar(operand(exponent), "the exponent")
    if not isinstance(base, Fraction):
        return base**exponent
    if isinstance(exponent, Scalar) or is_formula(exponent):
        return exponent.__rpow__(base)  # Fraction would turn itself into a float before it asks.
    return handed_out(_rational_power(base, exponent))


def _rational_power(base: Fraction, exponent: Fraction) -> Any:
    if not base and exponent < 0:
        raise DivisionByZero("division by zero")
    if base < 0 and exponent.denominator != 1:
        raise InputError(f"a fractional power needs a number that is not negative, not {describe(base)}")
    if (root := _exact_root(base, exponent.denominator)) is not None:
        check_bits(abs(exponent.numerator) * (height_bits(root) - 1), "this power")
        return root**exponent.numerator
    if (current := watch.get()) is not None and current.traced:
        return current.symbol(base) ** exponent
    return refine(lambda _: arb(to_fmpq(base)) ** arb(to_fmpq(exponent)))


def _exact_root(value: Fraction, degree: int) -> Fraction | None:
    if degree == 1 or value in (0, 1):
        return value
    if degree > height_bits(value):
        return None
    (top, is_exact), (bottom, is_also_exact) = (iroot(part, degree) for part in value.as_integer_ratio())
    return Fraction(int(top), int(bottom)) if is_exact and is_also_exact else None
