"""Where a goal is to be proved: what is assumed there, and the indices that stand for every place."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from proofs_check.checker.context import Context
from proofs_check.checker.limits import Malformed
from proofs_check.checker.reals import Real
from proofs_check.checker.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Signs,
    signs_of_product,
)
from proofs_check.checker.terms import Atom, Monomial, Poly, constant, generic, renamed, total
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import primitive, root_of_term
from proofs_check.tactics.combinations.samples import Samples
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.polynomials import of_monomial
from proofs_check.tactics.tasks import Task

PLAIN_KINDS = ("variable", "entry", "weight", "exp", "integer")


class Scene:
    def __init__(self, task: Task) -> None:
        self.task, self.goal = task, task.form
        self.context = Context(task.goal.context)
        self.hypotheses = [
            facts.known(f, signs) for f, signs in _on_record(self.context) if self._is_writable(f)
        ]
        self.indices: dict[Atom, tuple[Atom, Atom]] = {}
        self.signs: dict[Atom, Signs] = {}
        self.totals: dict[tuple[Monomial, Atom], Poly] = {}
        self.instances: dict[Any, Poly] = {}  # of the lemmas of the library
        self.parts = list(_parts(task.gap))

    def assuming(self, hypotheses: list[Fact], context: Context, goal: Poly) -> Scene:
        """The scene inside a lemma, whose context has these further hypotheses."""
        scene = copy.copy(self)
        scene.__dict__.pop("samples", None)
        scene.context, scene.goal, scene.signs = context, goal, {}
        scene.hypotheses = self.hypotheses + hypotheses
        return scene

    @cached_property
    def samples(self) -> Samples:
        # The goal's own generic indices are fixed ones, so the conditions need others.
        conditions = [(_apart_from(fact.form, self.goal), fact.signs) for fact in self.hypotheses]
        samples = Samples(self.context, self.goal, conditions)
        for index, _ in self.indices.values():
            samples.open(index)
        return samples

    def index(self, length: Atom) -> Atom:
        """The index with which facts speak of every place."""
        if length not in self.indices:
            self.indices[length] = generic(length), generic(length)
            if "samples" in self.__dict__:
                self.samples.open(self.indices[length][0])
        return self.indices[length][0]

    def second_index(self, length: Atom) -> Atom:
        """For the inner one of two sums."""
        self.index(length)
        return self.indices[length][1]

    def open_in(self, f: Poly) -> list[Atom]:
        return [index for index, _ in self.indices.values() if index in f.free]

    def sign(self, x: Atom) -> Signs:
        if x not in self.signs:
            self.signs[x] = self.context.range(x)[0]
        return self.signs[x]

    def is_positive(self, f: Poly) -> bool:
        return self.context.signs(f) <= POSITIVE

    def is_nonnegative(self, f: Poly) -> bool:
        return self.context.signs(f) <= NONNEGATIVE

    def is_defined(self, monomial: Monomial) -> bool:
        return all(
            (k > 0 or 0 not in self.sign(x)) and (k.denominator == 1 or -1 not in self.sign(x))
            for x, k in monomial
        )

    def has_root(self, f: Poly) -> bool:
        """Whether f is one term with coefficient 1, whose square root is defined."""
        return list(f.terms.values()) == [1] and self.is_multiplier(root_of_term(f))

    def total(self, f: Poly, index: Atom) -> Poly:
        return Poly((m, c * share) for monomial, c in f for m, share in self.total_of(monomial, index))

    def total_of(self, monomial: Monomial, index: Atom) -> Poly:
        if (monomial, index) not in self.totals:
            self.totals[monomial, index] = total(of_monomial(monomial), index)
        return self.totals[monomial, index]

    def is_multiplier(self, f: Poly) -> bool:
        """Whether each term is defined, and their sum not negative."""
        return all(map(self.is_defined, f.terms)) and self.is_nonnegative(f)

    def evident(self, f: Poly) -> Fact:
        """For an f that is known not to be negative."""
        signs = POSITIVE if self.is_positive(f) else NONNEGATIVE
        is_plain = all(
            x.kind in PLAIN_KINDS or (x.kind == "sum" and all(y.kind in PLAIN_KINDS for y in x.args[1].atoms))
            for x in f.atoms
        )
        return facts.evident(f, signs) if is_plain and min(f.terms.values()) > 0 else facts.known(f, signs)

    def is_stated(self, name: str) -> bool:
        """Whether the proof so far has a lemma or a definition of this name."""
        scope = self.task.goal.tools
        while scope.outer and name not in scope.values and name not in scope.makers:
            scope = scope.outer
        return name in scope.values or name in scope.makers

    def _is_writable(self, f: Poly) -> bool:
        """The parameters of earlier lines are on record, but no longer have names."""
        for x in f.free:
            if x.kind == "variable" and x.args[0] == "t":
                value = None
                with suppress(Malformed):
                    value = self.task.goal.tools.look_up(self.context, "t") if self.is_stated("t") else None
                if not isinstance(value, Real) or value.data is not x:
                    return False
        return True


def _on_record(context: Context) -> Iterator[tuple[Poly, Signs]]:
    for g, entries in context.facts.items():
        for level, signs in entries:
            f = primitive(g - constant(level))
            is_turned = signs != ZERO and signs <= NONPOSITIVE
            yield (f.scaled(-1), signs_of_product(signs, NEGATIVE)) if is_turned else (f, signs)


def _apart_from(f: Poly, goal: Poly) -> Poly:
    for index in generic_indices(f):
        f = renamed(f, index, generic(index.length)) if index in goal.free else f
    return f


def _parts(root: Real) -> Iterator[Real]:
    seen, stack = {id(root)}, [root]
    while stack:
        yield (x := stack.pop())
        stack += [y for y in x.operands if id(y) not in seen]
        seen.update(map(id, x.operands))
