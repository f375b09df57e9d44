"""What spaces are made of: a tree of products, whose leaves are finite, continuous or drawn at random."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from exactattn._limits import describe
from exactattn.arrays import Array
from exactattn.errors import InputError
from exactattn.numbers import Scalar
from exactattn.numbers.claim_numbers import fresh, own
from proofs_check.stating.domain import Domain
from proofs_check.stating.enumeration import ranks_at

_FINEST = 1000  # the largest denominator of a real that is drawn


class Chooser(Protocol):
    """A source of random choices, in which smaller ranks give simpler members."""

    def rank(self, size: int | None) -> int:
        """A number from 0 to size − 1, or of any size."""

    def length(self, name: str) -> int:
        """A length, which is the same whenever this name is asked for."""

    def example(self, strategy: Any) -> Any:
        """A value of a Hypothesis strategy."""


@dataclass(frozen=True, repr=False)
class Space:
    """A set of values for one argument of a claim. Make one with the functions of `proofs_check.spaces`."""

    text: str

    def leaves(self) -> list[Space]:
        """The independent coordinates."""
        return [self]

    def build(self, coordinates: Iterator[Any]) -> Any:
        """The member with these coordinates, consuming one for each leaf."""
        return fresh(next(coordinates))

    def draw(self, chooser: Chooser) -> Any:
        """A random member."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Finite(Space):
    size: int
    member: Callable[[int], Any]  # by rank, smallest first
    formula: str = ""  # the set in a certificate's words, where listing its members would be long

    def draw(self, chooser: Chooser) -> Any:
        return self.member(chooser.rank(self.size))


@dataclass(frozen=True, repr=False)
class Lengths(Finite):
    """The vectors of each of several lengths."""

    alternatives: tuple[Vectors, ...] = ()


@dataclass(frozen=True, repr=False)
class Drawn(Space):
    make: Callable[[Chooser], Any]
    has_strategy: bool = False

    def draw(self, chooser: Chooser) -> Any:
        return self.make(chooser)


@dataclass(frozen=True, repr=False)
class Continuous(Space):
    """A space that only a proof can cover."""


@dataclass(frozen=True, repr=False)
class Real(Continuous):
    domain: Domain

    def draw(self, chooser: Chooser) -> Any:
        value = draw_rational(chooser, self.domain.low, self.domain.high, _FINEST)
        return value if self.domain.holds(value) else self.domain.simplest()


@dataclass(frozen=True, repr=False)
class AnyLength(Continuous):
    length: str
    entry: Space

    def draw(self, chooser: Chooser) -> Any:
        return as_vector([self.entry.draw(chooser) for _ in range(chooser.length(self.length))])


@dataclass(frozen=True, repr=False)
class Simplex(Continuous):
    length: int | str
    positive: bool

    def draw(self, chooser: Chooser) -> Any:
        count = chooser.length(self.length) if isinstance(self.length, str) else self.length
        shares = [chooser.rank(None) + self.positive for _ in range(count)]
        shares[0] += not any(shares)
        return as_vector([Fraction(share, sum(shares)) for share in shares])


@dataclass(frozen=True, repr=False)
class Index(Continuous):
    length: str

    def draw(self, chooser: Chooser) -> Any:
        return chooser.rank(chooser.length(self.length))


@dataclass(frozen=True, repr=False)
class Product(Space):
    parts: tuple[tuple[str, Space], ...]  # each with the suffix that names it
    assemble: Callable[[Sequence[Any]], Any]
    split: Callable[[Any], Sequence[Any]]

    def leaves(self) -> list[Space]:
        return [leaf for _, part in self.parts for leaf in part.leaves()]

    def build(self, coordinates: Iterator[Any]) -> Any:
        return self.assemble([part.build(coordinates) for _, part in self.parts])

    def draw(self, chooser: Chooser) -> Any:
        return self.assemble([part.draw(chooser) for _, part in self.parts])


@dataclass(frozen=True, repr=False)
class Vectors(Product):
    entry: Space


def vectors_of(text: str, count: int, entry: Space) -> Vectors:
    return Vectors(text, tuple((f"_{k}", entry) for k in range(count)), as_vector, list, entry)


