"""The best query for leverage-score models, by hill climbing and then branch-and-bound."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np
from flint import arb, fmpq_mat

from exactattn.arrays import array
from exactattn.discrimination.ascent import RESOLVABLE, Floats, best_climb, climb
from exactattn.discrimination.leverage_bounds import OutOfRange, Patch, faces, worst_axis
from exactattn.discrimination.leverage_values import general_bound, hellinger_at, variance_at
from exactattn.discrimination.supremum import Effort, Rows, Supremum, best_first, lower_end, upper_end
from exactattn.errors import LimitError
from exactattn.numbers import sqrt, to_fmpq, to_fmpq_mat, workprec

MAX_OUTCOMES = 8  # for branch-and-bound; larger problems get the general bound
MAX_RATIO = 10**30
_DEFAULT_WORK = 12 * 10**6  # boxes times control points times outcomes; 32 bytes each while a box waits
_MAX_DEFAULT_BOXES = 30_000


class LeverageSearch:
    """sup over c ≤ s_i² ≤ C of H² between A and `other` if `hellinger`, otherwise of the local variance."""

    def __init__(
        self, A: Rows, other: Rows, bounds: tuple[Fraction, Fraction], hellinger: bool, effort: Effort
    ) -> None:
        self._rows, self._bounds, self._hellinger, self._effort = (A, other), bounds, hellinger, effort
        self._ratio = bounds[1] / bounds[0]
        if self._ratio > MAX_RATIO:
            raise LimitError("C/c is past the limit of 10^30")
        self._A, self._other = to_fmpq_mat(A), to_fmpq_mat(other)
        self._span = math.log(self._ratio)
        self._floats = _float_models(self._A, self._other, hellinger)
        self._squares, self._value = (bounds[1],) * len(A), Fraction(-1)

    def run(self) -> Supremum:
        n = self._A.nrows()
        generator = np.random.default_rng(self._effort.seed)
        starts = [np.full(n, 0.5), *generator.uniform(size=(7 if n > 100 else 23, n))]
        self._offer(np.exp(best_climb(self._objective, self._clip, [self._span * s for s in starts])[1]))
        if self._ratio == 1:
            upper, boxes = upper_end(self._certified(self._squares)), 0
        else:
            upper, boxes = general_bound(self._A, self._other, self._ratio, self._hellinger), 0
            if n <= MAX_OUTCOMES and self._effort.max_boxes != 0 and not self._close_enough(upper):
                with suppress(OutOfRange):
                    bound, boxes = self._branch_and_bound()
                    upper = min(upper, bound)
        query = tuple(sqrt(square) for square in self._squares)
        return Supremum(
            array(query), self._value, upper, self._close_enough(upper), boxes, array(self._squares)
        )

    def _close_enough(self, upper: Fraction) -> bool:
        return upper <= self._value * (1 + self._effort.gap)

    def _clip(self, point: Floats) -> Floats:
        return np.clip(point, 0, self._span)

    def _objective(self, point: Floats) -> tuple[float, Floats]:
        """ln H² in floats at the weights exp(point), and its gradient."""
        frames = [np.linalg.qr(X * np.exp(point / 2)[:, None])[0] for X in self._floats]
        roots = [np.linalg.norm(Q, axis=1) for Q in frames]
        gap = roots[0] - roots[1]
        gradient = np.zeros_like(point)
        for Q, root, sign in zip(frames, roots, (1, -1)):
            # The score Π_ii moves with ln u_j at the rate δ_ij Π_ii − Π_ij².
            pull = sign * np.divide(gap, root, out=np.zeros_like(gap), where=root > 0)
            gradient += pull * root * root - ((Q @ (Q.T * pull @ Q)) * Q).sum(axis=1)
        return float(np.log(gap @ gap)), gradient / (gap @ gap)

    def _offer(self, weights: Sequence[float] | Floats) -> None:
        """Round weights u in [1, C/c] to an allowed query, and keep it if it is certainly better."""
        squares = allowed_squares([float(u) for u in weights], self._bounds, self._effort.digits)
        value = lower_end(self._certified(squares))
        if value > self._value:
            self._squares, self._value = squares, value

    def _certified(self, squares: Sequence[Fraction]) -> arb:
        evaluate = hellinger_at if self._hellinger else variance_at
        return evaluate(self._A, self._other, [to_fmpq(1 / square) for square in squares])

    def _branch_and_bound(self) -> tuple[Fraction, int]:
        patches, unit = faces(*self._rows, self._ratio, self._hellinger)
        best, room = float(self._value / unit**2), 1 + float(self._effort.gap) / 2

        def examine(patch: Patch) -> tuple[float, tuple[Patch, int]]:
            nonlocal best
            values = patch.values()
            corner, weights = patch.best_corner(values)
            if corner > best * (3 + room) / 4:
                self._offer([float(u) for u in weights])
                start = np.log([float(u) for u in weights])
                self._offer(np.exp(climb(self._objective, self._clip, start, 300)[1]))
                best = max(corner, float(self._value / unit**2))
            return float(values.max()), (patch, worst_axis(values))

        def split(box: tuple[Patch, int]) -> Iterator[tuple[float, tuple[Patch, int]]]:
            return map(examine, box[0].halves(box[1]))

        n = len(patches)
        budget = self._effort.max_boxes or min(_MAX_DEFAULT_BOXES, _DEFAULT_WORK // (n * 3 ** (n - 1)))
        bound, boxes = best_first(
            map(examine, patches), split, lambda: best * room, budget, self._effort.progress
        )
        if not math.isfinite(bound):
            raise OutOfRange
        with workprec(128):
            return upper_end(arb(to_fmpq(Fraction(bound) * unit**2))), boxes


def allowed_squares(
    weights: Sequence[float], bounds: tuple[Fraction, Fraction], digits: int
) -> tuple[Fraction, ...]:
    """Squares of rationals within the bounds, nearly in inverse proportion to the weights.

    The reciprocals of the roots share one decimal grid, which keeps exact leverage scores short.
    """
    least, most = bounds
    if least == most:
        return (least,) * len(weights)
    # The grid must also resolve the interval itself, and reach its ends exactly when they are squares.
    places = digits + math.ceil(math.log10(int(most / (most - least)) * (math.isqrt(int(most)) + 1)))
    ends = [root.numerator for root in map(sqrt, bounds) if isinstance(root, Fraction)]
    grid = math.lcm(10**places, *ends)
    first = math.isqrt(math.ceil(grid * grid / most) - 1) + 1
    last = math.isqrt(math.floor(grid * grid / least))
    lightest, ratio = min(weights), float(most / least)

    def nearest(weight: float) -> int:
        if weight > 1 and weight >= ratio * (1 - 1e-14):
            return last
        return min(last, round(first * Fraction(math.sqrt(weight))))

    return tuple(Fraction(grid, nearest(u / lightest)) ** 2 for u in weights)


def _float_models(A: fmpq_mat, other: fmpq_mat, hellinger: bool) -> tuple[Floats, Floats]:
    """Two float matrices whose Hellinger distance has the wanted best query, give or take."""
    step = other - A if hellinger else other
    with workprec(64):
        sizes = [max(abs(entry) for entry in column) for column in A.transpose().tolist()]

        def scaled(X: fmpq_mat) -> tuple[Floats, arb]:
            balls = [arb(entry / size) for row in X.tolist() for entry, size in zip(row, sizes)]
            largest = max(abs(ball).mid() for ball in balls)
            largest = arb(1) if largest.is_zero() else largest
            return np.array([float(ball / largest) for ball in balls]).reshape(X.nrows(), -1), largest

        first, (direction, distance) = scaled(A)[0], scaled(step)
        if hellinger and distance > RESOLVABLE:
            return first, scaled(other)[0]
        return first, first + RESOLVABLE / 10 * direction
