"""The normal form: sums of rational multiples of monomials, which are products of powers of atoms.

| Atom | Arguments | Meaning |
|---|---|---|
| variable | name, serial number, role | a real number, a length, or an array for `entry` |
| entry, weight | variable, indices | a member; the weights along the last index have sum 1 |
| integer | n | n, of which only powers between 0 and 1 are kept |
| pi, exp, log, xlogx, sin, cos, erf | none, or f | as named |
| whole, kept | f | f itself, as one factor |
| sign | f | 1 if f > 0, and otherwise −1 |
| max | f, g, ... | the greatest |
| sum | bound, f | the sum of f over the bound index |
| same | two indices | 1 if they are equal, and otherwise 0 |

An index is an atom too, with a value from 0 to its length − 1. A `generic` index stands for every such value,
since nothing is ever assumed of it. A `position` is one of a statement's variables, an `end` is the first or
the last index, and `argmax` is the least index at which f is greatest.

A power is only ever formed where it is defined, so exponents simply add. Relations that this form misses
cost a proof, and never soundness.
"""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from proofs_check.checker.limits import Invalid, Number, sized, spend

INDEX_KINDS = ("generic", "bound", "position", "end", "argmax")
serials = itertools.count()


class Atom:
    """Make one with `atom`, so that equal atoms are one object."""

    def __init__(self, kind: str, args: tuple[Any, ...]) -> None:
        self.kind, self.args, self.serial = kind, args, next(serials)
        self.parts: Any = (kind, *args)
        self.is_index, self.reduces = kind in INDEX_KINDS, kind in ("integer", "sign", "same")
        self.binds = kind in ("sum", "argmax")
        inside = [arg for arg in args if isinstance(arg, Atom | Poly)]
        self.depth: int = 1 + max((part.depth for part in inside), default=0)
        self.nesting: int = self.binds + max((part.nesting for part in inside), default=0)
        # The variables and the indices on which the value depends.
        self.free: frozenset[Atom] = frozenset().union(*(part.free for part in inside))
        if self.binds:
            self.free = frozenset(x for x in self.free if args[0] not in x.free)
        if self.is_index or kind == "variable":
            self.free |= {self}

    @property
    def length(self) -> Atom:
        """Of an index."""
        return self.args[0].length if self.binds else self.args[0]  # type: ignore[no-any-return]

    @cached_property
    def shape(self) -> int:
        """A digest that ignores indices, and is the same in every run. It only orders and groups."""
        if self.is_index or self.kind in ("variable", "integer"):
            return digest("" if self.is_index else self.args[0])
        return digest([self.kind, sorted(arg.shape for arg in self.args)])


atoms: WeakValueDictionary[tuple[Any, ...], Atom] = WeakValueDictionary()


def atom(kind: str, *args: Any) -> Atom:
    if kind in ("max", "same"):
        args = tuple(sorted(set(args), key=hash))
    return atoms.get((kind, args)) or atoms.setdefault((kind, args), Atom(kind, args))


def digest(value: Any) -> int:
    return zlib.crc32(repr(hash(value) if isinstance(value, int) else value).encode())


Monomial = frozenset[tuple[Atom, Number]]
UNITY: Monomial = frozenset()


def multiplied(first: Monomial, second: Iterable[tuple[Atom, Number]]) -> tuple[Monomial, Number]:
    """The product, and the rational factor that it gives off."""
    powers = dict(first)
    factor: Number = 1
    for x, exponent in second:
        exponent += powers.pop(x, 0)
        if x.reduces and x.kind == "integer":
            carry, exponent = divmod(exponent, 1)
            factor *= Fraction(sized(x.args[0], carry)) ** carry
        elif x.reduces:
            exponent = exponent % 2 if x.kind == "sign" else 1
        if exponent:
            powers[x] = exponent if type(exponent) is int else sized(exponent)
    return frozenset(powers.items()), factor


