"""The order of the search: a little work on the goal and on each that it reduces to, and then more."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from proofs_check.checker.algebra import vanishes
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO
from proofs_check.checker.terms import Poly
from proofs_check.tactics.combinations import facts, templates
from proofs_check.tactics.combinations.citations import Matcher
from proofs_check.tactics.combinations.columns import Combiner
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import primitive, unique
from proofs_check.tactics.combinations.lines import lines
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.reductions import REDUCTIONS, Claim, Route
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.structure import Structure, distinct
from proofs_check.tactics.tasks import Steps, Task

DEEPEST, MOST_TERMS = 4, 150


class Round(NamedTuple):
    level: int  # of the templates and the lemmas
    columns: int
    lines: int  # how many may be nested


ROUNDS = {
    1: [Round(0, 150, 0), Round(1, 400, 0), Round(0, 150, 1)],
    2: [Round(1, 400, 1), Round(1, 2500, 0)],
    3: [Round(1, 2500, 1), Round(0, 400, 2), Round(1, 12_000, 0)],
}


def by_combination(task: Task) -> Steps | None:
    if len(task.form) > MOST_TERMS:
        return None
    with np.errstate(all="ignore"):
        scene = Scene(task)
        problem = Problem(Claim(scene, task.form, task.wanted == POSITIVE), ())
        proofs = map(problem.solve, ROUNDS[task.effort]) if problem.is_plausible else ()
        proof = next(filter(None, proofs), None)
    if proof is None:
        return None
    page = Page(task.writer, scene.parts, scene.is_stated)
    facts.show(page, task.form, proof)
    return page.steps


class Problem:
    """A claim, and how far the search for its proof has come."""

    def __init__(self, claim: Claim, above: tuple[Poly, ...]) -> None:
        self.claim, self.scene, self.above = claim, claim.scene, above
        self.combiners: dict[int, Combiner] = {}
        self.proof: Fact | None = None

    @cached_property
    def is_plausible(self) -> bool:
        f = self.claim.form
        return (
            len(f) <= MOST_TERMS
            and primitive(f) not in self.above
            and self.scene.samples.may_be_nonnegative(f)
        )

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.scene, self.claim.form)

    @cached_property
    def reductions(self) -> list[tuple[Route, list[Problem]]]:
        return self._plausible(route for way in REDUCTIONS for route in way(self.claim, self.structure))

    @cached_property
    def lines(self) -> list[tuple[Route, list[Problem]]]:
        return self._plausible(lines(self.claim, self.structure))

    def _plausible(self, routes: Iterator[Route]) -> list[tuple[Route, list[Problem]]]:
        if len(self.above) >= DEEPEST:
            return []
        above = (*self.above, primitive(self.claim.form))
        found = ((route, [Problem(part, above) for part in route.parts]) for route in routes)
        return [(route, parts) for route, parts in found if all(part.is_plausible for part in parts[::-1])]

    def solve(self, round: Round) -> Fact | None:
        self.scene.task.check_time()
        self.proof = self.proof or self._at_sight() or next(filter(None, self._attempts(round)), None)
        return self.proof

    def _at_sight(self) -> Fact | None:
        f = self.claim.form
        if f and self.scene.context.signs(f) <= (POSITIVE if self.claim.is_strict else NONNEGATIVE):
            return self.scene.evident(f)
        return facts.known(f, ZERO) if not self.claim.is_strict and vanishes(f) else None

    def _attempts(self, round: Round) -> Iterator[Fact | None]:
        better = [(route, parts) for route, parts in self.reductions if route.is_better]
        yield from (self._follow(route, parts, round) for route, parts in better[:2])
        yield self._combiner(round.level).run(round.columns // 2 if better else round.columns)
        yield from (self._follow(*pair, round) for pair in self.reductions if not pair[0].is_better)
        for route, parts in self.lines if round.lines else ():
            yield self._follow(route, parts, round._replace(lines=round.lines - 1))

    def _follow(self, route: Route, parts: list[Problem], round: Round) -> Fact | None:
        if not all(part.solve(round) for part in parts):
            return None
        return facts.standing_for(self.claim.form, route.conclude(*(part.proof for part in parts)))

    def _combiner(self, level: int) -> Combiner:
        if level not in self.combiners:
            structure, matcher = self.structure, Matcher(self.structure)
            cited = [*matcher.user_facts(), *matcher.standard_facts(level)]
            fixed = unique(structure.fixed + structure.fixed_in([fact.form for fact in matcher.orders]))
            factors = templates.factors(structure) + matcher.orders
            small = factors + structure.equations + templates.small_facts(structure, level) + cited
            small, factors = (
                distinct(
                    [instance for fact in distinct(members) for instance in structure.at_fixed(fact, fixed)]
                )
                for members in (small, factors)
            )
            self.combiners[level] = Combiner(structure, small, factors, self.claim.is_strict)
        return self.combiners[level]
