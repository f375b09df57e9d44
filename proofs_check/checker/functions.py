"""The elementary functions in normal form, where that needs no knowledge of signs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from proofs_check.checker.intervals import Interval
from proofs_check.checker.limits import Number, spend
from proofs_check.checker.terms import Atom, Poly, atom, constant, single, term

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
