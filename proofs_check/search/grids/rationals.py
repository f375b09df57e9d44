"""Arrays of exact rationals over one denominator. A bound on their size rules out overflow beforehand."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

_NATIVE_BITS = 62
_LONG_BITS = 900  # which floats can still hold


class Rationals(NamedTuple):
    """tops/bottom, with no top larger in size than `bound`. Too long a result raises OverflowError."""

    tops: Any
    bottom: int
    bound: int
    may_grow: bool  # whether Python's integers may take over from 64-bit ones, at many times the cost

    @staticmethod
    def of(values: Sequence[int | Fraction], may_grow: bool) -> Rationals:
        bottom = 1
        for denominator in {value.denominator for value in values}:
            bottom = math.lcm(bottom, denominator)
            _kind(0, bottom, may_grow)
        tops = [value.numerator * (bottom // value.denominator) for value in values]
        bound = max(map(abs, tops))
        return Rationals(np.array(tops, _kind(bound, bottom, may_grow)), bottom, bound, may_grow)

    def take(self, places: Any) -> Rationals:
        return Rationals(self.tops.take(places), self.bottom, self.bound, self.may_grow)

    def tightened(self) -> Rationals:
        """The same numbers, with the least bound and denominator."""
        common = math.gcd(self.bottom, int(np.gcd.reduce(self.tops))) if self.bottom > 1 else 1
        bound = int(np.abs(self.tops).max(initial=0)) // common
        tops = self.tops // common if bound and common > 1 else self.tops
        return Rationals(
            tops.astype(_kind(bound, 1, True), copy=False), self.bottom // common, bound, self.may_grow
        )

    def held(self, bound: int, bottom: int = 1) -> Any:
        """The tops, in a type that has room for a result of this size."""
        return self.tops.astype(_kind(max(bound, self.bound), bottom, self.may_grow), copy=False)

    def over(self, bottom: int) -> Rationals:
        """The same numbers over a multiple of their denominator."""
        if (factor := bottom // self.bottom) == 1:
            return self
        bound = max(self.bound, 1) * factor
        return Rationals(self.held(bound, bottom) * factor, bottom, bound, self.may_grow)

    def distinct(self) -> tuple[list[Fraction], Any]:
        """The different values, and the place of each entry among them."""
        tops, places = np.unique(self.tops, return_inverse=True)
        return [Fraction(top, self.bottom) for top in tops.tolist()], places

    def negative(self) -> Rationals:
        return self._replace(tops=-self.tops)

    def absolute(self) -> Rationals:
        return self._replace(tops=np.abs(self.tops))


def _kind(bound: int, bottom: int, may_grow: bool) -> Any:
    if bound.bit_length() > (_LONG_BITS if may_grow else _NATIVE_BITS) or bottom.bit_length() > _LONG_BITS:
        raise OverflowError
    return np.int64 if bound.bit_length() <= _NATIVE_BITS else object


def aligned(a: Rationals, b: Rationals) -> tuple[Rationals, Rationals]:
    bottom = math.lcm(a.bottom, b.bottom)
    return a.over(bottom), b.over(bottom)


def _on_tops(
    operation: Callable[[Any, Any], Any], bound_of: Callable[[int, int], int]
) -> Callable[[Rationals, Rationals], Rationals]:
    def combined(a: Rationals, b: Rationals) -> Rationals:
        a, b = aligned(a, b)
        bound = bound_of(a.bound, b.bound)
        return Rationals(operation(a.held(bound), b.held(bound)), a.bottom, bound, a.may_grow)

    return combined


add, subtract = _on_tops(np.add, int.__add__), _on_tops(np.subtract, int.__add__)
maximum, minimum = _on_tops(np.maximum, max), _on_tops(np.minimum, max)
joined = _on_tops(lambda first, second: np.concatenate([first, second]), max)


def select(mask: Any, yes: Rationals, no: Rationals) -> Rationals:
    return _on_tops(lambda first, second: np.where(mask, first, second), max)(yes, no)


def multiply(a: Rationals, b: Rationals) -> Rationals:
    bound, bottom = a.bound * b.bound, a.bottom * b.bottom
    return Rationals(a.held(bound, bottom) * b.held(bound, bottom), bottom, bound, a.may_grow)


def floor_divide(a: Rationals, b: Rationals) -> Rationals:
    if not b.tops.all():
        raise ZeroDivisionError
    a, b = aligned(a, b)
    bound = max(a.bound, b.bound)
    return Rationals(a.held(bound) // b.held(bound), 1, bound, a.may_grow)


def power(base: Rationals, exponent: Rationals) -> Rationals:
    """For whole exponents; each different pair is computed once."""
    (bases, rows), (exponents, columns) = base.distinct(), exponent.distinct()
    if any(k.denominator != 1 or abs(k) > _LONG_BITS for k in exponents):
        raise OverflowError
    pairs, places = np.unique(rows * len(exponents) + columns, return_inverse=True)
    powers = [bases[k // len(exponents)] ** int(exponents[k % len(exponents)]) for k in pairs.tolist()]
    return Rationals.of(powers, base.may_grow).take(places)
