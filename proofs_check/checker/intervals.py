"""Intervals of reals, rounded outward by mpmath. An end may be infinite."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from mpmath import libmp

from proofs_check.checker.limits import Number, spend, work
from proofs_check.checker.signs import NONNEGATIVE, NONPOSITIVE, Signs

HUGE = libmp.from_int(2**256)  # The exponential of a larger number is not worked out.


class Interval:
    __slots__ = ("ends",)

    def __init__(self, low: Any, high: Any) -> None:
        is_ordered = libmp.mpf_le(low, high) and low != libmp.finf and high != libmp.fninf
        self.ends = (low, high) if is_ordered else (libmp.fninf, libmp.finf)

    @staticmethod
    def around(number: Number) -> Interval:
        top, bottom = number.numerator, number.denominator
        return Interval(*(libmp.from_rational(top, bottom, work.precision, way) for way in "fc"))

    def signs(self) -> Signs:
        low, high = map(libmp.mpf_sign, self.ends)
        return frozenset(range(low, high + 1))

    def meet(self, other: Interval) -> Interval:
        (a, b), (c, d) = self.ends, other.ends
        return Interval(c if libmp.mpf_lt(a, c) else a, d if libmp.mpf_lt(d, b) else b)

    def hull(self, other: Interval) -> Interval:
        (a, b), (c, d) = self.ends, other.ends
        return Interval(a if libmp.mpf_lt(a, c) else c, b if libmp.mpf_lt(d, b) else d)

    def larger(self, other: Interval) -> Interval:
        """The values of max(x, y)."""
        return Interval(*(b if libmp.mpf_lt(a, b) else a for a, b in zip(self.ends, other.ends)))

    def __add__(self, other: Interval) -> Interval:
        return Interval(*libmp.mpi_add(self.ends, other.ends, work.precision))

    def __mul__(self, other: Interval) -> Interval:
        return Interval(*libmp.mpi_mul(self.ends, other.ends, work.precision))

    def __pow__(self, exponent: Number) -> Interval:
        if exponent.denominator != 1:
            return (self.log() * Interval.around(exponent)).exp()
        spend(exponent.numerator.bit_length())
        return Interval(*libmp.mpi_pow_int(self.ends, int(exponent), work.precision))

    def exp(self) -> Interval:
        (low, high), tiny = self.ends, libmp.mpf_neg(HUGE)
        low = libmp.fninf if libmp.mpf_lt(low, tiny) else HUGE if libmp.mpf_lt(HUGE, low) else low
        high = libmp.finf if libmp.mpf_lt(HUGE, high) else tiny if libmp.mpf_lt(high, tiny) else high
        return padded(*libmp.mpi_exp((low, high), work.precision))

    def log(self) -> Interval:
        """The logarithms of the positive members."""
        if 1 not in self.signs():
            return EVERYWHERE
        return padded(*libmp.mpi_log(self.meet(UPWARD).ends, work.precision))

    def xlogx(self) -> Interval:
        """x·log x is convex, and falls from 0 until x = 1/e > 1/3, where it is −1/e > −3/8."""
        if self.signs() == {1}:
            return self * self.log()
        top = Interval(self.ends[1], self.ends[1])
        is_falling = (top + Interval.around(Fraction(-1, 3))).signs() == {-1}
        least = Interval.around(0 if is_falling else Fraction(-3, 8))
        return (top * top.log()).hull(least).hull(Interval.around(0))

    def sin(self) -> Interval:
        return self.wave(libmp.mpi_sin)

    def cos(self) -> Interval:
        return self.wave(libmp.mpi_cos)

    def wave(self, function: Any) -> Interval:
        is_moderate = libmp.mpf_lt(libmp.mpi_abs(self.ends)[1], HUGE)
        return padded(*function(self.ends, work.precision)).meet(UNIT) if is_moderate else UNIT

    def erf(self) -> Interval:
        """mpmath approximates erf, which rises; the 64 further bits lie well within the padding."""
        spend(work.precision**2 // 256)
        return padded(*(libmp.mpf_erf(end, work.precision + 64) for end in self.ends)).meet(UNIT)


def padded(low: Any, high: Any) -> Interval:
    """mpmath rounds an approximation of a function outward; allow for that approximation's own error."""
    spend(20 + (work.precision // 128) ** 2)
    slack = libmp.mpf_shift(libmp.fone, 8 - work.precision)
    return Interval(low, high) * Interval(libmp.mpf_sub(libmp.fone, slack), libmp.mpf_add(libmp.fone, slack))


def around_pi() -> Interval:
    return padded(libmp.mpf_pi(work.precision, "f"), libmp.mpf_pi(work.precision, "c"))


def with_signs(signs: Signs) -> Interval:
    """An interval that holds all numbers of these signs."""
    return Interval(
        libmp.fzero if signs <= NONNEGATIVE else libmp.fninf,
        libmp.fzero if signs <= NONPOSITIVE else libmp.finf,
    )


EVERYWHERE, UPWARD = Interval(libmp.fninf, libmp.finf), Interval(libmp.fzero, libmp.finf)
UNIT = Interval(libmp.fnone, libmp.fone)
