"""The leverage-score model of Gu, Song and Yin."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq_mat, fmpz_mat, nmod_mat

from exactattn._limits import check_bits, describe
from exactattn.arrays import Array, array
from exactattn.arrays.elimination import inverse
from exactattn.errors import InputError
from exactattn.models.outcome_model import OutcomeModel, all_rational
from exactattn.numbers import as_typed, scalars, to_fmpq, to_fraction, to_text, vector
from exactattn.numbers.integer_form import IntegerForm
from exactattn.numbers.reading import items

_PRIME = 2**61 - 1


class Leverage(OutcomeModel):
    """Answers a query s with outcome i with probability Π_ii / d, the i-th leverage score over d.

    Π = A_s (A_sᵀA_s)⁻¹ A_sᵀ, where A_s has the rows of `A` *divided* by the entries of s. `A` must
    have rank d; a flat sequence is one column. Rational input gives rational probabilities.

    >>> model = Leverage([[1, 0], [0, 1], [1, 1]])
    >>> model([1, 1, 2])
    (Fraction(5, 12), Fraction(5, 12), Fraction(1, 6))
    >>> model(squares=[1, 1, 2])  # s₃ = √2
    (Fraction(3, 8), Fraction(3, 8), Fraction(1, 4))
    """

    def __init__(self, A: Any) -> None:
        super().__init__(A)
        if self.outcomes < self.dim:
            raise InputError(f"A has {self.outcomes} rows, so its rank is below its {self.dim} columns")
        if all_rational(self.A) and (found := rank(self.A)) < self.dim:
            raise InputError(f"A has rank {found}, but a leverage model needs rank {self.dim}, its width")

    def __call__(self, s: Any = None, *, squares: Any = None, bounds: Any = None) -> Array:
        """The distribution at `s`, or at the s whose squares are `squares`.

        With `bounds=(c, C)`, a query with some s_i² outside [c, C] is an error.
        """
        if (s is None) == (squares is None):
            raise InputError("give the query once: either as s or as squares")
        name = "s" if squares is None else "squares"
        entries = scalars(s if squares is None else squares, name)
        if len(entries) != self.outcomes:
            raise InputError(f"the query {name} has {len(entries)} entries, but A has {self.outcomes} rows")
        divisors = [entry * entry for entry in entries] if squares is None else entries
        _check_query(divisors, name, bounds)
        weights = [1 / divisor for divisor in divisors]
        scores = _rational_scores if all_rational([*self.A, weights]) else _general_scores
        return Array.of((self.outcomes,), [score / self.dim for score in scores(self.A, weights)])


def rank(rows: Sequence[Sequence[Fraction]]) -> int:
    integers = IntegerForm.of(rows).numerators
    # Rank can only drop modulo a prime, so full rank there settles the common case quickly.
    quick = int(nmod_mat(integers, _PRIME).rank())
    return quick if quick == min(len(rows), len(rows[0])) else int(integers.rank())


def read_bounds(bounds: Any) -> tuple[Fraction, Fraction]:
    ends = vector([as_typed(end) for end in items(bounds, "bounds", "numbers")], "bounds")
    if len(ends) != 2:
        raise InputError(f"bounds must be a pair (c, C) with c ≤ s_i² ≤ C, not {describe(bounds)}")
    if not 0 < ends[0] <= ends[1]:
        raise InputError(f"bounds (c, C) need 0 < c ≤ C; got c = {to_text(ends[0])}, C = {to_text(ends[1])}")
    return ends[0], ends[1]


def _check_query(squares: Sequence[Any], name: str, bounds: Any) -> None:
    for i, square in enumerate(squares):
        if isinstance(square, Fraction) and square <= 0:
            fault = "negative, which no square is" if square else "zero, and a row cannot be divided by zero"
            raise InputError(f"{name}[{i}] is {fault}")
    if bounds is not None:
        least, most = read_bounds(bounds)
        for i, square in enumerate(squares):
            if not least <= square <= most:
                shown = to_text(square) if isinstance(square, Fraction) else square
                limits = f"[{to_text(least)}, {to_text(most)}]"
                raise InputError(f"the query is outside its bounds: s[{i}]² = {shown} is not in {limits}")


def _rational_scores(rows: Sequence[Sequence[Fraction]], weights: Sequence[Fraction]) -> list[Fraction]:
    # Scores ignore a common factor of A and one of the weights, so both can be made integers.
    A = IntegerForm.of(rows).numerators
    table, factors = A.tolist(), IntegerForm.column(weights).numerators.entries()
    weighted = [[factor * entry for entry in row] for factor, row in zip(factors, table)]
    gram = A.transpose() * fmpz_mat(weighted)
    check_bits(A.ncols() * max(entry.bit_length() for entry in gram.entries()), "a leverage score")
    adjugate, denominator = fmpq_mat(gram).inv().numer_denom()
    return [
        to_fraction(to_fmpq(sum(x * y for x, y in zip(solved, row))) / denominator)
        for solved, row in zip((A * adjugate).tolist(), weighted)
    ]


def _general_scores(A: Array, weights: Sequence[Any]) -> Array:
    weighted = A * array(weights)[:, None]
    return ((weighted @ inverse(A.T @ weighted)) * A).sum(axis=1)  # type: ignore[no-any-return]
