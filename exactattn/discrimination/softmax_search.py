"""The best query for softmax models, by hill climbing and then branch-and-bound."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from exactattn.arrays import array, inner
from exactattn.discrimination.ascent import RESOLVABLE, Floats, best_climb, climb
from exactattn.discrimination.distances import hellinger_ball
from exactattn.discrimination.pair import Pair, softmax_balls
from exactattn.discrimination.softmax_bounds import INFINITY, PairSum
from exactattn.discrimination.supremum import Effort, Rows, Supremum, best_first, lower_end, upper_end
from exactattn.errors import LimitError
from exactattn.numbers import from_fmpq_mat, to_arb, to_fmpq, to_fmpq_mat, workprec
from exactattn.numbers.ball import sharpen

MAX_OUTCOMES, MAX_RANK = 40, 6  # for branch-and-bound; larger problems get the general bound
MAX_LOGIT = 10**15
_DEFAULT_WORK = 1_500_000  # boxes times pairs of outcomes
_BITS = 128

Box = tuple[tuple[arb, ...], tuple[arb, ...]]  # centre and half-widths, all exact


class SoftmaxSearch:
    """sup over ‖x‖ ≤ energy of H² between A and A + M if `hellinger`, otherwise of Var_p(Mx)."""

    def __init__(self, A: Rows, M: Rows, energy: Fraction, hellinger: bool, effort: Effort) -> None:
        self._energy, self._hellinger, self._effort = energy, hellinger, effort
        self._A, self._M, self._rows_of_M = to_fmpq_mat(A), to_fmpq_mat(M), M
        # Subtracting one row from all changes nothing, and spares floats a large common part.
        ones, first = fmpq_mat(len(A), 1, [1] * len(A)), fmpq_mat(1, len(A), [1] + [0] * (len(A) - 1))
        middle = self._A + self._M / 2 if hellinger else self._A
        self._C, self._D = ((X - ones * (first * X)) * to_fmpq(energy) for X in (middle, self._M))
        size = max(abs(entry) for entry in self._D.entries())
        if max(size if hellinger else 0, *(abs(entry) for entry in self._C.entries())) > MAX_LOGIT:
            raise LimitError("energy times a difference of entries passes the limit of 10^15 on logits")
        stretch = (
            1 if hellinger and size > to_fmpq(Fraction(RESOLVABLE)) else to_fmpq(Fraction(RESOLVABLE)) / size
        )
        self._float_C, self._float_D = _floats(self._C), _floats(self._D * stretch)
        self._query: tuple[Fraction, ...] = (Fraction(0),) * len(A[0])
        self._value, self._height = arb(0), -math.inf

    def run(self) -> Supremum:
        self._offer(*best_climb(self._objective, _into_ball, self._starts()))
        upper, boxes = self._general_bound(), 0
        if self._A.nrows() <= MAX_OUTCOMES and not self._close_enough(upper):
            basis = self._basis()
            if len(basis) <= MAX_RANK and self._effort.max_boxes != 0:
                with workprec(_BITS):
                    bound, boxes = self._branch_and_bound(basis, upper)
                if bound.is_finite():
                    upper = min(upper, upper_end(bound))
        return Supremum(array(self._query), lower_end(self._value), upper, self._close_enough(upper), boxes)

    def _close_enough(self, upper: Fraction) -> bool:
        return upper <= lower_end(self._value) * (1 + self._effort.gap)

    def _objective(self, y: Floats) -> tuple[float, Floats]:
        """The logarithm of −ln(1 − H²) in floats, and its gradient."""
        logits, shift = self._float_C @ y, self._float_D @ y / 2
        r, total = _weights(logits)
        shift -= r @ shift
        (p, low), (q, high) = _weights(logits - shift), _weights(logits + shift)
        distance = (low + high) / 2 - total
        if distance < 1e-3 and np.abs(shift).max() < 500:
            distance = sum(float(np.log1p(r @ (np.expm1(t) - t))) for t in (shift, -shift)) / 2
        gradient = ((p + q) / 2 - r) @ self._float_C + (q - p) @ self._float_D / 4
        return float(np.log(distance)), gradient / distance

    def _starts(self) -> list[Floats]:
        generator = np.random.default_rng(self._effort.seed)
        D = self._float_D - self._float_D.mean(axis=0)
        longest = np.argsort(-np.linalg.norm(D, axis=1))[:6]
        directions = [*np.linalg.svd(D, full_matrices=False)[2][:4], *D[longest]]
        directions += [D[i] - D[j] for i, j in combinations(longest[:4], 2)]
        directions += list(generator.normal(size=(4, D.shape[1])))
        # With large logits the distributions degenerate, and the best query may lie deep inside the ball.
        radii = {1.0, min(1.0, 2 / max(np.abs(self._float_C).max(), 1))}
        units = [v / np.linalg.norm(v) for v in directions if np.linalg.norm(v)]
        return [sign * radius * v for v in units for sign in (1, -1) for radius in sorted(radii)]

    def _offer(self, height: float, y: Floats) -> None:
        """Round a point of the unit ball to an allowed query, and keep it if it is certainly better."""
        self._height = max(self._height, height)
        length = float(np.linalg.norm(y))
        if not length > 0:
            return
        grid = 10 ** (self._effort.digits - math.floor(math.log10(length) + 1e-9))
        cells = [round(Fraction(float(entry)) * grid) for entry in y]
        while sum(cell * cell for cell in cells) > grid * grid:
            k = max(range(len(cells)), key=lambda k: abs(cells[k]))
            cells[k] -= 1 if cells[k] > 0 else -1
        query = tuple(self._energy * Fraction(cell, grid) for cell in cells)
        value = self._certified(query)
        if value > self._value:
            self._query, self._value = query, value

    def _certified(self, query: Sequence[Fraction]) -> arb:
        column = to_fmpq_mat([[entry] for entry in query])
        logits, shifts = ([row[0] for row in from_fmpq_mat(X * column)] for X in (self._A, self._M))
        if len(set(shifts)) == 1:
            return arb(0)
        if self._hellinger:
            pair = Pair.of_logits(logits, [logit + shift for logit, shift in zip(logits, shifts)])
            return sharpen(lambda bits: hellinger_ball(pair, bits), 96)
        origin = shifts[logits.index(max(logits))]

        def variance(bits: int) -> arb:
            p, values = softmax_balls(logits, bits), [to_arb(shift - origin, bits) for shift in shifts]
            mean = sum((mass * value for mass, value in zip(p, values)), arb(0))
            return sum((mass * (value - mean) * (value - mean) for mass, value in zip(p, values)), arb(0))

        return sharpen(variance, 96)

    def _general_bound(self) -> Fraction:
        """Logits within ε of each other give H² ≤ 1 − sech(ε/2) and a variance of at most ε²."""
        rows = self._rows_of_M
        if len(rows) <= MAX_OUTCOMES:  # Only the spread of the logit differences matters.
            gaps = ([x - y for x, y in zip(*two)] for two in combinations(rows, 2))
            squared = to_fmpq(max(inner(gap, gap) for gap in gaps) / 4)
        else:
            centre = to_fmpq_mat([[(min(column) + max(column)) / 2 for column in zip(*rows)]])
            centred = self._M - fmpq_mat(len(rows), 1, [1] * len(rows)) * centre
            squared = min(
                max(sum((x * x for x in row), fmpq(0)) for row in X.tolist()) for X in (self._M, centred)
            )
        with workprec(_BITS):
            spread = arb(squared * to_fmpq(self._energy) ** 2)
            if not self._hellinger:
                return upper_end(spread)
            quarter = spread.sqrt() / 4
            return min(Fraction(1), upper_end(2 * quarter.sinh() ** 2 / (2 * quarter).cosh()))

    def _basis(self) -> list[fmpq_mat]:
        """Orthogonal rows that span the directions on which the objective depends; at most MAX_RANK + 1."""
        basis: list[fmpq_mat] = []
        for entries in self._D.tolist() + self._C.tolist():
            row = fmpq_mat([entries])
            for other in basis:
                row -= other * ((row * other.transpose())[0, 0] / (other * other.transpose())[0, 0])
            if any(row.entries()):
                basis.append(row)
            if len(basis) > MAX_RANK:
                break
        return basis

    def _branch_and_bound(self, basis: list[fmpq_mat], known: Fraction) -> tuple[arb, int]:
        scales = [1 / arb((row * row.transpose())[0, 0]).sqrt() for row in basis]
        frame = arb_mat([[scale * entry for entry in row.entries()] for scale, row in zip(scales, basis)])
        C, D = (arb_mat(X) * frame.transpose() for X in (self._C, self._D))
        objective, float_frame = PairSum(C, D, self._hellinger), _floats(frame)
        level, done = self._level(), False

        def examine(box: Box) -> Iterator[tuple[arb, Box]]:
            nonlocal level, done
            centre, half = box
            if sum(((abs(c) - h).max(arb(0)) ** 2 for c, h in zip(centre, half)), arb(0)) > 1:
                return
            value, bound = objective.bound(centre, half, level)
            if value > level:
                start = np.array([float(c) for c in centre]) @ float_frame
                inside = np.linalg.norm(start) <= 1
                if inside:
                    self._offer(-math.inf, start)
                if inside or climb(self._objective, _into_ball, start, 0)[0] > self._height + 1e-9:
                    self._offer(*climb(self._objective, _into_ball, start, 300))
                level, done = self._level(), self._close_enough(known)
            yield bound, box

        def split(box: Box) -> Iterator[tuple[arb, Box]]:
            centre, half = box
            k = max(range(len(half)), key=lambda k: half[k])
            for sign in (-1, 1):
                moved = centre[k] + sign * half[k] / 2
                width = (half[k] / 2 + moved.rad()).upper()
                yield from examine(
                    ((*centre[:k], moved.mid(), *centre[k + 1 :]), (*half[:k], width, *half[k + 1 :]))
                )

        n = C.nrows()
        budget = self._effort.max_boxes or 2 * _DEFAULT_WORK // max(30, n * (n + 1))
        root = ((arb(0),) * len(basis), (arb(1),) * len(basis))

        def goal() -> arb:
            return INFINITY if done else level * (1 + 1e-15)  # A settled box's bound is `level` rounded up.

        bound, boxes = best_first(examine(root), split, goal, budget, self._effort.progress)
        top = arb(bound)
        return (-(-top.log1p() / 2).expm1() if self._hellinger else top), boxes

    def _level(self) -> arb:
        """The value of F that, as an upper bound, would use half of the allowed gap."""
        target = self._value * (1 + to_fmpq(self._effort.gap) / 2)
        if not self._hellinger:
            return target.mid()
        return (-2 * (-target.min(arb(1 - 2**-53))).log1p()).expm1().mid()


def _floats(matrix: fmpq_mat | arb_mat) -> Floats:
    with workprec(64):
        return np.array([float(arb(entry)) for entry in matrix.entries()]).reshape(matrix.nrows(), -1)


def _weights(logits: Floats) -> tuple[Floats, float]:
    """The softmax and the log-sum-exp: a fast path in floats, which only proposes queries."""
    top = logits.max()
    terms = np.exp(logits - top)
    total = terms.sum()
    return terms / total, top + np.log(total)


def _into_ball(y: Floats) -> Floats:
    return y / max(1.0, float(np.linalg.norm(y)))
