"""Points at which all that is known holds, in floating point. They steer the search, and prove nothing."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from proofs_check.checker.context import Context
from proofs_check.checker.limits import Number, spend
from proofs_check.checker.logic import Comparison, Truth
from proofs_check.checker.reals import form_of
from proofs_check.checker.signs import ZERO, Signs
from proofs_check.checker.terms import Atom, Poly, term
from proofs_check.tactics.facts import FUNCTIONS, Fact, all_facts, bounds, unknowns

Column = Any  # an array with a number for each point

_DRAWN, _KEPT, _ENOUGH = 1024, 384, 48
_ROUNDING = 1e-12
_NEWTON_STEPS = 12
_SCALES = (0.125, 1.0, 1.0, 2.0, 4.0, 12.0)


def as_float(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


class Points:
    """Values of forms at given values of the unknowns, each with an estimate of its rounding error."""

    def __init__(self, columns: dict[Atom, Column], count: int) -> None:
        self.columns, self.count = columns, count
        self._atoms: dict[Atom, tuple[Column, Column]] = {}  # with the relative error

    def values(self, f: Poly) -> tuple[Column, Column]:
        spend(2 * len(f))
        value, error = np.zeros(self.count), np.zeros(self.count)
        with np.errstate(all="ignore"):
            for monomial, coefficient in f:
                product, relative = as_float(coefficient), _ROUNDING
                for x, exponent in monomial:
                    base, slack = self._atom(x)
                    product = product * (base if exponent == 1 else base ** as_float(exponent))
                    relative = relative + abs(as_float(exponent)) * slack
                value += product
                error += abs(product) * relative + 1e-250
        return value, error

    def signs(self, f: Poly) -> Column:
        """±1 where the sign is clear, 0 where it is not, and NaN where f is undefined or too large."""
        value, error = self.values(f)
        is_finite = np.isfinite(value) & np.isfinite(error)
        return np.where(is_finite, np.sign(value) * (abs(value) > error), np.nan)

    def _atom(self, x: Atom) -> tuple[Column, Column]:
        if x.kind not in FUNCTIONS:
            return self.columns[x], 0.0
        if x not in self._atoms:
            value, error = self.function(x)
            self._atoms[x] = value, np.where(error < 1e-200, 0.0, error / abs(value))
        return self._atoms[x]

    def function(self, x: Atom) -> tuple[Column, Column]:
        if x.kind in ("integer", "pi"):
            return np.float64(as_float(x.args[0]) if x.args else math.pi), 0.0
        if x.kind == "log":
            value, relative = self._atom(x.args[0])
            return np.log(value), relative + _ROUNDING
        if x.kind == "max":
            values, errors = zip(*map(self.values, x.args))
            return np.max(values, axis=0), np.max(errors, axis=0)
        value, error = self.values(x.args[0])
        match x.kind:
            case "exp":
                power = np.where(abs(value) < 300, np.exp(value), np.nan)
                return power, power * error
            case "sign":
                is_clear = (abs(value) > error) | (value == 0)
                return np.where(is_clear, np.where(value > 0, 1.0, -1.0), np.nan), 0.0
            case "xlogx":
                return special.xlogy(value, value), 50 * error
            case "sin" | "cos" | "erf":
                return {"sin": np.sin, "cos": np.cos, "erf": special.erf}[x.kind](value), error + _ROUNDING
        return value, error

    def meet(self, fact: Fact) -> Column:
        """A weak inequality that holds only within rounding does not count, unless the point is simple."""
        signs = self.signs(fact.form)
        is_sure = fact.form.depth == 1 or (signs != 0) | self.are_simple(fact.form)
        if fact.signs == ZERO:  # Far out, or very near zero, a function can meet it by rounding alone.
            sizes = [abs(self.columns[x]) for x in unknowns(fact.form)]
            is_moderate = np.all([(size == 0) | ((size > 0.01) & (size < 4)) for size in sizes], axis=0)
            return self.solve(fact.form) & (is_moderate | (fact.form.depth == 1))
        return np.isin(signs, list(fact.signs)) & is_sure

    def solve(self, f: Poly) -> Column:
        """Where f is zero so nearly that whatever follows from that is zero within rounding."""
        value, error = self.values(f)
        return abs(value) <= error / 2000

    def are_simple(self, f: Poly) -> Column:
        """Where the unknowns of f are small halves."""
        columns = np.array([np.zeros(self.count), *(self.columns[x] for x in unknowns(f))])
        return ((abs(columns) <= 2) & (np.round(2 * columns) == 2 * columns)).all(axis=0)

    def rows(self, chosen: Column) -> Points:
        return Points({x: column[chosen] for x, column in self.columns.items()}, len(chosen))


class Samples:
    """Seeded points in a context. Sums and entries of vectors of any length count as unknowns."""

    def __init__(
        self,
        context: Context,
        conditions: Sequence[Truth] = (),
        indices: Sequence[Atom] = (),
        derived: Container[tuple[Poly, Number]] = (),
    ) -> None:
        self._context, self._conditions, self._indices, self._derived = context, conditions, indices, derived
        self._draws = np.random.default_rng(0)

    def __len__(self) -> int:
        return self._points.count

    def at(self, *forms: Poly) -> Points:
        """The points, with values for all unknowns of these forms."""
        return self._extended(self._points, forms)

    def seen(self, f: Poly) -> Signs:
        """The signs that f clearly takes. Zero is never clear."""
        signs = self.at(f).signs(f)
        return frozenset(sign for sign in (-1, 1) if (signs == sign).any())

    def allow(self, f: Poly, wanted: Signs) -> bool:
        return self.seen(f) <= wanted

    def holds(self, truth: Truth) -> Column:
        return self._holds(self._points, truth)

    def failure(self, f: Poly, wanted: Signs) -> dict[Atom, Fraction] | None:
        """A point at which f clearly has a sign that is not wanted."""
        points = self.at(f)
        rows = np.flatnonzero(np.isin(points.signs(f), list({-1, 1} - wanted)))
        columns = {x: column for x, column in points.columns.items() if np.isfinite(column[rows]).all()}
        found = [{x: Fraction(column[row]) for x, column in columns.items()} for row in rows]
        return min(found, key=lambda point: sum(v.denominator for v in point.values()), default=None)

    def tie(self, f: Poly) -> dict[Atom, Fraction] | None:
        """A simple point at which f seems to be zero."""
        points = self.at(f)
        rows = np.flatnonzero((points.signs(f) == 0) & points.are_simple(f))
        return {x: Fraction(points.columns[x][rows[0]]) for x in unknowns(f)} if len(rows) else None

    @cached_property
    def _points(self) -> Points:
        facts = list(all_facts(self._context, self._indices, self._derived))
        points = self._extended(Points({}, _DRAWN), [fact.form for fact in facts])
        for spread in (0.5, 0.25, 0.125, 0.03125, 0):
            points = _on_surface(points, [fact.form for fact in facts if fact.signs == ZERO])
            met = [points.meet(fact) for fact in facts] + [self._holds(points, c) for c in self._conditions]
            misses = len(met) - np.sum(met, axis=0) if met else np.zeros(points.count)
            if (misses == 0).sum() >= _ENOUGH or not spread:
                break
            points = self._around(points.rows(np.flatnonzero(misses == misses.min())), spread)
        return points.rows(np.flatnonzero(misses == 0)[:_KEPT])

    def _around(self, best: Points, spread: float) -> Points:
        """The best points so far, and others that share some coordinates with them or lie near."""
        points = best.rows(np.arange(_DRAWN) % best.count)
        is_new = np.arange(_DRAWN) >= min(best.count, _ENOUGH)
        for x, column in points.columns.items():
            moved = column + spread * (self._draw(x, _DRAWN) - column)
            points.columns[x] = np.where(is_new & (self._draws.random(_DRAWN) < 0.6), moved, column)
        return points

    def _extended(self, points: Points, forms: Sequence[Poly]) -> Points:
        for x in unknowns(*forms):
            if x not in points.columns:
                points.columns[x] = self._draw(x, points.count)
        return points

    def _draw(self, x: Atom, count: int) -> Column:
        """Binary fractions at a scale that each point shares; at every fifth, whole numbers and ends."""
        spend(40)
        low, high = (None if end is None else as_float(end) for end in bounds(self._context, term([(x, 1)])))
        row = np.arange(count)
        is_round = row % 5 == 0
        if low is not None and high is not None:
            share = self._draws.integers(1, 2**12, count) / 2**12
            values = low + (high - low) * np.where(is_round, np.round(2 * share) / 2, share)
        else:
            size = np.round(self._draws.normal(size=count) * np.array(_SCALES)[row % 6] * 2**10) / 2**10
            size = np.where(is_round, np.round(size), size)
            values = low + abs(size) if low is not None else size if high is None else high - abs(size)
        if x.kind == "same" or x.is_index or (x.kind == "variable" and x.args[2] == "length"):
            values = np.round(values)
        return np.where(np.isin(np.sign(values), list(self._context.range(x)[0])), values, np.nan)

    def _holds(self, points: Points, truth: Truth) -> Column:
        if truth.verdict is not None:
            return np.full(points.count, truth.verdict)
        if isinstance(truth, Comparison):
            f = form_of(self._context, truth.gap)
            return self._extended(points, [f]).meet(Fact(f, truth.wanted))
        if not isinstance(truth.members, list):
            return np.full(points.count, True)
        return (np.all if truth.every else np.any)([self._holds(points, m) for m in truth.members], axis=0)


def _cleaned(column: Column) -> Column:
    return np.where(abs(column) < 1e-9, 0.0, column)


def _on_surface(points: Points, equations: list[Poly]) -> Points:
    """Newton's method, with the shortest step towards each equation in turn."""
    for _ in range(_NEWTON_STEPS * len(equations)):
        if all(points.solve(f).mean() > 0.5 for f in equations):
            break
        for f in equations:
            with np.errstate(all="ignore"):
                value, columns, slopes = points.values(f)[0], points.columns, {}
                for x in unknowns(f):
                    step = 2.0**-24 * (1 + abs(columns[x]))
                    moved = Points({**columns, x: columns[x] + step}, points.count)
                    slopes[x] = (moved.values(f)[0] - value) / step
                share = np.nan_to_num(value / sum(slope**2 for slope in slopes.values()), posinf=0, neginf=0)
                steps = {x: _cleaned(columns[x] - share * slope) for x, slope in slopes.items()}
            points = Points(columns | steps, points.count)
    return points
