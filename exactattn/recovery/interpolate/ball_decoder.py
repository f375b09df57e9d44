"""The decoder in ball arithmetic, for answers that are irrational, rounded or noisy."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import Any

from flint import arb, arb_mat, arb_poly, fmpq

from exactattn.algebra.enclosed_roots import NonRealRoot
from exactattn.algebra.prony import atoms, recurrence
from exactattn.arrays.bases import Base
from exactattn.numbers import to_arb, to_fmpq, workprec
from exactattn.recovery.answers import Answer
from exactattn.recovery.failures import Contradiction, Unresolved
from exactattn.recovery.interpolate.arithmetic import Pole
from exactattn.recovery.interpolate.fast_decoder import Pairs, tight_poles
from exactattn.recovery.interpolate.moments import first_moment, moments_of

_NOT_POSITIVE = "a probe has a pole that no softmax weight explains"
_MORE_POLES = "a probe's answers need more poles than can be resolved"


class BallArithmetic:
    is_exact = False

    def __init__(self, base: Base, bits: int, relative_error: Fraction, noise: Fraction) -> None:
        self._bits, self._is_rounded = bits, bool(relative_error or noise)
        with self.scope():
            self.log_base = arb(1) if isinstance(base, str) else arb(to_fmpq(base)).log()
            # The declared error is relative to the truth, and this one to the answer.
            self._spread = spread = 1 + arb(0, to_fmpq(relative_error / (1 - relative_error)))
            # Rounded answers share a few denominators.
            self._unit = lru_cache(maxsize=64)(lambda denominator: spread / denominator)
            self._noise = arb(0, to_fmpq(noise / (1 - relative_error))) if noise else None

    def scope(self) -> AbstractContextManager[Any]:
        return workprec(self._bits)

    def number(self, value: fmpq) -> arb:
        return arb(value)

    def read(self, answer: Answer) -> arb:
        if type(answer) is Fraction:
            numerator, denominator = answer.as_integer_ratio()
            ball: arb = self._unit(denominator) * numerator
        else:
            ball = to_arb(answer, self._bits) * self._spread
        return ball if self._noise is None else ball + self._noise

    def same(self, a: arb, b: arb) -> bool:
        return a.overlaps(b)

    def size(self, a: arb) -> arb:
        return a.abs_lower() if a.is_finite() else arb(0)

    def matrix(self, rows: Sequence[Sequence[Any]]) -> arb_mat:
        return arb_mat([list(row) for row in rows])

    def decode(
        self, probes: Sequence[Sequence[arb]], baseline: arb, degree: int | None = None
    ) -> list[list[Pole]]:
        """Without `degree`, as many poles as the enclosures prove to exist.

        Two samples for each pole find them, and the rest only check them. So a generous bound on the
        heads costs neither digits nor much time.
        """
        decoded = []
        for order, group in groupby(
            probes, lambda y: _proved_poles(y, baseline) if degree is None else degree
        ):
            alike = list(group)
            tight = tight_poles([y[: 2 * order] for y in alike], baseline) if order else [[] for _ in alike]
            for outputs, found in zip(alike, tight):
                pairs = self._poles_from_few_digits(outputs, baseline, order) if found is None else found
                if not _gives_samples(pairs, outputs, baseline, first=2 * order + 1):
                    raise Unresolved(_MORE_POLES)
                decoded.append([Pole(ratio.log() / self.log_base, value, ratio) for ratio, value in pairs])
        return decoded

    def _poles_from_few_digits(self, outputs: Sequence[arb], baseline: arb, order: int) -> Pairs:
        """The pairs (r, c), in balls throughout. This is slow, but it goes on until the enclosures touch."""
        try:
            return _prony(outputs[: 2 * order], baseline)
        except Contradiction:
            # A head that is saturated, or that rounding hides, can displace the others' poles.
            may_hide_a_head = self._is_rounded and 2 * order + 1 < len(outputs)
            if not may_hide_a_head and _has_order(moments_of(outputs, baseline), order):
                raise
            raise Unresolved(_MORE_POLES) from None

    def explains(self, outputs: Sequence[arb], baseline: arb, pairs: Pairs) -> bool:
        """Whether poles (r, c) fit a probe. It is far quicker than decoding, and one wrong answer shows."""
        used, one = 2 * len(pairs), arb(1)
        if used:
            length = arb(used)
            weight = sum([c * r / (r + one).rising(length) for r, c in pairs], arb(0))
            if not first_moment(outputs[:used]).overlaps(weight * math.factorial(used - 1)):
                return False
        return _gives_samples(pairs, outputs, baseline, first=used + 1)

    def total(self, outputs: Sequence[arb], baseline: arb, poles: Sequence[Pole]) -> arb:
        """Far tighter than adding the values, whose errors nearly cancel; later baselines rest on it."""
        of_total, of_baseline, rest = self._balance(outputs, poles)
        return (rest - of_baseline * baseline) / of_total

    def baseline(self, outputs: Sequence[arb], total: arb, poles: Sequence[Pole]) -> arb:
        """The probe's baseline, given the sum of its poles' values."""
        of_total, of_baseline, rest = self._balance(outputs, poles)
        return (rest - of_total * total) / of_baseline

    def _balance(self, outputs: Sequence[arb], poles: Sequence[Pole]) -> tuple[arb, arb, arb]:
        """Numbers a, b and c with a·R(0) + b·baseline = c, in which the poles' errors are of second order.

        For any polynomial Q of degree at most n/2, the n-th difference of Q(m)²·R(m) over m = 0..n is
        n!·Σ c·Q(−r)²/((r + 1)…(r + n)), which is small near the true denominator.
        """
        ratios = [pole.ratio for pole in poles]
        n, denominator = max(2 * len(poles), min(len(outputs), 1)), [-ratio.mid() for ratio in ratios]
        at_zero, *at_samples = arb_poly.from_roots(denominator).evaluate(list(map(arb, range(n + 1))), "iter")
        rest = arb(0)
        for pole, r in zip(poles, ratios):
            near_zero = math.prod((-r - root for root in denominator), start=arb(1))
            rest += pole.value * near_zero * near_zero / (r + 1).rising(n)
        weights = [(-1) ** m * math.comb(n, m) * value * value for m, value in enumerate(at_samples, 1)]
        known = sum((w * output for w, output in zip(weights, outputs)), arb(0))
        return at_zero * at_zero, -sum(weights, arb(0)), math.factorial(n) * rest - known


def _proved_poles(outputs: Sequence[arb], baseline: arb) -> int:
    """The order of the largest Hankel system that is certainly regular. The small ones are tried first."""

    def is_doubtful(order: int) -> bool:
        return recurrence(moments_of(outputs[: 2 * order], baseline), order) is None

    most, proved = len(outputs) // 2, 0
    while proved < most and not is_doubtful(order := min(2 * proved or 1, most)):
        proved = order
    return proved + bisect_left(range(proved + 1, min(2 * proved, most)), True, key=is_doubtful)


def _has_order(moments: list[arb], order: int) -> bool:
    """Whether a recurrence of this order is certain for the first moments, and fits the others."""
    annihilator = recurrence(moments, order)
    return annihilator is not None and all(
        sum((a * b for a, b in zip(annihilator, moments[shift:])), arb(0)).contains(0)
        for shift in range(order, len(moments) - order)
    )


def _prony(outputs: Sequence[arb], baseline: arb) -> Pairs:
    try:
        found = atoms(moments_of(outputs, baseline))
    except NonRealRoot:
        raise Contradiction(_NOT_POSITIVE) from None
    if found is None:
        raise Unresolved("two poles of a probe cannot be told apart")
    samples, lowest = len(outputs), found[0][0] + 1
    if not lowest > 0:
        raise Contradiction(_NOT_POSITIVE) if lowest <= 0 else Unresolved("a softmax weight is too small")
    scale = arb.fac_ui(samples - 1)
    return [(node + 1, weight * (node + 2).rising(samples) / (scale * (node + 1))) for node, weight in found]


def _gives_samples(pairs: Pairs, outputs: Sequence[arb], baseline: arb, first: int) -> bool:
    """Whether poles (r, c) may give the outputs from sample m = `first` on."""
    return all(
        sum((c * r / (r + m) for r, c in pairs), baseline).overlaps(output)
        for m, output in enumerate(outputs[first - 1 :], first)
    )
