"""Check certificates. This file runs alone, on Python 3.11 and mpmath:

    python verifier.py CERTIFICATE.json ...

It is the modules of proofs_check/checker, joined by proofs_check.certificates.joining. Change those.
Formulas are parsed and never executed. The statement that is printed is the very text that was evaluated.
"""

from __future__ import annotations
import ast, itertools, json, math, random, re, sys, threading, zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, cmp_to_key, lru_cache, partial, reduce
from itertools import pairwise
from mpmath import libmp
from typing import Any, NamedTuple
from weakref import WeakValueDictionary


# 1. How a check can fail, and the limits on its work.

MAX_BYTES = 2**25  # of a file
MAX_FORMULA = 200_000  # characters
MAX_BITS = 2**18  # of a numerator or a denominator
MAX_STEPS = 20_000_000  # a step takes a few microseconds
MAX_MEMBERS = 10**7  # of the finite domains
TOO_MANY_MEMBERS = f"its domains have more members than the limit of {MAX_MEMBERS:,}"
STEPS_PER_MEMBER = 20_000  # in addition
MAX_DEPTH = 10_000  # of Python's calls
PRECISIONS = (256, 2048, 16384)  # bits, tried in turn

Number = int | Fraction


class Malformed(ValueError):
    """The file is not a certificate, or lies past a limit."""


class Invalid(Exception):
    """A fact is false, an expression is undefined, or a step of the proof is wrong."""


class Unsettled(Exception):
    """Something is shown neither true nor false. If an operation's condition, that is `needed`."""

    def __init__(self, message: str, needed: Any = None) -> None:
        super().__init__(message)
        self.needed = needed


class Work(threading.local):
    steps: float = math.inf
    steps_per_member = 0
    precision = PRECISIONS[0]


work = Work()


@contextmanager
def allowing(steps: float, per_member: int = 0) -> Iterator[None]:
    """Let the enclosed work take so many steps."""
    outer, precision, depth = work.steps, work.precision, sys.getrecursionlimit()
    work.steps = granted = min(steps, outer)
    work.steps_per_member = per_member
    sys.setrecursionlimit(max(depth, MAX_DEPTH))
    try:
        yield
    finally:
        work.steps = outer if outer == math.inf else outer - (granted - work.steps)
        work.precision, work.steps_per_member = precision, 0
        sys.setrecursionlimit(depth)


def spend(steps: int) -> None:
    work.steps -= steps
    if work.steps < 0:
        raise Malformed("checking it needs more steps than the limit allows")


def sized(number: Number, power: int = 1) -> Number:
    """`number`, once its `power` is known to be within the limits."""
    bits = (max(abs(number.numerator), number.denominator).bit_length() - 1) * abs(power)
    if bits > MAX_BITS:
        raise Malformed(f"a number needs more than the limit of {MAX_BITS:,} bits")
    spend(1 + (bits >> 10) ** 2)
    return number.numerator if number.denominator == 1 else number


# 2. The set of signs that a number may have, and the rules of signs.

Signs = frozenset[int]
NEGATIVE, ZERO, POSITIVE = frozenset([-1]), frozenset([0]), frozenset([1])
NONPOSITIVE, NONZERO, NONNEGATIVE = NEGATIVE | ZERO, NEGATIVE | POSITIVE, ZERO | POSITIVE
ANY_SIGN = NONZERO | ZERO


def signs_of_number(number: Number) -> Signs:
    return POSITIVE if number.numerator > 0 else NEGATIVE if number else ZERO


@cache
def signs_of_sum(first: Signs, second: Signs) -> Signs:
    return frozenset(s for a in first for b in second for s in (ANY_SIGN if a * b < 0 else [a or b]))


