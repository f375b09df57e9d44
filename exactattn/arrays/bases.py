"""The base of a softmax: e, or a positive rational."""

import math
from fractions import Fraction
from typing import Any

from exactattn._limits import check_bits, describe
from exactattn.errors import InputError, LimitError, NotExact
from exactattn.numbers import rational, to_text
from exactattn.numbers.convert import height_bits

Base = str | Fraction

MAX_BASE_BITS = 2**13
MAX_MAGNITUDE = 10**300  # of a base, its reciprocal, and a bound on the weights


def read_base(base: Any) -> Base:
    if isinstance(base, str) and base.strip() == "e":
        return "e"
    if isinstance(base, float) and base == math.e:
        raise InputError('the float math.e is a rational near e; for the usual softmax write base="e"')
    value = rational(base, 'base (which is "e" or a rational)')
    if value <= 0 or value == 1:
        raise InputError(f'base must be "e" or a positive rational other than 1, not {describe(base)}')
    if height_bits(value) > MAX_BASE_BITS or max(value, 1 / value) > MAX_MAGNITUDE:
        raise LimitError(
            f"the base is past the limit: it must lie between 1e-300 and 1e300, with at most "
            f"{MAX_BASE_BITS:,} bits in its numerator and denominator"
        )
    return value


def integer_exponent(base: Fraction, difference: Any) -> int:
    """A logit difference as an integer, if the base can be raised to it exactly."""
    if difference.denominator != 1:
        raise NotExact(
            f"in base {to_text(base)} every logit difference must be an integer, and one is "
            f'{describe(to_text(difference))}; use base="e", or integer W and tokens'
        )
    exponent = int(difference)
    check_bits(abs(exponent) * (height_bits(base) - 1), f"a softmax weight in base {to_text(base)}")
    return exponent
