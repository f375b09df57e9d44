"""Upper bounds on a box of leverage queries, from Bernstein coefficients and convexity.

With u_i = 1/s_i², Cauchy–Binet gives d·p_i = Σ_{I∋i} det(A_I)² u^I / Σ_I det(A_I)² u^I over d-subsets I.
Over a common denominator, (p, q) and (p, dp/dε) have degree two in each u_i, so on a box they are weighted
means of 3^k control points. H² and Σ (dp_i/dε)²/(4p_i) are jointly convex, so the largest control value
bounds the box, and the values at its corners are attained.

Control points start as exact integers, and are then subdivided in binary64. Every step is a mean with
positive weights, which gives a plain bound on the rounding; see `Patch.values`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from exactattn.discrimination.ascent import Floats
from exactattn.discrimination.supremum import Rows
from exactattn.numbers.integer_form import IntegerForm

Integers = NDArray[np.object_]
_ROUNDING = 2.0**-53
_SMALLEST = 1e-130  # Control points within this range, and their squares, are safe from underflow.
_MAX_LOPSIDEDNESS = 30  # as a power of two


class OutOfRange(Exception):
    """The control points span more than floats can safely hold."""


@dataclass(frozen=True)
class Patch:
    """A box of weights u on one face of the cube, with its control points.

    The last two axes of `points` run over four kinds of numerator and the n outcomes. The kinds are p;
    q, or for the variance the term of zero rows; (p − q)/unit, or dp/dε; and the same with absolute
    values at the start, which bounds the rounding in it.
    """

    points: Floats
    ends: tuple[tuple[Fraction, Fraction], ...]  # of each u_i; the fixed one has an axis of length 1
    hellinger: bool
    depth: int = 0

    def values(self) -> Floats:
        """An upper bound on the objective over unit² at each control point."""
        # Each entry is rounded once at the start and at most 4 times in a split. The formula below then
        # combines at most 8 such entries or sums of n ≤ 8 of them, in fewer than 100 further roundings.
        error = (4 * self.depth + 2) * _ROUNDING
        p, other, change, size = (self.points[..., kind, :] for kind in range(4))
        change = np.abs(change) + error * size
        change[(change < _SMALLEST) & (size > 0)] = _SMALLEST
        if self.hellinger:
            bottom = 2 * (np.sqrt(p) + np.sqrt(other)) ** 2
            total = np.divide(change * change, bottom, out=np.zeros_like(p), where=bottom > 0).sum(axis=-1)
        else:
            total = (np.divide(change * change, 4 * p, out=np.zeros_like(p), where=p > 0) + other).sum(
                axis=-1
            )
        bounds: Floats = total / p.sum(axis=-1) * (1 + 8 * error + 100 * _ROUNDING)
        return bounds

    def best_corner(self, values: Floats) -> tuple[float, tuple[Fraction, ...]]:
        corners = values[(slice(None, None, 2),) * values.ndim]
        index = np.unravel_index(corners.argmax(), corners.shape)
        return float(corners[index]), tuple(ends[side] for ends, side in zip(self.ends, index))

    def halves(self, axis: int) -> Iterator[Patch]:
        """De Casteljau's split, near the geometric mean, since the objective depends on ratios of weights."""
        low, high = self.ends[axis]
        share = (
            2.0 ** -min(math.isqrt(int(high / low)).bit_length(), _MAX_LOPSIDEDNESS)
            if high > 8 * low
            else 0.5
        )
        first, second, third = np.moveaxis(self.points, axis, 0)
        left, right = (1 - share) * first + share * second, (1 - share) * second + share * third
        middle, cut = (1 - share) * left + share * right, low + (high - low) * Fraction(share)
        for layers, ends in (((first, left, middle), (low, cut)), ((middle, right, third), (cut, high))):
            all_ends = (*self.ends[:axis], ends, *self.ends[axis + 1 :])
            yield replace(self, points=np.stack(layers, axis=axis), ends=all_ends, depth=self.depth + 1)


