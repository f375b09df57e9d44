"""The lemmas of the library, at arguments taken from the structure of a goal."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from proofs_check.checker.functions import exp_form
from proofs_check.checker.reals import Real
from proofs_check.checker.terms import Atom, Poly, atom, single
from proofs_check.tactics.combinations import facts, library
from proofs_check.tactics.combinations.bounds import Bounder, Bounds
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    direction,
    linear_in,
    reciprocal,
    root_of_term,
    summand,
    term_ratio,
    unique,
    varying,
)
from proofs_check.tactics.combinations.instances import cite, cite_at_length
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.structure import Structure
from proofs_check.tactics.combinations.wording import scores_of
from proofs_check.tactics.polynomials import alone, of_monomial

MOST_VECTORS, MOST_WEIGHTS, MOST_PRODUCTS = 4, 4, 40


def standard_facts(structure: Structure, bounder: Bounder, level: int) -> list[Fact]:
    """Level 0 has the lemmas with the shortest proofs, and level 1 adds the deeper ones."""
    found = [*_entropies(structure, level), *mixtures(structure.scene, structure.goal)]
    for index in structure.weights:
        found += Matcher(structure, bounder, index).facts(level)
    for f in structure.logarithms if level else ():
        if not any(x.kind == "log" for x in f.atoms):
            found += [*_parabolas(structure, f), *_parabolas(structure, f.scaled(-1))]
    return found


def _entropies(structure: Structure, level: int) -> Iterator[Fact]:
    """x·log x against log b, for each b whose logarithm may matter."""
    for x in structure.of_kind("xlogx"):
        logs = [Poly(), *structure.log_weights]
        logs += [f.scaled(way) for f in structure.logarithms[: 8 if level else 4] for way in (1, -1)]
        for b in unique(exp_form(f) for f in logs if structure.are_alike(f, alone(x))):
            for name in "xlogx_tangent", "xlogx_parabola":
                yield cite(structure.scene, name, x.args[0], b)


def mixtures(scene: Scene, f: Poly) -> Iterator[Fact]:
    """That f is positive, if it is linear in a share from 0 to 1, and positive at both ends."""
    for x in f.atoms:
        a, b = linear_in(f, x)
        is_share = scene.is_nonnegative(alone(x)) and scene.is_nonnegative(ONE - alone(x))
        if is_share and scene.is_positive(a) and scene.is_positive(a + b):
            yield cite(scene, "between", alone(x), a, a + b)


def _parabolas(structure: Structure, a: Poly, given: Sequence[Fact] = ()) -> Iterator[Fact]:
    scene = structure.scene
    if given or scene.is_nonnegative(a):
        yield from (
            cite(scene, name, a, given=given) for name in ("exp_above_parabola", "decay_below_parabola")
        )
        if scene.is_nonnegative(ONE - a) or scene.context.enclose(ONE - a).signs() == {1}:
            yield cite(scene, "exp_below_parabola", a, given=given)


class Matcher:
    """For the vectors of one length, which are given by their members at its open index."""

    def __init__(self, structure: Structure, bounder: Bounder, index: Atom) -> None:
        self.structure, self.scene, self.bounder, self.index = structure, structure.scene, bounder, index
        *self.weights, self.uniform = structure.weights[index]
        self.vectors = [f for f in structure.vectors if index in f.free][:MOST_VECTORS]
        self.signs = [x for x in structure.of_kind("sign") if index in x.free][:2]
        self.energies = [(w, f) for w, f in structure.energies if index in (w * f).free]
        self.places = [k for k in structure.fixed if k.length is index.length]
        self.has_length = index.length in structure.atoms

    def cite(self, name: str, *arguments: Any, given: Sequence[Fact] = ()) -> Fact:
        return cite_at_length(self.scene, name, self.index, *arguments, given=given)

    def bounds(self, v: Poly) -> list[Bounds]:
        return self.bounder.bounds(v, self.index)

    def facts(self, level: int) -> Iterator[Fact]:
        weights = self.weights + [self.uniform] * self.has_length
        for w in weights if self._has_products() else ():
            for f in self.vectors + [alone(s) * s.args[0] for s in self.signs]:
                yield self.cite("variance", w, f)
        yield from self._norms()
        yield from self._masked_sums()
        yield from self._outputs()
        for w, k in itertools.product(self.weights, self.places):
            yield from self._near_vertex(w, k) if k.kind != "generic" else ()
        if level:
            yield from self._products()
            yield from self._sinks()
            if len(weights) > 1 or self._has_products():
                yield from self._ranges()
            yield from (fact for w in weights if self._has_products() for fact in self._spreads(w))
            values = list(self._values()) if len(weights) > 1 else []
            for p, q in itertools.combinations(weights[:MOST_WEIGHTS], 2):
                yield from self._distances(p, q, values)
                yield from (*self._divergences(p, q), *self._divergences(q, p))
                if self.scene.is_positive(p) and self.scene.is_positive(q):
                    yield from self._changes(p, q, values)

    def _near_vertex(self, w: Poly, k: Atom) -> Iterator[Fact]:
        """Distances of the weights from all weight at k."""
        gap = w - single("same", self.index, k)
        if any(direction(s.args[0]) == direction(gap) for s in self.signs):
            yield self.cite("distance_to_vertex", w, k)
        if any(x.kind == "same" and k in x.args for x in self.structure.goal.atoms):
            yield from (self.cite("entry_to_vertex", w, k, self.index, ONE.scaled(way)) for way in (1, -1))
        if self._is_measured(gap):
            yield self.cite("square_to_vertex" + "_root" * bool(self.structure.roots), w, k)

    def _has_products(self) -> bool:
        """Whether sums are multiplied, as in a variance."""
        terms = (monomial for f in self.structure.forms for monomial in f.terms)
        return any(sum(k for x, k in monomial if x.kind == "sum" and k > 0) > 1 for monomial in terms)

    def _sinks(self) -> Iterator[Fact]:
        """Two softmaxes whose divisors have the same further term."""
        found = []
        for divisor in self.structure.of_kind("whole"):
            for mass in divisor.args[0].atoms:
                sink, share = linear_in(divisor.args[0], mass)
                is_ours = mass.kind == "sum" and mass.args[0].length is self.index.length and share == ONE
                if is_ours and (z := scores_of(mass, self.index)) and self.scene.is_positive(sink):
                    found.append((z, sink))
        for (x, sink), (y, other) in itertools.permutations(found[:3], 2):
            signs = [(alone(s).scaled(way), self.bounds(alone(s))[0]) for s in self.signs for way in (1, -1)]
            for a, b, given in self.bounds(x - y) if sink == other else ():
                for v, (low, high, known) in [*self._values(), *signs]:
                    if not a + b and not low + high:
                        yield self.cite("sink_mean", x, y, v, sink, b, high, given=given + known)

    def _ranges(self) -> Iterator[Fact]:
        """The range of a vector, against the norms of it that occur."""
        sizes = [
            s.args[0]
            for s in self.signs
            if self.structure.has(self.scene.total(alone(s) * s.args[0], self.index))
        ]
        squares = [f for w, f in self.energies if w == ONE]
        for name, vectors in ("range_below_sum", sizes), ("range_below_norm", squares):
            for v in (
                v
                for v in vectors
                if all(x.kind in ("entry", "variable") for x in varying(v, self.index).atoms)
            ):
                is_root = name.endswith("norm") and v in self.bounder.normed(self.index)
                for ends in unique(
                    [self.bounder.extremes(v, self.index), *itertools.permutations(self.places[:2], 2)]
                ):
                    yield self.cite(name + "_root" * is_root, v, *ends)

    def _products(self) -> Iterator[Fact]:
        """The Cauchy–Schwarz inequality: between the sums of squares that occur, and between vectors."""
        signs, triples = list(map(alone, self.signs)), []
        for w, f in self.energies:
            partners = [ONE, *self.weights, *[reciprocal(w)] * self.scene.is_positive(w)]
            others = self.energies + [(u, g) for u in unique(partners) for g in [ONE, *signs]]
            others += [
                (u, v - self.scene.total(u * v, self.index))
                for u in self.weights
                for v in self.vectors
                if len(v) == 1 and w * u == ONE
            ]
            for u, g in others:
                if w == u:
                    triples.append((w, f, g))
                elif self.scene.has_root(w) and self.scene.has_root(u):
                    triples.append((ONE, root_of_term(w) * f, root_of_term(u) * g))
        if self._has_products():
            pairs = list(itertools.combinations(self.vectors + signs, 2))
            triples += [(w, f, g) for f, g in pairs for w in [ONE, *self.weights]]
            masks = [facts.apart(self.index, k).form for k in self.places]
            triples += [(mask, f, ONE) for mask in masks for f in self.vectors]
        for w, f, g in unique(triples)[:MOST_PRODUCTS]:
            if f != g and len(w) * len(f) * len(g) <= 6:
                yield self.cite("cauchy_schwarz", w, f, g)

    def _masked_sums(self) -> Iterator[Fact]:
        """A sum over the places up to k has the term at k."""
        if any(self.index in x.args[0].atoms for x in self.signs):
            member = self.structure.masked(summand(self.structure.goal, self.index))
            for k in self.places if member else ():
                yield self.cite("term_below_sum", member.form, k, given=[member])  # type: ignore[union-attr, list-item]

    def _norms(self) -> Iterator[Fact]:
        members = self.bounder.normed(self.index)
        for f, g in itertools.combinations(unique([*members, ONE, *map(alone, self.signs)]), 2):
            if f in members:
                yield from (self.cite("inner_product", f, g.scaled(way)) for way in (1, -1))
        yield from (self.cite("norm_below_sum", f) for f in members)

    def _outputs(self) -> Iterator[Fact]:
        """The norm of Σ c·row, where the rows have a few entries and bounded norms."""
        for x, _ in self.structure.parts:
            squares = _summands(x)
            if not 2 <= len(squares) <= library.WIDEST or any((y.op, y.data) != ("**", 2) for y in squares):
                continue
            pairs = [self._as_combination(self.structure.form_of(y.operands[0])) for y in squares]
            if None in pairs or len({pair[0] for pair in pairs if pair}) > 1:
                continue
            c, row = pairs[0][0], tuple(pair[1] for pair in pairs if pair)  # type: ignore[index]
            if bound := self.bounder.norm_ceiling(row, self.index):
                yield self.cite(f"combination_norm_{len(row)}", c, row, bound[0], given=[bound[1]])
                for w, k in itertools.product(self.weights, self.places):
                    if k in c.free:
                        yield self.cite("distance_to_vertex", w, k)

    def _as_combination(self, f: Poly) -> tuple[Poly, Poly] | None:
        """c and an entry v with f = Σ c·v."""
        inside = Poly()
        for monomial, coefficient in f:
            sums = [x for x, k in monomial if x.kind == "sum" and k == 1]
            fixed = [x for x, k in monomial if x.kind == "entry" and k == 1 and x.args[-1] in self.places]
            if len(sums + fixed) != 1:
                return None
            (x,) = sums + fixed
            if sums:
                opened = self.structure.opened(x)[1]
            else:
                opened = single("same", self.index, x.args[-1]) * alone(
                    atom("entry", *x.args[:-1], self.index)
                )
            inside += Poly([(monomial - {(x, 1)}, coefficient)]) * opened
        for x in inside.atoms:
            rest, c = linear_in(inside, x)
            if x.kind == "entry" and not rest:
                return c, alone(x)
        return None

    def _spreads(self, w: Poly) -> Iterator[Fact]:
        """Upper bounds on variances and covariances."""
        vectors = [v for v in self.vectors if not set(w.atoms) & set(v.atoms)]
        for v in vectors:
            yield from (self.cite("popoviciu", w, v, a, b, given=given) for a, b, given in self.bounds(v))
            for k in self.places:
                for a, b, given in self.bounds(v)[:1] if k.kind == "position" and w != self.uniform else ():
                    yield self.cite("variance_near_vertex", w, v, a, b, k, given=given)
            if self.energies:
                yield from (self.cite(name, w, v) for name in ("variance_below_norm", "jacobian_norm"))
        for u, v in itertools.combinations(vectors[:3] + list(map(alone, self.signs)), 2):
            for way in 1, -1:
                first, second = self.bounds(u.scaled(way))[0], self.bounds(v)[0]
                ends, given = (*first[:2], *second[:2]), first.evidence + second.evidence
                yield self.cite("gruss", w, u.scaled(way), v, *ends, given=given)

    def _values(self) -> Iterator[tuple[Poly, Bounds]]:
        """Vectors that the weights average."""
        bodies = [self.structure.opened(x)[1] for x in self.structure.sums]
        inside = {x for w in self.weights for x in w.atoms if self.index in x.free}
        averaged = {x for body in bodies if inside & set(body.atoms) for x in body.atoms} - inside
        for v in self.vectors:
            if averaged.issuperset(v.atoms):
                yield from ((v, bounds) for bounds in self.bounds(v))
        for k in self.places:
            if any(k in x.free for x in self.structure.goal.atoms if x.kind in ("exp", "weight")):
                yield single("same", self.index, k), Bounds(Poly(), ONE, [])

    def _is_measured(self, v: Poly) -> bool:
        """Whether the sum of its squares occurs."""
        return any(term_ratio(f, v) for _, f in self.energies)

    def _distances(self, p: Poly, q: Poly, values: list[tuple[Poly, Bounds]]) -> Iterator[Fact]:
        for v, (low, high, given) in values:
            yield from (self.cite("dobrushin", a, b, v, low, high, given=given) for a, b in [(p, q), (q, p)])
        for a, b in (p, q), (q, p):
            u, v = (_numerator(w, self.index) for w in (a, b))
            if (
                any(term_ratio(s.args[0], u - v) for s in self.signs)
                and u != a
                and self.scene.is_positive(u * v)
            ):
                yield self.cite("normalised_distance", u, v)
        if self.structure.has(self.scene.total(root_of_term(p * q), self.index)):
            yield self.cite("le_cam", p, q)
        if self._is_measured(p - q):
            yield self.cite("distance_squared", p, q)

    def _divergences(self, p: Poly, q: Poly) -> Iterator[Fact]:
        """Bounds on KL(p‖q), which also links other distances to one another."""
        structure = self.structure
        has_logs = bool(structure.of_kind("log", "xlogx"))
        if not (
            has_logs or structure.roots or (self.signs and self._has_products())
        ) or not self.scene.is_positive(q):
            return
        yield self.cite("pinsker", p, q)
        if structure.roots and has_logs:
            yield self.cite("pinsker_root", p, q)
        if not self.scene.is_positive(p):
            return
        x, y = (varying(structure.log(w), self.index) for w in (p, q))
        if self.signs:
            yield self.cite("bretagnolle_huber", p, q)
        if self.energies:
            yield self.cite("smoothness", x, y)
        for a, b, given in self.bounds(x - y):
            yield self.cite("hoeffding", q, x - y, a, b, given=given)

    def _changes(self, p: Poly, q: Poly, values: list[tuple[Poly, Bounds]]) -> Iterator[Fact]:
        """How far the weights move with their scores."""
        x, y = (varying(self.structure.log(w), self.index) for w in (p, q))
        for v in self.bounder.normed(self.index) if self._is_measured(x - y) and values else ():
            yield from (self.cite("inner_product", p - q, v.scaled(way)) for way in (1, -1))
        if self._is_measured(p - q) or (self._is_measured(x - y) and values):
            yield self.cite("cocoercivity", x, y)
            yield self.cite("softmax_lipschitz" + "_root" * bool(self.structure.roots), x, y)
        for a, b, given in self.bounds(x - y):
            turned = (y, x, b.scaled(-1), a.scaled(-1))
            yield self.cite("softmax_distance", x, y, a, b, given=given)
            if self.signs and any(not y.free & {self.index} for y in self.structure.of_kind("exp") if y.free):
                yield self.cite("softmax_contraction", x, y, a, b, given=given)
            for u, w, low, high in (x, y, a, b), turned:
                for v, (least, most, known) in values:
                    yield self.cite("softmax_mean", u, w, v, low, high, least, most, given=given + known)
                yield self.cite("softmax_ratio", u, w, low, high, self.index, given=given)
            if len(given) == 2 and self.index not in (b - a).free:
                width = (given[0] + given[1]).at(self.index, atom("end", self.index.length, 0))
                yield facts.tangent(b - a)
                yield facts.tangent(a - b)
                yield from _parabolas(self.structure, b - a, [width])


def _numerator(w: Poly, index: Atom) -> Poly:
    """The factors of a weight that depend on its place."""
    return of_monomial(frozenset(pair for pair in next(iter(w.terms)) if index in pair[0].free))


def _summands(x: Real) -> list[Real]:
    return [z for y in x.operands for z in _summands(y)] if x.op == "+" else [x]
