"""The set of signs that a number may have, and the rules of signs."""

from __future__ import annotations

from functools import cache

from proofs_check.checker.limits import Number

Signs = frozenset[int]
NEGATIVE, ZERO, POSITIVE = frozenset([-1]), frozenset([0]), frozenset([1])
NONPOSITIVE, NONZERO, NONNEGATIVE = NEGATIVE | ZERO, NEGATIVE | POSITIVE, ZERO | POSITIVE
ANY_SIGN = NONZERO | ZERO


def signs_of_number(number: Number) -> Signs:
    return POSITIVE if number.numerator > 0 else NEGATIVE if number else ZERO


@cache
def signs_of_sum(first: Signs, second: Signs) -> Signs:
    return frozenset(s for a in first for b in second for s in (ANY_SIGN if a * b < 0 else [a or b]))


@cache
def signs_of_product(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


def signs_of_power(base: Signs, exponent: Number) -> Signs:
    """For an exponent other than 0, and a power that is known to be defined."""
    if exponent < 0:
        base -= ZERO
    return base if exponent % 2 == 1 else frozenset(map(abs, base))
