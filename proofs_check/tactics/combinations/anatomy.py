"""What a goal and its hypotheses are made of: weights, vectors, logarithms, sums of squares and places."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from proofs_check.checker.algebra import log_form
from proofs_check.checker.functions import HALF, unfolded
from proofs_check.checker.reals import Real
from proofs_check.checker.signs import NONZERO, POSITIVE, ZERO
from proofs_check.checker.terms import Atom, Monomial, Poly, atom, generic, renamed, summed, total
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    body_at,
    direction,
    inner_forms,
    powers,
    reciprocal,
    term_ratio,
    unique,
    varying,
)
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.polynomials import alone


class Anatomy:
    """A form here has at most one open index: the scene's own for its length."""

    def __init__(self, scene: Scene, goal: Poly) -> None:
        self.scene, self.goal = scene, goal
        conditions = _connected(goal, [fact for fact in scene.hypotheses if fact.signs != NONZERO])
        conditions = [other for fact in conditions for other in self._without_maxima(_turned_round(fact))]
        self.fixed = self.fixed_in([goal]) + [
            index for index in self.fixed_in([fact.form for fact in conditions]) if index.kind != "generic"
        ]
        self.fixed = unique(self.fixed)
        self.hypotheses = [instance for fact in conditions for instance in self._instances(fact)]
        self.own_forms = self._forms_in([goal])
        self.forms = unique(self.own_forms + self._forms_in([fact.form for fact in self.hypotheses]))
        self.atoms = unique(x for f in self.forms for x in f.atoms)
        found = (x for f in self.forms for x in sorted(f.free, key=lambda x: x.serial) if x.is_index)
        self.lengths = unique([*(x.length for x in found), *(x.args[0].length for x in self.of_kind("sum"))])

    def _without_maxima(self, fact: Fact) -> list[Fact]:
        """From max(v) ≤ c, that v ≤ c at every place. The first is kept if the goal has that maximum too."""
        for k in self.fixed_in([fact.form]) if fact.signs != ZERO and not generic_indices(fact.form) else ():
            q = term_ratio(varying(fact.form, k).scaled(-1), body_at(k, k)) if k.kind == "argmax" else None
            if q and k not in q.free and self.scene.is_multiplier(q):
                index = generic(k.length)
                spread = fact + self.scene.evident(q) * facts.shortfall(k, index)
                for x in spread.form.atoms:
                    if x.kind == "same" and index in x.args and x.args[0] is not x.args[-1]:
                        spread = facts.apart(*x.args) * spread
                return [fact] * (k in self.goal.free) + [facts.shown(spread.form, spread)]
        return [fact]

    def _forms_in(self, roots: list[Poly]) -> list[Poly]:
        found = [f for root in roots for f in inner_forms(root, self.scene.index)]
        found += [unfolded(x) for f in found for x in f.atoms if x.kind == "max"]
        return unique(f for f in found if len(self.scene.open_in(f)) < 2)

    def fixed_in(self, forms: list[Poly]) -> list[Atom]:
        found = (x for f in forms for x in sorted(f.free, key=lambda x: x.serial) if x.is_index)
        return unique(x for x in found if not self.scene.open_in(alone(x)))

    def _instances(self, fact: Fact) -> Iterator[Fact]:
        general = generic_indices(fact.form)
        choices = [
            [self.scene.index(x.length), *(k for k in self.fixed if k.length is x.length and general[1:])]
            for x in general
        ]
        for chosen in itertools.islice(itertools.product(*choices), 32):
            instance = fact
            for old, new in zip(general, chosen):
                instance = instance.at(old, new)
            if instance.form and len(self.scene.open_in(instance.form)) < 2:
                yield instance

    def has(self, f: Poly) -> bool:
        """Whether the goal or its hypotheses have all the atoms of f, apart from numbers."""
        return all(x in self.atoms for x in f.atoms if x.free)

    def of_kind(self, *kinds: str) -> list[Atom]:
        return [x for x in self.atoms if x.kind in kinds]

    def index_of(self, f: Poly) -> Atom | None:
        return next(iter(self.scene.open_in(f)), None)

    def are_alike(self, *forms: Poly) -> bool:
        """Whether they have at most one open index between them."""
        return len({index for f in forms for index in self.scene.open_in(f)}) < 2

    def opened(self, x: Atom) -> tuple[Atom, Poly]:
        index = self.scene.index(x.args[0].length)
        return index, body_at(x, index)

    def is_normaliser(self, x: Atom) -> bool:
        """Whether the sum is that of a softmax."""
        return all(y.kind == "exp" for y in x.args[1].atoms)

    def log(self, f: Poly) -> Poly:
        return log_form(self.scene.context, f)

    @cached_property
    def sums(self) -> list[Atom]:
        return [x for x in self.of_kind("sum") if not self.scene.open_in(alone(x))]

    @cached_property
    def weights(self) -> dict[Atom, list[Poly]]:
        """For each open index, the single terms that are not negative and have sum 1. The last is 1/n."""
        found: dict[Atom, list[Poly]] = {self.scene.index(length): [] for length in self.lengths}
        divisors = {x for f in self.forms for m in f.terms for x, exponent in m if exponent < 0}
        divisors |= {x.args[0] for x in self.of_kind("log")}
        for x in self.atoms:
            if x.kind == "weight":
                index = self.scene.index(x.args[-1].length)
                found[index].append(alone(atom("weight", *x.args[:-1], index)))
            elif x in self.sums and self.scene.sign(x) == POSITIVE:
                index, body = self.opened(x)
                if (x in divisors or self.is_normaliser(x)) and self.scene.is_nonnegative(body):
                    found[index].append(body * alone(x, -1))
        return {
            index: [w for w in unique(members) if self.are_alike(w)] + [alone(index.length, -1)]
            for index, members in found.items()
        }

    @cached_property
    def mixtures(self) -> list[Poly]:
        """Positive vectors with several terms, scaled to have sum 1 if their sum is one term."""
        found = []
        for x in self.of_kind("whole"):
            if (index := self.index_of(alone(x))) and self.scene.sign(x) == POSITIVE:
                mass = total(x.args[0], index)
                found.append(
                    alone(x) * reciprocal(mass)
                    if len(mass) == 1 and self.scene.is_positive(mass)
                    else alone(x)
                )
        return found

    @cached_property
    def log_weights(self) -> list[Poly]:
        weights = [w for members in self.weights.values() for w in members] + self.mixtures
        return [self.log(w) for w in weights if self.scene.is_positive(w)]

    def scores(self, index: Atom) -> list[Poly]:
        """The vectors of which the weights are the softmax."""
        return [varying(f, index) for f in self.log_weights if index in f.free]

    @cached_property
    def logarithms(self) -> list[Poly]:
        """What stands in an exponential, and the logarithms that share a cofactor."""
        found = []
        for f in self.forms:
            groups: dict[Monomial, list[Poly]] = {}
            for monomial, coefficient in f:
                found.append(summed([x.args[0].scaled(k) for x, k in powers(monomial) if x.kind == "exp"]))
                for x, _ in powers(monomial):
                    if x.kind == "log":
                        found.append(alone(x))
                        groups.setdefault(monomial - {(x, 1)}, []).append(alone(x).scaled(coefficient))
            found += [direction(summed(parts)) for parts in groups.values()]
        found += [f for x, f in self.parts if x.op == "log"]
        return unique(f.scaled(f.orientation()) for f in found if f)

    @cached_property
    def parts(self) -> list[tuple[Real, Poly]]:
        """The parts of the statement that bear on this goal, with their forms."""
        atoms = set(self.atoms)
        found = ((x, self.form_of(x)) for x in self.scene.parts if x.form is not None and x.value is None)
        return [
            (x, f)
            for x, f in found
            if f and self.are_alike(f) and len(atoms & set(f.atoms)) * 2 >= len(f.atoms)
        ]

    def form_of(self, x: Real) -> Poly:
        return self.with_open_indices(x.form or Poly())

    def with_open_indices(self, f: Poly) -> Poly:
        for index in generic_indices(f):
            if index not in self.scene.goal.free:
                f = renamed(f, index, self.scene.index(index.length))
        return f

    @cached_property
    def vectors(self) -> list[Poly]:
        """What is averaged, squared or bounded, up to a rational factor."""
        found = [
            self.form_of(x.operands[0]) for x, _ in self.parts if x.op == "abs" or (x.op, x.data) == ("**", 2)
        ]
        found += [self.form_of(y) for x, _ in self.parts if x.op == "sum" for y in factors_of(x.operands[0])]
        found += [alone(x) for x in self.of_kind("entry")]
        found = [f for f in found if self.index_of(f) and self.are_alike(f) and len(f) <= 4]
        return unique(direction(f) for f in found if not any(x.kind in ("sign", "same") for x in f.atoms))

    @cached_property
    def energies(self) -> list[tuple[Poly, Poly]]:
        """w and f, for each sum of w·f² that the statement has."""
        found = []
        for x, _ in self.parts:
            if x.op == "sum":
                w = f = ONE
                counts: Counter[Poly] = Counter()
                for y in factors_of(x.operands[0]):
                    base, count = (y.operands[0], y.data) if y.op == "**" and y.data in (2, 4) else (y, 1)
                    counts[self.form_of(base.operands[0] if base.op == "abs" and count > 1 else base)] += (
                        count
                    )
                for g, count in counts.items():
                    f, w = f * g ** (count // 2), w * g ** (count % 2)
                if len(w) == 1 and self.scene.is_nonnegative(w) and self.index_of(w * f):
                    found.append((w, f))
        return unique(found)

    @cached_property
    def roots(self) -> list[Atom]:
        """The atoms whose square roots occur."""
        found = (x for f in self.forms for m in f.terms for x, k in powers(m) if k % 1 == HALF)
        return unique(x for x in found if x.kind != "exp")


def factors_of(x: Real) -> list[Real]:
    """Of a product. One that is a single term stays whole, as softmax should."""
    if x.op != "*" or (x.form is not None and len(x.form) == 1 and x.signs == POSITIVE):
        return [x] if x.value is None else []
    return [y for operand in x.operands for y in factors_of(operand)]


def _turned_round(fact: Fact) -> Fact:
    """`g ≤ 0 or i == k` is on record as (g > 0)·(i ≠ k) = 0. This gives −g·(i ≠ k) ≥ 0."""
    for sign, same in itertools.permutations(fact.form.atoms, 2) if fact.signs == ZERO else ():
        if (sign.kind, same.kind) == ("sign", "same"):
            mask = facts.apart(*same.args)
            for way in 1, -1:
                if scale := term_ratio(facts.side(sign, way).form * mask.form, fact.form):
                    both = mask * facts.size(sign) + facts.multiple((scale * sign.args[0]).scaled(-way), fact)
                    return facts.shown(both.form, both)
    return fact


def _connected(goal: Poly, conditions: list[Fact]) -> list[Fact]:
    """Those that share a variable other than a length with the goal, directly or through others."""

    def variables(f: Poly) -> set[Atom]:
        found = {x for x in f.free if x.kind == "variable"}
        return {x for x in found if x.args[2] != "length"} or found

    reached = {x for x in goal.free if x.kind == "variable"}
    while True:
        chosen = [fact for fact in conditions if variables(fact.form) & reached]
        more = reached.union(*(fact.form.free for fact in chosen))
        if more == reached:
            return chosen
        reached = more
