"""What is known at one place in a proof: the signs of some sums of terms, and what plainly follows."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

from proofs_check.checker.functions import SMOOTH
from proofs_check.checker.intervals import EVERYWHERE, UNIT, UPWARD, Interval, around_pi, with_signs
from proofs_check.checker.limits import Number, spend
from proofs_check.checker.signs import (
    ANY_SIGN,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    signs_of_number,
    signs_of_power,
    signs_of_product,
    signs_of_sum,
)
from proofs_check.checker.terms import UNITY, Atom, Poly, opened, renamed, shape_of, term


class Context:
    """Facts are only ever added. Each branch of a proof has its own context, and its own values."""

    def __init__(self, outer: Context | None = None) -> None:
        # For g with no constant term: pairs of a number c and the signs of g − c.
        self.facts: dict[Poly, list[tuple[Number, Signs]]] = dict(outer.facts) if outer else {}
        # The facts with a generic index, which hold at every index, grouped by their shape.
        self.universal: dict[frozenset[int], list[tuple[Poly, Signs]]] = (
            dict(outer.universal) if outer else {}
        )
        self.kept: frozenset[str] = outer.kept if outer else frozenset()  # definitions that stay one factor
        self.is_contradictory: bool = outer.is_contradictory if outer else False
        self.is_granting = False  # whether operations are taken to be defined
        self.steady: frozenset[Atom] = frozenset()  # variables in which values must be continuous
        self.values: dict[Any, Any] = {}  # of the names that were read since the last step
        self.guards: list[Any] = []  # the open conditions of `and`, `or` and `if` that were met since then
        self.ranges: dict[Atom, tuple[Signs, Interval]] = {}

    def refresh(self) -> None:
        """Have names read again, in the light of new facts."""
        self.values, self.guards = {}, []

    def learn(self, f: Poly, signs: Signs) -> None:
        before = self.signs(f)
        if before <= signs:
            return
        self.is_contradictory |= not before & signs
        g, level, way = centred(f)
        self.facts[g] = [*self.facts.get(g, ()), (level, signs_of_product(signs, way))]
        if any(x.kind == "generic" for x in f.free):
            self.universal[outline(f)] = [*self.universal.get(outline(f), ()), (f, signs)]
        self.ranges = {}

    def facts_about(self, g: Poly) -> Iterator[tuple[Number, Signs]]:
        yield from self.facts.get(g, ())
        indices = [x for x in g.free if x.is_index] if self.universal else []
        for fact, signs in self.universal.get(outline(g), ()) if indices else ():
            general = [x for x in fact.free if x.kind == "generic"]
            for chosen in itertools.product(*([y for y in indices if y.length is x.length] for x in general)):
                instance, level, way = centred(
                    reduce(lambda f, pair: renamed(f, *pair), zip(general, chosen), fact)
                )
                if instance == g:
                    yield level, signs_of_product(signs, way)

    def signs(self, f: Poly) -> Signs:
        """The signs that the terms allow, and that the facts about f − constant allow."""
        signs = ZERO
        for monomial, coefficient in f:
            spend(1 + len(monomial) // 2)
            factors = (signs_of_power(self.range(x)[0], exponent) for x, exponent in monomial)
            signs = signs_of_sum(signs, reduce(signs_of_product, factors, signs_of_number(coefficient)))
            if signs == ANY_SIGN:
                break
        if len(signs) > 1 and self.facts:
            g, level, way = centred(f)
            for other, known in self.facts_about(g):
                signs &= signs_of_product(signs_of_sum(known, signs_of_number(other - level)), way)
        return signs

    def enclose(self, f: Poly) -> Interval:
        interval = Interval.around(0)
        for monomial, coefficient in f:
            spend(4 + 4 * len(monomial))
            factors = (self.range(x)[1] ** exponent for x, exponent in monomial)
            interval += reduce(Interval.__mul__, factors, Interval.around(coefficient))
            if interval.ends == EVERYWHERE.ends:
                break
        return interval

    def range(self, x: Atom) -> tuple[Signs, Interval]:
        """The signs of an atom, and an interval around it."""
        if x not in self.ranges:
            signs, interval = self.range_by_kind(x)
            for level, known in self.facts_about(term([(x, 1)])):
                signs &= signs_of_sum(known, signs_of_number(level))
                interval = interval.meet(with_signs(known) + Interval.around(level))
            self.ranges[x] = signs & interval.signs(), interval.meet(with_signs(signs))
        return self.ranges[x]

    def range_by_kind(self, x: Atom) -> tuple[Signs, Interval]:
        match x.parts:
            case "integer", n:
                return POSITIVE, Interval.around(n)
            case ("pi",):
                return POSITIVE, around_pi()
            case "exp", f:
                return POSITIVE, self.enclose(f).exp()
            case "log", base:
                return ANY_SIGN, self.range(base)[1].log()
            case "xlogx", f:
                return ANY_SIGN, self.enclose(f).xlogx()
            case "whole" | "kept", f:
                return self.signs(f), self.enclose(f)
            case "sign", _:
                return NONZERO, UNIT
            case "max", *forms:
                return ANY_SIGN, reduce(Interval.larger, map(self.enclose, forms))
            case "sum", bound, _:
                body = opened(x)[1]
                signs = self.signs(body)
                return signs_of_sum(signs, signs), self.enclose(body) * self.range(bound.length)[1]
            case "same", *_:
                return ANY_SIGN, UNIT.meet(UPWARD)
            case name, f if name in SMOOTH:
                return ANY_SIGN, SMOOTH[name].enclose(self.enclose(f))
        return ANY_SIGN, UPWARD if x.is_index else EVERYWHERE


def centred(f: Poly) -> tuple[Poly, Number, Signs]:
    """g, c and the sign of a, where f = a·(g − c). All multiples of f − constant give the same g."""
    rest = Poly((monomial, coefficient) for monomial, coefficient in f if monomial)
    lead = Fraction(rest.terms[min(rest.terms, key=hash)] if rest else 1)
    return rest.scaled(1 / lead), -f.terms.get(UNITY, 0) / lead, signs_of_number(lead)


def outline(f: Poly) -> frozenset[int]:
    return frozenset(shape_of(monomial) for monomial in f.terms if monomial)
