"""From a failure to a short and readable one."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from proofs_check.search.points.equations import Solver, equations_in
from proofs_check.search.points.hunting import Hunt, Suspect
from proofs_check.search.points.layouts import Block, Layout, Point
from proofs_check.search.points.patterns import simple_points
from proofs_check.search.points.rounding import clutter, coarse_points, roundings
from proofs_check.search.points.terrain import Terrain
from proofs_check.stating.running import Status

_WORK_FOR_A_LENGTH = 40_000
_WORK_TO_SIMPLIFY = 400_000
_SCREENED = 3
_PARTS = (2, 3, 4, 5, 10, 20, *(10**k for k in range(2, 13)))


def shortened(suspect: Suspect, terrain: Terrain, hunt_at: Callable[[Layout], Hunt]) -> Suspect:
    """Drop rows while it still fails, and search again where dropping alone does not do."""
    for name in (x.name for x in suspect.layout.variables if x.kind == "length"):
        step = suspect.layout.fixed[name] // 2
        while (step := min(step, suspect.layout.fixed[name] - 1)) and terrain.within(np.inf):
            layout, points = _without_rows(suspect, name, step)
            found = _first_alike(suspect._replace(layout=layout), points, terrain)
            if found is None and suspect.status is not Status.ERROR:
                hunt = hunt_at(layout)
                searches = [hunt.patterns(_WORK_FOR_A_LENGTH / 4), hunt.equations(_WORK_FOR_A_LENGTH / 4)]
                if points:
                    searches.append(hunt.descent(_WORK_FOR_A_LENGTH, "ends", layout.batch(points)))
                searches.append(hunt.descent(_WORK_FOR_A_LENGTH))
                found = next((x for x in itertools.chain(*searches) if x.status is Status.FALSE), None)
            suspect, step = (suspect, step // 2) if found is None else (found, step)
    return suspect


def _without_rows(suspect: Suspect, name: str, count: int) -> tuple[Layout, list[Point]]:
    length = suspect.layout.fixed[name]
    layout, points = suspect.layout.at(**{name: length - count}), []
    for start in sorted({*np.linspace(0, length - count, 9).astype(int).tolist()}, reverse=True):
        rows = [*range(start), *range(start + count, length)]
        point = [suspect.point[k] for k in suspect.layout.kept(name, rows)]
        for block in (x for x in layout.blocks if x.variable.kind == "index" and x.variable.length == name):
            old = point[block.span.start]
            point[block.span.start] = Fraction(rows.index(int(old)) if old in rows else 0)
        points.append(tuple(point))
    return layout, list(filter(layout.holds, dict.fromkeys(points)))


def _first_alike(suspect: Suspect, points: Sequence[Point], terrain: Terrain) -> Suspect | None:
    """The first of the points that fails as the suspect does. Where floats see that clearly, they decide."""
    if not points:
        return None
    layout = suspect.layout
    survey = terrain.survey(layout, layout.batch(points))
    is_error = suspect.status is Status.ERROR
    doubtful = np.flatnonzero(survey.is_undefined | (survey.fails if not is_error else survey.holds < 0))
    screened = 0
    for k in doubtful.tolist():
        if not is_error and survey.fails_clearly[k]:
            return Suspect(layout, points[k], Status.FALSE)
        if (screened := screened + 1) <= _SCREENED:
            status = terrain.status(layout, points[k])
            if status is suspect.status and (status is not Status.OPEN or survey.fails[k]):
                return Suspect(layout, points[k], status)
    return None


def simplified(suspect: Suspect, terrain: Terrain) -> Suspect:
    """Give whole variables, then equal entries, then single entries simpler values, until none will do."""
    limit, layout, before = terrain.spent + _WORK_TO_SIMPLIFY, suspect.layout, None
    equations = equations_in(terrain.statement.hypotheses)

    measure = partial(_clutter, layout)

    def spend() -> bool:
        terrain.charge_exact(layout)
        return terrain.within(limit)

    def improved(points: Iterable[Point], *, solves: bool = False) -> Suspect:
        if solves and equations:
            points = list(points)
            points += filter(None, map(solver, sorted(points, key=measure)[:_SCREENED]))
        bound = measure(suspect.point)
        ranked = sorted((key, point) for point in points if (key := measure(point)) < bound)
        ranked = [pair for pair in ranked if layout.holds(pair[1])]
        terrain.spent += 2 * layout.size * len(ranked)
        return _first_alike(suspect, [point for _, point in ranked], terrain) or suspect

    solver = Solver(equations, layout, spend)
    if equations:
        solver(suspect.point)  # It remembers the solution.
    alike = [x for x in layout.blocks if x.shape and x.variable.kind == "real"]
    while suspect.point != before and terrain.within(limit):
        before = suspect.point
        suspect = improved(coarse_points(layout, layout.batch([before])[:, 0]))
        for blocks in (alike, *([block] for block in layout.blocks)):
            suspect = improved(_transformed(suspect.point, blocks))
        for places in _groups(suspect.point, layout):
            if not terrain.within(limit):
                break
            value, domain = suspect.point[places[0]], layout.domains[places[0]]
            values = {*simple_points(domain), *roundings(value, domain), *suspect.point[:8]}
            simpler = [x for x in values if clutter(x) < clutter(value) and domain.holds(x)]
            moves = (_with(suspect.point, dict.fromkeys(places, x)) for x in sorted(simpler, key=clutter))
            suspect = improved(moves, solves=True)
    return suspect


def _clutter(layout: Layout, point: Point) -> tuple[int, ...]:
    shown = list(point)
    for block in (x for x in layout.blocks if x.variable.kind == "simplex"):
        for row in block.places.reshape(-1, block.shape[-1]).tolist():
            total = sum(point[k] for k in row) or 1
            shown[row[0] : row[-1] + 1] = (point[k] / total for k in row)
    keys = list(map(clutter, shown))
    return sum(digits for digits, _ in keys), *(sum(key[k] for _, key in keys) for k in range(3))


def _with(point: Point, changes: dict[int, Any]) -> Point:
    return tuple(changes.get(k, x) for k, x in enumerate(point))


def _transformed(point: Point, blocks: list[Block]) -> Iterator[Point]:
    """The variables made constant, or shifted or scaled so that an entry is 0 or 1. Weights are rounded."""
    places = [k for block in blocks for k in range(block.span.start, block.span.stop)]
    own = [point[k] for k in places]
    anchors = list(dict.fromkeys([*own[:3], *own[-1:]])) if len(own) > 1 else []
    options = [[x] * len(own) for block in blocks[:1] for x in simple_points(block.domain)[:3]]
    options += [[x - anchor for x in own] for anchor in anchors]
    options += [[x / abs(anchor) for x in own] for anchor in anchors if anchor]
    if blocks and blocks[0].variable.kind == "simplex":
        total, top = sum(own), own.index(max(own))
        for parts, rounded in itertools.product(_PARTS, (math.floor, math.ceil)):
            options.append([Fraction(rounded(x * parts / total)) for x in own])
            options[-1][top] += parts - sum(options[-1])
    return (_with(point, dict(zip(places, entries))) for entries in options)


def _groups(point: Point, layout: Layout) -> list[tuple[int, ...]]:
    """Coordinates that move together: equal ones of all variables, those of one variable, and each alone."""
    groups: list[dict[Any, list[int]]] = [{}, {}, {}]
    for block in layout.blocks:
        for k in range(block.span.start, block.span.stop):
            keys = (point[k], block.domain, k in layout.positions), (point[k], block.span.start), k
            for group, key in zip(groups, keys):
                group.setdefault(key, []).append(k)
    return list(dict.fromkeys(tuple(places) for group in groups for places in group.values()))
