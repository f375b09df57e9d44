"""Numbers between which all members of a vector lie: from the hypotheses, from norms, or its max and min."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from proofs_check.checker.algebra import power_form
from proofs_check.checker.functions import HALF, sign_form
from proofs_check.checker.signs import NONNEGATIVE
from proofs_check.checker.terms import Atom, Monomial, Poly, bind, summed
from proofs_check.tactics.combinations import facts, library
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    primitive,
    reciprocal,
    root_of_term,
    split,
    term_ratio,
    unique,
    varying,
)
from proofs_check.tactics.combinations.instances import cite, cite_at_length
from proofs_check.tactics.combinations.structure import Structure, distinct
from proofs_check.tactics.polynomials import multiplied_out, of_monomial


class Bounds(NamedTuple):
    """That low ≤ v ≤ high at every place."""

    low: Poly
    high: Poly
    evidence: list[Fact]


class Bounder:
    """`orders` are the facts that it adds to those of the structure."""

    def __init__(self, structure: Structure, guessed: list[Fact]) -> None:
        self.structure, self.scene = structure, structure.scene
        self.orders = list(guessed)
        for index in structure.weights:
            for f in self.normed(index):
                for way in 1, -1:
                    self.orders.append(
                        cite_at_length(self.scene, "entry_below_norm", index, f.scaled(way), index)
                    )
            scores = structure.scores(index)
            for z in unique([*scores, *(a - b for a, b in itertools.combinations(scores, 2))]):
                self.orders += self._inner_products(z, index)

    def normed(self, index: Atom) -> list[Poly]:
        """The vectors whose Euclidean norms occur."""
        structure, scene = self.structure, self.scene
        energies = [(w, f) for w, f in structure.energies if structure.roots and index in (w * f).free]
        members = [root_of_term(w) * f for w, f in energies if f != ONE and scene.has_root(w)]
        return [f for f in members if structure.has(self.root(scene.total(f * f, index)))][:3]

    def root(self, f: Poly) -> Poly:
        return power_form(self.scene.context, f, NONNEGATIVE, HALF)

    def bounds(self, v: Poly, index: Atom) -> list[Bounds]:
        if len(v) == 1 and [x.kind for x in v.atoms] == ["sign"]:
            return [Bounds(ONE.scaled(-1), ONE, [])]
        pairs = zip(self._ceilings(v.scaled(-1), index) * 2, self._ceilings(v, index) * 2)
        found = {(v - a.form, v + b.form): [a, b] for a, b in itertools.islice(pairs, 2)}
        return [Bounds(*ends, [fact for fact in given if fact.form]) for ends, given in found.items()]

    def extremes(self, v: Poly, index: Atom) -> tuple[Atom, ...]:
        """The places of the greatest and the least member, whose values bound it from now on."""
        places = [bind("argmax", index, primitive(varying(v, index).scaled(way))) for way in (1, -1)]
        self.orders[:0] = [facts.shortfall(k, index) for k in places]
        return tuple(places)

    def _given_ceilings(self, v: Poly, index: Atom) -> Iterator[Fact]:
        """Facts c − v ≥ 0 at every place, where c is the same at all."""
        moving = varying(v, index).scaled(-1)
        for fact in distinct(self.structure.orders + self.orders):
            q = term_ratio(moving, varying(fact.form, index))
            if q and index not in q.free and self.scene.is_multiplier(q):
                yield self.scene.evident(q) * fact

    def _ceilings(self, v: Poly, index: Atom) -> list[Fact]:
        moving = varying(v, index)
        if not moving:
            return [facts.evident(Poly(), NONNEGATIVE)]
        if found := list(self._given_ceilings(v, index)):
            return found[:2]
        parts = _by_member(moving, index)
        member, q = next(iter(parts.items()))
        if len(parts) == 1 and q.atoms and (len(q) > 1 or not self.scene.is_nonnegative(q)):
            return [self._stretched(q, of_monomial(member), index)]
        shared = frozenset.intersection(*moving.terms)
        q = of_monomial(frozenset(pair for pair in shared if index not in pair[0].free))
        q = (q if self.scene.is_positive(q) else ONE).scaled(moving.content())
        self.orders.append(facts.shortfall(bind("argmax", index, primitive(moving * reciprocal(q))), index))
        return [self.scene.evident(q) * self.orders[-1]]

    def _stretched(self, q: Poly, v: Poly, index: Atom) -> Fact:
        """A ceiling of q·v for a number q: from that of v if q is positive, and otherwise from its floor."""
        up, down = (self._ceilings(v.scaled(way), index)[0] for way in (1, -1))
        for size, ceiling in (q, up), (q.scaled(-1), down):
            if self.scene.is_nonnegative(size):
                return self.scene.evident(size) * ceiling
        (sign,) = sign_form(q.scaled(q.orientation())).atoms
        either = facts.side(sign, q.orientation()) * up + facts.side(sign, -q.orientation()) * down
        return (facts.size(sign) * either).scaled(q.content() / 2)

    def norm_ceiling(self, row: tuple[Poly, ...], index: Atom) -> tuple[Poly, Fact] | None:
        """c, and the fact c − ‖row‖ ≥ 0, from a bound on the norm or on its square."""
        square = summed([f * f for f in row])
        norm = self.root(square)
        for fact in self.structure.orders:
            for size in norm, square:
                inside, outside = split(fact.form, lambda monomial, _, size=size: monomial in size.terms)  # type: ignore[misc]
                q = term_ratio(size.scaled(-1), inside)
                if not q or q.atoms or not self.scene.is_positive(q) or index in outside.free:
                    continue
                c, scaled = outside * q, self.scene.evident(q) * fact
                if size is norm:
                    return c, scaled
                whole = facts.shown(c, scaled + facts.combination([(1, facts.square(f)) for f in row]))
                given = [whole] * (not self.scene.is_nonnegative(c))
                given.append(facts.standing_for(self.root(c) ** 2 - norm * norm, scaled))
                return self.root(c), cite(self.scene, "by_squares", self.root(c), norm, given=given)
        return None

    def _inner_products(self, z: Poly, index: Atom) -> list[Fact]:
        """If z is q·k with k a row of a few entries whose norm is bounded, then |z| ≤ ‖q‖·‖k‖."""
        parts = _by_member(z, index)
        key = tuple(map(of_monomial, parts))
        if not 2 <= len(key) <= library.WIDEST or not (key_bound := self.norm_ceiling(key, index)):
            return []
        shared = of_monomial(frozenset.intersection(*(m for f in parts.values() for m in f.terms)))
        scale = (shared if self.scene.is_positive(shared) else ONE).scaled(
            summed(list(parts.values())).content()
        )
        query = tuple(f * reciprocal(scale) for f in parts.values())
        query_norm = self.root(summed([f * f for f in query]))
        squares = facts.combination([(1, facts.square(f)) for f in query])
        rest = facts.after(squares, self.scene.evident(query_norm)) * key_bound[1]
        if query_bound := self.norm_ceiling(query, index):
            key_norm = self.scene.evident(key_bound[0] - key_bound[1].form)
            rest = rest + (key_bound[1] + key_norm) * query_bound[1]
        found = []
        for way in 1, -1:
            product = cite(self.scene, f"inner_product_{len(key)}", tuple(f.scaled(way) for f in query), key)
            fact = self.scene.evident(scale) * (product + rest)
            found.append(facts.shown(multiplied_out(fact.form), fact))
        return found


def _by_member(f: Poly, index: Atom) -> dict[Monomial, Poly]:
    """The coefficient of each product that depends on the place."""
    parts: dict[Monomial, Poly] = {}
    for monomial, coefficient in f:
        inside = frozenset(pair for pair in monomial if index in pair[0].free)
        parts[inside] = parts.get(inside, Poly()) + Poly([(monomial - inside, coefficient)])
    return parts
