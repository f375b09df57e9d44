"""Finite sums Σ c·e^s with rational c and s.

By the Lindemann–Weierstrass theorem such a sum is zero only if it is zero term by term. The rationals
here are gmpy2's, because exponents serve as dictionary keys and an mpq hashes far faster than an fmpq.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, TypeVar

from flint import arb, ctx
from gmpy2 import invert, mpq, mpz, powmod

from exactattn._limits import MAX_TERMS, check_bits
from exactattn.errors import LimitError
from exactattn.numbers.convert import to_fmpq

Term = tuple[mpq, mpq]  # (exponent, coefficient)
ExpSum = tuple[Term, ...]  # exponents strictly decreasing, no zero coefficient

ONE: ExpSum = ((mpq(0), mpq(1)),)

T = TypeVar("T")

_SHORT = 8  # terms
_MAX_EXPANSION_BITS = 2**31
_PRIME = mpz(2**61 - 2373)  # a safe prime, so that its squares form a group of prime order
_ORDER = (_PRIME - 1) // 2
_STAND_INS = (mpz(1_000_003) ** 2, mpz(998_244_353) ** 2)


class SharedSum(tuple[Term, ...]):
    """A long sum that remembers what is derived from it: all n weights of a softmax have one denominator."""

    @cached_property
    def derived(self) -> dict[Any, Any]:
        return {"hash": super().__hash__()}

    def __hash__(self) -> int:
        return self.derived["hash"]  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedSum, (tuple(self),)


def shared(terms: ExpSum) -> ExpSum:
    return SharedSum(terms) if len(terms) > _SHORT and type(terms) is tuple else terms


def _derived(terms: SharedSum, function: Callable[[ExpSum], T], precision: int = 0) -> T:
    if (function, precision) not in terms.derived:
        terms.derived[function, precision] = function(tuple(terms))
    return terms.derived[function, precision]  # type: ignore[no-any-return]


def added(sums: list[ExpSum]) -> ExpSum:
    if len(sums) == 1:
        return sums[0]
    if len(sums) == 2 and len(sums[0]) > _SHORT and len(sums[1]) == 1:  # a step of Python's `sum`
        terms, term = sums[0], sums[1][0]
        place = bisect_left(terms, -term[0], key=lambda other: -other[0])
        return terms[:place] + collect([term, *terms[place : place + 1]]) + terms[place + 1 :]
    return collect(chain.from_iterable(sums))


def collect(terms: Iterable[Term]) -> ExpSum:
    total: dict[mpq, mpq] = {}
    for exponent, coefficient in terms:
        total[exponent] = total[exponent] + coefficient if exponent in total else coefficient
    return tuple(sorted([term for term in total.items() if term[1]], reverse=True))


def scaled(terms: ExpSum, exponent: mpq, coefficient: mpq) -> ExpSum:
    """The sum times the non-zero monomial coefficient·e^exponent."""
    return tuple([(s + exponent, c * coefficient) for s, c in terms])


def monic(terms: ExpSum) -> ExpSum:
    """The sum divided by its leading term."""
    return scaled(terms, -terms[0][0], 1 / terms[0][1])


def product(first: ExpSum, second: ExpSum) -> ExpSum:
    if first == ONE:
        return second
    if second == ONE:
        return first
    if len(first) == 1:
        return scaled(second, *first[0])
    if len(second) == 1:
        return scaled(first, *second[0])
    check_expansion(len(first) * len(second), longest_coefficient(first) + longest_coefficient(second))
    return collect((s + t, c * d) for s, c in first for t, d in second)


def longest_coefficient(terms: ExpSum) -> int:
    """In bits."""
    if type(terms) is SharedSum:
        return _derived(terms, longest_coefficient)
    return int(max([max(c.numerator.bit_length(), c.denominator.bit_length()) for _, c in terms], default=0))


def check_expansion(products: int, bits: int) -> None:
    """Refuse to form this many products of terms, with coefficients this long."""
    if products > MAX_TERMS or products * bits > _MAX_EXPANSION_BITS:
        raise LimitError(
            f"expanding this expression needs more than the limit of {MAX_TERMS:,} terms "
            f"or {_MAX_EXPANSION_BITS:,} bits; work with enclosures, from .ball(digits)"
        )
    check_bits(bits - 1, "a coefficient of this product")


def enclose_sum(terms: ExpSum) -> arb:
    """A ball around the sum, at flint's current precision."""
    if type(terms) is SharedSum:
        return _derived(terms, enclose_sum, ctx.prec)
    total = arb(0)
    for exponent, coefficient in terms:
        total += arb(to_fmpq(exponent)).exp() * to_fmpq(coefficient) if exponent else to_fmpq(coefficient)
    return total


def residues(terms: ExpSum) -> tuple[mpz, mpz]:
    """The sum modulo a prime, with e replaced by each of two stand-ins.

    Both maps respect + and ×, and agree on rationals. So an expression whose two residues differ is
    irrational, whatever the size of its exponents. Raises ZeroDivisionError if a map is undefined.
    """
    if type(terms) is SharedSum:
        return _derived(terms, residues)
    first = second = mpz(0)
    for exponent, coefficient in terms:
        factor = coefficient.numerator * invert(coefficient.denominator, _PRIME)
        powers = _powers(exponent.numerator % _ORDER, exponent.denominator % _ORDER)
        first += factor * powers[0]
        second += factor * powers[1]
    return first % _PRIME, second % _PRIME


@lru_cache(maxsize=4096)
def _powers(numerator: mpz, denominator: mpz) -> tuple[mpz, ...]:
    exponent = numerator * invert(denominator, _ORDER) % _ORDER
    return tuple(powmod(stand_in, exponent, _PRIME) for stand_in in _STAND_INS)


def certainly_irrational(ratios: Iterable[tuple[ExpSum, ExpSum]]) -> bool:
    """True only if the sum of these (denominator, numerator) ratios is irrational; nearly always then."""
    gap = mpz(0)
    try:
        for denominator, numerator in ratios:
            top, bottom = residues(numerator), residues(denominator)
            gap += top[0] * invert(bottom[0], _PRIME) - top[1] * invert(bottom[1], _PRIME)
    except ZeroDivisionError:
        return False
    return bool(gap % _PRIME)
