"""Weights with goal = Σ weight·column. HiGHS chooses the columns, and the weights are then found exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import optimize, sparse

from proofs_check.checker.limits import Number, spend
from proofs_check.checker.terms import Monomial, Poly
from proofs_check.tactics.combinations.facts import Fact, combination
from proofs_check.tactics.combinations.samples import as_float

MAX_ITERATIONS = 20_000
STRICT_REWARD = 1e4  # for each unit of weight on a column that is strictly positive


class Column(NamedTuple):
    """A multiple of a fact. Most are never used, so the fact itself is built only on demand."""

    terms: dict[Monomial, Number]
    cost: float
    is_strict: bool
    fact: Callable[[], Fact]


def solve(goal: Poly, columns: Sequence[Column], is_strict: bool) -> Fact | None:
    columns = _useful(goal, columns)
    if not columns or (is_strict and not any(column.is_strict for column in columns)):
        return None
    rows = {m: None for terms in (goal.terms, *(column.terms for column in columns)) for m in terms}
    places = {monomial: place for place, monomial in enumerate(rows)}
    entries = [
        (places[m], k, as_float(c)) for k, column in enumerate(columns) for m, c in column.terms.items()
    ]
    row, place, values = map(np.array, zip(*entries))
    wanted = np.array([as_float(goal.terms.get(monomial, 0)) for monomial in rows])
    if not np.isfinite(values).all() or not np.isfinite(wanted).all():
        return None
    matrix = sparse.csc_matrix((values, (row, place)), (len(rows), len(columns)))
    scale = min(abs(wanted[wanted != 0]), default=1)
    spend(500 + 2 * len(entries))
    result = optimize.linprog(
        [-STRICT_REWARD if is_strict and column.is_strict else column.cost for column in columns],
        A_eq=matrix,
        b_eq=wanted / scale,
        method="highs-ds",
        options={"maxiter": MAX_ITERATIONS},
    )
    chosen = [columns[k] for k in np.flatnonzero(result.x > 1e-10).tolist()] if result.status == 0 else []
    parts = [(weight, column) for weight, column in zip(_exact(goal, chosen), chosen) if weight]
    if not parts or (is_strict and not any(column.is_strict for _, column in parts)):
        return None
    return combination([(weight, column.fact()) for weight, column in parts])


def _useful(goal: Poly, columns: Sequence[Column]) -> Sequence[Column]:
    """Without the columns that have a term which nothing can cancel. Empty if the goal has such a term."""
    signed = [(column, [(m, c > 0) for m, c in column.terms.items()]) for column in columns]
    while True:
        spend(len(signed))
        offered = {pair for _, pairs in signed for pair in pairs}
        if any((monomial, coefficient > 0) not in offered for monomial, coefficient in goal):
            return []
        cancelled = {(m, not up) for m, up in offered} | {(m, c > 0) for m, c in goal}
        kept = [(column, pairs) for column, pairs in signed if cancelled.issuperset(pairs)]
        if len(kept) == len(signed):
            return [column for column, _ in kept]
        signed = kept


def _exact(goal: Poly, columns: list[Column]) -> list[Fraction]:
    """The weights, if there are any that are not negative. Those that the equations leave free are 0."""
    tables = [*(column.terms for column in columns), goal.terms]
    rows = {monomial for table in tables for monomial in table}
    numbers = ([table.get(monomial, 0) for table in tables] for monomial in rows)
    reduced, rank = fmpq_mat([[fmpq(c.numerator, c.denominator) for c in row] for row in numbers]).rref()
    weights = [Fraction(0)] * len(columns)
    for *coefficients, wanted in reduced.tolist()[:rank]:
        pivot = next((k for k, c in enumerate(coefficients) if c), None)
        if pivot is None or wanted < 0:
            return []
        weights[pivot] = Fraction(int(wanted.p), int(wanted.q))
    return weights
