"""Numerical reasons not to spend work on a goal. A wrong one costs a proof, and never soundness."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from proofs_check.checker.signs import NONZERO, ZERO, Signs
from proofs_check.checker.terms import Atom, Poly
from proofs_check.tactics.facts import Fact, atoms_in, unknowns
from proofs_check.tactics.samples import Column, Points, Samples

_MOST_UNKNOWNS, _MOST_TERMS = 3, 60
_ZOOMS, _CLOUD = 18, 96
_TRANSCENDENTAL = ("exp", "log", "sin", "cos", "erf", "xlogx")


def weak_spot(samples: Samples, facts: Sequence[Fact], f: Poly, wanted: Signs) -> dict[Atom, Fraction] | None:
    """A point well inside the hypotheses at which f has a wrong sign, or is zero though it must not be."""
    forms = [f, *(fact.form for fact in facts)]
    variables, draws = unknowns(*forms), np.random.default_rng(0)
    if not 0 < len(variables) <= _MOST_UNKNOWNS or len(f) > _MOST_TERMS or wanted == ZERO:
        return None
    if any(fact.signs == ZERO for fact in facts) or not len(samples):
        return None

    def cloud(centre: Points, size: float) -> Points:
        moves = draws.uniform(-size, size, (len(variables), _CLOUD)) * (np.arange(_CLOUD) > 0)
        return Points({x: centre.columns[x] + move for x, move in zip(variables, moves)}, _CLOUD)

    def lowest(points: Points) -> Points:
        value = points.values(f)[0]
        is_inside = np.all([np.isfinite(value), *map(points.meet, facts)], axis=0)
        height = np.where(is_inside, abs(value) if wanted == NONZERO else value, np.inf)
        return points.rows(np.argmin(height, keepdims=True))

    best = lowest(samples.at(*forms))
    for zoom in range(_ZOOMS):
        if wanted != NONZERO and best.signs(f)[0] == -1:
            return {x: Fraction(best.columns[x][0]) for x in variables}
        best = lowest(cloud(best, 5.0**-zoom))
    # A function that only saturates, or is zero only at the edge of the hypotheses, does not count.
    near, around = cloud(best, 1e-3), cloud(best, 0.05)
    is_inside = all(len(set(near.signs(g))) == 1 for g, _ in facts)
    is_isolated = (np.nan_to_num(around.signs(f)) != 0).mean() > 0.7
    if 0 in wanted or best.signs(f)[0] != 0 or not is_inside or not is_isolated:
        return None
    return {x: Fraction(best.columns[x][0]) for x in variables}


class _Loosened(Points):
    """Each transcendental function is off by some factor."""

    def __init__(self, points: Points) -> None:
        super().__init__(points.columns, points.count)
        self._draws = np.random.default_rng(0)

    def function(self, x: Atom) -> tuple[Column, Column]:
        value, error = super().function(x)
        if x.kind not in _TRANSCENDENTAL or not x.free:
            return value, error
        sizes = np.array([0.5, 0.1, 0.01])[np.arange(self.count) % 3]
        return value * np.exp(sizes * self._draws.normal(size=self.count)), error


def needs_more_than(samples: Samples, facts: Sequence[Fact], f: Poly) -> bool:
    """Whether f can be negative if nothing is known of its functions but their signs and these facts."""
    forms = [f, *(fact.form for fact in facts)]
    if not any(x.kind in _TRANSCENDENTAL and x.free for x in atoms_in(f)):
        return False
    points = _Loosened(samples.at(*forms))
    return bool(np.all([points.signs(f) == -1, *map(points.meet, facts)], axis=0).any())
