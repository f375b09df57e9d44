"""The ways to look for a failure at given lengths. Each yields the points that enclosures do not clear."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.nodes import Node, negation, walk
from proofs_check.search.points.descent import descend
from proofs_check.search.points.equations import Solver, equations_in, vanishing_squares
from proofs_check.search.points.estimates import CLEARLY, SHARP, Floats
from proofs_check.search.points.layouts import Layout, Places, Point
from proofs_check.search.points.lines import Line
from proofs_check.search.points.patterns import Patterns
from proofs_check.search.points.rounding import coarse_points, exact
from proofs_check.search.points.terrain import Survey, Terrain
from proofs_check.stating.running import Status

_SOFTNESS = np.array([SHARP, SHARP, 1e-4, 1.0])  # of the starts in turn
_WEIGHTS = np.array([30, 1000, 200])  # of the hypotheses, likewise
_CLEARANCE = np.array([1e-6, 1e-3, 1e-5, 1e-4, 1e-6])  # by which a start tries to meet them
_STEPS_TO_RETUNE = 4
_MOST_POINTS = 1500
_MOST_STARTS = 24
_SCREENED = 3  # of each kind of suspect in a batch
_LONGEST_UNTIED = 5
_ROUNDS_OF_LINES = 4


class Suspect(NamedTuple):
    layout: Layout
    point: Point
    status: Status  # FALSE, ERROR, or OPEN at what looks like a failing tie


class Hunt:
    """Each method takes the work that it may spend."""

    def __init__(
        self, terrain: Terrain, layout: Layout, patterns: Patterns, draws: np.random.Generator
    ) -> None:
        self._terrain, self._layout, self._patterns, self._draws = terrain, layout, patterns, draws
        self._seen: set[Point] = set()
        self._promising = patterns.simplest(layout)
        self._limit = 0.0
        statement = terrain.statement
        self._equations = equations_in(statement.hypotheses)
        self._conditions = [*statement.hypotheses, statement.conclusion]

    def _allow(self, work: float) -> None:
        self._limit = self._terrain.spent + work

    def _spend_exact(self) -> bool:
        self._terrain.charge_exact(self._layout)
        return self._terrain.within(self._limit)

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._equations, self._layout, self._spend_exact)

    def patterns(self, work: float) -> Iterator[Suspect]:
        self._allow(work)
        layout, count = self._layout, self._terrain.affordable(self._layout, work / 3)
        batch = self._patterns.mixed(layout, min(max(count, 12), _MOST_POINTS))
        self._terrain.spent += batch.size / 10 + 300 * len(layout.blocks)
        axes = self._patterns.axes(layout) if count > 100 else self._patterns.simplest(layout)
        batch = np.hstack([axes[:, : max(count, 1)], batch])
        survey = self._terrain.survey(layout, batch)
        loss = np.where(_extent(batch) < 8, survey.loss(), np.inf)
        self._promising = batch[:, np.argsort(loss, kind="stable")[: 4 * _MOST_STARTS]]
        yield from self._among(batch, survey)

    def _among(self, batch: Floats, survey: Survey) -> Iterator[Suspect]:
        order = np.argsort(_extent(batch), kind="stable")
        is_clear = survey.fails & (survey.holds == -CLEARLY)
        for kind, may_tie in (
            (is_clear, True),
            (survey.fails & ~is_clear, True),
            (survey.is_undefined, False),
        ):
            points = (exact(self._layout, batch[:, k], self._patterns.meant) for k in order[kind[order]][:30])
            fresh = (x for x in points if x is not None and x not in self._seen)
            for number, point in enumerate(itertools.islice(fresh, _SCREENED)):
                if number and not self._terrain.within(self._limit):
                    break
                yield from self._screened(point, may_tie=may_tie)

    def _screened(self, point: Point, *, may_tie: bool) -> Iterator[Suspect]:
        self._seen.add(point)
        status = self._terrain.status(self._layout, point)
        if status in (Status.FALSE, Status.ERROR) or (status is Status.OPEN and may_tie):
            yield Suspect(self._layout, point, status)

    def _exact(self, points: Iterable[Point | None], *, trusts_floats: bool = True) -> Iterator[Suspect]:
        fresh = [x for x in dict.fromkeys(points) if x is not None and x not in self._seen]
        if not fresh:
            return
        survey = self._terrain.survey(self._layout, self._layout.batch(fresh))
        is_doubtful = survey.fails | survey.is_undefined
        if not trusts_floats:
            is_doubtful |= (survey.met > -CLEARLY) & (survey.holds < CLEARLY)
        for number, k in enumerate(np.flatnonzero(is_doubtful)):
            if number >= _SCREENED and not self._terrain.within(self._limit):
                break
            yield from self._screened(fresh[k], may_tie=bool(survey.fails[k]))

    def _simple_points(self, count: int) -> list[Point]:
        batch = np.hstack([self._patterns.simplest(self._layout), self._patterns.mixed(self._layout, count)])
        points = (exact(self._layout, column, self._patterns.meant) for column in batch.T)
        return list(dict.fromkeys(x for x in points if x is not None))

    def equations(self, work: float) -> Iterator[Suspect]:
        """Simple points, moved onto the hypotheses that are equations."""
        self._allow(work)
        for point in self._simple_points(60) if self._equations else ():
            if not self._spend_exact():
                return
            yield from self._exact([self._solver(point)])

    def ties(self, work: float) -> Iterator[Suspect]:
        """Points that floats cannot judge, since the sides agree to fourteen digits or are out of range."""
        self._allow(work)
        points = self._simple_points(24)
        tiny = Fraction(1, 10**40)
        moved = (
            tuple(x + side * (k == 0) for k, x in enumerate(y)) for y in points[:6] for side in (tiny, -tiny)
        )
        mixed = [*points[:6], *self._layout.corners(), *filter(self._layout.holds, moved), *points[:5:-1]]
        yield from self._exact(mixed, trusts_floats=False)

    def needles(self, work: float) -> Iterator[Suspect]:
        """Failures on thin sets: follow lines to where something vanishes, and go on from the best place."""
        self._allow(work)
        statement, layout = self._terrain.statement, self._layout
        places = [k for k in range(layout.size) if k not in layout.positions]
        systems = (equations_in(_disjuncts(statement.conclusion)), vanishing_squares(*self._conditions))
        solvers = [Solver([*self._equations, *x], layout, self._spend_exact) for x in systems if x]
        for start in self._simple_points(6):
            yield from self._exact(solver(start) for solver in solvers)
            point = (self._solver(start) if self._equations else None) or start
            for _ in range(min(len(places), _ROUNDS_OF_LINES)):
                found: list[Point] = []
                for place in self._draws.permutation(places).tolist():
                    if not self._spend_exact():
                        break
                    line = Line(self._conditions, layout, point, {place: Fraction(1)})
                    steps = line.roots()
                    steps += [(a + b) / 2 for a, b in itertools.pairwise(sorted(steps))]
                    found += filter(layout.holds, map(line.at, steps))
                yield from self._exact(found)
                if not self._terrain.within(self._limit):
                    return
                if not found:
                    break
                point = found[self._terrain.survey(layout, layout.batch(found), 1.0).loss().argmin()]

    def descent(self, work: float, tying: str = "ends", starts: Floats | None = None) -> Iterator[Suspect]:
        """Minimise the margin. On a long axis, `tying` says which rows stay equal."""
        self._allow(work)
        layout, terrain = self._layout, self._terrain
        firsts, classes = np.unique(_tied(layout, tying), return_index=True, return_inverse=True)[1:]
        if len(firsts) == len(layout.positions):
            return
        count = min(max(terrain.affordable(layout, work / 50) // (len(firsts) + 6), 2), _MOST_STARTS)
        softness, weights = np.resize(_SOFTNESS, count), np.resize(_WEIGHTS, count)
        clearance, steps = np.resize(_CLEARANCE, count), itertools.count(1)
        shifts = clearance[None]
        failures: list[tuple[Floats, Survey]] = []

        def loss(free: Floats) -> Floats:
            batch = layout.bounded(free[classes])
            survey = terrain.survey(layout, batch, softness)
            if survey.fails_clearly.any():
                failures.append((batch, survey))
            copies = batch.shape[1] // count
            return survey.loss(np.tile(weights, copies), np.tile(shifts, copies))

        def retune(free: Floats) -> bool:
            """The method of multipliers: ask for more of each hypothesis that is still violated."""
            nonlocal shifts
            if not terrain.statement.hypotheses or next(steps) % _STEPS_TO_RETUNE:
                return False
            slacks = terrain.survey(layout, layout.bounded(free[classes]), softness).slacks
            shifts = np.clip(np.nan_to_num(shifts + clearance - slacks), 0, 10 / weights)
            return True

        free = self._starts(count, starts)[firsts]
        for moved in descend(loss, free, retune):
            free = moved
            terrain.spent += 250
            if len(failures) > 8 or not terrain.within(self._limit):  # Deeper failures round more coarsely.
                break
        self._allow(work / 4)
        for batch, survey in failures[-1:]:
            best = np.where(survey.fails_clearly, survey.margin, np.inf).argmin()
            yield from self._exact(coarse_points(layout, batch[:, best]))
            yield from self._among(batch, survey)
        batch = layout.bounded(free[classes])
        losses = terrain.survey(layout, batch, softness).loss(weights)
        if self._equations and losses.min() < -1e-4:  # Only solving them exactly can tell.
            self._allow(work * (1 + layout.size / 10))
        is_strict = any(x.op in ("<", ">", "!=", "not") for x in walk(terrain.statement.conclusion))
        near = 1e-3 if is_strict else -1e-9  # Rounding may make a tie of a near miss.
        for column in (k for k in np.argsort(losses, kind="stable")[:3] if losses[k] < near):
            if not terrain.within(self._limit):
                return
            terrain.spent += 100 * layout.size
            points = coarse_points(layout, batch[:, column])
            yield from self._exact(map(self._solver, points) if self._equations else points)

    def _starts(self, count: int, given: Floats | None) -> Floats:
        """The most promising points, off their ties, and some at random."""
        draws, layout = self._draws, self._layout
        pool = self._promising if given is None else given
        chosen = layout.freed(pool[:, (draws.random(count) ** 2 * pool.shape[1]).astype(int)])
        noise = np.asarray(draws.normal(size=chosen.shape))
        noise[sorted(layout.positions)] = 0
        if given is not None:
            return np.asarray(chosen + noise * 0.01)
        is_random = draws.random(count) < 0.5
        return np.asarray(
            np.where(is_random, noise * draws.choice([0.3, 1, 2], count), chosen + 0.05 * noise)
        )


def _disjuncts(conclusion: Node) -> list[Node]:
    """Conditions that all hold where the conclusion fails, as far as they are plain."""
    if conclusion.op == "or":
        return [part for member in conclusion.args for part in _disjuncts(member)]
    return [negation(conclusion)]


def _extent(batch: Floats) -> Any:
    """For each point, roughly how many digits its entries have before or after the decimal point."""
    with np.errstate(all="ignore"):
        digits = np.where(batch == 0, 0, abs(np.log10(abs(batch))) + 0.1 + (batch < 0) / 100)
    digits += 2 * batch != np.rint(2 * batch)
    return digits.max(0, initial=0) + digits.sum(0) / 1000


def _tied(layout: Layout, tying: str) -> Places:
    """For each coordinate, the one that it copies."""
    parts = []
    for block in layout.blocks:
        places = block.places
        for axis, length in enumerate(block.shape):
            rows = np.arange(length)
            if length > _LONGEST_UNTIED and tying != "none":
                half = np.where(rows > length // 2, length - 1, np.minimum(rows, 1))
                places = places.take(np.minimum(rows, 2) if tying == "ends" else half, axis)
        parts.append(places.ravel())
    return np.concatenate(parts)
