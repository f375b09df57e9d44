"""The points at which lemmas tend to fail: ties, a few levels, ends, far scales, and their own constants."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.nodes import Node, walk
from proofs_check.search.points.estimates import Floats
from proofs_check.search.points.layouts import Block, Layout, inside
from proofs_check.search.rounding import to_float
from proofs_check.stating.domain import Domain

_POWERS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 24, 27, 30, 50, 100)
_SCALES = [Fraction(k) for k in (3, 5, 20, 50, 300)] + [Fraction(10**k) for k in _POWERS]
_MOST_CONSTANTS = 16
_MOST_COMBINED = 4


class Levels(NamedTuple):
    """The values that an entry may be given."""

    simple: Floats
    constants: Floats
    scales: Floats


def constants_of(*roots: Node) -> list[Fraction]:
    """The sizes of the numbers in the formulas, the most peculiar first."""
    found = {abs(x.value) for x in walk(*roots) if x.op == "number"} - {0, 1}
    return sorted(found, key=lambda x: (-x.numerator * x.denominator, x))[:_MOST_CONSTANTS]


@lru_cache(maxsize=256)
def simple_points(domain: Domain) -> list[Fraction]:
    return domain.simple_points()


class Patterns:
    def __init__(self, constants: list[Fraction], draws: np.random.Generator) -> None:
        few = constants[:_MOST_COMBINED]
        near = [x for c in few for x in (c + 1, 2 * c, c / 2, c * c, 1 / c, 1 - c)]
        near += [x for a, b in itertools.permutations(few, 2) for x in (a / b, a + b, a - b, a * b)]
        self._constants, self._draws = [sign * c for c in (*constants, *near) for sign in (1, -1)], draws
        self._levels: dict[Domain, Levels] = {}
        self.meant: dict[float, Fraction] = {}  # the rational behind each float that was handed out

    def levels(self, domain: Domain) -> Levels:
        def floats(values: Iterable[Fraction]) -> Floats:
            members = [x for x in values if domain.holds(x)] or simple
            return np.array(list({self._float(x): None for x in members}))

        if domain not in self._levels:
            simple = simple_points(domain)
            anchors = {x for x in (simple[0], domain.low, domain.high) if x is not None} | {Fraction(0)}
            scales = [x for scale in _SCALES for x in (scale, -scale)]
            scales += [x + 1 / scale for scale in scales for x in sorted(anchors)]
            self._levels[domain] = Levels(floats(simple), floats(self._constants or simple), floats(scales))
        return self._levels[domain]

    def _float(self, value: Fraction) -> float:
        self.meant.setdefault(rounded := to_float(value), value)
        return rounded

    def simplest(self, layout: Layout) -> Floats:
        """One point."""
        point = np.empty((layout.size, 1))
        for block in layout.blocks:
            point[block.span] = 1 if block.variable.kind == "simplex" else self.levels(block.domain).simple[0]
        return point

    def axes(self, layout: Layout) -> Floats:
        """The simplest point with one variable, its first entry, or every variable at each level."""
        start = self.simplest(layout)
        blocks, parts = [x for x in layout.blocks if x.variable.kind != "index"], [start]
        for block in blocks:
            levels = np.concatenate(self.levels(block.domain))
            for span in (block.span, slice(block.span.start, block.span.start + 1))[: 1 + bool(block.shape)]:
                parts.append(start.repeat(len(levels), 1))
                parts[-1][span] = levels
        if len(blocks) > 1:
            parts.append(start.repeat(len(levels), 1))
            for block in blocks:
                parts[-1][block.span] = np.where(inside(block.domain, levels), levels, start[block.span])
        return np.hstack(parts)

    def mixed(self, layout: Layout, count: int) -> Floats:
        """Random points, each variable in a style of its own. The first third holds only simple numbers."""
        tiers = np.where(np.arange(count) < count // 3, 0, self._draws.integers(1, 5, count))
        return self._drawn(layout, tiers)

    def moderate(self, layout: Layout, *, is_simple: bool) -> Floats:
        """The coordinates of one point, at which exact arithmetic is quick."""
        return self._drawn(layout, np.array([0 if is_simple else 3]))[:, 0]

    def _drawn(self, layout: Layout, tiers: Any) -> Floats:
        """A point's tier is 0 for simple numbers, 1 for constants, 2 for scales, and more for any number."""
        count = len(tiers)
        batch, start = np.empty((layout.size, count)), self.simplest(layout)
        for number, block in enumerate(layout.blocks):
            own = self._variable(block, tiers).reshape(-1, count)
            for twin in (x for x in layout.blocks[:number] if x.shape == block.shape):
                own = self._beside(own, batch[twin.span], tiers)
            if block.variable.kind == "index":
                last = int(block.domain.high or 0)
                own = self._draws.choice([0, 0, min(1, last), last, last // 2], (1, count))
            batch[block.span] = np.where(inside(block.domain, own), own, start[block.span])
        return batch

    def _variable(self, block: Block, tiers: Any) -> Floats:
        draws, count = self._draws, len(tiers)
        length, *rest = block.shape or (1,)
        entries = self._entries(block.domain, (length + 3, math.prod(rest), count), tiers)
        rows = np.arange(length)[:, None]
        styles = [
            0 * rows,  # all equal
            rows == 0,  # one apart
            rows == draws.choice([1, length - 1], count),
            rows < draws.integers(1, length + 1, count),  # two levels
            rows < (length + 1) // 2,
            np.minimum(rows, 2),  # two apart
            rows + 3,  # all different
            rows + 3,
        ]
        chosen = np.choose(draws.integers(len(styles), size=count), [x.astype(int) for x in styles])
        array = np.take_along_axis(entries, chosen[:, None], 0)
        return np.where(draws.random(count) < 0.1, np.sort(array, 0), array)

    def _entries(self, domain: Domain, shape: tuple[int, ...], tiers: Any) -> Floats:
        draws, (simple, constants, scales) = self._draws, self.levels(domain)
        plain = simple[(draws.random(shape) ** 2 * len(simple)).astype(int)]
        low, high = map(to_float, domain.window())
        spread = low + (high - low) * draws.integers(1, 64, shape) / 64
        spread = spread if domain.bounded else spread * draws.choice([0.125, 1, 1, 4], len(tiers))
        others = [plain, draws.choice(constants, shape), draws.choice(scales, shape), spread, spread]
        is_special = (draws.random(shape) < 0.5) | (tiers > 2)
        return np.asarray(np.where(is_special, np.choose(tiers, others), plain))

    def _beside(self, own: Floats, twin: Floats, tiers: Any) -> Floats:
        """Some of the points become those of another variable, shifted or slightly moved."""
        draws, count = self._draws, len(tiers)
        steps = np.where(
            tiers > 0, draws.choice([0, 1 / 8, 1 / 128, 2.0**-12], count), draws.integers(0, 2, count)
        )
        moves = np.where(draws.random(count) < 0.3, 1, draws.integers(-1, 2, own.shape))
        return np.where(draws.random(count) < 0.25, twin + steps * moves, own)
