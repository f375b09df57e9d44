"""Arrays of binary64 intervals, rounded outward.

All rests on IEEE 754's correctly rounded + − × ÷ and √, and on Arb; nothing on the platform's exp or log.
Where a value may be undefined both ends are NaN, which every operation keeps and no comparison accepts.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import ExactAttnError
from exactattn.numbers import FUNCTIONS, Ball, enclose
from proofs_check.search.grids.rationals import Rationals
from proofs_check.search.rounding import to_float

_SLACK = 2.0**-50  # Relative. It covers five roundings and its own.
_SERIES_SLACK = 2.0**-40  # See `_exp` and `_log`.
_TINY = 2.0**-500  # Absolute. It covers underflow, and its square is not yet a slow subnormal number.
_CELL = 2.0**-7
_LOG_TWO = 0.6931471805599453
_LARGEST_EXPONENT = 700.0
_EXP_SERIES = [1 / math.factorial(k) for k in reversed(range(12))]
_LOG_SERIES = [2 / (2 * k + 1) for k in reversed(range(9))]


class Intervals(NamedTuple):
    low: Any
    high: Any  # the very array `low`, if the numbers are exact
    nonnegative: bool = False  # a promise that no lower end is below zero

    @staticmethod
    def between(lows: Sequence[Any], highs: Sequence[Any]) -> Intervals:
        """From rational ends."""
        return _outward(np.array(list(map(to_float, lows))), np.array(list(map(to_float, highs))))

    @staticmethod
    def around(x: Rationals) -> Intervals:
        nearest = x.tops.astype(float)
        if x.bottom != 1:
            nearest /= float(x.bottom)
        if x.bound <= 2**53 and x.bottom.bit_count() == 1:
            return Intervals(nearest, nearest)
        error = np.abs(nearest) * _SLACK  # Nothing underflows here, so zero stays zero.
        return Intervals(nearest - error, nearest + error)

    def take(self, places: Any) -> Intervals:
        low = self.low.take(places)
        return Intervals(low, low if self.high is self.low else self.high.take(places), self.nonnegative)

    def tightened(self) -> Intervals:
        return self._replace(nonnegative=not (self.low < 0).any())

    def negative(self) -> Intervals:
        return Intervals(-self.high, -self.low)

    def absolute(self) -> Intervals:
        if self.nonnegative:
            return self
        low = np.maximum(self.low, -self.high)
        return Intervals(np.maximum(low, 0.0, out=low), np.maximum(-self.low, self.high), True)

    def where(self, is_defined: Any) -> Intervals:
        if is_defined.all():
            return self
        low, high = (np.where(is_defined, end, np.nan) for end in (self.low, self.high))
        return Intervals(low, high, self.nonnegative)


def _outward(low: Any, high: Any, nonnegative: bool = False, slack: float = _SLACK) -> Intervals:
    """Move two new arrays of rounded ends apart, in place. An end that overflowed inward becomes NaN."""
    error = np.abs(low)
    error *= slack
    error += _TINY
    low -= error
    if nonnegative:
        np.maximum(low, 0.0, out=low)
        high *= 1 + slack
        high += _TINY
    else:
        np.abs(high, out=error)
        error *= slack
        error += _TINY
        high += error
    return Intervals(low, high, nonnegative)


def add(a: Intervals, b: Intervals) -> Intervals:
    return _outward(a.low + b.low, a.high + b.high, a.nonnegative and b.nonnegative)


def subtract(a: Intervals, b: Intervals) -> Intervals:
    return _outward(a.low - b.high, a.high - b.low)


def multiply(a: Intervals, b: Intervals) -> Intervals:
    if a is b:
        a = b = a.absolute()
    if a.nonnegative and b.nonnegative:
        return _outward(a.low * b.low, a.high * b.high, True)
    if a.low is a.high:
        a, b = b, a
    first, second = a.low * b.low, a.high * b.low
    low, high = np.minimum(first, second), np.maximum(first, second)
    if b.low is not b.high:
        for product in (a.low * b.high, a.high * b.high):
            np.minimum(low, product, out=low)
            np.maximum(high, product, out=high)
    return _outward(low, high)


def divide(a: Intervals, b: Intervals) -> Intervals:
    b = b.where((b.low > 0) | (b.high < 0))
    return multiply(a, _outward(1 / b.high, 1 / b.low, b.nonnegative))


def floor_divide(a: Intervals, b: Intervals) -> Intervals:
    quotient = divide(a, b)
    return Intervals(np.floor(quotient.low), np.floor(quotient.high), quotient.nonnegative)


def maximum(a: Intervals, b: Intervals) -> Intervals:
    return Intervals(np.maximum(a.low, b.low), np.maximum(a.high, b.high), a.nonnegative or b.nonnegative)


def minimum(a: Intervals, b: Intervals) -> Intervals:
    return Intervals(np.minimum(a.low, b.low), np.minimum(a.high, b.high), a.nonnegative and b.nonnegative)


def select(mask: Any, yes: Intervals, no: Intervals) -> Intervals:
    nonnegative = yes.nonnegative and no.nonnegative
    return Intervals(np.where(mask, yes.low, no.low), np.where(mask, yes.high, no.high), nonnegative)


def power(base: Intervals, exponent: Intervals) -> Intervals:
    return apply("exp", multiply(exponent, apply("log", base)))


def apply(name: str, x: Intervals, *, roughly: bool = False) -> Intervals:
    """A function from the table. `roughly` gives up digits, so that Arb is asked about few points."""
    if name == "exp":
        low = _exp(x.low)
        high = np.where(x.high > _LARGEST_EXPONENT, np.inf, low if x.high is x.low else _exp(x.high))
        return _outward(low, high, True, _SERIES_SLACK)
    if name == "log":
        x = x.where(x.low > 0)
        return _outward(_log(x.low), _log(x.high), slack=_SERIES_SLACK)
    if name == "sqrt":
        x = x.where(x.low >= 0)
        return _outward(np.sqrt(x.low), np.sqrt(x.high), True)
    if roughly:
        return _by_tangents(name, x)
    ends = np.empty(len(x.low), complex)  # only so that `unique` takes them in pairs
    ends.real, ends.imag = x.low, x.high
    distinct, places = np.unique(ends, return_inverse=True)
    low, high = np.array([_by_arb(name, pair.real, pair.imag) for pair in distinct.tolist()]).T
    return _outward(low, high).take(places)


def _by_tangents(name: str, x: Intervals) -> Intervals:
    """f(c) + f′(ξ)·(x − c), where c is a multiple of `_CELL`, and ξ is anywhere within `_CELL` of it."""
    centre = np.rint(x.low / _CELL) * _CELL
    offset = subtract(x, Intervals(centre, centre))
    distinct, places = np.unique(centre, return_inverse=True)
    ends = np.array([_tangent(name, point) for point in distinct.tolist()]).T
    value, slope = (_outward(low, high).take(places) for low, high in (ends[:2], ends[2:]))
    return add(value, multiply(slope, offset.where((offset.low >= -_CELL) & (offset.high <= _CELL))))


@lru_cache(maxsize=2**15)
def _tangent(name: str, centre: float) -> tuple[float, ...]:
    row = FUNCTIONS[name]
    if row.has_kink or not abs(centre) < 2**40:  # Beyond that, the ends of the cell would be rounded.
        return (math.nan,) * 4
    slope = _image(lambda ball: row.derivative(ball, row.over(ball)), centre - _CELL, centre + _CELL)
    return *_image(row.over, centre, centre), *slope


@lru_cache(maxsize=2**15)
def _by_arb(name: str, low: float, high: float) -> tuple[float, float]:
    return _image(FUNCTIONS[name].over, low, high)


def _image(function: Callable[[Ball], Any], low: float, high: float) -> tuple[float, float]:
    try:
        image = enclose(function(Ball.between(Fraction(low), Fraction(high), digits=20)), 20)
        return to_float(image.lower), to_float(image.upper)
    except (ExactAttnError, ValueError, OverflowError):  # outside the domain, or an end that is not finite
        return math.nan, math.nan


def _series(coefficients: list[float], x: Any) -> Any:
    total = np.full_like(x, coefficients[0])
    for coefficient in coefficients[1:]:
        total *= x
        total += coefficient
    return total


def _exp(x: Any) -> Any:
    """2^k·e^r with |r| < 0.35, for x clipped to ±700.

    r is off by less than 10⁻¹³; cutting the series and rounding it each cost less than 2·10⁻¹⁴ of the result.
    """
    x = np.clip(x, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)
    k = np.rint(x / _LOG_TWO)
    return np.ldexp(_series(_EXP_SERIES, x - k * _LOG_TWO), k.astype(np.int32))


def _log(x: Any) -> Any:
    """k·log 2 + 2·artanh(s) with |s| < 0.172.

    The sum cancels about one bit at most, so it is off by less than 10⁻¹⁴ of itself.
    """
    mantissa, k = np.frexp(x)
    is_small = mantissa < 0.7071
    mantissa, k = mantissa * (1.0 + is_small), k - is_small
    s = (mantissa - 1) / (mantissa + 1)
    return k * _LOG_TWO + s * _series(_LOG_SERIES, s * s)
