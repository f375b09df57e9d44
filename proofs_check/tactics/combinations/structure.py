"""The facts that come with the parts of a goal: definitions, orders, signs and masks."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, reduce

from mpmath import libmp

from proofs_check.checker.functions import unfolded
from proofs_check.checker.reals import Real
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO
from proofs_check.checker.terms import Atom, Poly, constant, renamed
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.anatomy import Anatomy, factors_of
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    linear_in,
    reciprocal,
    split,
    term_ratio,
    unique,
)
from proofs_check.tactics.polynomials import alone, multiplied_out, of_monomial

LONGEST_FACTOR = 8  # terms
DIGITS = 10**6  # to which a constant such as log 2 is bounded


def distinct(found: Iterator[Fact] | list[Fact]) -> list[Fact]:
    """The first fact with each form, or the first strict one."""
    chosen: dict[Poly, Fact] = {}
    for fact in found:
        if fact.form and (fact.form not in chosen or fact.signs == POSITIVE != chosen[fact.form].signs):
            chosen[fact.form] = fact
    return list(chosen.values())


class Structure(Anatomy):
    @cached_property
    def equations(self) -> list[Fact]:
        """The hypotheses that are equations, and the definitions of atoms."""
        found = [fact for fact in self.hypotheses if fact.signs == ZERO]
        return found + [
            facts.known(alone(x) - unfolded(x), ZERO) for x in self.of_kind("whole", "kept", "max")
        ]

    @cached_property
    def orders(self) -> list[Fact]:
        """Facts that say that one thing is at most another."""
        found = [fact for fact in self.hypotheses if fact.signs != ZERO and not self._is_evident(fact.form)]
        found += [facts.shortfall(k, self.scene.index(k.length)) for k in self.fixed if k.kind == "argmax"]
        found += [fact for x in self.of_kind("max") for fact in facts.excesses(x)]
        found += [other for fact in found for other in self._unmasked(fact)]
        found += [half for fact in found for half in self.halves(fact)]
        found += [other for fact in found for other in self._reworded(fact)]
        return distinct(found)

    def _unmasked(self, fact: Fact) -> Iterator[Fact]:
        """What a fact about all places but one says at a place that is known to be another."""
        for x in fact.form.atoms:
            if x.kind == "same" and (index := self.index_of(alone(x))):
                for k in self.fixed:
                    if k.length is index.length and any(
                        map(self._is_decided, renamed(alone(x), index, k).atoms)
                    ):
                        yield facts.unmasked(fact, x, index, k)

    def _is_evident(self, f: Poly) -> bool:
        return all(c > 0 and self.scene.is_nonnegative(of_monomial(m)) for m, c in f)

    def halves(self, fact: Fact) -> Iterator[Fact]:
        """From c − q·|g| ≥ 0, the facts c ± q·g ≥ 0."""
        for x in fact.form.atoms:
            if x.kind == "sign":
                q = term_ratio(linear_in(fact.form, x)[1].scaled(-1), x.args[0])
                if q and self._is_evident(q):
                    for way in (1, -1):
                        half = fact + self.scene.evident(q) * facts.side(x, way) * facts.size(x)
                        yield facts.shown(half.form, half)

    def _reworded(self, fact: Fact) -> Iterator[Fact]:
        """From a ≥ b, the same for the squares if one is a root, and for the logarithms."""
        above, below = split(fact.form, lambda _, coefficient: coefficient > 0)
        below = below.scaled(-1)
        is_root = any(exponent % 1 and x.kind != "exp" for m in fact.form.terms for x, exponent in m)
        if is_root and below and self._is_evident(below):
            yield self.unfolded(fact * (fact + self.scene.evident(below.scaled(2))))
        if len(above) == len(below) == 1 and all(map(self.scene.is_positive, (above, below))):
            t = self.log(below) - self.log(above)
            if any(x.kind in ("log", "exp") for x in self.atoms):
                yield facts.tangent(t) + self.scene.evident(reciprocal(above)) * fact

    def unfolded(self, fact: Fact) -> Fact:
        f = multiplied_out(fact.form)
        return fact if f == fact.form else facts.shown(f, fact)

    @cached_property
    def sizes(self) -> list[Fact]:
        """|g| ≥ 0, |g| ≥ ±g and |sign g| ≤ 1."""
        found = []
        for x in self.of_kind("sign"):
            sides = [facts.side(x, 1), facts.side(x, -1)]
            found += [facts.size(x), *sides, *(side * facts.size(x) for side in sides)]
        return distinct(found)

    @cached_property
    def constants(self) -> list[Fact]:
        """n ≥ 1, and rational bounds on numbers such as log 2."""
        found = [self.scene.evident(alone(length) - ONE) for length in self.lengths]
        for f in unique(
            of_monomial(frozenset(pair for pair in m if not pair[0].free)) for m in self.goal.terms
        ):
            low, high = (libmp.to_float(end) * DIGITS for end in self.scene.context.enclose(f).ends)
            if f != ONE and abs(low) + abs(high) < DIGITS**3:
                found.append(facts.known(f - constant(Fraction(int(low) - 1, DIGITS)), POSITIVE))
                found.append(facts.known(constant(Fraction(int(high) + 2, DIGITS)) - f, POSITIVE))
        return found

    @cached_property
    def masks(self) -> list[Fact]:
        return [facts.apart(self.scene.index(k.length), k) for k in self.fixed]

    @cached_property
    def evident_parts(self) -> list[Fact]:
        """The parts of the statement that are plainly not negative, though their terms may be."""
        found = []
        for x, f in self.parts:
            if len(f) <= LONGEST_FACTOR and not self._is_evident(f):
                # A positive term adds nothing, since any can be a multiplier.
                essential = [y for y in factors_of(x) if len(self.form_of(y)) > 1 or y.signs != POSITIVE]
                members = [fact for y in essential if (fact := self.evidence(y))]
                found += (
                    [reduce(Fact.__mul__, members)] if essential and len(members) == len(essential) else []
                )
        return distinct(found)

    def evidence(self, x: Real) -> Fact | None:
        f = self.form_of(x)
        if not x.signs <= NONNEGATIVE or not f or not self.are_alike(f):
            return None
        if self.scene.is_nonnegative(f):
            return self.scene.evident(f)
        if masked := self.masked(f):
            return masked
        if x.op == "abs":
            return facts.absolute(f, self.form_of(x.operands[0]))
        if x.op == "**" and x.data % 2 == 0 and x.data > 0:
            return facts.square(self.form_of(x.operands[0]) ** (x.data // 2))
        operands = [fact for y in x.operands if (fact := self.evidence(y))]
        if len(operands) < len(x.operands):
            return None
        if x.op == "sum" and self.scene.index(x.data.length) not in f.free:
            return operands[0].summed(self.scene.index(x.data.length))
        return reduce(Fact.__mul__ if x.op == "*" else Fact.__add__, operands) if x.op in "*+" else None

    def masked(self, f: Poly) -> Fact | None:
        """f, if it is something that is plainly not negative where a condition holds, and 0 elsewhere."""
        for x in f.atoms:
            rest, part = linear_in(f, x)
            way = 1 if rest == part else -1
            if rest == part.scaled(way) and self._is_evident(rest):
                if x.kind == "sign":
                    return facts.side(x, way) * self.scene.evident(rest)
                if x.kind == "same" and way < 0:
                    return facts.apart(*x.args) * self.scene.evident(rest)
        return None

    def others(self, fact: Fact, index: Atom) -> Fact:
        """The sum of a fact over all places but the open one."""
        second = self.scene.second_index(index.length)
        return (facts.apart(second, index) * fact.at(index, second)).summed(second)

    def at_fixed(self, fact: Fact, fixed: list[Atom]) -> Iterator[Fact]:
        """The fact, and what it says at the fixed indices."""
        yield fact
        if index := self.index_of(fact.form):
            instances = (fact.at(index, k) for k in fixed if k.length is index.length)
            yield from (other for other in instances if not any(map(self._is_decided, other.form.atoms)))

    def _is_decided(self, x: Atom) -> bool:
        """Whether it is a comparison of places that the checker would read as a number."""
        if x.kind == "same":
            return 0 not in self.scene.context.signs(ONE - alone(x))
        return x.kind == "sign" and not x.args[0]
