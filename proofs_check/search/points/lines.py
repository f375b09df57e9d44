"""The rational points of a line at which a formula has a tie, a kink, or a divisor of zero."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_poly

from exactattn.errors import InputError
from exactattn.expressions.evaluation import COMPARE, Arithmetic, Evaluation
from exactattn.expressions.nodes import Node
from exactattn.numbers import Function
from proofs_check.search.points.layouts import Layout, Point

Direction = Mapping[int, Fraction]  # the coordinates that move, and how fast

_MOST_DEGREE = 24
_MOST_BITS = 2000
_ONE = fmpq_poly([1])


class Ratio:
    """A rational function of the position t on the line. Without a `top` it is some other function."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Any = None, bottom: Any = _ONE) -> None:
        if top is not None and bottom.degree() > 0:
            common = top.gcd(bottom)
            top, bottom = top // common, bottom // common
        if top is None or bottom.is_zero() or max(top.degree(), bottom.degree()) > _MOST_DEGREE:
            top, bottom = None, _ONE
        elif top.numer().height_bits() + top.denom().bit_length() > _MOST_BITS:
            top = None
        self.top, self.bottom = top, bottom

    @classmethod
    def linear(cls, *coefficients: Fraction | int) -> Ratio:
        return cls(fmpq_poly([fmpq(int(x.numerator), int(x.denominator)) for x in coefficients]))

    def _with(self, other: Ratio, rule: Callable[..., tuple[Any, Any]]) -> Ratio:
        if self.top is None or other.top is None:
            return Ratio()
        return Ratio(*rule(self.top, self.bottom, other.top, other.bottom))

    def __add__(self, other: Ratio) -> Ratio:
        return self._with(other, lambda a, b, c, d: (a * d + c * b, b * d))

    def __sub__(self, other: Ratio) -> Ratio:
        return self._with(other, lambda a, b, c, d: (a * d - c * b, b * d))

    def __mul__(self, other: Ratio) -> Ratio:
        return self._with(other, lambda a, b, c, d: (a * c, b * d))

    def __truediv__(self, other: Ratio) -> Ratio:
        return self._with(other, lambda a, b, c, d: (a * d, b * c))

    def __neg__(self) -> Ratio:
        return self._with(self, lambda a, b, c, d: (-a, b))

    def __int__(self) -> int:
        return int(self.start or 0)

    @property
    def start(self) -> Fraction | None:
        """The value at t = 0."""
        return None if self.top is None or not self.bottom[0] else _fraction(self.top[0] / self.bottom[0])

    @property
    def slope(self) -> Fraction | None:
        """None unless the function is affine."""
        is_affine = self.top is not None and self.top.degree() <= 1 and self.bottom.degree() == 0
        return _fraction(self.top[1] / self.bottom[0]) if is_affine else None

    @property
    def is_constant(self) -> bool:
        return self.slope == 0

    def roots(self) -> list[Fraction]:
        if self.top is None or self.top.degree() < 1:
            return []
        return sorted((_fraction(root) for root, _ in self.top.roots()), key=lambda t: (abs(t), t < 0))


def _fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


class _Along(Arithmetic):
    """Every branch is read. Kinks and truths (1 or 0) are as at t = 0. `marks` gathers what may vanish."""

    def __init__(self) -> None:
        self.marks: list[Ratio] = []
        self.equations: list[Ratio] = []

    def read(self, value: Any) -> Ratio:
        return value if type(value) is Ratio else Ratio.linear(value)

    def number(self, value: Fraction) -> Ratio:
        return Ratio.linear(value)

    def pi(self) -> Ratio:
        return Ratio()

    def about(self, low: Fraction, high: Fraction, label: str) -> Ratio:
        return Ratio()

    def function(self, function: Function, x: Ratio) -> Ratio:
        self.marks.append(x)
        if function.has_kink and x.start is not None:
            side = Fraction(1 if x.start >= 0 else -1)
            return x * Ratio.linear(function.exact(side) / side)
        if function.name == "log":
            self.marks.append(x - Ratio.linear(1))
        return Ratio()

    def max(self, xs: list[Ratio]) -> Ratio:
        return Ratio() if any(x.start is None for x in xs) else max(xs, key=operator.attrgetter("start"))

    def divide(self, a: Ratio, b: Ratio) -> Ratio:
        self.marks.append(b)
        return a / b

    def floor_divide(self, a: Ratio, b: Ratio) -> Ratio:
        self.marks.append(b)
        return Ratio()

    def power(self, a: Ratio, b: Ratio) -> Ratio:
        self.marks.append(a)
        exponent = b.start if b.is_constant else None
        if a.top is None or exponent is None or exponent.denominator > 1 or abs(exponent) > _MOST_DEGREE:
            return Ratio()
        parts = a.top ** abs(int(exponent)), a.bottom ** abs(int(exponent))
        return Ratio(*parts[:: 1 if exponent >= 0 else -1])

    def softmax(self, z: list[Ratio]) -> list[Ratio]:
        return [Ratio()] * len(z)

    def entry(self, vector: list[Any], position: Ratio) -> Any:
        return vector[int(position) % len(vector)]

    def compare(self, op: str, a: Ratio, b: Ratio) -> Ratio:
        self.marks.append(gap := a - b)
        self.equations += [gap] * (op == "==")
        return Ratio() if gap.start is None else Ratio.linear(COMPARE[op](gap.start, 0))

    def decided(self, condition: Any) -> None:
        return None

    def junction(self, op: str, conditions: list[Ratio]) -> Ratio:
        truths = [Ratio.linear(op == "and"), *conditions]
        return self.min(truths) if op == "and" else self.max(truths)

    def negation(self, condition: Ratio) -> Ratio:
        return Ratio.linear(1) - condition

    def select(self, condition: Ratio, yes: Ratio, no: Ratio) -> Ratio:
        return Ratio() if condition.start is None else yes if condition.start else no


class Line:
    """The conditions along point + t·direction."""

    def __init__(
        self, conditions: Sequence[Node], layout: Layout, point: Point, direction: Direction
    ) -> None:
        self._point, self.direction, along = point, direction, _Along()
        moving = [
            x if k in layout.positions else Ratio.linear(x, direction.get(k, 0)) for k, x in enumerate(point)
        ]
        evaluation = Evaluation(layout.values(moving), along)
        for condition in conditions:
            try:
                evaluation(condition)
            except InputError:
                break
        self.marks, self.equations = along.marks, along.equations

    def at(self, t: Fraction) -> Point:
        return tuple(
            x + t * self.direction[k] if k in self.direction else x for k, x in enumerate(self._point)
        )

    def roots(self) -> list[Fraction]:
        return list(dict.fromkeys(root for mark in self.marks for root in mark.roots() if root))