def as_vector(members: Sequence[Any]) -> Any:
    """An Array of numbers or of Arrays. Members of other kinds, such as words or models, make a tuple."""
    if all(isinstance(member, int | Fraction | Scalar) for member in members):
        return Array.of((len(members),), map(own, members))
    if all(isinstance(member, float) and math.isfinite(member) for member in members):
        return as_vector(list(map(Fraction, members)))
    if all(isinstance(member, Array) and member.shape == members[0].shape for member in members):
        return Array.of((len(members), *members[0].shape), [x for row in members for x in row.ravel()])
    return tuple(members)


def as_member(space: Space | None, value: Any) -> Any:
    """A list or a NumPy array as the space would have built it, if that is a space of vectors."""
    if isinstance(space, Lengths):
        space = space.alternatives[0]
    if not isinstance(space, Vectors | AnyLength | Simplex) or type(value) not in (list, tuple, np.ndarray):
        return value
    entries = value.tolist() if type(value) is np.ndarray else value
    return as_vector([as_member(getattr(space, "entry", None), entry) for entry in entries])


def draw_rational(
    chooser: Chooser, low: Fraction | None, high: Fraction | None, most: int | None
) -> Fraction:
    """A rational between the ends, with a denominator of at most `most` if there is such a one."""
    first = 1 + min(chooser.rank(None), (most or sys.maxsize) - 1)
    for bottom in (
        *range(first, min(first + _FINEST, most or first + _FINEST) + 1),
        *range(1, min(first, _FINEST)),
    ):
        least = None if low is None else math.ceil(low * bottom)
        greatest = None if high is None else math.floor(high * bottom)
        size = None if least is None or greatest is None else greatest - least + 1
        if size != 0:
            return Fraction(integer_by_rank(least, greatest, chooser.rank(size)), bottom)
    assert low is not None and high is not None
    return low if most is None or low.denominator <= most else ((low + high) / 2).limit_denominator(most)


def integer_by_rank(low: int | None, high: int | None, rank: int) -> int:
    """The integers between the ends, nearest zero first."""
    if low is not None and low >= 0:
        return low + rank
    if high is not None and high <= 0:
        return high - rank
    both = min(rank if low is None else -low, rank if high is None else high)
    if rank <= 2 * both:
        return (rank + 1) // 2 if rank % 2 else -(rank // 2)
    return rank - both if high is None or high > both else both - rank


def as_space(value: Any, name: str) -> Space:
    if isinstance(value, Space):
        return value
    strategies = sys.modules.get("hypothesis.strategies")
    if strategies is not None and isinstance(value, strategies.SearchStrategy):
        return Drawn(repr(value), lambda chooser: chooser.example(value), has_strategy=True)
    hint = "; call it" if callable(value) else "; for a list of values, use spaces.choice(...)"
    raise InputError(f"{name} must be a space or a Hypothesis strategy, not {describe(value)}{hint}")


def length_names(space: Space) -> Iterator[str]:
    for leaf in space.leaves():
        if isinstance(leaf, AnyLength | Simplex | Index) and isinstance(leaf.length, str):
            yield leaf.length
        if isinstance(leaf, AnyLength):
            yield from length_names(leaf.entry)


def has_strategy(space: Space) -> bool:
    return any(isinstance(leaf, Drawn) and leaf.has_strategy for leaf in space.leaves())


def union(text: str, alternatives: Sequence[Vectors]) -> Space:
    """The members of each space in turn."""
    leaves = [space.leaves() for space in alternatives]
    if any(isinstance(leaf, Continuous) for group in leaves for leaf in group):
        raise InputError(f'{text} needs one length, or a name such as "n", since its entries are real')
    finite = [[leaf for leaf in group if isinstance(leaf, Finite)] for group in leaves]
    if list(map(len, finite)) != list(map(len, leaves)):
        return Drawn(
            text,
            lambda chooser: alternatives[chooser.rank(len(alternatives))].draw(chooser),
            any(map(has_strategy, alternatives)),
        )
    counts = [math.prod(leaf.size for leaf in group) for group in finite]

    def member(index: int) -> Any:
        for space, group, count in zip(alternatives, finite, counts):
            if index < count:
                ranks = ranks_at(tuple(leaf.size for leaf in group), index)
                return space.build(leaf.member(rank) for leaf, rank in zip(group, ranks))
            index -= count
        raise IndexError(index)

    return Lengths(text, sum(counts), member, alternatives=tuple(alternatives))
