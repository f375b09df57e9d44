"""The anchored method's matching: after a tiny step, each pole is the one beside its anchor."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from flint import arb, arb_mat, ctx

from exactattn._options import option
from exactattn.algebra.enclosed_roots import is_lost
from exactattn.numbers import to_fmpq
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.arithmetic import Pole
from exactattn.recovery.interpolate.ball_decoder import BallArithmetic
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.problem import Problem

_MOST_NEWTON_STEPS = 40


def largest_drift(problem: Problem, directions: Directions) -> Fraction:
    """A bound on how far any logit lies from its anchor, if no entry of W or b exceeds the weight bound."""

    def lengths(rows: list[list[int]]) -> tuple[Fraction, Fraction]:
        step = max(sum(abs(a - b) for a, b in zip(row, rows[0])) for row in rows)
        return Fraction(sum(map(abs, rows[0])), directions.denominator), Fraction(
            step, directions.denominator
        )

    (u, u_step), (q, q_step) = lengths(directions.us), lengths(directions.qs)
    return problem.weight_bound * (u_step * (q + problem.biases) + u * q_step + u_step * q_step)


class Tracker:
    """Follows the poles of (u_1, q_1), each inside its own window."""

    def __init__(self, arithmetic: BallArithmetic, anchor: Sequence[Pole], drift: Fraction) -> None:
        self._arithmetic = arithmetic
        self._windows = [pole.logit + arb(0, to_fmpq(drift)) for pole in anchor]
        # The decoder lists poles by rising base^logit, so neighbours suffice.
        for (a, first), (b, second) in pairwise(zip(anchor, self._windows)):
            if first.overlaps(second):
                blurred = a.logit.rad() + b.logit.rad() > to_fmpq(drift)
                raise (Unresolved if blurred else Unlucky)("two heads are too close for the step size")

    def check(self, logits: Sequence[arb]) -> None:
        """Make sure that each logit lies by its own anchor and by no other."""
        for h, logit in enumerate(logits):
            near = [g for g, window in enumerate(self._windows) if window.overlaps(logit)]
            if h not in near:
                raise Contradiction(f"a pole moved further than {option('max_weight')} allows")
            if len(near) > 1:
                raise Unresolved("a pole is not located well enough to tell its head")

    def follow(self, anchor: Sequence[Pole], responses: Sequence[arb]) -> list[arb]:
        """The logits that give these responses, with the values of `anchor` and starting from its logits.

        Krawczyk's test proves that a solution exists. It is the only one in the windows, because the
        kernel m/(m + r)² is totally positive, and so the map is one-to-one on disjoint intervals.
        """
        values = [pole.value for pole in anchor]
        ratios = _solve(values, [pole.ratio.mid() for pole in anchor], responses)
        for m in range(len(anchor) + 1, len(responses) + 1):
            if not _response(values, ratios, m).overlaps(responses[m - 1]):
                raise Contradiction("a probe's spare answers disagree with its poles")
        if not all(ratio > 0 for ratio in ratios):
            raise Unresolved("a softmax weight is too small")
        logits = [ratio.log() / self._arithmetic.log_base for ratio in ratios]
        self.check(logits)
        return logits


def _response(values: Sequence[arb], ratios: Sequence[arb], m: int) -> arb:
    return sum((c * r / (r + m) for c, r in zip(values, ratios)), arb(0))


def _jacobian(values: Sequence[arb], ratios: Sequence[arb]) -> arb_mat:
    return arb_mat(
        [[c * m / ((r + m) * (r + m)) for c, r in zip(values, ratios)] for m in range(1, len(ratios) + 1)]
    )


def _solve(values: Sequence[arb], ratios: list[arb], responses: Sequence[arb]) -> list[arb]:
    size = len(ratios)
    if not size:
        return []
    identity = arb_mat([[int(i == j) for j in range(size)] for i in range(size)])
    for _ in range(_MOST_NEWTON_STEPS):
        try:
            inverse = _jacobian(values, ratios).solve(
                identity, algorithm="approx"
            )  # any matrix is sound here
        except ZeroDivisionError:
            break
        residual = [[_response(values, ratios, m) - responses[m - 1]] for m in range(1, size + 1)]
        step = inverse * arb_mat(residual)
        if any(abs(entry) > ratio for entry, ratio in zip(step.entries(), ratios)):
            raise Unlucky("the steps are too long to follow a faint head")
        if not all(map(is_lost, step.entries())):
            ratios = [(ratio - entry).mid() for ratio, entry in zip(ratios, step.entries())]
            continue
        ulp = arb((1, -ctx.prec))  # gives the box an interior even around an exact solution
        offsets = [arb(0, 2 * abs(entry) + ulp * abs(ratio)) for entry, ratio in zip(step.entries(), ratios)]
        box = [ratio + offset for ratio, offset in zip(ratios, offsets)]
        image = (identity - inverse * _jacobian(values, box)) * arb_mat(size, 1, offsets) - step
        if all(o.is_finite() and o.contains_interior(x) for o, x in zip(offsets, image.entries())):
            return [ratio + shift for ratio, shift in zip(ratios, image.entries())]
        break
    raise Unresolved("Newton's method does not settle beside the anchor")
