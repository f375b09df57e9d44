"""How an oracle's answers are to be read: exactly, to a number of digits, or as floats."""

import math
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np
from flint import arb

from exactattn._limits import MAX_DIGITS, describe, whole
from exactattn.errors import InputError
from exactattn.numbers import to_arb
from exactattn.numbers.convert import dyadic, midpoint

Precision = str | int  # "exact", "float64", "float32", or a number of significant digits

FLOAT_TYPES: dict[Precision, type[np.floating]] = {"float64": np.float64, "float32": np.float32}


def read_precision(precision: Any) -> Precision:
    if not isinstance(precision, str):
        return whole(precision, "precision", least=1, most=MAX_DIGITS)
    if precision == "exact" or precision in FLOAT_TYPES:
        return precision
    if precision.isascii() and precision.isdigit() and len(precision) < 20:
        return read_precision(int(precision))
    raise InputError(
        f'precision must be "exact", a number of digits, "float64" or "float32", not {describe(precision)}'
    )


def significant_bits(precision: Precision) -> int:
    """The bits kept by rounding to an inexact precision."""
    if isinstance(precision, int):
        return math.ceil(precision * math.log2(10))
    return int(np.finfo(FLOAT_TYPES[precision]).nmant) + 1


def relative_error(precision: Precision) -> Fraction:
    """The relative error that an answer of this precision may have."""
    if isinstance(precision, int):
        return Fraction(10, 10**precision)
    return Fraction(0) if precision == "exact" else Fraction(1, 2 ** significant_bits(precision))


def round_ball(ball: arb, bits: int) -> Fraction:
    """The ball's midpoint rounded to `bits` bits, so that an answer holds no more than it declares."""
    mantissa, exponent = map(int, ball.mid().man_exp())
    excess = mantissa.bit_length() - bits
    if excess > 0:
        mantissa, exponent = ((mantissa >> (excess - 1)) + 1) >> 1, exponent + excess
    return dyadic(mantissa, exponent, "this answer")


def round_to(value: Any, precision: Precision) -> Any:
    """An exact number rounded to an inexact precision: a Fraction for digits, else the nearest float."""
    bits = significant_bits(precision)
    if isinstance(precision, int):
        return round_ball(to_arb(value, bits + 16), bits)
    ball = to_arb(value, 4 * bits)
    if float(ball) in (0, math.inf, -math.inf):
        return FLOAT_TYPES[precision](float(ball))
    with gmpy2.ieee(np.finfo(FLOAT_TYPES[precision]).bits):
        return FLOAT_TYPES[precision](gmpy2.mpfr(gmpy2.mpq(midpoint(ball))))
