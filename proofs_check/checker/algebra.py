"""Powers, logarithms and derivatives in normal form, and the test for zero."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from proofs_check.checker.context import Context
from proofs_check.checker.functions import SMOOTH, integer_factors, unfolded
from proofs_check.checker.limits import Number, Unsettled, sized
from proofs_check.checker.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs, signs_of_product
from proofs_check.checker.terms import (
    Atom,
    Monomial,
    Poly,
    constant,
    opened,
    renamed,
    single,
    summed,
    term,
    total,
)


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
