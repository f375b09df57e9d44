"""For each instance of a block, an exact ratio of sums Σ c·e^s with rational c and s.

This is a fast path beside ExpNumber, and it answers one question: where is the number zero? That is where no
term is left of its numerator, once terms with equal exponents are merged.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from proofs_check.search.grids import rationals
from proofs_check.search.grids.rationals import Rationals

_MOST_TERMS = 2**19  # in a whole block; more raise OverflowError


@dataclass(frozen=True, eq=False)
class Sums:
    """The terms of all instances in one list, sorted by instance. No coefficient is zero."""

    size: int
    owners: Any  # the instance of each term
    exponents: Rationals
    coefficients: Rationals

    @staticmethod
    def single(size: int, exponents: Rationals, coefficients: Rationals) -> Sums:
        """One term for each instance. Either part may be a constant."""
        owners = np.arange(size)
        parts = (part.take(owners % len(part.tops)) for part in (exponents, coefficients))
        sums = Sums(size, owners, *parts)
        return sums.take(np.flatnonzero(sums.coefficients.tops))

    @cached_property
    def counts(self) -> Any:
        return np.bincount(self.owners, minlength=self.size)

    @cached_property
    def never_zero(self) -> Sums:
        """The same sums, with 1 in place of 0."""
        if self.counts.all():
            return self
        ones = Rationals((self.counts == 0).astype(np.int64), 1, 1, True)
        return self.plus(Sums.single(self.size, Rationals.of([0], True), ones))

    def take(self, places: Any) -> Sums:
        return Sums(
            self.size, self.owners[places], self.exponents.take(places), self.coefficients.take(places)
        )

    def plus(self, other: Sums) -> Sums:
        owners = np.concatenate([self.owners, other.owners])
        exponents = rationals.joined(self.exponents, other.exponents)
        return Sums(
            self.size, owners, exponents, rationals.joined(self.coefficients, other.coefficients)
        )._merged()

    def times(self, other: Sums) -> Sums:
        partners = other.counts[self.owners]
        if partners.sum() > _MOST_TERMS:
            raise OverflowError
        mine = np.repeat(np.arange(len(partners)), partners)
        firsts = (np.cumsum(other.counts) - other.counts)[self.owners]
        theirs = np.arange(len(mine)) + np.repeat(firsts - (np.cumsum(partners) - partners), partners)
        exponents = rationals.add(self.exponents.take(mine), other.exponents.take(theirs))
        coefficients = rationals.multiply(self.coefficients.take(mine), other.coefficients.take(theirs))
        product = Sums(self.size, self.owners[mine], exponents, coefficients)
        return product if min(self.counts.max(), other.counts.max()) <= 1 else product._merged()

    def _merged(self) -> Sums:
        if not len(self.owners):
            return self
        span = 2 * self.exponents.bound + 1
        tops = self.exponents.held(span * (self.size + 1))
        keys = self.owners.astype(tops.dtype) * span + tops
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        bound = self.coefficients.bound * int(self.counts.max())
        totals = np.add.reduceat(self.coefficients.held(bound)[order], starts)
        left = np.flatnonzero(totals)
        kept = order[starts[left]]
        coefficients = self.coefficients._replace(tops=totals[left], bound=bound).tightened()
        return Sums(self.size, self.owners[kept], self.exponents.take(kept), coefficients)


class Ratios(NamedTuple):
    """The denominator stays a product, so that weights over one normaliser add without expanding it.

    No factor is zero at any instance. So a division by zero gives some number, which the caller must not use.
    """

    top: Sums
    factors: Counter[Sums]

    def is_zero(self) -> Any:
        return self.top.counts == 0

    def negative(self) -> Ratios:
        top = self.top
        return Ratios(Sums(top.size, top.owners, top.exponents, top.coefficients.negative()), self.factors)

    def only(self, mask: Any) -> Ratios:
        """Zero outside the mask."""
        return _ratios(self.top.take(np.flatnonzero(mask[self.top.owners])), self.factors)

    def plus(self, other: Ratios) -> Ratios:
        common = self.factors | other.factors
        first, second = (reduce(Sums.times, (common - x.factors).elements(), x.top) for x in (self, other))
        return _ratios(first.plus(second), common)

    def times(self, other: Ratios) -> Ratios:
        return _ratios(self.top.times(other.top), self.factors + other.factors)

    def over(self, other: Ratios) -> Ratios:
        top = reduce(Sums.times, (other.factors - self.factors).elements(), self.top)
        return _ratios(top, self.factors - other.factors + Counter([other.top.never_zero]))


def _ratios(top: Sums, factors: Counter[Sums]) -> Ratios:
    return Ratios(top, factors if len(top.owners) else Counter())
