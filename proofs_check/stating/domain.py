"""Stretches of the real line with rational ends, and simple points in them."""

from fractions import Fraction
from typing import NamedTuple

from exactattn.algebra import simplest_rational


class Domain(NamedTuple):
    """The reals from `low` to `high`. None is an infinite end; the flags say which ends belong."""

    low: Fraction | None = None
    high: Fraction | None = None
    has_low: bool = False
    has_high: bool = False

    @property
    def bounded(self) -> bool:
        return self.low is not None and self.high is not None

    def holds(self, point: Fraction) -> bool:
        above = self.low is None or point > self.low or (self.has_low and point == self.low)
        return above and (self.high is None or point < self.high or (self.has_high and point == self.high))

    def window(self, reach: int = 3) -> tuple[Fraction, Fraction]:
        """The ends, with an infinite one replaced by a point at a moderate distance."""
        if self.low is not None:
            return self.low, self.low + reach * max(
                Fraction(1), abs(self.low)
            ) if self.high is None else self.high
        if self.high is not None:
            return self.high - reach * max(Fraction(1), abs(self.high)), self.high
        return Fraction(-reach), Fraction(reach)

    def simplest(self) -> Fraction:
        return self.simple_points()[0]

    def simple_points(self) -> list[Fraction]:
        """A few members, simplest first."""
        low, high = self.window()
        quarter = (high - low) / 4
        points = {simplest_rational(low + k * quarter, low + (k + 1) * quarter) for k in range(4)}
        points |= {low, high, *(Fraction(k, 2) for k in (0, 1, -1, 2, -2, 4, -4))}
        return sorted(filter(self.holds, points), key=complexity)


def complexity(value: Fraction) -> tuple[int, int, bool]:
    """A sort key that gives 0, 1, −1, 2, −2, 1/2, −1/2, 3, …"""
    return max(abs(value.numerator), value.denominator) if value else 0, value.denominator, value < 0