def shape_of(monomial: Monomial) -> int:
    return digest(sorted((x.shape, hash(exponent)) for x, exponent in monomial))


class Poly:
    """A sum of terms. It never changes."""

    def __init__(self, terms: Iterable[tuple[Monomial, Number]] = ()) -> None:
        collected: dict[Monomial, Number] = {}
        for monomial, coefficient in terms:
            collected[monomial] = collected[monomial] + coefficient if monomial in collected else coefficient
        self.terms = {monomial: coefficient for monomial, coefficient in collected.items() if coefficient}

    def __iter__(self) -> Iterator[tuple[Monomial, Number]]:
        return iter(self.terms.items())

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return self.hashed

    def __add__(self, other: Poly) -> Poly:
        return summed([self, other])

    def __sub__(self, other: Poly) -> Poly:
        return summed([self, other.scaled(-1)])

    def scaled(self, factor: Number) -> Poly:
        spend(1 + len(self) // 4)
        return Poly((monomial, sized(coefficient * factor)) for monomial, coefficient in self)

    def __mul__(self, other: Poly) -> Poly:
        """Equal products are first collected by their `keys`, since forming a monomial is slow."""
        spend(1 + len(self) * len(other) * (self.length_of_numbers + other.length_of_numbers) // 8)
        sums: dict[int, Number] = {}
        factors: dict[int, tuple[Monomial, Monomial]] = {}
        left, right = keys(self, other)
        for (a, c), first in zip(self, left):
            for (b, d), second in zip(other, right):
                if (key := first + second) in sums:
                    sums[key] += c * d
                else:
                    spend(1 + (len(a) + len(b)) // 8)
                    sums[key], factors[key] = c * d, (a, b)
        products = ((multiplied(*factors[key]), c) for key, c in sums.items() if c)
        return Poly((m, c if factor == 1 else c * factor) for (m, factor), c in products)

    def __pow__(self, count: int) -> Poly:
        if count < 2:
            return self if count else constant(1)
        half = self ** (count // 2)
        return half * half * self if count % 2 else half * half

    @cached_property
    def hashed(self) -> int:
        return hash(frozenset(self))

    @cached_property
    def length_of_numbers(self) -> int:
        """In words of 64 bits, of the longest coefficient, which is also held to its limit."""
        return (
            1
            + int(sized(max((max(abs(c.numerator), c.denominator) for _, c in self), default=0))).bit_length()
            // 64
        )

    @property
    def size(self) -> int:
        return sum(2 + len(monomial) for monomial in self.terms)

    @cached_property
    def atoms(self) -> list[Atom]:
        return sorted({x for monomial in self.terms for x, _ in monomial}, key=lambda x: x.serial)

    @cached_property
    def free(self) -> frozenset[Atom]:
        return frozenset().union(*(x.free for x in self.atoms))

    @cached_property
    def depth(self) -> int:
        return max((x.depth for x in self.atoms), default=0)

    @cached_property
    def nesting(self) -> int:
        return max((x.nesting for x in self.atoms), default=0)

    @cached_property
    def shape(self) -> int:
        return digest(sorted((shape_of(monomial), hash(coefficient)) for monomial, coefficient in self))

    def orientation(self) -> int:
        """±1, and as a rule the opposite for −f."""
        return 1 if not self or self.terms[max(self.terms, key=shape_of)] > 0 else -1

    def content(self) -> Fraction:
        """The positive number that leaves the coefficients whole and coprime."""
        values = self.terms.values()
        top, bottom = math.gcd(*(c.numerator for c in values)), 1
        for coefficient in values:
            bottom = int(sized(math.lcm(bottom, coefficient.denominator)))
        return Fraction(top or 1, bottom)


def keys(f: Poly, g: Poly) -> tuple[Sequence[int], Sequence[int]]:
    """A number for each monomial, such that two products with the same sum of numbers are equal.

    The exponents are its digits, in a base that no sum of two reaches. Where that would not pay, all sums
    differ.
    """
    variables = {*f.atoms, *g.atoms} if min(len(f), len(g)) > 2 else ()
    if not 0 < len(variables) < 64:
        return range(len(f)), range(0, len(f) * len(g), len(f) or 1)
    exponents = {exponent for monomial in (*f.terms, *g.terms) for _, exponent in monomial}
    scale = math.lcm(*(exponent.denominator for exponent in exponents))
    base = 4 * max(abs(int(exponent * scale)) for exponent in exponents) + 1
    units = {x: scale * sized(base, place) ** place for place, x in enumerate(variables)}
    first, second = ([int(sum(units[x] * k for x, k in monomial)) for monomial in h.terms] for h in (f, g))
    return first, second


def constant(number: Number) -> Poly:
    return Poly([(UNITY, number)])


def term(powers: Iterable[tuple[Atom, Number]]) -> Poly:
    return Poly([multiplied(UNITY, powers)])


def single(kind: str, *args: Any) -> Poly:
    """One atom as a sum of terms."""
    made = atom(kind, *args)
    return constant(1) if kind == "same" and len(made.args) == 1 else term([(made, 1)])


def summed(parts: list[Poly]) -> Poly:
    spend(1 + sum(map(len, parts)) // 4)
    return Poly(itertools.chain(*parts))


def generic(length: Atom) -> Atom:
    """A new index, which nothing mentions yet."""
    return atom("generic", length, next(serials))


def bind(kind: str, index: Atom, body: Poly) -> Atom:
    """A sum or an argmax. Its index is named by the nesting inside, so that equal ones coincide."""
    bound = atom("bound", index.length, body.nesting)
    if bound in body.free:
        raise Invalid("an index would be captured")
    return atom(kind, bound, renamed(body, index, bound))


def opened(binder: Atom) -> tuple[Atom, Poly]:
    """A new index, and the body of a sum or an argmax at that index."""
    index = generic(binder.args[0].length)
    return index, renamed(binder.args[1], binder.args[0], index)


def renamed(f: Poly, old: Atom, new: Atom) -> Poly:
    """f with the index `new` in the place of `old`."""
    if old not in f.free:
        return f
    spend(f.size // 2)
    images = {x: renamed_atom(x, old, new) if old in x.free else x for x in f.atoms}
    ones = {x for x in images.values() if x.kind == "same" and len(x.args) == 1}
    return Poly(
        (multiplied(UNITY, ((images[x], k) for x, k in m if images[x] not in ones))[0], c) for m, c in f
    )


@lru_cache(maxsize=2**14)
def renamed_atom(x: Any, old: Atom, new: Atom) -> Any:
    if isinstance(x, Poly):
        return renamed(x, old, new)
    if not isinstance(x, Atom) or old not in x.free:
        return x
    if x is old:
        return new
    if x.binds:
        index, body = opened(x)
        return bind(x.kind, index, renamed(body, old, new))
    return atom(x.kind, *(renamed_atom(arg, old, new) for arg in x.args))


def total(f: Poly, index: Atom) -> Poly:
    """The sum of f over all values of a generic index."""
    parts = []
    for monomial, coefficient in f:
        inner = frozenset(pair for pair in monomial if index in pair[0].free)
        parts.append(Poly([(monomial - inner, coefficient)]) * total_of_monomial(term(inner), index))
    return summed(parts)


def total_of_monomial(f: Poly, index: Atom) -> Poly:
    if not f.atoms:
        return term([(index.length, 1)])
    for x in f.atoms:
        others = [arg for arg in x.args if arg is not index]
        is_only_use = len(others) == len(x.args) - 1 and x.kind in ("same", "weight")
        if is_only_use and not any(index in other.free for other in others):
            if x.kind == "same" and others:
                return renamed(f, index, others[0])
            if x.kind == "weight" and x.args[-1] is index and f == term([(x, 1)]):
                return constant(1)
    return term([(bind("sum", index, f), 1)])
