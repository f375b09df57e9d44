"""What spaces are made of: a tree of products, whose leaves are finite, real or drawn at random."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from exactattn._limits import describe
from exactattn.errors import InputError
from exactattn.numbers.claim_numbers import fresh
from proofs_check.engine.domain import Domain
from proofs_check.engine.enumeration import ranks_at


@dataclass(frozen=True, repr=False)
class Space:
    """A set of values for one argument of a claim. Make one with the functions of `proofs_check.spaces`."""

    text: str

    def leaves(self, name: str) -> list[tuple[str, Space]]:
        """The independent coordinates, each with a name that starts with `name`."""
        return [(name, self)]

    def build(self, coordinates: Iterator[Any]) -> Any:
        """The member with these coordinates, consuming one for each leaf."""
        return next(coordinates)

    def strategy(self) -> Any:
        """A Hypothesis strategy for members."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Finite(Space):
    size: int
    member: Callable[[int], Any]  # by rank, smallest first

    def build(self, coordinates: Iterator[Any]) -> Any:
        return fresh(next(coordinates))

    def strategy(self) -> Any:
        from hypothesis import strategies

        return strategies.integers(0, self.size - 1).map(self.member)


@dataclass(frozen=True, repr=False)
class Real(Space):
    domain: Domain

    def strategy(self) -> Any:
        from hypothesis import strategies

        low, high = self.domain.low, self.domain.high
        if low is None or high is None:
            return strategies.fractions(low, high, max_denominator=1000).filter(self.domain.holds)
        return strategies.fractions(0, 1, max_denominator=1000).map(lambda share: low + share * (high - low))


@dataclass(frozen=True, repr=False)
class Drawn(Space):
    make: Callable[[], Any]

    def build(self, coordinates: Iterator[Any]) -> Any:
        return fresh(next(coordinates))

    def strategy(self) -> Any:
        return self.make()


@dataclass(frozen=True, repr=False)
class Product(Space):
    parts: tuple[tuple[str, Space], ...]  # each with the suffix that names it
    assemble: Callable[[Sequence[Any]], Any]

    def leaves(self, name: str) -> list[tuple[str, Space]]:
        return [leaf for suffix, part in self.parts for leaf in part.leaves(name + suffix)]

    def build(self, coordinates: Iterator[Any]) -> Any:
        return self.assemble([part.build(coordinates) for _, part in self.parts])

    def strategy(self) -> Any:
        from hypothesis import strategies

        return strategies.tuples(*(part.strategy() for _, part in self.parts)).map(self.assemble)


def as_space(value: Any, name: str) -> Space:
    if isinstance(value, Space):
        return value
    strategies = sys.modules.get("hypothesis.strategies")
    if strategies is not None and isinstance(value, strategies.SearchStrategy):
        return Drawn(repr(value), lambda: value)
    hint = "; call it" if callable(value) else "; for a list of values, use spaces.choice(...)"
    raise InputError(f"{name} must be a space or a Hypothesis strategy, not {describe(value)}{hint}")


def union(text: str, alternatives: Sequence[Space]) -> Space:
    """The members of each space in turn."""
    leaves = [[leaf for _, leaf in space.leaves("")] for space in alternatives]
    if any(isinstance(leaf, Real) for group in leaves for leaf in group):
        raise InputError(f"{text} needs one length, since its entries are symbols or intervals")
    finite = [[leaf for leaf in group if isinstance(leaf, Finite)] for group in leaves]
    if list(map(len, finite)) != list(map(len, leaves)):

        def make() -> Any:
            from hypothesis import strategies

            return strategies.one_of([space.strategy() for space in alternatives])

        return Drawn(text, make)
    counts = [math.prod(leaf.size for leaf in group) for group in finite]

    def member(index: int) -> Any:
        for space, group, count in zip(alternatives, finite, counts):
            if index < count:
                ranks = ranks_at(tuple(leaf.size for leaf in group), index)
                return space.build(leaf.member(rank) for leaf, rank in zip(group, ranks))
            index -= count
        raise IndexError(index)

    return Finite(text, sum(counts), member)
