"""Multiply small facts so that their terms cancel those of a goal.

A term is wanted if the goal has it, or if a column has its opposite. For a wanted term and a term of a fact,
their quotient is the multiplier. It must be plainly not negative, perhaps after one more fact is split off as
a factor. A fact about every place is summed, after a sum in the wanted term is opened or weights are put in.
The simplest products come first, and the linear programme is tried whenever their number has grown enough.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from proofs_check.checker.limits import Number, spend
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO
from proofs_check.checker.terms import UNITY, Atom, Monomial, multiplied
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import divides, powers, quotient, unique
from proofs_check.tactics.combinations.programme import Column, solve
from proofs_check.tactics.combinations.samples import WIDTH, as_float
from proofs_check.tactics.combinations.structure import Structure
from proofs_check.tactics.polynomials import alone, of_monomial

LEAST_WEIGHT = 1 / 16  # that a column must be able to bear, as a share of the goal's least coefficient
FIRST_POINTS = 24  # most products fail at one of these
FACTOR_PRICES = (2, 5)  # of a factor that shares atoms with the wanted term, and of one that does not


class Head(NamedTuple):
    """One term of a fact."""

    fact: Fact
    monomial: Monomial
    coefficient: Number


class Table(NamedTuple):
    """Heads, and for each the values of its fact divided by it."""

    heads: list[Head]
    values: Any
    first: Any  # the values at the first points
    atoms: dict[Atom, int]
    exponents: Any  # of each atom in each head
    sizes: Any  # of the atoms
    lengths: Any  # of the facts


class Offer(NamedTuple):
    """Heads that fit a target, the simplest product first."""

    heads: Iterator[tuple[float, Head]]
    target: Monomial
    by: Fact | None
    place: Atom | None
    price: float


class Combiner:
    def __init__(self, structure: Structure, small: list[Fact], factors: list[Fact], is_strict: bool) -> None:
        self.structure, self.scene, self.goal = structure, structure.scene, structure.goal
        self.samples, self.is_strict = self.scene.samples, is_strict
        value, error = self.samples.estimate(self.goal)
        least = min((abs(as_float(c)) for _, c in self.goal), default=1.0)
        self.scale = least * LEAST_WEIGHT / (abs(value) + 100 * error + 1e-300)
        self.floors: dict[Fact, Any] = {}
        self.sizes: dict[Monomial, float] = {}
        self.tables: dict[Any, Table] = {}
        self.heads: dict[Any, dict[Monomial, list[Head]]] = {}
        self.equations = [head for fact in small if fact.signs == ZERO for head in _heads(fact)]
        for fact in small:
            index = structure.index_of(fact.form)
            for head in _heads(fact) if fact.signs != ZERO else ():
                unsigned = self._unsigned(head.monomial)
                group = self.heads.setdefault((index, head.coefficient > 0, self._odd(unsigned)), {})
                group.setdefault(unsigned, []).append(head)
        self.factors = [
            (head, structure.index_of(fact.form))
            for fact in factors
            for head in _heads(fact)
            if head.monomial or len(fact.form) <= 2
        ]
        self.queue: list[tuple[float, int, Callable[[], None]]] = []
        self.ticket = itertools.count()
        self.wanted: dict[tuple[Monomial, bool], float] = {}
        self.met: set[Any] = set()
        self.columns: dict[Any, Column] = {}
        self.tries, self.next_try = 0, 24
        for monomial, coefficient in self.goal:
            self._want(monomial, coefficient > 0, 0)
        if not self.goal:
            self._want(UNITY, True, 0)

    def run(self, most_columns: int) -> Fact | None:
        """A later call, with room for more columns, goes on from here."""
        tried = len(self.columns)
        while self.queue and len(self.columns) < most_columns and self.tries < 4 * most_columns:
            heapq.heappop(self.queue)[2]()
            if len(self.columns) >= self.next_try:
                self.scene.task.check_time()
                tried, self.next_try = len(self.columns), 2 * len(self.columns)
                if proof := solve(self.goal, list(self.columns.values()), self.is_strict):
                    return proof
        return (
            solve(self.goal, list(self.columns.values()), self.is_strict)
            if len(self.columns) > tried
            else None
        )

    def _later(self, price: float, action: Callable[..., None], *arguments: Any) -> None:
        call: Callable[[], None] = partial(action, *arguments, price)
        heapq.heappush(self.queue, (price, next(self.ticket), call))

    def _want(self, monomial: Monomial, is_up: bool, price: float) -> None:
        if price < self.wanted.get((monomial, is_up), np.inf):
            self.wanted[monomial, is_up] = price
            self._later(price, self._serve, monomial, is_up)

    def _is_new(self, *key: Any) -> bool:
        count, self.tries = len(self.met), self.tries + 1
        self.met.add(key)
        return len(self.met) > count

    def _serve(self, wanted: Monomial, is_up: bool, price: float) -> None:
        if not self._is_new(wanted, is_up):
            return
        self.scene.task.check_time()
        for index, target, extra in self._openings(wanted):
            self._match(index, target, is_up, None, price + extra)
            self._match_equations(index, target, is_up, price + extra)
            for is_shared in True, False:
                later = price + extra + FACTOR_PRICES[not is_shared]
                self._later(later, self._match_with_factors, index, target, is_up, is_shared)

    def _openings(self, wanted: Monomial) -> Iterator[tuple[Atom | None, Monomial, float]]:
        """The term itself, and terms with an open index whose sum it is."""
        yield None, wanted, 0
        for x, exponent in powers(wanted):
            if x.kind == "sum" and exponent > 0 and (exponent >= 1 or self.scene.sign(x) == POSITIVE):
                index, body = self.structure.opened(x)
                yield index, next(iter((of_monomial(wanted) * alone(x, -1) * body).terms)), 0
        for index, weights in self.structure.weights.items():
            for w in weights:
                yield index, next(iter((of_monomial(wanted) * w).terms)), 0.5

    def _match_with_factors(
        self, index: Atom | None, target: Monomial, is_up: bool, is_shared: bool, price: float
    ) -> None:
        spend(len(self.factors) // 2)
        for head, place in self.factors:
            if bool(head.monomial) == is_shared and place in (None, index) and divides(head.monomial, target):
                rest = quotient(target, head.monomial)
                self._match(index, rest, is_up == (head.coefficient > 0), head, price)

    def _match(
        self, index: Atom | None, target: Monomial, is_up: bool, by: Head | None, price: float
    ) -> None:
        table = self._table(index, is_up, self._unsigned(target))
        if not table.heads:
            return
        self.tries += 1
        values = abs(self.samples.monomial(target).value) * self.scale
        if by:
            values = values * self._floor(by.fact) / abs(as_float(by.coefficient))
        values = _finite(values * self.samples.multiplicities(index.length) if index else values[None])
        spend(12 + len(table.heads) // 16)
        fits = np.flatnonzero(
            (np.einsum("hnb,nb->hb", table.first, values[:, :FIRST_POINTS]) <= 1).all(axis=1)
        )
        fits = fits[(np.einsum("hnb,nb->hb", table.values[fits], values) <= 1).all(axis=1)]
        if not len(fits):
            return
        exponents = np.zeros(len(table.atoms))
        for x, exponent in target:
            if x in table.atoms:
                exponents[table.atoms[x]] = exponent
        others = self._size(frozenset(pair for pair in target if pair[0] not in table.atoms))
        sizes = abs(table.exponents[fits] - exponents) @ table.sizes + others
        costs = np.round(price + 0.3 * sizes + 0.1 * table.lengths[fits], 6)
        ranked = ((costs[k], table.heads[fits[k]]) for k in np.argsort(costs, kind="stable"))
        self._advance(Offer(ranked, target, by.fact if by else None, index, price))

    def _advance(self, offer: Offer) -> None:
        for cost, head in itertools.islice(offer.heads, 1):
            self._later(cost, self._accept, offer, head)

    def _accept(self, offer: Offer, head: Head, _: float) -> None:
        multiplier = quotient(offer.target, head.monomial)
        if self._is_new(frozenset([head.fact, offer.by]), multiplier, offer.place):
            self._add(head.fact, offer.by, multiplier, 1, offer.place, offer.price, 0)
        self._advance(offer)

    def _match_equations(self, index: Atom | None, target: Monomial, is_up: bool, price: float) -> None:
        hidden = {x.args[0] if x.kind == "log" else x for x, k in target if k < 0 or x.kind == "log"}
        for fact, monomial, coefficient in self.equations:
            defined = next(iter(fact.form.terms))
            is_about = any(x in hidden and x.kind == "whole" for x, _ in defined)
            is_match = divides(monomial, target) and (bool(monomial) or is_about)
            if (is_match or (is_about and monomial == defined)) and self.structure.index_of(
                fact.form
            ) is index:
                multiplier, way = quotient(target, monomial), 1 if is_up == (coefficient > 0) else -1
                if self.scene.is_defined(multiplier) and self._is_new(fact, multiplier, way):
                    self._later(price + (not is_match), self._add, fact, None, multiplier, way, index, price)

    def _add(
        self,
        fact: Fact,
        by: Fact | None,
        multiplier: Monomial,
        way: int,
        index: Atom | None,
        price: float,
        _: float,
    ) -> None:
        terms: dict[Monomial, Number] = {}
        for monomial, coefficient in fact.form * by.form if by else fact.form:
            product, carried = multiplied(monomial, multiplier)
            for part, share in self.scene.total_of(product, index) if index else [(product, 1)]:
                scale = carried * share * way
                value = coefficient if scale == 1 else coefficient * scale
                terms[part] = terms[part] + value if part in terms else value
        spend(8 + 5 * len(terms))
        terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        cost = 1 + fact.cost + (by.cost if by else 0) + 0.1 * self._size(multiplier)
        is_strict = all(part.signs == POSITIVE for part in (fact, by or fact)) and not self._unsigned(
            multiplier
        )
        key = frozenset(terms.items()), is_strict and self.is_strict
        if not terms or (key in self.columns and self.columns[key].cost <= cost):
            return
        self.columns[key] = Column(
            terms, cost, is_strict, partial(self._fact, fact, by, multiplier, way, index)
        )
        opposites = [(monomial, coefficient < 0) for monomial, coefficient in terms.items()]
        new = [m for m, is_up in opposites if m not in self.goal.terms and (m, not is_up) not in self.wanted]
        price += sum(1 + self._size(monomial) for monomial in new) / 2
        for monomial, is_up in opposites:
            is_repeat = (monomial, not is_up) in self.wanted
            self._want(monomial, is_up, price + 3 * is_repeat)

    def _fact(self, fact: Fact, by: Fact | None, multiplier: Monomial, way: int, index: Atom | None) -> Fact:
        if fact.signs == ZERO:
            fact = facts.multiple(of_monomial(multiplier).scaled(way), fact)
        else:
            fact = self.scene.evident(of_monomial(multiplier)) * (by * fact if by else fact)
        return fact.summed(index) if index else fact

    def _unsigned(self, monomial: Monomial) -> Monomial:
        """The factors that are not known to be positive."""
        return frozenset(pair for pair in monomial if self.scene.sign(pair[0]) != POSITIVE)

    def _odd(self, unsigned: Monomial) -> frozenset[Atom]:
        return frozenset(x for x, k in unsigned if k % 2 and not self.scene.sign(x) <= NONNEGATIVE)

    def _table(self, index: Atom | None, is_up: bool, unsigned: Monomial) -> Table:
        """The heads that leave a multiplier which is defined and not negative."""
        if (index, is_up, unsigned) not in self.tables:
            groups = self.heads.get((index, is_up, self._odd(unsigned)), {})
            parts = [part for part in groups if self.scene.is_defined(quotient(unsigned, part))]
            key = index, is_up, tuple(parts)
            if key not in self.tables:
                heads = [head for part in parts for head in groups[part]]
                values = np.empty((len(heads), WIDTH if index else 1, self.samples.count))
                for place, (fact, monomial, coefficient) in enumerate(heads):
                    divisor = self.samples.monomial(monomial).value * as_float(coefficient)
                    values[place] = self._floor(fact) / abs(divisor)
                spend(2 * len(heads))
                values = _finite(values)
                atoms = {
                    x: k for k, x in enumerate(unique(x for head in heads for x, _ in powers(head.monomial)))
                }
                exponents = np.zeros((len(heads), len(atoms)))
                for place, head in enumerate(heads):
                    for x, exponent in head.monomial:
                        exponents[place, atoms[x]] = exponent
                sizes = np.array([self._size(frozenset([(x, 1)])) for x in atoms])
                lengths = np.array([min(len(head.fact.form), 10) for head in heads])
                first = values[..., :FIRST_POINTS].copy()
                self.tables[key] = Table(heads, values, first, atoms, exponents, sizes, lengths)
            self.tables[index, is_up, unsigned] = self.tables[key]
        return self.tables[index, is_up, unsigned]

    def _floor(self, fact: Fact) -> Any:
        """Values that the fact is sure to reach, in spite of rounding."""
        if fact not in self.floors:
            value, error = self.samples.estimate(fact.form)
            self.floors[fact] = np.maximum(value - 100 * error, 0)
        return self.floors[fact]

    def _size(self, monomial: Monomial) -> float:
        if monomial not in self.sizes:
            self.sizes[monomial] = sum(
                abs(float(k)) * (1 + self._size(next(iter(x.args[1].terms))) / 2 if x.kind == "sum" else 1)
                for x, k in powers(monomial)
            )
        return self.sizes[monomial]


def _heads(fact: Fact) -> list[Head]:
    """Without the terms that only take out one place."""
    return [Head(fact, m, c) for m, c in fact.form if not any(x.kind == "same" for x, _ in m)]


def _finite(values: Any) -> Any:
    return np.where(np.isfinite(values), values, 0)
