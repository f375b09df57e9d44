"""Lemmas as facts: those of the library and those of the user, at arguments taken from the goal."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from proofs_check.checker.context import Context
from proofs_check.checker.functions import HALF, exp_form
from proofs_check.checker.intervals import EVERYWHERE
from proofs_check.checker.language import TOP, Scope, evaluate, parse
from proofs_check.checker.limits import Invalid, Unsettled
from proofs_check.checker.logic import RELATIONS, consequences
from proofs_check.checker.proofs import instance, read_statement
from proofs_check.checker.reals import Rational, Real, form_of, of_atom
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE
from proofs_check.checker.terms import UNITY, Atom, Poly, bind, renamed, single
from proofs_check.checker.vectors import Family
from proofs_check.tactics.combinations import facts, library
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    direction,
    of,
    primitive,
    reciprocal,
    term_ratio,
    unique,
    unit,
    varying,
)
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.structure import Structure, distinct
from proofs_check.tactics.combinations.templates import log_weights

MOST_VECTORS, MOST_INSTANCES = 4, 80


class Vector(NamedTuple):
    member: Poly
    place: Atom  # the open index


Argument = Poly | Vector | Atom  # a number, a vector, or a length or an index


class Bounds(NamedTuple):
    """That low ≤ v ≤ high at every place."""

    low: Poly
    high: Poly
    evidence: list[Fact]


def value_of(context: Context, argument: Argument) -> Any:
    if isinstance(argument, Atom):
        return of_atom(context, argument)
    if isinstance(argument, Vector):
        member, place = argument
        return Family(place.length, lambda index: value_of(context, renamed(member, place, index)))
    if not argument.atoms:
        return Rational(argument.terms.get(UNITY, 0))
    value = Real("whole", [], context.signs(argument), EVERYWHERE)
    value.form = argument
    return value


def call(page: Page, name: str, arguments: Sequence[Argument]) -> str:
    def text(argument: Argument) -> str:
        if isinstance(argument, Vector):
            return page.vector(*argument)
        return page.formula(of(argument) if isinstance(argument, Atom) else argument)

    return f"{name}({', '.join(map(text, arguments))})"


def cite(scene: Scene, name: str, *arguments: Argument, given: Sequence[Fact] = ()) -> Fact:
    """A lemma of the library. Its conditions must be evident, or be the `given` facts."""
    lemma, context = library.LIBRARY[name], scene.context
    values = {key: value_of(context, argument) for key, argument in zip(lemma["for"], arguments, strict=True)}
    scope = Scope(TOP, values).defining(lemma.get("let", {}))
    comparison: Any = parse(lemma["facts"][0])
    left, right = (evaluate(context, scope, side) for side in (comparison.left, *comparison.comparators))

    def write(page: Page) -> str:
        library.state(page, name)
        for fact in given:
            facts.show(page, fact.form, fact)
        return call(page, name, arguments)

    signs = POSITIVE if isinstance(comparison.ops[0], ast.Lt) else NONNEGATIVE
    cost = 2 + 2 * len(library.cited_by(name)) + sum(fact.cost for fact in given) / 2
    return Fact(form_of(context, right) - form_of(context, left), signs, write, cost)


class Matcher:
    """`orders` gains the facts about any maxima that the lemmas bring in."""

    def __init__(self, structure: Structure) -> None:
        self.structure, self.scene = structure, structure.scene
        self.orders: list[Fact] = []
        self.norms = [(w, f) for w, f in structure.energies if structure.roots()]

    def standard_facts(self, level: int) -> list[Fact]:
        found = list(self._entropies(level))
        for index in self.structure.weights:
            found += self._variances(index, level)
            found += self._norms(index)
            if level:
                found += [*self._spreads(index), *self._changes(index)]
        return found + list(self._parabolas() if level else ())

    def _cite(self, name: str, index: Atom, *arguments: Argument, given: Sequence[Fact] = ()) -> Fact:
        """With the length first. The forms among the vectors' places are members at the index."""
        domains = list(library.LIBRARY[name]["for"].values())[1:]
        wrapped = [
            Vector(x, index) if isinstance(x, Poly) and domain.startswith(("vectors", "simplex")) else x
            for x, domain in zip(arguments, domains)
        ]
        return cite(self.scene, name, index.length, *wrapped, given=given)

    def _vectors(self, index: Atom) -> list[Poly]:
        return [f for f in self.structure.vectors if index in f.free][:MOST_VECTORS]

    def _signs(self, index: Atom) -> list[Poly]:
        return [of(x) for x in self.structure.of_kind("sign") if index in x.free][:2]

    def _entropies(self, level: int) -> Iterator[Fact]:
        """x·log x against log b, for each b whose logarithm may matter."""
        structure = self.structure
        for x in structure.of_kind("xlogx"):
            logs = [Poly(), *log_weights(structure)]
            logs += [f.scaled(way) for f in structure.logarithms[: 8 if level else 4] for way in (1, -1)]
            for b in unique(exp_form(f) for f in logs if structure.are_alike(f, of(x))):
                yield from (
                    cite(self.scene, name, x.args[0], b) for name in ("xlogx_tangent", "xlogx_parabola")
                )

    def _variances(self, index: Atom, level: int) -> Iterator[Fact]:
        structure, vectors, signs = self.structure, self._vectors(index), self._signs(index)
        weights = structure.weights[index]
        for w in weights:
            for f in vectors + [s * f for s in signs for f in [term_of(s)]] + (signs if level else []):
                yield self._cite("variance", index, w, f)
            if level and w != weights[-1]:
                yield from (self._cite("variance_below_norm", index, w, f) for f in vectors)
        if not level:
            return
        triples = [
            (w, f, g) for w in [ONE, *weights[:-1]] for f, g in itertools.combinations(vectors + signs, 2)
        ]
        triples += [
            (mask.form, f, ONE) for mask in structure.masks if index in mask.form.free for f in vectors
        ]
        energies = [(w, f) for w, f in structure.energies if index in (w * f).free]
        others = energies + [(w, g) for w in [ONE, *weights[:-1]] for g in [ONE, *signs]]
        for (w, f), (u, g) in itertools.product(energies, others):
            if w == u:
                triples.append((w, f, g))
            elif self._has_root(w) and self._has_root(u):
                triples.append((ONE, _root(w) * f, _root(u) * g))
        for w, f, g in unique(triples)[:MOST_INSTANCES]:
            if f != g:
                yield self._cite("cauchy_schwarz", index, w, f, g)

    def _has_root(self, w: Poly) -> bool:
        return min(w.terms.values()) == 1 and self.scene.is_defined(next(iter(_root(w).terms)))

    def _norms(self, index: Atom) -> Iterator[Fact]:
        members = [_root(w) * f for w, f in self.norms if index in (w * f).free and self._has_root(w)][:3]
        for f, g in itertools.combinations(unique([*members, ONE, *self._signs(index)]), 2):
            if f in members:
                yield from (self._cite("inner_product", index, f, g.scaled(way)) for way in (1, -1))
        for f in members:
            for way in 1, -1:
                self.orders.append(self._cite("entry_below_norm", index, f.scaled(way), index))

    def _ceilings(self, v: Poly, index: Atom) -> list[Fact]:
        """Facts c − v ≥ 0 at every place, where c is the same at all."""
        moving = varying(v, index)
        if not moving:
            return [facts.evident(Poly(), NONNEGATIVE)]
        found = []
        for fact in distinct(self.structure.orders + self.orders):
            q = term_ratio(moving.scaled(-1), varying(fact.form, index))
            if q and index not in q.free and self.scene.is_multiplier(q):
                found.append(self.scene.evident(q) * fact)
        if found:
            return found[:2]
        shared = frozenset.intersection(*moving.terms)
        q = unit(frozenset(pair for pair in shared if index not in pair[0].free))
        q = (q if self.scene.is_positive(q) else ONE).scaled(moving.content())
        self.orders.append(facts.shortfall(bind("argmax", index, primitive(moving * reciprocal(q))), index))
        return [self.scene.evident(q) * self.orders[-1]]

    def bounds(self, v: Poly, index: Atom) -> list[Bounds]:
        pairs = zip(self._ceilings(v.scaled(-1), index) * 2, self._ceilings(v, index) * 2)
        found = {(v - a.form, v + b.form): [a, b] for a, b in itertools.islice(pairs, 2)}
        return [Bounds(*ends, [fact for fact in given if fact.form]) for ends, given in found.items()]

    def _spreads(self, index: Atom) -> Iterator[Fact]:
        """Lemmas about the range of a vector."""
        weights, vectors = self.structure.weights[index], self._vectors(index)
        has_products = any(
            sum(k for x, k in m if x.kind == "sum" and k > 0) > 1 for m in self.structure.goal.terms
        )
        for w in weights if has_products else ():
            for v in vectors:
                for a, b, given in self.bounds(v, index):
                    yield self._cite("popoviciu", index, w, v, a, b, given=given)
            for u, v in itertools.combinations(vectors[:3], 2):
                for way in 1, -1:
                    first, second = self.bounds(u.scaled(way), index)[0], self.bounds(v, index)[0]
                    ends, given = (*first[:2], *second[:2]), first.evidence + second.evidence
                    yield self._cite("gruss", index, w, u.scaled(way), v, *ends, given=given)

    def _values(self, index: Atom) -> Iterator[tuple[Poly, Bounds]]:
        """Vectors that weights may average."""
        weights = self.structure.weights[index]
        averaged = {x for y in self.structure.sums for x in self.structure.opened(y)[1].atoms}
        for v in self._vectors(index):
            if averaged.issuperset(v.atoms) and not any(set(w.atoms) & set(v.atoms) for w in weights):
                yield from ((v, bounds) for bounds in self.bounds(v, index))
        for k in self.structure.fixed:
            if k.length is index.length and any(
                k in x.free for x in self.structure.goal.atoms if x.kind == "exp"
            ):
                yield single("same", index, k), Bounds(Poly(), ONE, [])

    def _changes(self, index: Atom) -> Iterator[Fact]:
        """Lemmas about two sets of weights."""
        structure, scene = self.structure, self.scene
        weights = structure.weights[index]
        weights = weights[:3] if len(weights) > 2 and not self._mentions_length(index) else weights
        weights = weights[:-1] if len(weights) == 3 and not self._mentions_length(index) else weights
        values = list(self._values(index)) if len(weights) > 1 else []
        has_logs, has_sizes = bool(structure.of_kind("log")), bool(self._signs(index))
        for p, q in itertools.permutations(weights[:4], 2):
            is_first = weights.index(p) < weights.index(q)
            for v, (low, high, known) in values if has_sizes else ():
                yield self._cite("dobrushin", index, p, q, v, low, high, given=known)
            if is_first and has_sizes and structure.roots():
                yield self._cite("le_cam", index, p, q)
            if not (scene.is_positive(p) and scene.is_positive(q)):
                continue
            x, y = (varying(structure.log(w), index) for w in (p, q))
            if has_logs and has_sizes:
                yield from (self._cite(name, index, p, q) for name in ("pinsker", "bretagnolle_huber"))
            if has_logs and structure.energies:
                yield self._cite("smoothness", index, x, y)
            if is_first and structure.energies:
                yield from (self._cite(name, index, x, y) for name in ("cocoercivity", "softmax_lipschitz"))
            for a, b, given in self.bounds(x - y, index):
                if has_logs:
                    yield self._cite("hoeffding", index, q, x - y, a, b, given=given)
                if is_first and has_sizes:
                    for name in "softmax_distance", "softmax_contraction":
                        yield self._cite(name, index, x, y, a, b, given=given)
                for v, (low, high, known) in values:
                    yield self._cite("softmax_mean", index, x, y, v, a, b, low, high, given=given + known)

    def _mentions_length(self, index: Atom) -> bool:
        return index.length in self.structure.atoms

    def _parabolas(self) -> Iterator[Fact]:
        for f in self.structure.logarithms:
            for a in (f, f.scaled(-1)) if not any(x.kind == "log" for x in f.atoms) else ():
                if self.scene.is_nonnegative(a):
                    yield cite(self.scene, "exp_above_parabola", a)
                    if self.scene.is_nonnegative(ONE - a):
                        yield cite(self.scene, "exp_below_parabola", a)

    def user_facts(self) -> Iterator[Fact]:
        for name, document in self.scene.task.lemmas.items():
            for arguments in itertools.islice(self._arguments(document["for"], {}), MOST_INSTANCES):
                with suppress(Unsettled, Invalid):
                    yield from self._user_instance(name, document, arguments)

    def _user_instance(
        self, name: str, document: dict[str, Any], arguments: list[Argument]
    ) -> Iterator[Fact]:
        context, statement = self.scene.context, read_statement(document)
        goal = instance(statement, context, TOP, [value_of(context, argument) for argument in arguments])
        for text in statement.facts:
            for x in consequences(context, goal.truth(text, name)):
                f = self.structure.with_open_indices(form_of(context, x))
                if x.signs in RELATIONS.values() and x.signs != NONZERO and self.structure.are_alike(f):
                    yield Fact(f, x.signs, _after_citing(name, arguments, facts.known(f, x.signs)))

    def _arguments(self, domains: dict[str, str], chosen: dict[str, Argument]) -> Iterator[list[Argument]]:
        if len(chosen) == len(domains):
            yield list(chosen.values())
            return
        name, text = list(domains.items())[len(chosen)]
        options = self._options(ast.parse(text, mode="eval").body, chosen)
        for option in sorted(unique(options), key=lambda option: option in chosen.values()):
            yield from self._arguments(domains, chosen | {name: option})

    def _options(self, domain: ast.expr, chosen: dict[str, Argument]) -> Sequence[Argument]:
        structure = self.structure
        match domain:
            case ast.Name("lengths"):
                return structure.lengths
            case ast.Call(ast.Name("indices" | "simplex" | "vectors" as kind), [ast.Name(size), *_]):
                index = self.scene.index(chosen[size])  # type: ignore[arg-type]
                weights = structure.weights[index]
                if kind == "indices":
                    return [k for k in structure.fixed if k.length is index.length]
                scores = [varying(f, index) for f in log_weights(structure) if index in f.free]
                members = weights if kind == "simplex" else scores + self._vectors(index) + weights[:-1]
                return [Vector(f, index) for f in members]
            case ast.Call(ast.Name("indices" | "simplex" | "vectors")):
                return []
        numbers = [of(x) for x in structure.of_kind("variable", "entry") if x not in structure.lengths]
        numbers += [direction(f) for f in structure.logarithms] + structure.logarithms
        return [
            f for f in numbers + [f for _, f in structure.parts if len(f) < 3] if not structure.index_of(f)
        ][:8]


def term_of(sign: Poly) -> Poly:
    return sign.atoms[0].args[0]  # type: ignore[no-any-return]


def _after_citing(name: str, arguments: list[Argument], fact: Fact) -> Callable[[Page], str]:
    def write(page: Page) -> str:
        with page.reading({}):
            step = {"show": call(page, name, arguments)}
        if step not in page.steps:
            page.steps.append(step)
        return fact.write(page)

    return write


def _root(w: Poly) -> Poly:
    return unit(frozenset((x, exponent * HALF) for x, exponent in next(iter(w.terms))))
