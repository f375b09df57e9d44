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
STRICT_SHARES = (0.0, 1e-2, 1e-6)  # of the goal's least coefficient, that strict columns are asked to carry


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
    for share in STRICT_SHARES if is_strict else [0.0]:
        spend(500 + 2 * len(entries))
        result = optimize.linprog(
            [column.cost * (not (is_strict and column.is_strict)) for column in columns],
            A_ub=[[-float(column.is_strict) for column in columns]],
            b_ub=[-share],
            A_eq=matrix,
            b_eq=wanted / scale,
            method="highs-ds",
            options={"maxiter": MAX_ITERATIONS},
        )
        if result.status != 0 and not share:
            return None
        if result.status == 0:
            used = np.flatnonzero(result.x > 1e-10)
            chosen = [columns[k] for k in used.tolist()]
            weights = _exact(goal, chosen, result.x[used] * scale)
            if weights is not None and (
                not is_strict or any(w and c.is_strict for w, c in zip(weights, chosen))
            ):
                return combination([(w, column.fact()) for w, column in zip(weights, chosen) if w])
    return None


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


def _exact(goal: Poly, columns: list[Column], guesses: Sequence[float]) -> list[Fraction] | None:
    """Weights that the equations leave free are rounded from the guesses."""
    tables = [*(column.terms for column in columns), goal.terms]
    rows = {monomial for table in tables for monomial in table}
    numbers = ([table.get(monomial, 0) for table in tables] for monomial in rows)
    reduced, rank = fmpq_mat([[fmpq(c.numerator, c.denominator) for c in row] for row in numbers]).rref()
    weights = [Fraction(f"{guess:.2g}") for guess in guesses]
    for row in reduced.tolist()[:rank]:
        *coefficients, wanted = (Fraction(int(c.p), int(c.q)) for c in row)
        if not any(coefficients):
            return None
        pivot = next(k for k, c in enumerate(coefficients) if c)
        weights[pivot] = wanted - sum(c * w for c, w in zip(coefficients[pivot + 1 :], weights[pivot + 1 :]))
    return weights if min(weights, default=0) >= 0 else None
