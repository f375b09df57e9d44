"""Simple rationals near a float, and how simple a rational looks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from proofs_check.search.points.estimates import Floats
from proofs_check.search.points.layouts import Layout, Point
from proofs_check.stating.domain import Domain, complexity

_DIGITS = (1, 2, 3, 4, 6, 9, 12)
_DENOMINATORS = (1, 2, 12, 1000, 10**6)


@lru_cache(maxsize=4096)
def clutter(value: Fraction) -> tuple[int, Any]:
    """A sort key under which 1/1000 and 10²⁷ are simpler than 47."""
    parts = abs(value.numerator), value.denominator
    if max(parts).bit_length() > 1000:
        return max(parts).bit_length(), complexity(value)
    return sum(len(str(part).rstrip("0")) for part in parts), complexity(value)


@lru_cache(maxsize=4096)
def _decimal(value: float, digits: int) -> Fraction:
    return Fraction(f"{value:.{digits - 1}e}")


def roundings(value: Fraction, domain: Domain) -> list[Fraction]:
    """Members of the domain near the value, each rounded in some way."""
    found = {value.limit_denominator(k) for k in _DENOMINATORS}
    found |= {Fraction(math.floor(value)), Fraction(math.ceil(value))}
    for end in {Fraction(0), domain.low or Fraction(0), domain.high or Fraction(0)}:
        if 1e-300 < abs(value - end) < 1e300:
            distance = float(value - end)
            power = Fraction(10) ** math.floor(math.log10(abs(distance))) * (1 if distance > 0 else -1)
            found |= {end + _decimal(distance, digits) for digits in _DIGITS}
            found |= {end + power * Fraction(k, 10) for k in (1, 2, 5, 10, 20, 50, 100)}
    return list(filter(domain.holds, found))


def exact(layout: Layout, column: Floats, meant: Mapping[float, Fraction]) -> Point | None:
    """The point that the floats stand for."""
    if not np.isfinite(column).all():
        return None
    point = tuple(meant[x] if x in meant else Fraction(repr(x)) for x in column.tolist())
    return point if layout.holds(point) else None


def coarse_points(layout: Layout, column: Floats) -> Iterator[Point]:
    """The point rounded ever more finely, to fractions and to decimals. An end is kept off if it is open."""
    values = np.nan_to_num(column).tolist()
    for denominator, digits in zip(_DENOMINATORS, (1, 2, 3, 6, 12)):
        fractions = {x: Fraction(x).limit_denominator(denominator) for x in set(values)}
        decimals = tuple(_decimal(x, digits) for x in values)
        mixed = tuple(
            fractions[x] if domain.holds(fractions[x]) else decimal
            for x, domain, decimal in zip(values, layout.domains, decimals)
        )
        yield from filter(layout.holds, dict.fromkeys([mixed, decimals]))
