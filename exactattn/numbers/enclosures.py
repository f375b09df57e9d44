"""Enclosures of a function of flint's: over a whole ball, and at one exact number."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb

from exactattn.numbers.ball import Ball, to_arb
from exactattn.numbers.precision import workprec

OnArb = Callable[[arb], arb]


class Enclosure(NamedTuple):
    over: Callable[[Ball], Any]  # for a ball inside the domain
    at: Callable[[Any, int], arb]  # for an exact number, with flint working at that many bits


def _at(function: OnArb) -> Callable[[Any, int], arb]:
    return lambda x, bits: function(to_arb(x, bits))


def smooth(function: OnArb) -> Enclosure:
    return Enclosure(lambda ball: ball._image(function), _at(function))


def increasing(function: OnArb, *, nonnegative: bool = False) -> Enclosure:
    return Enclosure(lambda ball: ball._increasing(function, nonnegative), _at(function))


def piecewise(function: Callable[[Any], Any]) -> Enclosure:
    """For a function that balls take as exact numbers do."""
    return Enclosure(function, lambda x, bits: to_arb(function(x), bits))


def valley(function: OnArb, left: float, right: float) -> Enclosure:
    """For a function that falls until `left` and rises from `right` on."""

    def over(ball: Ball) -> Ball:
        low, high = ball._ends()
        with workprec(ball._bits):
            hull, floor = function(low).union(function(high)), arb(left).union(arb(right))
            if ball._arb.overlaps(floor):
                hull = hull.union(function(ball._arb.intersection(floor)))
        return Ball._wrap(hull, ball._bits)

    return Enclosure(over, _at(function))


def log_at(x: Any, bits: int) -> arb:
    # The distance to 1 can be too small for any precision to see.
    return to_arb(x - 1, bits).log1p() if Fraction(1, 2) < x < 2 else to_arb(x, bits).log()


def normal_distribution(x: arb) -> arb:
    if x < -1000:  # Far out, flint's erfc gives only an upper bound, at any precision.
        return (x * x / 2).gamma_upper(0.5) / (2 * arb.pi().sqrt())
    return (-x / arb(2).sqrt()).erfc() / 2
