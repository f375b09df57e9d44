"""The decoder for exact answers in a rational base: interpolate, factor, take integer logarithms."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from typing import Any

from flint import arb, fmpq, fmpq_mat

from exactattn.algebra.kernels import fit_rational
from exactattn.numbers import to_fmpq, workprec
from exactattn.recovery.answers import Answer
from exactattn.recovery.failures import Contradiction
from exactattn.recovery.interpolate.arithmetic import Pole
from exactattn.recovery.interpolate.modular_guess import ModularGuesser


class RationalArithmetic:
    is_exact = True

    def __init__(self, base: Fraction) -> None:
        self._base = to_fmpq(base)
        self._guesser = ModularGuesser(self._base)

    def scope(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def number(self, value: fmpq) -> fmpq:
        return value

    def read(self, answer: Answer) -> fmpq:
        return to_fmpq(answer)

    def same(self, a: fmpq, b: fmpq) -> bool:
        return a == b

    def size(self, a: fmpq) -> fmpq:
        return abs(a)

    def matrix(self, rows: Sequence[Sequence[Any]]) -> fmpq_mat:
        return fmpq_mat([list(row) for row in rows])

    def decode(
        self, probes: Sequence[Sequence[fmpq]], baseline: fmpq, degree: int | None = None
    ) -> list[list[Pole]]:
        """Heads whose logits coincide come back as one pole, so there may be fewer than expected."""
        return [self._poles(outputs, baseline) for outputs in probes]

    def _poles(self, outputs: Sequence[fmpq], baseline: fmpq) -> list[Pole]:
        responses, most = [output - baseline for output in outputs], len(outputs) // 2
        if not any(responses):
            return []
        if guess := self._guesser.poles(responses):
            return guess
        fit = fit_rational([fmpq(m) for m in range(1, len(outputs) + 1)], responses, most - 1, most)
        if fit is None or fit[0].degree() >= fit[1].degree():
            raise Contradiction("a probe's answers fit no sum of simple poles")
        numerator, denominator = fit
        roots = [root for root, _ in denominator.roots()]
        if len(roots) < denominator.degree() or any(root >= 0 for root in roots):
            raise Contradiction("a probe's poles are not distinct negative rationals")
        slope = denominator.derivative()
        return [Pole(self._logarithm(-root), -numerator(root) / (slope(root) * root)) for root in roots]

    def total(self, outputs: Sequence[fmpq], baseline: fmpq, poles: Sequence[Pole]) -> fmpq:
        return sum((pole.value for pole in poles), fmpq(0))

    def _logarithm(self, ratio: fmpq) -> fmpq:
        with workprec(128 + self._base.height_bits()):
            exponent = (arb(ratio).log() / arb(self._base).log()).unique_fmpz()
        # The size test comes first: a base near 1 would make the power enormous.
        fits = exponent is not None and abs(exponent) * (self._base.height_bits() - 1) <= ratio.height_bits()
        if exponent is None or not fits or self._base ** int(exponent) != ratio:
            raise Contradiction("a pole is not an integer power of the base")
        return fmpq(exponent)
