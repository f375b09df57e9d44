"""Exact weights with which some forms add up to another."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq_mat

from exactattn.numbers import to_fmpq, to_fraction
from proofs_check.checker.limits import Number, spend
from proofs_check.checker.signs import POSITIVE, ZERO, Signs
from proofs_check.checker.terms import Monomial, Poly
from proofs_check.tactics.polynomials import magnitude

# Presolving can run for minutes on these programmes, with no count of its work.
_OPTIONS = {"maxiter": 20_000, "presolve": False}


def weights_for(f: Poly, columns: Sequence[tuple[Poly, Signs]], wanted: Signs) -> dict[int, Number] | None:
    """By place. Only a zero column gets a negative weight, and a positive f needs a positive column."""
    places = _useful(f, columns)
    forms = [columns[place][0] for place in places]
    if not set(f.terms) <= {monomial for g in forms for monomial in g.terms}:
        return None
    is_free, is_strict = ([columns[place][1] == signs for place in places] for signs in (ZERO, POSITIVE))
    estimate = _estimate(f, forms, is_free, is_strict if wanted == POSITIVE else None)
    if estimate is None:
        return None
    chosen = [k for k in np.argsort(-abs(estimate), kind="stable") if estimate[k]]
    exact = solved(
        f, [forms[k] for k in chosen], [Fraction(estimate[k]).limit_denominator(10**6) for k in chosen]
    )
    if exact is None or any(weight < 0 and not is_free[k] for k, weight in zip(chosen, exact)):
        return None
    if wanted == POSITIVE and not any(weight and is_strict[k] for k, weight in zip(chosen, exact)):
        return None
    return dict(sorted((places[k], weight) for k, weight in zip(chosen, exact) if weight))


def _useful(f: Poly, columns: Sequence[tuple[Poly, Signs]]) -> list[int]:
    """Drops the columns with a term that nothing cancels."""
    places = [place for place, (g, _) in enumerate(columns) if g]
    while True:
        spend(len(places))
        offered = {(m, c < 0) for m, c in f}
        for g, signs in (columns[place] for place in places):
            offered.update((m, c > 0) for m, c in g)
            offered.update((m, c < 0) for m, c in (g if signs == ZERO else ()))
        kept = [place for place in places if all((m, c < 0) in offered for m, c in columns[place][0])]
        if len(kept) == len(places):
            return kept
        places = kept


def _estimate(f: Poly, forms: list[Poly], is_free: list[bool], is_strict: list[bool] | None) -> Any:
    from scipy import optimize, sparse

    rows: dict[Monomial, int] = {}
    sizes = [max(map(magnitude, g.terms.values())) for g in (*forms, f)]
    entries = [
        (float(c / sizes[k]), rows.setdefault(m, len(rows)), k)
        for k, g in enumerate((*forms, f))
        for m, c in g
    ]
    spend(1500 + 4 * len(entries))
    values, row, column = zip(*entries)
    matrix = sparse.csc_array((values, (row, column)))
    free = np.flatnonzero(is_free)
    A, b = sparse.hstack([matrix[:, :-1], -matrix[:, free]]), matrix[:, [-1]].toarray().ravel()
    strict = np.concatenate([is_strict or np.zeros(len(forms)), np.zeros(len(free))])

    def solution(costs: Any, least: float, most: float) -> Any:
        limits = {"A_ub": [-strict, strict], "b_ub": [-least, most]} if is_strict else {}
        found = optimize.linprog(costs, A_eq=A, b_eq=b, method="highs-ds", options=_OPTIONS, **limits)
        spend(found.nit * (8 + len(entries) // 300))
        return found.x if found.status == 0 else None

    costs = np.array([len(forms[k]) for k in (*range(len(forms)), *free)], dtype=float)
    x = solution(costs, 0, 1e9)
    if x is not None and is_strict is not None and strict @ x < 1e-9:
        most = solution(-strict, 0, 1e3)
        x = solution(costs, strict @ most / 2, 1e9) if most is not None and strict @ most > 1e-9 else None
    if x is None:
        return None
    x[free] -= x[len(forms) :]
    return np.array(
        [x[k] * float(sizes[-1] / sizes[k]) if abs(x[k]) > 1e-13 else 0 for k in range(len(forms))]
    )


def solved(f: Poly, forms: Sequence[Poly], guesses: Sequence[Fraction]) -> list[Fraction] | None:
    """Weights for f = Σ weight·form. Where the forms are dependent, the later ones keep their guesses."""
    rows = {m: row for row, m in enumerate(dict.fromkeys(m for g in (f, *forms) for m in g.terms))}
    spend(len(rows) * len(forms) // 20)
    matrix = fmpq_mat(len(rows), len(forms) + 1)
    for k, g in enumerate((*forms, f)):
        for monomial, coefficient in g:
            matrix[rows[monomial], k] = to_fmpq(coefficient)
    reduced, rank = matrix.rref()
    weights = list(guesses)
    for entries in reduced.tolist()[:rank]:
        pivot, *others = (k for k, entry in enumerate(entries) if entry)
        if pivot == len(forms):
            return None
        weights[pivot] = to_fraction(entries[-1]) - sum(
            to_fraction(entries[k]) * guesses[k] for k in others if k < len(forms)
        )
    return weights
