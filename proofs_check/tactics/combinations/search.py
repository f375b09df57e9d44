"""The order of the search: a little work on the goal and on each that it reduces to, and then more."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np

from proofs_check.checker.algebra import vanishes
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO
from proofs_check.checker.terms import Poly
from proofs_check.tactics.combinations import facts, templates
from proofs_check.tactics.combinations.bounds import Bounder
from proofs_check.tactics.combinations.citations import standard_facts
from proofs_check.tactics.combinations.columns import Combiner
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import primitive, unique
from proofs_check.tactics.combinations.guesses import guessed_orders
from proofs_check.tactics.combinations.limits import is_left_to_limit
from proofs_check.tactics.combinations.lines import lines
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.reductions import REDUCTIONS, Claim, Merit, Route
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.structure import Structure, distinct
from proofs_check.tactics.combinations.user_lemmas import user_facts
from proofs_check.tactics.tasks import Steps, Task

DEEPEST, LONGEST_CHAIN, MOST_TERMS = 3, 10, 150


class Round(NamedTuple):
    level: int  # of the templates and the lemmas
    columns: int
    lines: int  # how many may be nested


ROUNDS = {
    1: [Round(0, 100, 0), Round(1, 400, 0), Round(0, 100, 1), Round(2, 400, 0)],
    2: [Round(1, 400, 1), Round(2, 2500, 0)],
    3: [Round(2, 1500, 1), Round(0, 400, 2), Round(2, 12_000, 0)],
}


def by_combination(task: Task) -> Steps | None:
    if len(task.form) > MOST_TERMS:
        return None
    with np.errstate(all="ignore"), _without_collection():
        scene = Scene(task)
        problem = Problem(Claim(scene, task.form, task.wanted == POSITIVE))
        rounds = ROUNDS[task.effort]
        if is_left_to_limit(scene):
            rounds = rounds[:2] if task.effort == 1 else rounds if task.effort == 3 else []
        proofs = map(problem.solve, rounds) if rounds and problem.is_plausible else ()
        proof = next(filter(None, proofs), None)
    if proof is None:
        return None
    page = Page(task.writer, scene.parts, scene.is_stated)
    facts.show(page, task.form, proof)
    return page.steps


@contextmanager
def _without_collection() -> Iterator[None]:
    """The search keeps many small objects alive, and looking through them for cycles is slow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Problem:
    """A claim, and how far the search for its proof has come."""

    def __init__(self, claim: Claim, above: tuple[Poly, ...] = (), depth: int = 0) -> None:
        self.depth = depth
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
        return self._plausible(lines(self.claim, self.structure)) if self.depth < DEEPEST else []

    @cached_property
    def guesses(self) -> list[Fact]:
        def prove(f: Poly) -> Fact | None:
            return Problem(Claim(self.scene, f), depth=DEEPEST).solve(Round(0, 300, 0))

        return list(guessed_orders(self.structure, prove))

    def _plausible(self, routes: Iterator[Route]) -> list[tuple[Route, list[Problem]]]:
        if len(self.above) >= LONGEST_CHAIN:
            return []
        above, found = (*self.above, primitive(self.claim.form)), []
        for route in routes:
            depth = self.depth + route.depth
            parts = [Problem(part, above, depth) for part in route.parts]
            if depth <= DEEPEST and all(part.is_plausible for part in parts[::-1]):
                if route.merit == Merit.REPLACES:
                    return [(route, parts)]
                found.append((route, parts))
        return found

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
        if equal := next((pair for pair in self.reductions if pair[0].merit == Merit.REPLACES), None):
            yield self._follow(*equal, round)
            return
        better = [(route, parts) for route, parts in self.reductions if route.merit == Merit.BETTER]
        yield from (self._follow(route, parts, round) for route, parts in better[:2])
        yield self._combiner(round.level).run(round.columns // 2 if better else round.columns)
        yield from (self._follow(*pair, round) for pair in self.reductions if pair[0].merit == Merit.OTHER)
        for route, parts in self.lines if round.lines else ():
            yield self._follow(route, parts, round._replace(lines=round.lines - 1))

    def _follow(self, route: Route, parts: list[Problem], round: Round) -> Fact | None:
        if not all(part.solve(round) for part in parts):
            return None
        return facts.standing_for(self.claim.form, route.conclude(*(part.proof for part in parts)))

    def _combiner(self, level: int) -> Combiner:
        if level not in self.combiners:
            structure = self.structure
            bounder = Bounder(structure, self.guesses if level and not self.depth else [])
            orders = structure.orders + bounder.orders
            small = templates.small_facts(structure, orders, level, self.claim.is_strict)
            small += [*user_facts(structure), *standard_facts(structure, bounder, level)]
            fixed = unique(structure.fixed + structure.fixed_in([fact.form for fact in bounder.orders]))
            factors = templates.factors(structure, orders, level)
            small = factors + structure.equations + small
            small, factors = (
                distinct(
                    [instance for fact in distinct(members) for instance in structure.at_fixed(fact, fixed)]
                )
                for members in (small, factors)
            )
            self.combiners[level] = Combiner(structure, small, factors, self.claim.is_strict)
        return self.combiners[level]