@cache
def signs_of_product(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


def signs_of_power(base: Signs, exponent: Number) -> Signs:
    """For an exponent other than 0, and a power that is known to be defined."""
    if exponent < 0:
        base -= ZERO
    return base if exponent % 2 == 1 else frozenset(map(abs, base))


# 3. Intervals of reals, rounded outward by mpmath. An end may be infinite.

HUGE = libmp.from_int(2**256)  # The exponential of a larger number is not worked out.


class Interval:
    __slots__ = ("ends",)

    def __init__(self, low: Any, high: Any) -> None:
        is_ordered = libmp.mpf_le(low, high) and low != libmp.finf and high != libmp.fninf
        self.ends = (low, high) if is_ordered else (libmp.fninf, libmp.finf)

    @staticmethod
    def around(number: Number) -> Interval:
        top, bottom = number.numerator, number.denominator
        return Interval(*(libmp.from_rational(top, bottom, work.precision, way) for way in "fc"))

    def signs(self) -> Signs:
        low, high = map(libmp.mpf_sign, self.ends)
        return frozenset(range(low, high + 1))

    def meet(self, other: Interval) -> Interval:
        (a, b), (c, d) = self.ends, other.ends
        return Interval(c if libmp.mpf_lt(a, c) else a, d if libmp.mpf_lt(d, b) else b)

    def hull(self, other: Interval) -> Interval:
        (a, b), (c, d) = self.ends, other.ends
        return Interval(a if libmp.mpf_lt(a, c) else c, b if libmp.mpf_lt(d, b) else d)

    def larger(self, other: Interval) -> Interval:
        """The values of max(x, y)."""
        return Interval(*(b if libmp.mpf_lt(a, b) else a for a, b in zip(self.ends, other.ends)))

    def __add__(self, other: Interval) -> Interval:
        return Interval(*libmp.mpi_add(self.ends, other.ends, work.precision))

    def __mul__(self, other: Interval) -> Interval:
        return Interval(*libmp.mpi_mul(self.ends, other.ends, work.precision))

    def __pow__(self, exponent: Number) -> Interval:
        if exponent.denominator != 1:
            return (self.log() * Interval.around(exponent)).exp()
        spend(exponent.numerator.bit_length())
        return Interval(*libmp.mpi_pow_int(self.ends, int(exponent), work.precision))

    def exp(self) -> Interval:
        (low, high), tiny = self.ends, libmp.mpf_neg(HUGE)
        low = libmp.fninf if libmp.mpf_lt(low, tiny) else HUGE if libmp.mpf_lt(HUGE, low) else low
        high = libmp.finf if libmp.mpf_lt(HUGE, high) else tiny if libmp.mpf_lt(high, tiny) else high
        return padded(*libmp.mpi_exp((low, high), work.precision))

    def log(self) -> Interval:
        """The logarithms of the positive members."""
        if 1 not in self.signs():
            return EVERYWHERE
        return padded(*libmp.mpi_log(self.meet(UPWARD).ends, work.precision))

    def xlogx(self) -> Interval:
        """x·log x is convex, and falls from 0 until x = 1/e > 1/3, where it is −1/e > −3/8."""
        if self.signs() == {1}:
            return self * self.log()
        top = Interval(self.ends[1], self.ends[1])
        is_falling = (top + Interval.around(Fraction(-1, 3))).signs() == {-1}
        least = Interval.around(0 if is_falling else Fraction(-3, 8))
        return (top * top.log()).hull(least).hull(Interval.around(0))

    def sin(self) -> Interval:
        return self.wave(libmp.mpi_sin)

    def cos(self) -> Interval:
        return self.wave(libmp.mpi_cos)

    def wave(self, function: Any) -> Interval:
        is_moderate = libmp.mpf_lt(libmp.mpi_abs(self.ends)[1], HUGE)
        return padded(*function(self.ends, work.precision)).meet(UNIT) if is_moderate else UNIT

    def erf(self) -> Interval:
        """mpmath approximates erf, which rises; the 64 further bits lie well within the padding."""
        spend(work.precision**2 // 256)
        return padded(*(libmp.mpf_erf(end, work.precision + 64) for end in self.ends)).meet(UNIT)


def padded(low: Any, high: Any) -> Interval:
    """mpmath rounds an approximation of a function outward; allow for that approximation's own error."""
    spend(20 + (work.precision // 128) ** 2)
    slack = libmp.mpf_shift(libmp.fone, 8 - work.precision)
    return Interval(low, high) * Interval(libmp.mpf_sub(libmp.fone, slack), libmp.mpf_add(libmp.fone, slack))


def around_pi() -> Interval:
    return padded(libmp.mpf_pi(work.precision, "f"), libmp.mpf_pi(work.precision, "c"))


def with_signs(signs: Signs) -> Interval:
    """An interval that holds all numbers of these signs."""
    return Interval(
        libmp.fzero if signs <= NONNEGATIVE else libmp.fninf,
        libmp.fzero if signs <= NONPOSITIVE else libmp.finf,
    )


EVERYWHERE, UPWARD = Interval(libmp.fninf, libmp.finf), Interval(libmp.fzero, libmp.finf)
UNIT = Interval(libmp.fnone, libmp.fone)


# 4. The normal form: sums of rational multiples of monomials, which are products of powers of atoms.
#
# | Atom | Arguments | Meaning |
# |---|---|---|
# | variable | name, serial number, role | a real number, a length, or an array for `entry` |
# | entry, weight | variable, indices | a member; the weights along the last index have sum 1 |
# | integer | n | n, of which only powers between 0 and 1 are kept |
# | pi, exp, log, xlogx, sin, cos, erf | none, or f | as named |
# | whole, kept | f | f itself, as one factor |
# | sign | f | 1 if f > 0, and otherwise −1 |
# | max | f, g, ... | the greatest |
# | sum | bound, f | the sum of f over the bound index |
# | same | two indices | 1 if they are equal, and otherwise 0 |
#
# An index is an atom too, with a value from 0 to its length − 1. A `generic` index stands for every such value,
# since nothing is ever assumed of it. A `position` is one of a statement's variables, an `end` is the first or
# the last index, and `argmax` is the least index at which f is greatest.
#
# A power is only ever formed where it is defined, so exponents simply add. Relations that this form misses
# cost a proof, and never soundness.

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


# 5. The elementary functions in normal form, where that needs no knowledge of signs.

PI = atom("pi")
HALF = Fraction(1, 2)


class Smooth(NamedTuple):
    """A function that has a derivative on the whole line, with f(−x) = parity·f(x)."""

    enclose: Callable[[Interval], Interval]
    parity: int
    at_zero: int
    slope: Callable[[Poly], Poly]


SMOOTH = {
    "sin": Smooth(Interval.sin, -1, 0, lambda f: smooth_form("cos", f)),
    "cos": Smooth(Interval.cos, 1, 1, lambda f: smooth_form("sin", f).scaled(-1)),
    "erf": Smooth(
        Interval.erf, -1, 0, lambda f: exp_form((f * f).scaled(-1)) * term([(PI, -HALF)]).scaled(2)
    ),
}


def smooth_form(name: str, f: Poly) -> Poly:
    if not f:
        return constant(SMOOTH[name].at_zero)
    way = f.orientation()
    return single(name, f.scaled(way)).scaled(1 if way > 0 else SMOOTH[name].parity)


def exp_form(f: Poly) -> Poly:
    """exp(Σ c·m) = Π exp(m)^c, and exp(c·log x) = x^c."""
    powers = []
    for monomial, coefficient in f:
        unit = Poly([(monomial, 1)])
        is_logarithm = [(x.kind, exponent) for x, exponent in monomial] == [("log", 1)]
        powers.append((unit.atoms[0].args[0] if is_logarithm else atom("exp", unit), coefficient))
    spend(f.size)
    return term(powers)


def turn_form(f: Poly) -> Poly:
    """The complex number e^(if), in which e^(iπc) is written (−1)^c."""
    units = [(Poly([(monomial, 1)]), coefficient) for monomial, coefficient in f]
    return term((atom("integer", -1) if m == term([(PI, 1)]) else atom("turn", m), c) for m, c in units)


def sign_form(f: Poly) -> Poly:
    return single("sign", f.scaled(1 / f.content()))


def abs_form(f: Poly) -> Poly:
    g = f.scaled(f.orientation())
    return sign_form(g) * g


def max_form(forms: list[Poly]) -> Poly:
    nested = [
        f.atoms[0].args if f.atoms and f == term([(f.atoms[0], 1)]) and f.atoms[0].kind == "max" else [f]
        for f in forms
    ]
    return single("max", *(part for parts in nested for part in parts))


def unfolded(x: Atom) -> Poly:
    """What an atom stands for, in atoms that cannot be unfolded or are less deep."""
    if x.kind in ("sin", "cos"):
        forth, back = turn_form(x.args[0]), turn_form(x.args[0].scaled(-1))
        twice = forth + back if x.kind == "cos" else (back - forth) * term([(atom("integer", -1), HALF)])
        return twice.scaled(HALF)
    forms: list[Poly] = sorted(x.args, key=lambda f: f.shape)
    largest, *others = forms
    for other in others:
        largest = (largest + other + abs_form(largest - other)).scaled(HALF)
    return largest


@lru_cache(maxsize=1024)
def integer_factors(number: Number) -> tuple[tuple[Atom, int], ...]:
    """A positive rational as powers of its small primes, and of what remains."""
    powers: Counter[int] = Counter()
    for rest, direction in (number.numerator, 1), (number.denominator, -1):
        for divisor in range(2, min(rest, 10_000) + 1):
            spend(rest.bit_length() >> 10)
            while rest % divisor == 0:
                spend(1 + (rest.bit_length() >> 10))
                rest, powers[divisor] = rest // divisor, powers[divisor] + direction
        while rest > 1 and math.isqrt(rest) ** 2 == rest:
            rest, direction = math.isqrt(rest), 2 * direction
        powers[rest] += direction
        spend(200)
    return tuple((atom("integer", n), count) for n, count in powers.items() if n > 1)


# 6. What is known at one place in a proof: the signs of some sums of terms, and what plainly follows.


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


# 7. Powers, logarithms and derivatives in normal form, and the test for zero.


def cleared(f: Poly, is_wanted: Callable[[Atom], bool]) -> tuple[Poly, Poly]:
    """g and one term m with f = g·m. In g the wanted atoms are unfolded, but for their powers below 1."""
    f, factor = f.scaled(1 / f.content()), constant(f.content())
    while hidden := {x for m in f.terms for x, exponent in m if not 0 < exponent < 1 and is_wanted(x)}:
        # Those in the same variables come together, which keeps the sums short.
        x = max(hidden, key=lambda x: (x.depth, sorted(y.serial for y in x.free), x.serial))
        groups: dict[int, list[tuple[Monomial, Number]]] = {}
        for monomial, coefficient in f:
            count, rest = divmod(dict(monomial).get(x, 0), 1)
            others = frozenset(pair for pair in monomial if pair[0] is not x)
            groups.setdefault(count, []).append((others | {(x, rest)} if rest else others, coefficient))
        least, meaning = min(groups), unfolded(x)
        f = summed([Poly(terms) * meaning ** (count - least) for count, terms in groups.items()])
        factor *= term([(x, least)])
    return f, factor


def vanishes(f: Poly) -> bool:
    """Whether f is evidently zero wherever it is defined."""
    f = cleared(f, lambda x: x.kind in ("whole", "kept", "max", "sin", "cos"))[0]
    same = next((x for x in f.atoms if x.kind == "same" and len(x.args) == 2), None)
    if same is None:
        return not f
    apart = Poly(pair for pair in f if same not in dict(pair[0]))
    old, new = sorted(same.args, key=lambda x: (-x.depth, x.serial))
    return vanishes(apart) and vanishes(renamed(f, old, new))


def as_one_term(context: Context, f: Poly, signs: Signs) -> tuple[Monomial, Number]:
    """f, which has these signs, as c·m. If f is not negative, then c > 0 and no atom of m is negative."""

    def is_positive(x: Atom) -> bool:
        return context.range(x)[0] <= POSITIVE

    if len(f) == 1 and min(f.terms.values()) > 0 and all(context.range(x)[0] <= NONNEGATIVE for x in f.atoms):
        return next(iter(f))
    f, factor = cleared(f, lambda x: x.kind == "whole" and is_positive(x))
    powers = [dict(monomial) for monomial in f.terms]
    common = [
        (x, min(power.get(x, 0) for power in powers)) for x in f.atoms if is_positive(x) and not x.reduces
    ]
    g = f * term((x, -exponent) for x, exponent in common)
    way = 1 if signs <= NONNEGATIVE else -1 if signs <= NONPOSITIVE else g.orientation()
    scale = g.content() * way
    g = g.scaled(1 / scale)
    context.learn(g, signs if way > 0 else signs_of_product(signs, NEGATIVE))
    is_plain = g == constant(1) or (
        len(g.atoms) == 1 and g == term([(g.atoms[0], 1)]) and not g.atoms[0].reduces
    )
    return next(iter(((g if is_plain else single("whole", g)) * factor * term(common)).scaled(scale)))


def power_form(context: Context, f: Poly, signs: Signs, exponent: Number) -> Poly:
    """A power of f, where it is known to be defined."""
    if exponent.denominator == 1 and exponent >= 0:
        return f ** int(exponent)
    if not f:
        return f
    is_whole = exponent.denominator == 1
    monomial, coefficient = next(iter(f)) if is_whole and len(f) == 1 else as_one_term(context, f, signs)
    if is_whole:
        scale = Fraction(sized(coefficient, int(exponent))) ** int(exponent)
        return term((x, count * exponent) for x, count in monomial).scaled(scale)
    return term((x, count * exponent) for x, count in [*monomial, *integer_factors(coefficient)])


def log_form(context: Context, f: Poly) -> Poly:
    """The logarithm of f, which is known to be positive."""
    monomial, coefficient = as_one_term(context, f, POSITIVE)
    powers = sorted([*monomial, *integer_factors(coefficient)], key=lambda pair: pair[0].serial)
    return summed([(x.args[0] if x.kind == "exp" else single("log", x)).scaled(count) for x, count in powers])


def derivative(context: Context, f: Poly, t: Atom) -> Poly:
    """The derivative in the variable t. It raises unless f has one wherever the context holds."""
    slopes = {x: derivative_of_atom(context, x, t) for x in f.atoms if t in x.free}
    parts = []
    for monomial, coefficient in f:
        for x, exponent in sorted(monomial, key=lambda pair: pair[0].serial):
            if x not in slopes:
                continue
            if exponent != math.floor(exponent) and not context.range(x)[0] <= POSITIVE:
                raise Unsettled("a root of something that may be zero need not have a derivative")
            parts.append(term([*monomial, (x, -1)]).scaled(coefficient * exponent) * slopes[x])
    return summed(parts)


def derivative_of_atom(context: Context, x: Atom, t: Atom) -> Poly:
    match x.parts:
        case "variable", *_:
            return constant(1)
        case "exp", f:
            return term([(x, 1)]) * derivative(context, f, t)
        case "log", base:
            return term([(base, -1)]) * derivative_of_atom(context, base, t)
        case "whole" | "kept", f:
            return derivative(context, f, t)
        case "sum", _, _:
            index, body = opened(x)
            return total(derivative(context, body, t), index)
        case name, f if name in SMOOTH:
            return SMOOTH[name].slope(f) * derivative(context, f, t)
    raise Unsettled(f"{x.kind} need not have a derivative")


# 8. Real numbers. Each has its signs and an interval at once, and its normal form when that is asked for.
#
# An operation that is not defined everywhere is carried out only if its condition is already known to hold.


class Real:
    """`op` applied to `operands`. `data` is the atom, exponent, index or rule that the operation needs."""

    value: Any = None  # the number, if it is evidently rational
    form: Poly | None = None
    reciprocal: Real | None = None  # kept, since many numbers often share one long divisor

    def __init__(self, op: str, operands: Sequence[Real], signs: Signs, interval: Interval, data: Any = None):
        spend(work.precision // 48 + len(operands))
        self.op, self.operands, self.data = op, operands, data
        self.signs, self.interval = signs, interval
        self.narrow(signs, interval)

    def narrow(self, signs: Signs, interval: Interval) -> None:
        if interval is not self.interval:
            self.interval = self.interval.meet(interval)
        evident = self.interval.signs()
        self.signs &= signs & evident
        if self.signs != evident:
            self.interval = self.interval.meet(with_signs(self.signs))

    def __add__(self, other: Real) -> Real:
        return added([self, other])

    def __neg__(self) -> Real:
        return Rational(-1) * self

    def __sub__(self, other: Real) -> Real:
        return added([self, -other])

    def __mul__(self, other: Real) -> Real:
        if self.value is not None and other.value is not None:
            return Rational(self.value * other.value)
        if self is other:
            return raised(self, 2)
        return Real(
            "*", [self, other], signs_of_product(self.signs, other.signs), self.interval * other.interval
        )


class Rational(Real):
    op, operands, data = "number", (), None

    def __init__(self, value: Number) -> None:
        self.value, self.signs = sized(value), signs_of_number(value)

    @cached_property
    def interval(self) -> Interval:  # type: ignore[override]
        return Interval.around(self.value)


def of_atom(context: Context, x: Atom) -> Real:
    return Real("atom", [], *context.range(x), x)


def marked(x: Real, signs: Signs, rule: Any, interval: Interval = EVERYWHERE) -> Real:
    """x, with what a rule knows of it."""
    return Real("marked", [x], x.signs & signs, x.interval.meet(interval), rule)


def added(parts: Sequence[Real]) -> Real:
    if all(part.value is not None for part in parts):
        return reduce(lambda a, b: Rational(a.value + b.value), parts, Rational(0))
    parts = [part for part in parts if part.value != 0]
    if len(parts) == 1:
        return parts[0]
    signs = reduce(signs_of_sum, (part.signs for part in parts))
    return Real("+", parts, signs, reduce(Interval.__add__, (part.interval for part in parts)))


def raised(x: Real, exponent: Number) -> Real:
    """A power that is known to be defined."""
    if not -(2**64) <= exponent <= 2**64:
        raise Malformed("an exponent lies past the limit of 2^64")
    if x.value is not None and exponent.denominator == 1:
        return Rational(Fraction(sized(x.value, int(exponent))) ** int(exponent))
    if exponent in (0, 1):
        return x if exponent else Rational(1)
    return Real("**", [x], signs_of_power(x.signs, exponent), x.interval**exponent, exponent)


def form_of(context: Context, root: Real) -> Poly:
    stack = [root]
    while root.form is None:
        x = stack[-1]
        if waiting := [operand for operand in x.operands if operand.form is None]:
            stack.extend(waiting)
        elif stack.pop().form is None:
            x.form = normal_form(context, x, *(operand.form for operand in x.operands))  # type: ignore[arg-type]
    return root.form


def normal_form(context: Context, x: Real, *forms: Poly) -> Poly:
    match x.op:
        case "number":
            return constant(x.value)
        case "atom":
            return term([(x.data, 1)])
        case "+" | "marked":
            return summed(list(forms))
        case "*":
            return forms[0] * forms[1]
        case "**":
            return power_form(context, forms[0], x.operands[0].signs, x.data)
        case "log":
            return log_form(context, forms[0])
        case "sum":
            return total(forms[0], x.data)
        case "max":
            return max_form(list(forms))
        case "whole" | "kept" | "xlogx":
            return single(x.op, forms[0])
        case "exp" | "abs" | "sign":
            return {"exp": exp_form, "abs": abs_form, "sign": sign_form}[x.op](forms[0])
    return smooth_form(x.op, forms[0])


def settle(context: Context, x: Real, wanted: Signs, thoroughly: bool = False) -> bool | None:
    """Whether x has one of the wanted signs; None if that stays open. It tries the cheaper ways first."""

    def is_open() -> bool:
        return not (x.signs <= wanted or x.signs.isdisjoint(wanted))

    if is_open() and x.op in ("*", "**") and x.form is None:
        for operand in x.operands:
            settle(context, operand, POSITIVE)
        first, last = x.operands[0].signs, x.operands[-1].signs
        x.narrow(signs_of_product(first, last) if x.op == "*" else signs_of_power(first, x.data), x.interval)
    if is_open():
        f = form_of(context, x)
        x.narrow(context.signs(f), context.enclose(f))
        if is_open() and (thoroughly or not f.free or wanted in (ZERO, NONZERO)):
            g, factor = cleared(f, lambda atom: atom.kind in ("whole", "kept"))
            signs = ZERO if vanishes(g) else signs_of_product(context.signs(g), context.signs(factor))
            x.narrow(signs, context.enclose(g) * context.enclose(factor))
    return None if is_open() else x.signs <= wanted


def require(context: Context, x: Real, wanted: Signs, what: str, may_be_granted: bool = True) -> None:
    holds = settle(context, x, wanted, thoroughly=True)
    flaw = "zero" if wanted == NONZERO else "negative" if wanted == NONNEGATIVE else "zero or negative"
    if holds is None and context.is_granting and may_be_granted:
        context.learn(form_of(context, x), wanted)
        x.narrow(wanted, x.interval)
    elif holds is None:
        raise Unsettled(f"{what} may be {flaw}", (x, wanted))
    elif not holds:
        raise Invalid(f"{what} is {flaw}")


def power(context: Context, x: Real, exponent: Real) -> Real:
    """x to a whole power; x ≥ 0 to a positive rational power; or x > 0 to any power."""
    k = exponent.value
    if k is None:
        # A negative base would do for some exponents, so this condition cannot be taken for granted.
        require(context, x, POSITIVE, "the base of a power", may_be_granted=False)
        return exp(context, exponent * log(context, x))
    if k.denominator != 1:
        require(context, x, POSITIVE if k < 0 else NONNEGATIVE, "the argument of a root")
    elif k < 0:
        require(context, x, NONZERO, "a divisor")
        if x.op == "*" and all(0 not in factor.signs for factor in x.operands):  # This keeps divisors small.
            return power(context, x.operands[0], exponent) * power(context, x.operands[1], exponent)
        if x.op == "**" and x.data.denominator == 1 and 0 not in x.operands[0].signs:
            return raised(x.operands[0], x.data * k)
    return raised(x, k)


def divide(context: Context, x: Real, y: Real) -> Real:
    y.reciprocal = y.reciprocal or power(context, y, Rational(-1))
    return x * y.reciprocal


def exp(context: Context, x: Real) -> Real:
    return Rational(1) if x.value == 0 else Real("exp", [x], POSITIVE, x.interval.exp())


def log(context: Context, x: Real) -> Real:
    require(context, x, POSITIVE, "the argument of a logarithm")
    return Rational(0) if x.value == 1 else Real("log", [x], ANY_SIGN, x.interval.log())


def sqrt(context: Context, x: Real) -> Real:
    if x.value is not None and x.value >= 0:
        root = Fraction(math.isqrt(x.value.numerator), math.isqrt(x.value.denominator))
        if root * root == x.value:
            return Rational(root)
    return power(context, x, Rational(HALF))


def xlogx(context: Context, x: Real) -> Real:
    """x·log x, which is 0 at 0."""
    require(context, x, NONNEGATIVE, "the argument of xlogx")
    positive = settle(context, x, POSITIVE)
    if positive is None:
        return Real("xlogx", [x], ANY_SIGN, x.interval.xlogx())
    return x * log(context, x) if positive else Rational(0)


def smooth(name: str, context: Context, x: Real) -> Real:
    return Real(name, [x], ANY_SIGN, SMOOTH[name].enclose(x.interval))


def absolute(context: Context, x: Real) -> Real:
    if settle(context, x, NONNEGATIVE):
        return x
    if x.signs <= NONPOSITIVE:
        return -x
    return Real("abs", [x], frozenset(map(abs, x.signs)), x.interval.larger((-x).interval))


def sign(context: Context, x: Real) -> Real:
    """1 if x > 0, and otherwise −1."""
    positive = settle(context, x, POSITIVE)
    if positive is None:
        forbid_jump(context, form_of(context, x))
        return Real("sign", [x], NONZERO, UNIT)
    return Rational(1 if positive else -1)


def forbid_jump(context: Context, f: Poly) -> None:
    if f.free & context.steady:
        raise Unsettled("a condition changes along a line, so the function need not be continuous")


def largest(context: Context, members: list[Real]) -> Real:
    leaders: list[Real] = []
    for x in members:
        leads = [x - leader for leader in leaders]
        if not any(settle(context, lead, NONPOSITIVE) for lead in leads):
            leaders = [leader for leader, lead in zip(leaders, leads) if not lead.signs <= NONNEGATIVE] + [x]
    if len(leaders) == 1:
        return leaders[0]
    signs = reduce(lambda a, b: frozenset(max(s, t) for s in a for t in b), (x.signs for x in leaders))
    return Real("max", leaders, signs, reduce(Interval.larger, (x.interval for x in leaders)))


def whole_number(x: Real) -> int:
    if not isinstance(x.value, int):
        raise Malformed("a count or an index is not a whole number")
    return x.value


# 9. Vectors: lists, and families whose length is a symbol n ≥ 1. A matrix is a vector of rows.


class Family:
    """`body` is the member at a generic `index`. Working it out shows that every member is defined."""

    def __init__(self, length: Atom, member: Callable[[Atom], Any]) -> None:
        spend(8)
        self.length, self.member, self.index = length, member, generic(length)
        self.body = member(self.index)
        self.members = {self.index: self.body}

    def at(self, index: Atom) -> Any:
        if index.length is not self.length:
            raise Malformed("an index belongs to another length")
        if index not in self.members:
            self.members[index] = self.member(index)
        return self.members[index]


Vector = list[Any] | Family


def as_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Malformed("a value has the wrong type: a list of known length is needed")
    spend(len(value))
    return value


def each(function: Callable[..., Any], *vectors: Vector) -> Any:
    """The function of the members at each place."""
    first = vectors[0]
    if isinstance(first, Family):
        return Family(first.length, lambda index: function(*(vector.at(index) for vector in vectors)))  # type: ignore[union-attr]
    return [function(*members) for members in zip(*map(as_list, vectors), strict=True)]


def leaves(*values: Any) -> list[tuple[Any, ...]]:
    """The corresponding numbers of values of one shape. A family gives its member at a generic index."""
    if not isinstance(values[0], list | Family):
        return [values]
    nested = each(leaves, *values)
    return nested.body if isinstance(nested, Family) else [leaf for group in nested for leaf in group]


def as_length(x: Real) -> Atom | None:
    """The symbol for a length, if x is one."""
    return x.data if x.op == "atom" and x.data.kind == "variable" and x.data.args[2] == "length" else None


def as_index(x: Real) -> Atom | None:
    return x.data if x.op == "atom" and x.data.is_index else None


def member_at(vector: Vector, place: Real) -> Any:
    if isinstance(vector, list):
        return vector[whole_number(place)]
    if place.value in (0, -1):
        return vector.at(atom("end", vector.length, place.value))
    if index := as_index(place):
        return vector.at(index)
    raise Malformed("a vector of any length has only the places 0 and -1, and those that an index gives")


def length_of(context: Context, vector: Vector) -> Real:
    return of_atom(context, vector.length) if isinstance(vector, Family) else Rational(len(as_list(vector)))


def integers(context: Context, *ends: Real) -> Vector:
    if len(ends) == 1 and (length := as_length(ends[0])):
        return Family(length, lambda index: of_atom(context, index))
    span = range(*map(whole_number, ends))
    spend(len(span[:MAX_STEPS]) * 2)
    return list(map(Rational, span))


def sum_of(context: Context, vector: Vector) -> Real:
    if isinstance(vector, list):
        return added(vector)
    signs, interval = vector.body.signs, vector.body.interval * context.range(vector.length)[1]
    return Real("sum", [vector.body], signs_of_sum(signs, signs), interval, vector.index)


def argmax_of(context: Context, index: Atom, x: Real) -> Atom:
    """The least value of the index at which x is greatest. A shift or a positive scale does not change it."""
    f = Poly(pair for pair in form_of(context, x) if any(index in y.free for y, _ in pair[0]))
    return bind("argmax", index, f.scaled(1 / f.content()))


def maximum(context: Context, vector: Vector) -> Real:
    if isinstance(vector, Family):
        return vector.at(argmax_of(context, vector.index, vector.body))  # type: ignore[no-any-return]
    if not vector:
        raise Malformed("an empty list has no largest or smallest member")
    return largest(context, vector)


def transpose(context: Context, rows: Vector) -> Any:
    if rows == []:
        return []
    first = rows.body if isinstance(rows, Family) else rows[0]
    if isinstance(rows, list):
        return each(lambda *column: list(column), *rows)
    return each(
        lambda k: each(lambda row: member_at(row, k), rows), integers(context, length_of(context, first))
    )


# 10. Truth values. Each has a `verdict`: True or False if the context settles it, and otherwise None.

RELATIONS = {"<": POSITIVE, "<=": NONNEGATIVE, ">": POSITIVE, ">=": NONNEGATIVE, "==": ZERO, "!=": NONZERO}


class Comparison(NamedTuple):
    """That `gap` has one of the `wanted` signs."""

    verdict: bool | None
    gap: Real
    wanted: Signs


class Junction(NamedTuple):
    """That `every` member holds, or else that some member does. For a family, `critical` alone decides it."""

    verdict: bool | None
    every: bool
    members: Vector
    critical: Any = None


Truth = Comparison | Junction


def as_truth(value: Any) -> Truth:
    if not isinstance(value, Comparison | Junction):
        raise Malformed("a fact or a condition is not a comparison")
    return value


def gap_of(left: Real, relation: str, right: Real) -> Real:
    """The difference that the relation says something about: the larger side less the smaller."""
    return right - left if relation in ("<", "<=") else left - right


def compare(context: Context, left: Any, relation: str, right: Any) -> Truth:
    if relation in ("==", "!=") and not isinstance(left, Real):
        same = equality(context, left, right)
        return same if relation == "==" else negation(context, same)
    gap = gap_of(left, relation, right)
    if relation in ("==", "!=") and (index := as_index(left) or as_index(right)):
        i, k = (atom("end", index.length, 0) if x.value == 0 else as_index(x) for x in (left, right))
        if i and k and i.length is k.length:
            gap = (
                Rational(0)
                if i is k
                else marked(Rational(1) - of_atom(context, atom("same", i, k)), NONNEGATIVE, "apart")
            )
    return Comparison(settle(context, gap, RELATIONS[relation]), gap, RELATIONS[relation])


def equality(context: Context, left: Any, right: Any) -> Truth:
    if not isinstance(left, list | Family):
        return as_truth(chosen(context, as_truth(left), as_truth(right), negation(context, right)))
    if isinstance(left, list) and isinstance(right, list) and len(left) != len(right):
        return junction(context, False, [])
    return junction(context, True, each(lambda a, b: compare(context, a, "==", b), left, right))


def junction(context: Context, every: bool, members: Vector) -> Truth:
    if isinstance(members, list):
        verdicts = {as_truth(member).verdict for member in members}
        return Junction(
            (not every) if (not every) in verdicts else None if None in verdicts else every, every, members
        )
    if as_truth(members.body).verdict is not None:
        return Junction(members.body.verdict, every, members, members.body)
    # The score is larger where the member holds than where it fails.
    is_order = isinstance(members.body, Comparison) and members.body.wanted in (POSITIVE, NONNEGATIVE)
    score = members.body.gap if is_order else indicator(context, members.body)
    critical = members.at(argmax_of(context, members.index, -score if every else score))
    return Junction(critical.verdict, every, members, critical)


def negation(context: Context, truth: Truth) -> Truth:
    verdict = None if as_truth(truth).verdict is None else not truth.verdict
    if isinstance(truth, Comparison):
        if truth.wanted in (ZERO, NONZERO):
            return Comparison(verdict, truth.gap, NONZERO if truth.wanted == ZERO else ZERO)
        return Comparison(verdict, -truth.gap, POSITIVE if truth.wanted == NONNEGATIVE else NONNEGATIVE)
    members = each(lambda member: negation(context, member), truth.members)
    return Junction(verdict, not truth.every, members, truth.critical and negation(context, truth.critical))


def indicator(context: Context, truth: Truth) -> Real:
    """1 where it holds, and 0 elsewhere."""
    one = Rational(1)
    if truth.verdict is not None:
        return Rational(int(truth.verdict))
    if isinstance(truth, Junction) and truth.critical:
        return indicator(context, truth.critical)
    if isinstance(truth, Junction) and truth.every:
        value: Real = one
        for member in truth.members:  # type: ignore[union-attr]
            value *= indicator(context, member)
    elif isinstance(truth, Junction) or truth.wanted in (NONNEGATIVE, ZERO):
        value = one - indicator(context, negation(context, truth))
    elif truth.gap.data == "apart":
        forbid_jump(context, form_of(context, value := truth.gap))
    elif truth.wanted == POSITIVE:
        value = (one + sign(context, truth.gap)) * Rational(HALF)
    else:
        value = one + (sign(context, truth.gap) + sign(context, -truth.gap)) * Rational(HALF)
    return marked(value, NONNEGATIVE, "indicator", Interval.around(0).hull(Interval.around(1)))


def chosen(context: Context, condition: Truth, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, where both are defined."""
    if isinstance(yes, list | Family):
        return each(lambda a, b: chosen(context, condition, a, b), yes, no)
    if not isinstance(yes, Real):
        sides = [[condition, as_truth(yes)], [negation(context, condition), as_truth(no)]]
        either = junction(context, False, [junction(context, True, side) for side in sides])
        return either._replace(verdict=yes.verdict) if yes.verdict == no.verdict is not None else either
    weight = indicator(context, condition)
    value = weight * yes + (Rational(1) - weight) * no
    return marked(value, yes.signs | no.signs, "if", yes.interval.hull(no.interval))


def consequences(context: Context, truth: Truth) -> list[Real]:
    """Numbers whose signs follow from it. `A or B` gives those of B, times the indicator of not A."""
    if isinstance(truth, Comparison):
        return [marked(truth.gap, truth.wanted, "hypothesis")]
    if isinstance(truth.members, Family):
        return consequences(context, truth.members.body if truth.every else truth.critical)
    members = [member for member in as_list(truth.members) if truth.every or member.verdict is not False]
    if truth.every or len(members) == 1:
        return [x for member in members for x in consequences(context, member)]
    if len(members) != 2:
        return []
    weight = indicator(context, negation(context, members[0]))
    # Where A holds the product is zero, even if B has turned out impossible and left x no sign at all.
    return [Real("*", [weight, x], x.signs | ZERO, EVERYWHERE) for x in consequences(context, members[1])]


def assume(context: Context, truth: Truth) -> None:
    context.is_contradictory |= truth.verdict is False
    if truth.verdict is None:
        for x in consequences(context, truth):
            context.learn(form_of(context, x), x.signs)
        context.refresh()


# 11. The functions that a statement may use. Each takes the context first.

ONE = Rational(1)


def sigmoid(context: Context, x: Real) -> Real:
    return divide(context, ONE, ONE + exp(context, -x))


def gelu(context: Context, x: Real) -> Real:
    return x * (ONE + smooth("erf", context, x * sqrt(context, Rational(HALF)))) * Rational(HALF)


def listed(arguments: tuple[Any, ...]) -> Any:
    return arguments[0] if len(arguments) == 1 else list(arguments)


def dot(context: Context, x: Vector, y: Vector) -> Real:
    return sum_of(context, each(Real.__mul__, x, y))


def matvec(context: Context, A: Vector, x: Vector) -> Any:
    return each(lambda row: dot(context, row, x), A)


def matmul(context: Context, A: Vector, B: Vector) -> Any:
    columns = transpose(context, B)
    if columns == [] and any(len(row) != len(B) for row in A):  # type: ignore[arg-type, union-attr]
        raise Invalid("the shapes of a product do not fit")
    return each(lambda row: matvec(context, columns, row), A)


def adjugate(context: Context, A: list[list[Real]]) -> tuple[list[list[Real]], Real]:
    """adj A and det A, by the Faddeev–LeVerrier recurrence, which needs no pivots."""
    n = len(A)
    spend(n * n)
    M = AM = [[added([])] * n] * n
    c: Real = ONE
    for k in range(1, n + 1):
        M = [[AM[i][j] + c if i == j else AM[i][j] for j in range(n)] for i in range(n)]
        AM = matmul(context, A, M)
        c = added([AM[i][i] for i in range(n)]) * Rational(Fraction(-1, k))
    return [[x * Rational((-1) ** (n + 1)) for x in row] for row in M], c * Rational((-1) ** n)


def inverse(context: Context, A: list[list[Real]]) -> list[list[Real]]:
    cofactors, determinant = adjugate(context, A)
    reciprocal = divide(context, ONE, determinant)
    return [[x * reciprocal for x in row] for row in cofactors]


def softmax(context: Context, z: Any, base: Real | None = None) -> Any:
    if base is None:
        weights = each(partial(exp, context), z)
    else:
        require(context, base, POSITIVE, "a base")
        weights = [power(context, base, x - z[-1]) for x in z]
    reciprocal = divide(context, ONE, sum_of(context, weights))
    return each(lambda weight: weight * reciprocal, weights)


def attention(context: Context, model: dict[str, Any], X: list[Vector]) -> Real:
    """constant + Σ_h Σ_i softmax_i(x_iᵀ(W_h x_N + b_h)) · x_iᵀv_h, where x_N is the last token."""
    if set(model) - {"heads", "base", "constant"} or any(set(h) - {"W", "v", "b"} for h in model["heads"]):
        raise Malformed("a model has heads, base and constant, and a head has W, v and b")
    outputs = [model.get("constant", Rational(0))]
    for head in model["heads"]:
        query = matvec(context, head["W"], member_at(X, Rational(-1)))
        if "b" in head:
            query = each(Real.__add__, query, head["b"])
        weights = softmax(context, matvec(context, X, query), model.get("base"))
        outputs.append(dot(context, weights, matvec(context, X, head["v"])))
    return added(outputs)


def leverage(context: Context, A: list[list[Real]], squares: list[Real]) -> list[Real]:
    """p_i = a_iᵀG⁻¹a_i / (d·s_i²), with G = Σ a_i a_iᵀ / s_i²."""
    for square in squares:
        require(context, square, POSITIVE, "a squared scale")
    scaled = [[divide(context, x, square) for x in row] for row, square in zip(A, squares, strict=True)]
    G_inverse = inverse(context, matmul(context, transpose(context, A), scaled))
    return [
        divide(context, dot(context, a, matvec(context, G_inverse, b)), Rational(len(a)))
        for a, b in zip(A, scaled)
    ]


def outcomes(context: Context, p: list[Real], q: list[Real]) -> list[tuple[Real, Real]]:
    for weights in p, q:
        for weight in weights:
            require(context, weight, NONNEGATIVE, "a probability")
        if order(context, added(weights) - ONE):
            raise Invalid("a distribution does not sum to 1")
    return list(zip(p, q, strict=True))


def order(context: Context, x: Real) -> int:
    """The sign of x, which must be known."""
    if settle(context, x, ZERO) is None or settle(context, x, POSITIVE) is None:
        raise Unsettled("two numbers are neither shown equal nor told apart")
    return min(x.signs, default=0)


def test_error(context: Context, p: list[Real], q: list[Real], m: Real) -> Real:
    """The least, over randomised tests on m samples, of the larger error: by Neyman and Pearson's lemma."""
    by_ratio = cmp_to_key(lambda a, b: order(context, a[0] * b[1] - a[1] * b[0]))  # type: ignore[index]
    merged: list[tuple[Real, Real]] = []  # outcomes of equal likelihood ratio carry the same evidence
    for a, b in sorted(((a, b) for a, b in outcomes(context, p, q) if order(context, a + b)), key=by_ratio):
        if merged and by_ratio(merged[-1]) == by_ratio((a, b)):
            a, b = a + merged[-1][0], b + merged.pop()[1]
        merged.append((a, b))
    if not 0 <= whole_number(m) <= MAX_BITS:
        raise Malformed(f"the number of samples must lie between 0 and {MAX_BITS:,}")
    types: list[tuple[int, Real, Real]] = [(whole_number(m), ONE, ONE)]  # samples left, and the two masses
    for index, (a, b) in enumerate(merged, 1):
        types = [
            (left - k, P * ways * raised(a, k), Q * ways * raised(b, k))
            for left, P, Q in types
            for k in (range(left + 1) if index < len(merged) else [left])
            for ways in [Rational(math.comb(left, k))]
        ]
    wrong_on_p: Real = Rational(0)
    wrong_on_q: Real = ONE
    for P, Q in sorted(((P, Q) for _, P, Q in types if order(context, P + Q)), key=by_ratio):
        if (
            order(context, wrong_on_p + P - (wrong_on_q - Q)) >= 0
        ):  # answer q on part of this type, to equalise
            break
        wrong_on_p, wrong_on_q = wrong_on_p + P, wrong_on_q - Q
    return wrong_on_p + divide(context, P * (wrong_on_q - wrong_on_p), P + Q)


# These names cannot be redefined.
RESERVED: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (exp, log, sqrt, dot, matvec, matmul, transpose, inverse)},
    **{f.__name__: f for f in (softmax, attention, leverage, test_error)},
    "abs": absolute,
    "max": lambda c, *xs: maximum(c, listed(xs)),
    "min": lambda c, *xs: -maximum(c, each(Real.__neg__, listed(xs))),
    "sum": sum_of,
    "prod": lambda c, xs: math.prod(xs, start=ONE),
    "len": length_of,
    "range": integers,
    "zip": lambda c, *vectors: transpose(c, list(vectors)),
    "all": lambda c, xs: junction(c, True, xs),
    "any": lambda c, xs: junction(c, False, xs),
    "det": lambda c, A: adjugate(c, A)[1],
    "hellinger2": lambda c, p, q: ONE - added([sqrt(c, a * b) for a, b in outcomes(c, p, q)]),
    "tv": lambda c, p, q: added([absolute(c, a - b) for a, b in outcomes(c, p, q)]) * Rational(HALF),
}
BUILT_INS: dict[str, Callable[..., Any]] = {
    **RESERVED,
    **{name: partial(smooth, name) for name in SMOOTH},
    **{f.__name__: f for f in (sigmoid, gelu, xlogx)},
    "tanh": lambda c, x: Rational(2) * sigmoid(c, Rational(2) * x) - ONE,
    "relu": lambda c, x: largest(c, [x, Rational(0)]),
    "logsumexp": lambda c, z: log(c, sum_of(c, each(partial(exp, c), z))),
}


# 12. The functions that only a proof may use. Each is one fact of mathematics.
#
# A proof is mostly an expression whose sign is evident: a sum of products of squares, exponentials, and numbers
# whose sign one of these rules gives. The value of each rule depends on the values of its arguments alone.

Path = Callable[[Context, Real], Real]


def known(context: Context, x: Real) -> Real:
    """x, with the sign that the hypotheses and earlier steps give it, or with sign 0 if it is zero."""
    settle(context, x, NONNEGATIVE, thoroughly=True)
    settle(context, x, POSITIVE)
    return marked(x, x.signs & context.signs(form_of(context, x)), "known")


def zero(context: Context, x: Real) -> Real:
    """x, which must be zero. Any multiple of it is then zero too."""
    if not settle(context, x, ZERO):
        raise Invalid("something that is said to be zero is not evidently so")
    return marked(x, ZERO, "zero")


def tangent(context: Context, t: Real) -> Real:
    """eᵗ − 1 − t is positive, except that it is 0 at t = 0."""
    return marked(exp(context, t) - Rational(1) - t, frozenset(map(abs, t.signs)), ("tangent", t))


def signed(context: Context, x: Real) -> Real:
    """sign(x)·x is |x|."""
    return marked(sign(context, x) * x, frozenset(map(abs, x.signs)), "signed")


def shortfall(context: Context, vector: Vector) -> Any:
    """No member lies above the maximum: the vector of max(v) − v[i]."""
    top = maximum(context, vector)
    return each(lambda x: marked(top - x, NONNEGATIVE, "shortfall"), vector)


def argmax(context: Context, family: Family) -> Real:
    """The least index at which a vector of any length is greatest."""
    index = argmax_of(context, family.index, family.body)
    forbid_jump(context, term([(index, 1)]))
    return of_atom(context, index)


def line(context: Context, *paths: Path) -> Real:
    """Taylor's theorem. Given h, h′, …, h⁽ᵏ⁾, the remainder h(1) − h(0) − … has a sign of h⁽ᵏ⁾ on (0, 1)."""
    if len(paths) < 2:
        raise Invalid("line needs a function and its derivative")
    t = parameter(context, paths[:-1])
    values = [path(context, of_atom(context, t)) for path in paths]
    for value, slope in pairwise(values):
        if not vanishes(derivative(context, form_of(context, value), t) - form_of(context, slope)):
            raise Invalid("a function on a line is not the derivative of the one before it")
    start = [
        path(context, Rational(0)) * Rational(Fraction(1, math.factorial(k)))
        for k, path in enumerate(paths[:-1])
    ]
    return marked(paths[0](context, Rational(1)) - added(start), values[-1].signs, ("line", t, values))


def limit(context: Context, path: Path, evidence: Path) -> Real:
    """h(0), for a continuous h: it is 0 or has a sign that h has on (0, 1), where h equals `evidence`."""
    t = parameter(context, [path])
    values = [function(context, of_atom(context, t)) for function in (path, evidence)]
    return marked(path(context, Rational(0)), shown(context, *values) | ZERO, ("limit", t, values))


def parameter(context: Context, paths: Any) -> Atom:
    """A new variable t in (0, 1), once the functions are seen to be defined and continuous on [0, 1]."""
    t = atom("variable", "t", next(serials), "real")
    ends = term([(t, 1)]), constant(1) - term([(t, 1)])
    for distance in ends:
        context.learn(distance, NONNEGATIVE)
    outer, context.steady = context.steady, context.steady | {t}
    try:
        for path in paths:
            path(context, of_atom(context, t))
    finally:
        context.steady = outer
    for distance in ends:
        context.learn(distance, POSITIVE)
    return t


def shown(context: Context, x: Real, evidence: Real) -> Signs:
    """Equal numbers have equal signs."""
    if not vanishes(form_of(context, x) - form_of(context, evidence)):
        raise Invalid("the two sides do not reduce to the same terms")
    return evidence.signs


RULES: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (known, zero, tangent, signed, shortfall, argmax, line, limit, sign)},
    "whole": lambda context, x: Real("whole", [x], x.signs, x.interval),
}


# 13. Formulas: a small part of Python's syntax, which is parsed and never executed.

NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,5})?(?![\w.])")
COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}


