"""Looking for an input on which two functions differ. Their own float code proposes, and balls confirm."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import InputError, Undecided
from exactattn.expressions.evaluation import Evaluation, Numbers
from exactattn.expressions.nodes import Node, walk
from exactattn.front_ends.kernels import greatest
from exactattn.front_ends.running import name_of
from exactattn.numbers import Ball, working_digits
from proofs_check.engine.equivalence_tracing import Point, Side, TracedPair, exact_values, flat

_DIGITS = 60
_SCALES = (1, 4, 16, 2**-6, 256, 2**-14, 64, 2**-3, 2**-10, 4096, 2**-20)
_SINGLE_DOUBT = Fraction(1, 10**6)  # about a constant that float32 computed
_LARGE = 1e-2
_POINTS_COMPARED = 3
_MOST_FALSE_ALARMS = 8


class Gap(NamedTuple):
    """A certain difference. `shown` is that of the float code, or 0 if rounding hides it there."""

    shown: float
    size: float
    place: int
    values: tuple[Ball, Ball]
    point: Point

    @property
    def rank(self) -> tuple[float, float]:
        return self.shown, self.size


class _Balls(Numbers):
    """If it doubts, a rounded constant is a ball, so that a gap which rounding explains is not certain."""

    def __init__(self, rounded: set[Fraction], doubts: bool) -> None:
        self._rounded, self._doubts = rounded if doubts else set(), doubts

    def about(self, low: Fraction, high: Fraction, label: str) -> Any:
        return Ball.between(low, high) if self._doubts else (low + high) / 2

    def max(self, xs: list[Any]) -> Any:
        return greatest(list(map(_ball, xs)))

    def compare(self, op: str, a: Any, b: Any) -> Any:
        return super().compare(op, *((0, 0) if a is b else (a, b)))

    def shift(self, z: list[Any]) -> Any:
        return Fraction(0)

    def read(self, value: Any) -> Any:
        return Ball(value)

    def number(self, value: Fraction) -> Any:
        return Ball(value, _SINGLE_DOUBT * (1 + abs(value))) if value in self._rounded else value

    def function(self, function: Any, x: Any) -> Any:
        return function(x if type(x) is Ball else Ball(x))


class Gaps:
    def __init__(self, sides: Sequence[Side], traced: TracedPair, seed: int) -> None:
        self._sides, self._traced, self._random = sides, traced, np.random.default_rng(seed)
        self._shapes: list[Any] = [variable.shape for variable in traced.statement.variables]
        self._points, self._noise = self._ladder(), min(1000 * traced.notes.epsilon, 0.05)
        self._untidy: list[Point] = []  # They come last, since a witness in whole numbers is easier to read.
        self.found: list[Gap] = []
        self.tried = 0
        self.fails = False  # whether some point takes a path on which a function raises
        self.seen = 0.0  # the largest gap at small inputs, even if the rounding of constants explains it

    @property
    def is_large(self) -> bool:
        return any(gap.shown >= _LARGE for gap in self.found)

    def compare_with_floats(self) -> None:
        """The front ends are trusted, so test them: each function must give what its expression gives."""
        compared = 0
        for _ in range(4 * _POINTS_COMPARED):
            point = [np.asarray(self._random.integers(-64, 65, shape) / 64) for shape in self._shapes]
            floats, balls = self._floats(point), self._balls(point, doubts=False)
            if floats is None or balls is None:
                continue
            for side, seen, expected in zip(self._sides, floats, balls):
                self._compare(side, seen, np.array(list(map(float, expected))))
            if size := max((gap.size for gap in self._gaps(point, floats, balls)), default=0):
                self.seen = max(self.seen, size)
                self._untidy.append(point)
            if (compared := compared + 1) == _POINTS_COMPARED:
                return
        if not compared:
            raise Undecided("no input was found at which both functions are defined")

    def _compare(self, side: Side, seen: Any, expected: Any) -> None:
        size = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        if not np.allclose(seen, expected, rtol=0, atol=math.sqrt(self._traced.notes.epsilon) * size):
            place = int(np.argmax(np.nan_to_num(np.abs(seen - expected), nan=math.inf)))
            raise Undecided(
                f"on a small input {name_of(side.function)} gives {seen[place]:.9g} in floats and "
                f"{expected[place]:.9g} on real numbers, so it relies on rounding or overflow, or on "
                "something that tracing does not follow"
            )

    def search(self, count: int, deadline: float, *, in_balls: bool = False) -> None:
        """Try points until the gap is large. Unless `in_balls`, only those at which the floats differ."""
        self._climb(count, deadline, in_balls)
        while self._untidy and not self.is_large:
            self.try_at(self._untidy.pop())

    def try_at(self, point: Point) -> None:
        if (floats := self._floats(point)) is not None and (balls := self._balls(point)) is not None:
            self._consider(point, floats, balls)

    def _climb(self, count: int, deadline: float, in_balls: bool) -> None:
        alarms = 0
        for point in itertools.islice(self._points, count):
            if self.is_large or time.monotonic() > deadline or alarms > _MOST_FALSE_ALARMS:
                return
            floats = self._floats(point)
            if self._traced.failure and not self.fails and (floats is None or np.isnan(floats).any()):
                self._balls(point)
            if floats is None:
                continue
            best = max((gap.shown for gap in self.found), default=0)
            noise = 0 if self.found else self._noise * _largest(np.array(floats))
            is_promising = _largest(floats[0] - floats[1]) > max(2 * best, noise)
            if (is_promising or in_balls) and (balls := self._balls(point)) is not None:
                is_better = self._consider(point, floats, balls)
                alarms += not (is_better or in_balls or self.found)

    def _consider(self, point: Point, floats: Any, balls: Any) -> bool:
        if gaps := self._gaps(point, floats, balls):
            self.found.append(max(gaps, key=lambda gap: gap.rank))
            self.found.sort(key=lambda gap: gap.rank)
        return bool(gaps)

    def _gaps(self, point: Point, floats: Any, balls: Any) -> list[Gap]:
        gaps = []
        with working_digits(_DIGITS):
            for place, (x, y) in enumerate(zip(*balls)):
                if type(x) is float:
                    continue
                difference, seen = x - y, floats[0][place] - floats[1][place]
                middle = float(difference._arb.mid())
                if not difference._arb.contains(0):
                    shown = abs(seen) if abs(seen - middle) < abs(middle) / 4 else 0.0
                    gaps.append(Gap(float(shown), abs(middle), place, (x, y), point))
        return gaps

    def _floats(self, point: Point) -> list[Any] | None:
        self.tried += 1
        try:
            return [np.array(flat(side.on_floats(point))) for side in self._sides]
        except InputError:  # math.exp overflows, say
            return None

    def _balls(self, point: Point, *, doubts: bool = True) -> list[list[Any]] | None:
        values = exact_values(self._traced.statement.variables, point)
        evaluation = Evaluation(values, _Balls(self._traced.notes.rounded, doubts))
        try:
            with working_digits(_DIGITS):
                for path in self._traced.paths:
                    if all(map(evaluation, path.conditions)):
                        return [
                            [_ball(evaluation(x)) if type(x) is Node else x for x in side]
                            for side in path.outputs
                        ]
                self.fails = True
        except (InputError, Undecided):
            pass
        return None

    def _ladder(self) -> Iterator[Point]:
        """Small whole numbers times powers of two, which floats hold exactly, and what branches test for."""
        scales, count = [*_SCALES, *self._scales_of_constants()], len(self._shapes)
        tested = walk(*(condition for path in self._traced.paths for condition in path.conditions))
        thresholds = sorted({float(x.value) for x in tested if x.op == "number" and abs(x.value) < 2**53})
        for turn in itertools.count():
            for threshold in self._random.permutation(thresholds)[:4] if turn else ():
                near = [threshold, threshold, threshold + 1, threshold - 1, 0.0]
                yield [np.asarray(self._random.choice(near, shape)) for shape in self._shapes]
            for scale in scales:
                # All arrays but the last, which tends to hold the values; then all; then any.
                is_scaled = [k < max(count - 1, 1) or turn == 1 for k in range(count)]
                if turn % 2 == 0 and turn:
                    is_scaled = list(self._random.random(count) < 0.6)
                reach = 2 if turn % 4 < 3 else 16
                yield [
                    np.asarray(
                        self._random.integers(-reach, reach + 1, shape) * float(scale if wanted else 1)
                    )
                    for shape, wanted in zip(self._shapes, is_scaled)
                ]

    def _scales_of_constants(self) -> list[float]:
        """A score has to outgrow a mask of −10⁹, or fall below an ε, before that shows."""
        numbers = (
            abs(x.value) for x in walk(self._traced.statement.conclusion) if x.op == "number" and x.value
        )
        sizes = {x.numerator.bit_length() - x.denominator.bit_length() for x in numbers}
        extremes = sorted((bits for bits in sizes if 12 < abs(bits) < 400), key=abs)[-3:]
        return [
            2.0 ** (bits // degree + (2 if bits > 0 else -1)) for bits in extremes for degree in (4, 2, 1)
        ]


def _ball(value: Any) -> Ball:
    return value if type(value) is Ball else Ball(value)


def _largest(values: Any) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))
