"""For each instance of a block, an exact ratio of sums Σ c·e^s·m, with rational c and s.

Here m is a product of unknowns, which stand for values such as a logarithm. This is a fast path beside
ExpNumber, and it answers one question: where is the number certainly zero? That is where no term is left of
its numerator, once like terms are merged. Whatever grows too large raises OverflowError.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from proofs_check.search.grids import rationals
from proofs_check.search.grids.rationals import Rationals

_MOST_TERMS = 256  # for an instance, on average
_SMALL_BLOCK = 16
_RADIX = 16
_MOST_UNKNOWNS = 48
ZERO, ONE = (Rationals.of([k], True) for k in (0, 1))


def unknown(ordinal: int) -> Rationals:
    """The monomial of one unknown. A monomial is an integer whose digits are the powers of the unknowns."""
    if ordinal >= _MOST_UNKNOWNS:
        raise OverflowError
    return Rationals.of([_RADIX**ordinal], True)


@dataclass(frozen=True, eq=False)
class Sums:
    """The terms of all instances in one list, sorted by instance. No coefficient is zero."""

    size: int
    owners: Any  # the instance of each term
    coefficients: Rationals
    exponents: Rationals
    monomials: Rationals
    degree: int  # No unknown has a higher power.

    @staticmethod
    def single(
        size: int, coefficients: Rationals, exponents: Rationals = ZERO, unknowns: Rationals = ZERO
    ) -> Sums:
        """One term for each instance. Any part may be a constant."""
        owners = np.arange(size)
        c, s, m = (part.take(owners % len(part.tops)) for part in (coefficients, exponents, unknowns))
        return Sums(size, owners, c, s, m, int(unknowns.bound > 0)).take(np.flatnonzero(c.tops))

    @cached_property
    def counts(self) -> Any:
        return np.bincount(self.owners, minlength=self.size)

    @cached_property
    def never_zero(self) -> Sums:
        """The same sums, with 1 in place of 0."""
        if self.counts.all():
            return self
        return self.plus(Sums.single(self.size, Rationals((self.counts == 0).astype(np.int64), 1, 1, True)))

    def is_written_as(self, other: Sums) -> bool:
        mine, theirs = ((x.coefficients, x.exponents, x.monomials) for x in (self, other))
        return np.array_equal(self.owners, other.owners) and all(
            a.bottom == b.bottom and np.array_equal(a.tops, b.tops) for a, b in zip(mine, theirs)
        )

    def take(self, places: Any) -> Sums:
        c, s, m = (part.take(places) for part in (self.coefficients, self.exponents, self.monomials))
        return Sums(self.size, self.owners[places], c, s, m, self.degree)

    def plus(self, other: Sums) -> Sums:
        if not len(self.owners) or not len(other.owners):
            return self if len(self.owners) else other
        return Sums(
            self.size,
            np.concatenate([self.owners, other.owners]),
            rationals.joined(self.coefficients, other.coefficients),
            rationals.joined(self.exponents, other.exponents),
            rationals.joined(self.monomials, other.monomials),
            max(self.degree, other.degree),
        )._merged()

    def times(self, other: Sums) -> Sums:
        partners = other.counts[self.owners]
        if (
            partners.sum() > _MOST_TERMS * max(self.size, _SMALL_BLOCK)
            or self.degree + other.degree >= _RADIX
        ):
            raise OverflowError
        mine = np.repeat(np.arange(len(partners)), partners)
        firsts = (np.cumsum(other.counts) - other.counts)[self.owners]
        theirs = np.arange(len(mine)) + np.repeat(firsts - (np.cumsum(partners) - partners), partners)
        a, b = self.take(mine), other.take(theirs)
        product = Sums(
            self.size,
            a.owners,
            rationals.multiply(a.coefficients, b.coefficients),
            rationals.add(a.exponents, b.exponents),
            rationals.add(a.monomials, b.monomials),
            a.degree + b.degree,
        )
        return product if min(self.counts.max(), other.counts.max()) <= 1 else product._merged()

    def _merged(self) -> Sums:
        if not len(self.owners):
            return self
        span, codes = 2 * self.exponents.bound + 1, self.monomials.bound + 1
        bound = (self.size + 1) * span * codes
        exponents = self.exponents.held(bound)
        keys = (self.owners.astype(exponents.dtype) * span + exponents) * codes + self.monomials.held(bound)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        bound = self.coefficients.bound * int(self.counts.max())
        totals = np.add.reduceat(self.coefficients.held(bound)[order], starts)
        left = np.flatnonzero(totals)
        coefficients = self.coefficients._replace(tops=totals[left], bound=bound).tightened()
        return replace(self.take(order[starts[left]]), coefficients=coefficients)


class Ratios(NamedTuple):
    """The denominator stays a product, so that weights over one normaliser add without expanding it.

    No factor is zero at any instance. So a division by zero gives some number, which the caller must not use.
    """

    top: Sums
    factors: Counter[Sums]

    def is_zero(self) -> Any:
        return self.top.counts == 0

    def negative(self) -> Ratios:
        return Ratios(replace(self.top, coefficients=self.top.coefficients.negative()), self.factors)

    def only(self, mask: Any) -> Ratios:
        """Zero outside the mask."""
        mask = np.broadcast_to(mask, self.top.size)
        return _ratios(self.top.take(np.flatnonzero(mask[self.top.owners])), self.factors)

    def plus(self, other: Ratios) -> Ratios:
        common = self.factors | other.factors
        first, second = (reduce(Sums.times, (common - x.factors).elements(), x.top) for x in (self, other))
        return _ratios(first.plus(second), common)

    def times(self, other: Ratios) -> Ratios:
        return _ratios(self.top.times(other.top), self.factors + other.factors)

    def over(self, other: Ratios, divisors: list[Sums]) -> Ratios:
        """`divisors` gathers the block's factors, so that two ways to one normaliser give one factor."""
        top = reduce(Sums.times, (other.factors - self.factors).elements(), self.top)
        divisor = next(filter(other.top.never_zero.is_written_as, divisors), None)
        if divisor is None:
            divisors.append(divisor := other.top.never_zero)
        return _ratios(top, self.factors - other.factors + Counter([divisor]))


def _ratios(top: Sums, factors: Counter[Sums]) -> Ratios:
    return Ratios(top, factors if len(top.owners) else Counter())