def worst_axis(values: Floats) -> int:
    """The axis along which the largest control value most exceeds the mean of its line's ends."""
    peak = np.unravel_index(values.argmax(), values.shape)

    def bulge(axis: int) -> tuple[bool, float]:
        if values.shape[axis] == 1:
            return False, -math.inf
        line = np.moveaxis(values, axis, -1)[(*peak[:axis], *peak[axis + 1 :])]
        return bool(peak[axis] == 1), float(2 * line[1] - line[0] - line[2])

    return max(range(values.ndim), key=bulge)


def faces(A: Rows, other: Rows, ratio: Fraction, hellinger: bool) -> tuple[list[Patch], Fraction]:
    """Patches for the n faces u_i = 1 of [1, ratio]^n, and their unit. By scale invariance they suffice.

    `other` is B for the Hellinger distance, and the direction M for the variance.
    """
    n = len(A)
    both = IntegerForm.of(A + other).numerators.tolist()
    subsets = list(combinations(range(n), len(A[0])))
    minors = [_minor([both[i] for i in subset]) for subset in subsets]

    def numerators(weights: list[int]) -> Integers:
        return _at_vertices(dict(zip(subsets, weights)), n, ratio)

    top = numerators([minor * minor for minor in minors])
    if hellinger:
        second = numerators([_minor([both[n + i] for i in subset]) ** 2 for subset in subsets])
        p, q = _times_total(top, second), _times_total(second, top)
        change = p - q
    else:
        slopes = [
            sum(_minor([both[i + n * (i == moved)] for i in subset]) for moved in subset)
            for subset in subsets
        ]
        moving = numerators([2 * minor * slope for minor, slope in zip(minors, slopes)])
        p, change = _times_total(top, top), _times_total(moving, top) - _times_total(top, moving)
        zero_rows = np.array([int(not any(row)) for row in A], dtype=object)
        q = _times_total(numerators([slope * slope for slope in slopes]) * zero_rows, top)
    scale = p.max()
    spread = max(np.abs(change).max(), 0 if hellinger else math.isqrt(q.max() * scale)) or scale
    unit = Fraction(spread, scale)
    second_kind = q / scale if hellinger else q * scale / (spread * spread)
    points = np.stack([p / scale, second_kind, change / spread, np.abs(change) / spread], axis=-2).astype(
        float
    )
    if np.any((points[..., :2, :] < _SMALLEST) & (np.stack([p, q], axis=-2) != 0)):
        raise OutOfRange
    points[..., 3, :] += np.where(change != 0, _SMALLEST, 0)  # so that underflow in a difference is covered
    free = (Fraction(1), ratio)
    return [
        Patch(
            points.take([0], axis=i),
            tuple((free[0], free[0]) if k == i else free for k in range(n)),
            hellinger,
        )
        for i in range(n)
    ], unit


def _minor(rows: list[list[Any]]) -> int:
    return int(fmpz_mat(rows).det())


def _at_vertices(weights: dict[tuple[int, ...], int], n: int, ratio: Fraction) -> Integers:
    """Σ_{I∋i} weight_I·u^I for each i, at each vertex of the cube, up to one common factor."""
    table = np.zeros((2,) * n + (n,), dtype=object)
    ends = np.array([ratio.denominator, ratio.numerator], dtype=object)
    for subset, weight in weights.items():
        term: Any = weight
        for i in subset:
            term = term * ends.reshape([2 if k == i else 1 for k in range(n)])
        for i in subset:
            table[..., i] += term
    return table


def _times_total(numerators: Integers, other: Integers) -> Integers:
    """Bernstein coefficients, times 2^n, of each numerator times the sum of the other's numerators."""
    n, total = numerators.shape[-1], other.sum(axis=-1)
    result = np.zeros((3,) * n + (n,), dtype=object)
    for vertex in product((0, 1), repeat=n):
        result[tuple(slice(k, k + 2) for k in vertex)] += numerators * total[vertex]
    for axis in range(n):
        np.moveaxis(result, axis, 0)[::2] *= 2
    return result
