"""The softmax model of Gu, Song and Yin."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, cast

from exactattn.arrays import Array, inner, softmax
from exactattn.errors import InputError
from exactattn.models.outcome_model import OutcomeModel, all_rational
from exactattn.numbers import as_typed, rational, scalars, to_text
from exactattn.numbers.printing import approximation


class SoftmaxWeights(Array):
    """Exact softmax weights that remember their logits, from which likelihood ratios follow cheaply."""

    __slots__ = ("logits",)
    logits: tuple[Fraction, ...]

    @classmethod
    def from_logits(cls, logits: tuple[Fraction, ...]) -> SoftmaxWeights:
        weights = cast(SoftmaxWeights, cls.of((len(logits),), softmax(logits)))
        weights.logits = logits
        return weights

    def __reduce__(self) -> tuple[Any, ...]:
        return SoftmaxWeights.from_logits, (self.logits,)


class Softmax(OutcomeModel):
    """Answers a query x with outcome i with probability p_i = exp(a_i·x) / Σ_j exp(a_j·x).

    `A` has one row a_i for each outcome; a flat sequence is one column. The probabilities are exact.

    >>> model = Softmax([[1, 0], [0, 1], [0, 1]])
    >>> model([2, 2])
    (Fraction(1, 3), Fraction(1, 3), Fraction(1, 3))
    >>> sum(model([1000, 0])[1:]) > 0  # binary64 rounds these weights to zero
    True
    """

    def __call__(self, x: Any, *, energy: Any = None) -> Array:
        """The distribution at `x`. With `energy=E`, a query with ‖x‖₂ > E is an error."""
        query = scalars(x, "x")
        if len(query) != self.dim:
            raise InputError(f"the query x has {len(query)} entries, but A has {self.dim} columns")
        if energy is not None:
            _check_energy(query, read_energy(energy))
        logits = tuple(inner(row, query) for row in self.A)
        return SoftmaxWeights.from_logits(logits) if all_rational([logits]) else softmax(logits)


def read_energy(energy: Any) -> Fraction:
    limit = rational(as_typed(energy), "energy")
    if limit < 0:
        raise InputError(f"energy limits the norm of a query, so it cannot be negative; got {to_text(limit)}")
    return limit


def _check_energy(query: tuple[Any, ...], limit: Fraction) -> None:
    squared = inner(query, query)
    if squared > limit * limit:
        size = f" = {approximation(squared)}" if isinstance(squared, Fraction) else ""
        raise InputError(f"the query is outside the energy limit: ‖x‖²{size} exceeds {to_text(limit)}²")
