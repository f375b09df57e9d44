"""The number that a binary64 float stands for inside a claim."""

import math
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
from flint import arb

from exactattn.expressions.nodes import PI, Node, node, number
from exactattn.numbers import to_fmpq, workprec
from exactattn.numbers.convert import height_bits

_MOST_DIGITS = 8
_LARGEST_PART = 4096
_ULPS = 4
_DOUBT = Fraction(1, 10**13)
_BITS = 256


@lru_cache(maxsize=4096)
def reading(value: float) -> Node:
    """The simplest reading of a finite float, or an `about` node if it has none.

    A decimal of at most 8 digits, a power of two, or a fraction with parts up to 4,096 must round to exactly
    this float. Failing those, ±π, ±e or r·√k·(ln 2)^j may lie within 4 ulp of it.

    >>> reading(0.1), reading(1 / 3), reading(math.pi), reading(math.log(3)).op
    (<Node number 1/10>, <Node number 1/3>, <Node pi>, 'about')
    """
    value = float(value)
    if (rational := _rational(value)) is not None:
        return number(rational)
    if (irrational := _irrational(abs(value))) is not None:
        return irrational if value > 0 else node("neg", irrational)
    exact = Fraction(value)
    doubt = _DOUBT * max(Fraction(1), abs(exact))
    return node("about", value=(exact - doubt, exact + doubt, repr(value)))


def _rational(value: float) -> Fraction | None:
    exact, decimal = Fraction(value), f"{value:.{_MOST_DIGITS - 1}e}"
    readings = [Fraction(decimal)] if float(decimal) == value else []
    if abs(math.frexp(value)[0]) == 0.5:
        readings.append(exact)
    fraction = exact.limit_denominator(_LARGEST_PART)
    if abs(fraction.numerator) <= _LARGEST_PART and float(fraction) == value:
        readings.append(fraction)
    return min(readings, key=height_bits, default=None)


def _irrational(size: float) -> Node | None:
    with workprec(_BITS):
        near = arb(size, _ULPS * math.ulp(size))
        for constant, expression in ((arb.pi(), PI), (arb(1).exp(), node("exp", number(1)))):
            if near.contains(constant):
                return expression
        for ratio, radicand, power in sorted(_candidates(size), key=_complexity):
            if near.contains(arb(to_fmpq(ratio)) * arb(radicand).sqrt() * arb.const_log2() ** power):
                return _product(ratio, radicand, power)
    return None


def _complexity(candidate: tuple[Fraction, int, int]) -> int:
    ratio, radicand, power = candidate
    return ratio.numerator * ratio.denominator * radicand * (1 + abs(power))


@cache
def _units() -> tuple[Any, Any, Any]:
    """Every k and j of the rule, and √k·(ln 2)^j as a float."""
    squares = {multiple for d in range(2, 65) for multiple in range(d * d, _LARGEST_PART + 1, d * d)}
    squarefree = (k for k in range(1, _LARGEST_PART + 1) if k not in squares)
    radicands, powers = np.array([(k, j) for k in squarefree for j in (-1, 0, 1) if k > 1 or j]).T
    return radicands, powers, np.sqrt(radicands) * math.log(2) ** powers


def _candidates(size: float) -> list[tuple[Fraction, int, int]]:
    """Each (r, k, j) that comes close, from the continued fractions of the float over every unit at once."""
    if not 1 / _LARGEST_PART**2 < size < _LARGEST_PART**2:
        return []
    radicands, powers, units = _units()
    places, found = np.arange(len(units)), []
    rest = size / units
    top, bottom, last_top, last_bottom = (np.full(len(units), start) for start in (1.0, 0.0, 0.0, 1.0))
    while len(places):
        whole = np.floor(rest)
        top, last_top, bottom, last_bottom = whole * top + last_top, top, whole * bottom + last_bottom, bottom
        small = np.maximum(top, bottom) <= _LARGEST_PART
        close = small & (np.abs(top * units[places] - size * bottom) <= 1e-14 * size * bottom)
        for p, q, place in zip(top[close], bottom[close], places[close]):
            found.append((Fraction(int(p), int(q)), int(radicands[place]), int(powers[place])))
        going = small & ~close & (rest > whole)
        places, rest = places[going], 1 / (rest - whole)[going]
        top, bottom, last_top, last_bottom = top[going], bottom[going], last_top[going], last_bottom[going]
    return found


def _product(ratio: Fraction, radicand: int, power: int) -> Node:
    log_two = node("log", number(2))
    above = [number(ratio.numerator), node("sqrt", number(radicand)) if radicand > 1 else number(1)]
    below = [number(ratio.denominator)]
    if power:
        (above if power > 0 else below).append(log_two)
    top, bottom = (
        reduce(lambda a, b: node("*", a, b), [part for part in parts if part is not number(1)] or [number(1)])
        for parts in (above, below)
    )
    return top if bottom is number(1) else node("/", top, bottom)
