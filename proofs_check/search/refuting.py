"""Points at which a Statement over the reals fails, and points that meet its hypotheses."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.nodes import FALSE
from proofs_check.search.points.hunting import Hunt, Suspect
from proofs_check.search.points.layouts import Layout
from proofs_check.search.points.patterns import Patterns, constants_of
from proofs_check.search.points.rounding import exact
from proofs_check.search.points.shrinking import shortened, simplified
from proofs_check.search.points.terrain import Terrain
from proofs_check.stating.running import Status
from proofs_check.tracing.bindings import Values
from proofs_check.tracing.statements import Statement


class _Plan(NamedTuple):
    """Work is in the units of `Terrain`."""

    tried: tuple[int, ...]  # the lengths at which patterns are tried
    descents: tuple[tuple[int, str], ...]  # each with its length, and the rows that stay equal
    work: float  # for one descent
    ties: int  # how many may be put to the claim itself, which is slow at a tie


_QUICK = _Plan((1, 2, 3, 5, 9, 65), ((2, "none"), (3, "none"), (33, "ends")), 30_000, 2)
_THOROUGH = _Plan(
    (1, 2, 3, 4, 5, 6, 7, 8, 9, 17, 33, 65, 129, 257, 1025),
    (
        *((n, "none") for n in (1, 2, 3, 2, 3, 4, 5, 9)),
        *((n, tying) for n in (17, 33, 65) for tying in ("ends", "halves")),
        (17, "none"),
        (257, "ends"),
    ),
    120_000,
    8,
)
_SAMPLED_LENGTHS = (1, 2, 3, 2, 3, 5)
_LONGEST_FOR_LINES = 3
_MOST_WIDTH = 30_000  # numbers that the formula computes at one point
_MOST_REJECTED = 8
_BATCHES_IN_A_DESCENT = 20


@dataclass(frozen=True)
class Problem:
    statement: Statement
    fixed: Mapping[str, Any]  # the values of the finite variables
    seed: int
    deadline: float  # on the clock of time.monotonic
    hint: Values | None = None  # a witness against a like statement, near which to look first


class _Search:
    def __init__(self, problem: Problem, stream: int) -> None:
        self._problem, statement = problem, problem.statement
        self.terrain = Terrain(statement, problem.deadline)
        self._draws = np.random.default_rng([abs(problem.seed), problem.seed < 0, stream])
        self._constants = constants_of(*statement.hypotheses, statement.conclusion)
        self.patterns = Patterns(self._constants, self._draws)
        self._names = [x.name for x in statement.variables if x.kind == "length"]
        self._hunts: dict[tuple[int, ...], Hunt] = {}

    def layout(self, lengths: tuple[int, ...]) -> Layout:
        return Layout(
            self._problem.statement.variables, {**self._problem.fixed, **dict(zip(self._names, lengths))}
        )

    def lengths(self, longest: int) -> list[tuple[int, ...]]:
        """All lengths equal, and then each in turn longer or shorter than the others."""
        count = len(self._names)
        pairs = [(longest, min(2, longest - 1) or 1), (1, longest)] if count > 1 else []
        uneven = (tuple(a if k == own else b for k in range(count)) for a, b in pairs for own in range(count))
        return list(dict.fromkeys([(longest,) * count, *uneven]))

    def hunt_at(self, layout: Layout) -> Hunt:
        return Hunt(self.terrain, layout, self.patterns, self._draws)

    def _hunts_up_to(self, longest: int) -> Iterator[tuple[Hunt, float]]:
        """Each with its share of the work."""
        choices = self.lengths(longest)
        for lengths in choices:
            if not self.terrain.within(math.inf):
                return
            if lengths not in self._hunts and self._is_affordable(lengths):
                self._hunts[lengths] = self.hunt_at(self.layout(lengths))
            if lengths in self._hunts:
                yield self._hunts[lengths], 1 / math.sqrt(len(choices))

    def _is_affordable(self, lengths: tuple[int, ...]) -> bool:
        """Each length is tried only if half of it was well within the bound."""
        if max(lengths, default=0) <= _LONGEST_FOR_LINES:
            return True
        half = tuple((n + 1) // 2 for n in lengths)
        return self._is_affordable(half) and self.terrain.width(self.layout(half)) <= _MOST_WIDTH

    def suspects(self, plan: _Plan) -> Iterator[Suspect]:
        if (hint := self._problem.hint) is not None and hint.keys() >= {*self._names}:
            layout = self.layout(tuple(hint[name] for name in self._names))
            yield from self.hunt_at(layout).descent(plan.work, "ends", layout.batch([layout.point(hint)]))
        named = [
            int(x) + k for x in self._constants[:3] if x.denominator == 1 and 3 < x < 1000 for k in (0, 1)
        ]
        tried = sorted({*plan.tried, *named}) if self._names else (1, 1)
        for longest in tried:
            for hunt, share in self._hunts_up_to(longest):
                yield from hunt.patterns(share * plan.work / 6)
                if longest <= (_LONGEST_FOR_LINES if plan is _QUICK else 9):
                    yield from hunt.equations(share * plan.work / 3)
        for longest in range(1, _LONGEST_FOR_LINES + 1) if self._names else (1,):
            for hunt, share in self._hunts_up_to(longest):
                yield from hunt.needles(share * plan.work / (6 if self._names else 2))
                if plan is _THOROUGH:
                    yield from hunt.ties(share * plan.work / 3)
        needed = _BATCHES_IN_A_DESCENT * self.terrain.overhead
        for longest, tying in plan.descents:
            hunts = self._hunts_up_to(longest)
            if plan is _THOROUGH:
                for hunt, share in hunts:
                    yield from hunt.descent(min(max(share * plan.work, needed), 4 * plan.work), tying)
            elif needed <= 2 * plan.work:  # A large formula, or uneven lengths, would make it slow.
                for hunt, _ in itertools.islice(hunts, 1):
                    yield from hunt.descent(plan.work, tying)


def sample_points(problem: Problem) -> Iterator[Values]:
    """Endless seeded members of the domains, the simplest first. They need not meet the hypotheses."""
    search = _Search(problem, 0)
    for turn, longest in enumerate(itertools.cycle(_SAMPLED_LENGTHS)):
        choices = search.lengths(longest)
        layout = search.layout(choices[turn % len(choices)])
        simplest = search.patterns.simplest(layout)[:, 0]
        column = search.patterns.moderate(layout, is_simple=turn % 2 == 1) if turn else simplest
        point = exact(layout, column, search.patterns.meant)
        yield layout.values(point or layout.simplest())


def find_witness(problem: Problem, confirms: Callable[[Values], bool], *, thorough: bool) -> Values | None:
    """A small point at which the Statement is false or undefined, and that `confirms` accepts.

    The work is bounded, so the answer depends on the seed alone unless the deadline comes first.
    """
    search, plan = _Search(problem, 1 + thorough), _THOROUGH if thorough else _QUICK
    answers: dict[tuple[Any, ...], bool] = {}

    def is_confirmed(suspect: Suspect) -> bool:
        key = suspect.point, repr(suspect.layout.fixed)
        if key not in answers:
            answers[key] = confirms(suspect.layout.values(suspect.point))
        return answers[key]

    ties = rejected = 0
    for suspect in search.suspects(plan):
        if suspect.status is Status.OPEN and ((ties := ties + 1) > plan.ties or not is_confirmed(suspect)):
            continue
        short = shortened(suspect, search.terrain, search.hunt_at)
        for found in filter(is_confirmed, (simplified(short, search.terrain), short, suspect)):
            return found.layout.values(found.point)
        if (rejected := rejected + 1) >= _MOST_REJECTED:
            break
    return None


def find_examples(problem: Problem) -> Iterator[Values]:
    """Simple points that meet the hypotheses, or may do so at a tie. It ends when it finds no more."""
    # An example is a counterexample to False.
    search = _Search(replace(problem, statement=replace(problem.statement, conclusion=FALSE, steps=())), 3)
    layout = search.layout(search.lengths(1)[0])
    if search.terrain.status(layout, layout.simplest()) is Status.FALSE:
        yield layout.values(layout.simplest())
    for suspect in itertools.chain(search.suspects(_QUICK), search.suspects(_THOROUGH)):
        if suspect.status is not Status.ERROR:
            found = simplified(suspect, search.terrain) if suspect.status is Status.FALSE else suspect
            yield found.layout.values(found.point)
