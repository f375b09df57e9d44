"""The decoder in ball arithmetic, for answers that are irrational, rounded or noisy."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, arb_mat, fmpq, fmpz_mat

from exactattn.algebra.enclosed_roots import NonRealRoot
from exactattn.algebra.prony import atoms, recurrence
from exactattn.numbers import to_arb, to_fmpq, workprec
from exactattn.oracles.formats import Base
from exactattn.recovery.answers import Answer
from exactattn.recovery.failures import Contradiction, Unresolved
from exactattn.recovery.interpolate.arithmetic import Pole
from exactattn.recovery.interpolate.moments import difference_rows

_NOT_POSITIVE = "a probe has a pole that no softmax weight explains"


class BallArithmetic:
    is_exact = False

    def __init__(
        self, base: Base, bits: int, relative_error: Fraction, noise: Fraction, *, tight: bool = False
    ) -> None:
        self._bits, self._tight = bits, tight
        with self.scope():
            self.log_base = arb(1) if isinstance(base, str) else arb(to_fmpq(base)).log()
            # The declared error is relative to the truth, and this one to the answer.
            self._spread = (
                1 + arb(0, to_fmpq(relative_error / (1 - relative_error))) if relative_error else None
            )
            self._noise = arb(0, to_fmpq(noise / (1 - relative_error))) if noise else None

    def scope(self) -> AbstractContextManager[Any]:
        return workprec(self._bits)

    def number(self, value: fmpq) -> arb:
        return arb(value)

    def read(self, answer: Answer) -> arb:
        ball = (
            arb(answer.numerator) / answer.denominator
            if type(answer) is Fraction
            else to_arb(answer, self._bits)
        )
        if self._spread is not None:
            ball *= self._spread
        return ball if self._noise is None else ball + self._noise

    def same(self, a: arb, b: arb) -> bool:
        return a.overlaps(b)

    def size(self, a: arb) -> arb:
        return a.abs_lower() if a.is_finite() else arb(0)

    def matrix(self, rows: Sequence[Sequence[Any]]) -> arb_mat:
        return arb_mat([list(row) for row in rows])

    def decode(self, outputs: Sequence[arb], baseline: arb, degree: int | None = None) -> list[Pole]:
        """Without `degree`, as many poles as the enclosures prove to exist."""
        samples = len(outputs)
        if not samples:
            return []
        moments = (_differences(samples) * arb_mat(samples, 1, outputs)).entries()
        # A constant cancels from every moment but the last, so the baseline's error touches only that one.
        moments[-1] -= baseline * math.factorial(samples - 1)

        degrees = range(samples // 2, -1, -1) if degree is None else [degree]
        annihilator = next((found for k in degrees if (found := recurrence(moments, k))), None)
        if annihilator is None:
            raise Unresolved("a probe's interpolation system is too close to singular")
        order = len(annihilator) - 1
        for shift in range(order, samples - order):
            if not sum((a * b for a, b in zip(annihilator, moments[shift:])), arb(0)).contains(0):
                raise Unresolved("a probe's answers need more poles than can be resolved")
        return self._poles(annihilator, moments) if order else []

    def _poles(self, annihilator: list[arb], moments: list[arb]) -> list[Pole]:
        try:
            found = atoms(annihilator, moments, tight=self._tight)
        except NonRealRoot:
            raise Contradiction(_NOT_POSITIVE) from None
        if found is None:
            raise Unresolved("two poles of a probe cannot be told apart")
        samples, poles = len(moments), []
        scale = arb.fac_ui(samples - 1)
        for node, weight in found:
            ratio = node + 1
            if not ratio > 0:
                raise (
                    Contradiction(_NOT_POSITIVE)
                    if ratio <= 0
                    else Unresolved("a softmax weight is too small")
                )
            poles.append(
                Pole(ratio.log() / self.log_base, weight * (ratio + 1).rising(samples) / (scale * ratio))
            )
        return poles

    def total(self, outputs: Sequence[arb], baseline: arb, poles: Sequence[Pole]) -> arb:
        """Far tighter than adding the values, whose errors nearly cancel; later baselines rest on it.

        For any polynomial Q of degree at most n/2, the n-th difference of Q(m)²·R(m) over m = 0..n is
        n!·Σ c·Q(−r)²/((r + 1)…(r + n)). Near the true denominator, that is second order in the errors.
        """
        n, ratios = len(outputs), [self.ratio(pole) for pole in poles]

        def squared(m: Any) -> arb:
            value = math.prod((m + ratio.mid() for ratio in ratios), start=arb(1))
            return value * value

        rest = sum((pole.value * squared(-r) / (r + 1).rising(n) for pole, r in zip(poles, ratios)), arb(0))
        weights = [(-1) ** m * math.comb(n, m) * squared(m) for m in range(1, n + 1)]
        known = sum((w * output for w, output in zip(weights, outputs)), -baseline * sum(weights))
        return (math.factorial(n) * rest - known) / squared(0)

    def ratio(self, pole: Pole) -> arb:
        """base^logit."""
        return (pole.logit * self.log_base).exp()  # type: ignore[no-any-return]


@lru_cache(maxsize=4)
def _differences(samples: int) -> arb_mat:
    return arb_mat(fmpz_mat(difference_rows(samples)))
