"""The linear pieces of T([x]) = Σ_k w_k·ReLU(xᵀa_k), where a_k is column k of Σ_h V_h.

A path from a token to its negative crosses each hyperplane x ⟂ a_k once. So K units cut it into K + 1
pieces, and neighbouring pieces differ in one unit.
"""

import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactattn.arrays import inner
from exactattn.errors import RecoveryError
from exactattn.recovery.failures import Contradiction, Unlucky

Vector = tuple[Fraction, ...]
Function = Callable[[Vector], Fraction]
_REACH = 2**40
_BLIND_SAMPLES = 64


class Piece(NamedTuple):
    point: Vector  # inside it
    gradient: Vector


class TooFewKinks(RecoveryError):
    """Fewer units show on single tokens than were declared."""


class _Line(NamedTuple):
    slope: Fraction
    intercept: Fraction

    def at(self, t: Fraction) -> Fraction:
        return self.slope * t + self.intercept


def pieces(f: Function, dim: int, units: int, step: Fraction, draws: random.Random) -> list[Piece]:
    """In order along a random path. `step` must be far smaller than the narrowest of them."""
    start, turn = (tuple(Fraction(draws.randint(-_REACH, _REACH), _REACH) for _ in range(dim)) for _ in "ab")

    def point(t: Fraction) -> Vector:
        """On a straight line that, for t from −1/step to 1/step, turns through almost half a circle."""
        return tuple(a + t * b for a, b in zip(start, turn))

    kinks = _Search(lambda t: f(point(t)), units, step, draws).kinks()
    inside = [kinks[0] - 1, *((a + b) / 2 for a, b in pairwise(kinks)), kinks[-1] + 1]
    found = [Piece(x, _gradient(f, x, step)) for x in map(point, inside)]
    for kink, (before, after) in zip(kinks, pairwise(found)):
        normal = difference(after.gradient, before.gradient)
        if inner(normal, point(kink)) or not inner(normal, turn):
            raise Unlucky("the gradients on two sides of a kink do not meet there")
    return found


def difference(first: Sequence[Fraction], second: Sequence[Fraction]) -> Vector:
    return tuple(a - b for a, b in zip(first, second))


def _gradient(f: Function, x: Vector, step: Fraction) -> Vector:
    value = f(x)
    gradient = tuple((f((*x[:i], x[i] + step, *x[i + 1 :])) - value) / step for i in range(len(x)))
    if inner(gradient, x) != value:
        raise Unlucky("the output on a single token is not linear in the token between kinks")
    return gradient


class _Search:
    """The kinks of a piecewise linear function, exactly: where the lines of neighbouring pieces meet."""

    def __init__(
        self, f: Callable[[Fraction], Fraction], units: int, step: Fraction, draws: random.Random
    ) -> None:
        self._f, self._units, self._step, self._draws = f, units, step, draws
        self._lines: dict[Fraction, _Line] = {}  # the tangent at each point looked at
        self._kinks: set[Fraction] = set()

    def kinks(self) -> list[Fraction]:
        self._look(-1 / self._step)
        self._look(1 / self._step)
        self._settle()
        # Kinks can cancel so that the lines on both sides of them agree; only a point between them tells.
        for _ in range(_BLIND_SAMPLES):
            if len(self._kinks) == self._units:
                break
            angle = Fraction(self._draws.randint(1 - _REACH, _REACH - 1), _REACH)
            self._look(angle / (1 - abs(angle)))
            self._settle()
        if len(self._kinks) < self._units:
            raise TooFewKinks(f"single tokens show {len(self._kinks)} of the {self._units} hidden units")
        return sorted(self._kinks)

    def _look(self, t: Fraction) -> None:
        value = self._f(t)
        slope = (self._f(t + self._step) - value) / self._step
        self._lines[t] = _Line(slope, value - slope * t)

    def _settle(self) -> None:
        """Look further until a known kink lies between any two neighbouring points with different lines."""
        while True:
            ordered = sorted(self._lines)
            changes = [(a, b) for a, b in pairwise(ordered) if self._lines[a] != self._lines[b]]
            if len(changes) > self._units:
                raise Contradiction(f"single tokens show more than {self._units} kinks")
            unsettled = [(a, b) for a, b in changes if not self._explained(a, b)]
            if not unsettled:
                return
            for left, right in unsettled:
                self._split(left, right)

    def _explained(self, left: Fraction, right: Fraction) -> bool:
        return self._meeting(left, right) in self._kinks

    def _meeting(self, left: Fraction, right: Fraction) -> Fraction | None:
        first, second = self._lines[left], self._lines[right]
        if first.slope == second.slope:
            return None
        t = (second.intercept - first.intercept) / (first.slope - second.slope)
        return t if left < t < right else None

    def _split(self, left: Fraction, right: Fraction) -> None:
        t, step = self._meeting(left, right), self._step
        sides = ((left, -step), (right, step))
        if t is not None and all(self._f(t + by) == self._lines[end].at(t + by) for end, by in sides):
            self._kinks.add(t)
            if len(self._kinks) > self._units:
                raise Contradiction(f"single tokens show more than {self._units} kinks")
            return
        if right - left < 16 * step:
            raise Unlucky("two kinks are too close to tell apart")
        self._look(self._between(left, right))

    def _between(self, left: Fraction, right: Fraction) -> Fraction:
        """Roughly halfway by angle, so that the far ends cost no more than the middle."""
        low, high = (t / (1 + abs(t)) for t in (left, right))
        grid = 2 ** (int(1 / (high - low)).bit_length() + 16)
        angle = low + (high - low) * Fraction(self._draws.randint(400, 600), 1000)
        angle = Fraction(round(angle * grid), grid)
        return angle / (1 - abs(angle))