def parse(text: Any) -> ast.expr:
    if not isinstance(text, str):
        raise Malformed(f"not a formula: {text!a:.80}")
    if len(text) > MAX_FORMULA:
        raise Malformed(f"a formula is longer than the limit of {MAX_FORMULA:,} characters")
    spend(len(text) // 8)
    return parsed(text)


@lru_cache(maxsize=4096)
def parsed(text: str) -> ast.expr:
    """Comments, quotes and invisible characters are refused, so that a formula means what it shows."""
    if not re.fullmatch(r"[\w+\-*/%()\[\],.:<>=! ]+", text, re.ASCII) or re.search(r"\b_\d", text):
        raise Malformed(f"not a formula: {text!a:.80}")
    numbers: dict[str, str] = {}  # Each stands aside as a name, since Python would round it.
    tree = ast.parse(
        NUMBER.sub(lambda found: numbers.setdefault(found[0], f"_{len(numbers)}"), text).strip(), mode="eval"
    )
    values = {name: sized(Fraction(Decimal(digits))) for digits, name in numbers.items()}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and not isinstance(node.value, bool):
            raise Malformed(f"not a number, in {text:.80}")
        if isinstance(node, ast.Name):
            node.number = values.get(node.id)  # type: ignore[attr-defined]
    return tree.body


def new_name(name: Any) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*|_", name, re.ASCII):
        raise Malformed(f"not a name: {name!a:.80}")
    if name == "e" or name in RESERVED:
        raise Malformed(f"{name} is built in, and cannot be redefined")
    return name


class Scope:
    """Names with `values`, and names with `makers`, which give their value afresh in each context."""

    def __init__(
        self,
        outer: Scope | None,
        values: dict[str, Any],
        makers: dict[str, Callable[[Context], Any]] | None = None,
    ):
        self.outer, self.values, self.makers = outer, values, makers or {}

    def defining(self, definitions: Any) -> Scope:
        def maker(item: Any) -> Callable[[Context], Any]:
            return lambda context: read_data(context, inner, item)

        spend(len(definitions))
        inner = Scope(self, {}, {new_name(name): maker(item) for name, item in definitions.items()})
        return inner

    def look_up(self, context: Context, name: str) -> Any:
        scope: Scope | None = self
        while scope is not None and name not in scope.values and name not in scope.makers:
            scope = scope.outer
        if scope is None:
            raise Malformed(f"{name} is not defined")
        if name in scope.values:
            return scope.values[name]
        if (scope, name) in context.values:
            return context.values[scope, name]
        value = scope.makers[name](context)
        context.values[scope, name] = value = kept(value) if name in context.kept else value
        return value


def kept(value: Any) -> Any:
    """The same numbers, each as one factor that is multiplied out only when nothing else helps."""
    return (
        Real("kept", [value], value.signs, value.interval) if isinstance(value, Real) else each(kept, value)
    )


CONSTANTS = {"e": lambda context: exp(context, Rational(1)), "pi": lambda context: of_atom(context, PI)}
TOP = Scope(None, BUILT_INS, CONSTANTS)


def read_data(context: Context, scope: Scope, item: Any) -> Any:
    """The value of a formula, or of JSON lists and objects of formulas."""
    if isinstance(item, dict):
        return {new_name(key): read_data(context, scope, member) for key, member in item.items()}
    if isinstance(item, list):
        return [read_data(context, scope, member) for member in item]
    return evaluate(context, scope, parse(item))


def evaluate(context: Context, scope: Scope, node: ast.expr) -> Any:
    def value(part: ast.expr) -> Any:
        return evaluate(context, scope, part)

    spend(1)
    match node:
        case ast.Name(name):
            return scope.look_up(context, name) if node.number is None else Rational(node.number)  # type: ignore[attr-defined]
        case ast.Constant(truth):
            return junction(context, bool(truth), [])
        case ast.BinOp(_, ast.Add() | ast.Sub(), _):
            parts = []
            while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                parts.append((node.right, isinstance(node.op, ast.Sub)))
                node = node.left
            return added(
                [
                    -as_real(value(x)) if minus else as_real(value(x))
                    for x, minus in [(node, False), *parts[::-1]]
                ]
            )
        case ast.BinOp(left, op, right):
            return arithmetic(context, as_real(value(left)), op, as_real(value(right)))
        case ast.UnaryOp(ast.USub(), operand):
            return -as_real(value(operand))
        case ast.UnaryOp(ast.Not(), operand):
            return negation(context, value(operand))
        case ast.BoolOp(op, operands):
            return connected(context, isinstance(op, ast.And), map(value, operands))
        case ast.IfExp(test, yes, no):
            condition = guard(context, value(test))
            if condition.verdict is None:
                return chosen(context, condition, value(yes), value(no))
            return value(yes if condition.verdict else no)
        case ast.Compare(first, ops, rest):
            if unknown := [op for op in ops if type(op) not in COMPARISONS]:
                raise Malformed(f"{type(unknown[0]).__name__} is not part of the language")
            sides = [value(side) for side in (first, *rest)]
            links = [compare(context, a, COMPARISONS[type(op)], b) for a, op, b in zip(sides, ops, sides[1:])]
            return links[0] if len(links) == 1 else junction(context, True, links)
        case ast.List(members) | ast.Tuple(members):
            return spread(context, scope, members)
        case ast.ListComp(member, loops) | ast.GeneratorExp(member, loops):
            return comprehension(context, scope, member, loops)
        case ast.Subscript(source, ast.Slice(lower, upper, None)):
            start, stop = (whole_number(value(end)) if end else None for end in (lower, upper))
            return as_list(value(source))[start:stop]
        case ast.Subscript(source, place):
            return member_at(value(source), value(place))
        case ast.Attribute(source, field):
            return value(source)[field]
        case ast.Call(function, arguments, []):
            given = spread(context, scope, arguments)
            spend(sum(len(argument) for argument in given if isinstance(argument, list)))
            return value(function)(context, *given)
        case ast.Lambda(ast.arguments([], parameters, None, [], [], None, []), body):
            names = [new_name(parameter.arg) for parameter in parameters]
            return lambda _, *given: evaluate(
                context, Scope(scope, dict(zip(names, given, strict=True))), body
            )
    raise Malformed(f"{type(getattr(node, 'op', node)).__name__} is not part of the language")


def arithmetic(context: Context, x: Real, op: ast.operator, y: Real) -> Real:
    match op:
        case ast.Mult():
            return x * y
        case ast.Div():
            return divide(context, x, y)
        case ast.Pow():
            return power(context, x, y)
        case ast.FloorDiv() | ast.Mod():
            if (ratio := divide(context, x, y).value) is None:
                raise Unsettled("// and % need rational numbers")
            return Rational(ratio // 1) if isinstance(op, ast.FloorDiv) else x - y * Rational(ratio // 1)
    raise Malformed(f"{type(op).__name__} is not part of the language")


def guard(context: Context, value: Any) -> Truth:
    """A condition that decides what is read next. If it is open, all that may follow has to be defined."""
    if as_truth(value).verdict is None:
        context.guards.append(value)
        if context.is_granting:
            raise Unsettled("a condition depends on a symbol")
    return as_truth(value)


def connected(context: Context, every: bool, operands: Iterable[Any]) -> Truth:
    members = []
    for operand in operands:
        members.append(guard(context, operand))
        if operand.verdict is (not every):
            break
    return junction(context, every, members)


def comprehension(context: Context, scope: Scope, member: ast.expr, loops: list[ast.comprehension]) -> Any:
    if not loops:
        return [evaluate(context, scope, member)]
    source, target = evaluate(context, scope, loops[0].iter), loops[0].target
    if isinstance(source, Family) and len(loops) == 1 and not loops[0].ifs:
        return each(lambda item: evaluate(context, Scope(scope, unpacked(target, item)), member), source)
    members = []
    for item in as_list(source):
        inner = Scope(scope, unpacked(target, item))
        wanted = connected(context, True, (evaluate(context, inner, test) for test in loops[0].ifs))
        if wanted.verdict is None:
            raise Unsettled("it is not known which members a list has")
        members += as_list(comprehension(context, inner, member, loops[1:])) if wanted.verdict else []
    return members


def unpacked(target: Any, item: Any) -> dict[str, Any]:
    if isinstance(target, ast.Name):
        return {new_name(target.id): item}
    pairs = zip(target.elts, as_list(item), strict=True)
    return {name: value for pair in pairs for name, value in unpacked(*pair).items()}


def spread(context: Context, scope: Scope, nodes: list[ast.expr]) -> list[Any]:
    members = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            members += as_list(evaluate(context, scope, node.value))
        else:
            members.append(evaluate(context, scope, node))
    return members


def as_real(value: Any) -> Real:
    if not isinstance(value, Real):
        raise Malformed("a value has the wrong type: a number is needed")
    return value


# 14. The sets that a statement's variables range over.


class Domain(NamedTuple):
    kind: str  # "reals", "lengths", "indices", "finite", "vectors" or "simplex"
    bounds: tuple[tuple[str, Real], ...] = ()  # that a real keeps
    members: Any = None  # of a finite set: a range, or a list
    length: Any = None
    entries: Any = None


def read_domain(context: Context, scope: Scope, node: ast.expr) -> Domain:
    match node:
        case ast.Name("reals" | "lengths" as kind):
            return Domain(kind)
        case ast.Name("positive"):
            return Domain("reals", ((">", Rational(0)),))
        case ast.Call(ast.Name("interval"), [low, high], []):
            ends = [(">=", low, "-inf"), ("<=", high, "inf")]
            finite = [(relation, end) for relation, end, infinite in ends if ast.unparse(end) != infinite]
            return Domain(
                "reals", tuple((relation, evaluate(context, scope, end)) for relation, end in finite)
            )
        case ast.Call(ast.Name("integers"), [low, high], []):
            first, last = (whole_number(evaluate(context, scope, end)) for end in (low, high))
            return Domain("finite", members=range(first, last + 1))
        case ast.Call(ast.Name("choice"), [members], []):
            return Domain(
                "finite", members=[plain(member) for member in as_list(evaluate(context, scope, members))]
            )
        case ast.Call(ast.Name("indices" | "vectors" | "simplex" as kind), [size, *rest], []) if (
            len(rest) < 2
        ):
            length = as_real(evaluate(context, scope, size))
            if not as_length(length) and whole_number(length) < 0:
                raise Malformed("a length is negative")
            if kind == "indices":
                return (
                    Domain(kind, length=length)
                    if as_length(length)
                    else Domain("finite", members=range(length.value))
                )
            entries = read_domain(context, scope, rest[0]) if rest else Domain("reals")
            is_listed = kind == "vectors" and not as_length(length)
            if entries.kind in ("lengths", "indices") or (kind == "simplex" and entries.kind != "reals"):
                raise Malformed(f"the entries of {kind} cannot be {entries.kind}")
            if is_finite(entries) and not is_listed:
                raise Malformed("a vector of any length must have real entries")
            return Domain(kind, length=length, entries=entries)
    raise Malformed(f"not a domain: {ast.unparse(node):.80}")


def plain(value: Any) -> Any:
    """A member of a finite set in Python's own numbers, which belong to no context."""
    if isinstance(value, list):
        return list(map(plain, as_list(value)))
    if as_real(value).value is None:
        raise Malformed("the members of a choice are rational numbers, or lists of them")
    return value.value


def as_numbers(member: Any) -> Any:
    return list(map(as_numbers, member)) if isinstance(member, list | tuple) else Rational(member)


def is_finite(domain: Domain) -> bool:
    return domain.kind == "finite" or (domain.kind == "vectors" and is_finite(domain.entries))


def members_of(domain: Domain) -> Sequence[Any]:
    """It refuses a set that is too large before it goes through any of it."""
    entries = domain.members if domain.kind == "finite" else members_of(domain.entries)
    count = 1 if domain.kind == "finite" else domain.length.value
    if len(entries[: MAX_MEMBERS + 1]) ** min(count, 64) > MAX_MEMBERS:
        raise Malformed(f"a domain has more members than the limit of {MAX_MEMBERS:,}")
    spend(count)
    return entries if domain.kind == "finite" else list(itertools.product(entries, repeat=count))


def variable(
    context: Context, domain: Domain, name: str, serial: int, at: tuple[Atom, ...] = (), kind: str = "entry"
) -> Any:
    """A member about which nothing is known yet, except that weights of any length have sum 1."""
    if domain.kind == "indices":
        return of_atom(context, atom("position", domain.length.data, name, serial))
    if domain.entries is None:
        root = atom("variable", name, serial, "length" if domain.kind == "lengths" else "real")
        return of_atom(context, atom(kind, root, *at) if at else root)
    if length := as_length(domain.length):
        kind = "weight" if domain.kind == "simplex" else "entry"
        return Family(
            length, lambda i: variable(context, domain.entries, name + "[{}]", serial, (*at, i), kind)
        )
    places = as_list(integers(context, domain.length))
    return [variable(context, domain.entries, f"{name}[{k.value}]", serial, at) for k in places]


def contains(context: Context, domain: Domain, value: Any) -> Truth:
    if domain.kind == "finite":
        member = plain(value)
        is_possible = isinstance(member, int) or isinstance(domain.members, list)
        return junction(context, is_possible and member in domain.members, [])
    if domain.kind == "indices":
        index = as_index(as_real(value))
        return junction(context, index is not None and index.length is domain.length.data, [])
    if domain.kind == "lengths":
        is_length = as_length(as_real(value)) or isinstance(value.value, int)
        return compare(context, value, ">=", Rational(1)) if is_length else junction(context, False, [])
    if domain.kind == "reals":
        x = as_real(value)
        return junction(
            context, True, [compare(context, x, relation, end) for relation, end in domain.bounds]
        )
    length = length_of(context, value)
    if (length.value, length.data) != (domain.length.value, domain.length.data):
        return junction(context, False, [])
    parts = [junction(context, True, each(lambda x: contains(context, domain.entries, x), value))]
    if domain.kind == "simplex":
        parts.append(junction(context, True, each(lambda x: compare(context, x, ">=", Rational(0)), value)))
        parts.append(compare(context, sum_of(context, value), "==", Rational(1)))
    return junction(context, True, parts)


# 15. Statements, and the steps of a proof.
#
# A statement says: for all values of its variables, each hypothesis is defined if those before it hold,
# and if all hold, every fact is defined and true. A proof adds to what is known, until the statement evaluates
# to True.


class Statement(NamedTuple):
    domains: dict[str, str]
    definitions: dict[str, Any]
    hypotheses: list[str]
    facts: list[str]


def read_statement(document: dict[str, Any]) -> Statement:
    read = Statement(
        *(
            document.get(key, kind())
            for key, kind in (("for", dict), ("let", dict), ("assume", list), ("facts", list))
        )
    )
    if list(map(type, read)) != [dict, dict, list, list] or not read.facts:
        raise Malformed(
            '"facts" must be a list that is not empty, "assume" a list, and "for" and "let" objects'
        )
    if len(set(map(new_name, [*read.domains, *read.definitions]))) < len(read.domains) + len(
        read.definitions
    ):
        raise Malformed("a name is defined twice")
    return read


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where a failure lies."""
    prefix = f"{place:.200}: " if place else ""
    try:
        yield
    except (Invalid, Unsettled, Malformed) as error:
        error.args = (f"{prefix}{error}",)
        raise
    except SyntaxError as error:
        raise Malformed(f"{prefix}{error.msg}") from None
    except (RecursionError, MemoryError):
        raise Malformed(f"{prefix}it is circular or nested too deeply") from None
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise Malformed(f"{prefix}a value has the wrong type or shape ({error!a:.200})") from None


class Goal:
    """A statement, with its variables chosen, at one place in its proof."""

    def __init__(
        self, statement: Statement, context: Context, scope: Scope, tools: Scope | None = None
    ) -> None:
        self.statement, self.context = statement, context
        self.scope = scope  # the names of the statement
        self.tools = tools or Scope(scope, RULES)  # those of the proof, which the statement never sees

    def truth(self, text: str, place: str) -> Truth:
        with located(f"{place}, {text}"):
            return as_truth(evaluate(self.context, self.scope, parse(text)))

    def look(self) -> list[Truth]:
        """Assume each hypothesis once it is seen to be defined. Evaluate the facts, up to a false one."""
        self.context.refresh()
        for number, text in enumerate(self.statement.hypotheses, 1):
            if not self.context.is_contradictory:
                assume(self.context, self.truth(text, f"hypothesis {number}"))
        facts: list[Truth] = []
        for number, text in enumerate(self.statement.facts, 1):
            if not self.context.is_contradictory and all(fact.verdict is not False for fact in facts[-1:]):
                facts.append(self.truth(text, f"fact {number}"))
        return [] if self.context.is_contradictory else facts

    def prove(self, steps: Any) -> None:
        if not isinstance(steps, list):
            raise Malformed("a proof is a list of steps")
        for number, step in enumerate(steps, 1):
            with located(f"step {number}"):
                branches = self.take(step)
            if branches:
                if number < len(steps):
                    raise Malformed("no step can follow a split into cases")
                branches[0].prove(step.get("then", []))
                return branches[1].prove(step.get("else", []))
        for number, (fact, text) in enumerate(zip(self.look(), self.statement.facts), 1):
            if not fact.verdict:
                with located(f"fact {number}, {text}"):
                    raise Unsettled("this is not shown") if fact.verdict is None else Invalid("this is false")
        return None

    def take(self, step: Any) -> list[Goal]:
        """Carry out one step. A split gives the goals for its two cases."""
        if {"show", "lemma", "cases"} & set(step):
            with suppress(Unsettled, Invalid):  # The step may be what shows the rest to be defined.
                self.look()
        match step:
            case {"cases": condition} | {"cut": condition}:
                return [self.branch(condition, side) for side in (True, False)]
            case {"show": text}:
                value = read_data(self.context, self.tools, text)
                values = value, read_data(self.context, self.tools, step["by"]) if "by" in step else value
                facts = [
                    (form_of(self.context, x), shown(self.context, x, as_real(y))) for x, y in leaves(*values)
                ]
                for fact in facts:
                    self.context.learn(*fact)
            case {"lemma": name}:
                lemma = read_statement(step)
                prove_all(lemma, self.context, self.tools, step)
                self.tools = Scope(self.tools, {new_name(name): partial(cite, name, lemma, self.tools)})
            case {"let": dict(definitions)}:
                self.tools = self.tools.defining(definitions)
            case {"keep": list(names)}:
                self.context.kept |= frozenset(names)
            case _:
                raise Malformed("this is no kind of step")
        return []

    def branch(self, condition: Any, side: bool) -> Goal:
        context = Context(self.context)
        truth = as_truth(evaluate(context, self.tools, parse(condition)))
        assume(context, truth if side else negation(context, truth))
        return Goal(self.statement, context, self.scope, self.tools)


def goals(
    statement: Statement, context: Context, scope: Scope, done: int = 0, outer: int = 0
) -> Iterator[Goal]:
    """One goal for each member of the finite domains. The other variables become symbols.

    With `outer` = 1 it multiplies the domains' sizes on the way to the first goal, to refuse early.
    """
    if done == len(statement.domains):
        yield Goal(statement, Context(context), scope.defining(statement.definitions))
        return
    name, text = list(statement.domains.items())[done]
    context, serial = Context(context), next(serials)

    def symbol(current: Context) -> Any:
        return variable(current, read_domain(current, scope, parse(text)), name, serial)

    with located(f"the domain of {name}"):
        domain = read_domain(context, scope, parse(text))
        if not is_finite(domain):
            assume(context, contains(context, domain, symbol(context)))
    if is_finite(domain):
        if outer * len(members := members_of(domain)) > MAX_MEMBERS:
            raise Malformed(TOO_MANY_MEMBERS)
        for member in members:
            inner = Scope(scope, {name: as_numbers(member)})
            yield from goals(statement, context, inner, done + 1, outer * len(members))
            outer = 0
    else:
        yield from goals(statement, context, Scope(scope, {}, {name: symbol}), done + 1, outer)


def prove_all(statement: Statement, context: Context, scope: Scope, document: dict[str, Any]) -> None:
    """`proofs` holds a proof for each member of the finite domains, or `proof` one for all."""
    proofs = iter(document.get("proofs", []))
    for count, goal in enumerate(goals(statement, context, scope, outer=1)):
        if count == MAX_MEMBERS:
            raise Malformed(TOO_MANY_MEMBERS)
        work.steps += work.steps_per_member * (scope is TOP)
        steps = next(proofs, document.get("proof", []))
        if steps:
            goal.prove(steps)
        else:
            at_some_precision(partial(goal.prove, []))


def at_some_precision(task: Callable[[], Any]) -> Any:
    outer = work.precision
    try:
        for work.precision in PRECISIONS[:-1]:
            with suppress(Unsettled):
                return task()
        work.precision = PRECISIONS[-1]
        return task()
    finally:
        work.precision = outer


def instance(statement: Statement, context: Context, scope: Scope, values: list[Any]) -> Goal:
    """The statement at these values, once they are seen to lie in the domains and to meet the hypotheses."""

    def demand(truth: Truth, what: str) -> None:
        if not truth.verdict:
            raise (
                Unsettled(f"it is not shown that {what}")
                if truth.verdict is None
                else Invalid(f"it is false that {what}")
            )

    for (name, text), value in zip(statement.domains.items(), values, strict=True):
        demand(contains(context, read_domain(context, scope, parse(text)), value), f"{name} lies in {text}")
        scope = Scope(scope, {name: value})
    goal = Goal(statement, context, scope.defining(statement.definitions))
    for number, text in enumerate(statement.hypotheses, 1):
        demand(goal.truth(text, f"hypothesis {number}"), f"hypothesis {number} holds")
    return goal


def cite(name: str, lemma: Statement, scope: Scope, context: Context, *values: Any) -> Any:
    """A proved lemma at these values. A comparison of two numbers gives its gap; any other is assumed."""
    goal = instance(lemma, context, scope, list(values))
    match [parse(text) for text in lemma.facts]:
        case [ast.Compare(left, [op], [right])] if type(op) in COMPARISONS:
            a, b = (evaluate(context, goal.scope, side) for side in (left, right))
            if isinstance(a, Real):
                relation = COMPARISONS[type(op)]
                return marked(gap_of(a, relation, b), RELATIONS[relation], ("lemma", name, values))
    assume(context, junction(context, True, [goal.truth(text, name) for text in lemma.facts]))
    return Rational(0)


# 16. Certificates: reading one, printing what it states, and the verdict on it.

FORMAT = 2
PLAIN_KEYS = {"format", "kind", "label", "symbols", "let", "facts"}  # Format 1 has only these.
KEYS = {"format", "kind", "label", "for", "let", "assume", "facts", "proof", "proofs", "example", "witness"}
POINTS_TRIED = 200  # in search of one at which facts about symbols are defined


class Verification(NamedTuple):
    """`status` is "valid", "invalid", "undecided" or "replay". Only `statement` is checked, never `label`."""

    status: str
    statement: str
    reason: str
    label: str

    def __bool__(self) -> bool:
        return self.status == "valid"

    def __str__(self) -> str:
        lines = [self.status.upper() + (f": {self.reason}" if self.reason else "")]
        lines += [f"  {line}" for line in self.statement.splitlines()]
        return "\n".join(lines + [f"  label (not checked): {self.label}"] * bool(self.label))


def read(path: Any) -> Any:
    """A file's JSON, with numbers left as text."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise Malformed("a key is repeated")
        return dict(pairs)

    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise Malformed(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        return json.loads(content, parse_int=str, parse_float=str, object_pairs_hook=without_repeats)
    except (OSError, ValueError, RecursionError) as error:
        raise Malformed(f"cannot be read as JSON: {getattr(error, 'strerror', error)}") from None


def written(item: Any) -> str:
    if isinstance(item, dict):
        return "{" + ", ".join(f"{key}: {as_member(member)}" for key, member in item.items()) + "}"
    return "[" + ", ".join(map(as_member, item)) + "]" if isinstance(item, list) else str(item)


def as_member(item: Any) -> str:
    """The formula `1, 2` is one member of a list, and must not look like two."""
    is_tuple = isinstance(item, str) and "," in item and isinstance(parse(item), ast.Tuple)
    return f"({item})" if is_tuple else written(item)


def abridged(item: Any) -> str:
    text = written(item)
    if len(text) <= 1000 or isinstance(item, str):
        return text
    return f"{text[:200]} … ({len(text) - 200:,} more characters of data in the file)"


def printable(text: Any) -> str:
    return "".join(c if c.isprintable() else " " for c in str(text))


def statement_of(document: dict[str, Any]) -> Statement:
    symbols = document.get("symbols", [])
    if not isinstance(symbols, list) or len(set(symbols)) < len(symbols):
        raise Malformed('"symbols" must be a list of different names')
    return read_statement({"for": dict.fromkeys(symbols, "reals"), **document})


def wording(document: dict[str, Any], statement: Statement) -> str:
    """What a valid certificate establishes, in the very text that is evaluated."""
    lines = ["it is false that"] * ("witness" in document)
    if document.get("symbols"):
        lines.append(f"for all real {', '.join(statement.domains)} at which every expression is defined,")
    else:
        lines += [f"for all {name} in {domain}" for name, domain in statement.domains.items()]
    lines += [f"let {name} = {abridged(item)}" for name, item in statement.definitions.items()]
    lines += [f"assume {text}" for text in statement.hypotheses] + [
        f"then {text}" for text in statement.facts
    ]
    if "witness" in document:
        lines += [
            f"since it fails at {name} = {abridged(item)}" for name, item in document["witness"].items()
        ]
    return "\n".join(map(printable, lines))


def at_point(statement: Statement, point: Any) -> Goal:
    if not isinstance(point, dict) or set(point) != set(statement.domains):
        raise Malformed("it must give one value for each variable")
    context = Context()
    return instance(
        statement, context, TOP, [read_data(context, TOP, point[name]) for name in statement.domains]
    )


def refute(statement: Statement, witness: Any) -> None:
    goal = at_point(statement, witness)
    verdicts = [goal.truth(text, f"fact {number}").verdict for number, text in enumerate(statement.facts, 1)]
    if False not in verdicts:
        raise Unsettled("the facts are not shown to fail") if None in verdicts else Invalid("the facts hold")


def read_everything(goal: Goal) -> None:
    for name in goal.statement.definitions:
        with located(f"the definition of {name}"):
            goal.scope.look_up(goal.context, name)
    goal.look()


def check_plain(statement: Statement) -> None:
    """Facts with no proof, for all real values of the symbols at which everything is defined."""
    (goal,) = goals(statement, Context(), TOP)
    goal.context.is_granting = bool(statement.domains)
    read_everything(goal)
    draws = random.Random(0)
    for count in range(POINTS_TRIED if statement.domains else 0):
        scale = Fraction(10) ** draws.randint(-(count // 10), count // 10) / 13
        point = {name: str(draws.randint(-40 * bool(count), 40) * scale) for name in statement.domains}
        with suppress(Invalid, Unsettled):
            read_everything(example := at_point(statement, point))
            break
    else:
        if statement.domains:
            raise Unsettled("no point was found at which every expression is defined")
    if statement.domains:
        with suppress(Unsettled), located(f"at {written(point)}"):
            example.prove([])
    goal.prove([])


def check(document: dict[str, Any], statement: Statement) -> None:
    if set(document) <= PLAIN_KEYS:
        at_some_precision(partial(check_plain, statement))
    elif "witness" in document:
        with located("the witness"):
            at_some_precision(partial(refute, statement, document["witness"]))
    else:
        with located("the example"):  # Hypotheses that nothing meets would give any fact.
            at_some_precision(partial(at_point, statement, document.get("example", {})))
        prove_all(statement, Context(), TOP, document)


def verify(document: Any, steps: float | None = None) -> Verification:
    """Check a certificate, given as JSON data. Raises Malformed if it is none, or is past a limit."""
    if not isinstance(document, dict) or "format" not in document:
        raise Malformed('a certificate is a JSON object with a "format"')
    if str(document["format"]) not in ("1", "2"):
        raise Malformed(f"it has format {document['format']!a:.20}; this verifier reads formats 1 and 2")
    label, is_replay = printable(document.get("label", "")), document.get("kind") == "replay"
    is_plain = str(document["format"]) == "1" or "symbols" in document
    if unknown := set(document) - (
        {"format", "kind", "label", "replay"} if is_replay else PLAIN_KEYS if is_plain else KEYS
    ):
        raise Malformed(f"unknown key {min(unknown)!a:.80}")
    if is_replay:
        steps_to_take = "\n".join(map(printable, str(document.get("replay", "")).splitlines()))
        reason = "nothing was checked: this result rests on Python code, and can only be replayed"
        return Verification("replay", steps_to_take, reason, label)
    text = ""
    try:
        with allowing(steps or MAX_STEPS, 0 if steps else STEPS_PER_MEMBER), located(""):
            statement = statement_of(document)
            text = wording(document, statement)
            check(document, statement)
    except (Invalid, Unsettled) as error:
        return Verification(
            "invalid" if isinstance(error, Invalid) else "undecided", text, printable(error), label
        )
    return Verification("valid", text, "", label)


def verify_file(path: Any) -> Verification:
    try:
        return verify(read(path))
    except Malformed as error:
        return Verification("malformed", "", printable(error), "")


def exit_status(statuses: list[str]) -> int:
    """0 if all are valid; else 2 if one is malformed, 1 if one is invalid, and 3 for anything unchecked."""
    ranked = [("malformed", 2), ("invalid", 1), ("undecided", 3), ("replay", 3)]
    return next((code for status, code in ranked if status in statuses), 0)


def main(paths: list[str]) -> int:
    if not paths:
        print("usage: python verifier.py CERTIFICATE.json ...", file=sys.stderr)
        return 2
    statuses = []
    for path in paths:
        result = verify_file(path)
        print(f"{path}: {result}", file=sys.stderr if result.status == "malformed" else sys.stdout)
        statuses.append(result.status)
    return exit_status(statuses)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
