"""Looking into normal forms, and substituting in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import TypeVar

from proofs_check.checker.algebra import log_form, power_form
from proofs_check.checker.context import Context
from proofs_check.checker.functions import HALF, SMOOTH, exp_form, max_form, smooth_form
from proofs_check.checker.limits import Number
from proofs_check.checker.signs import POSITIVE
from proofs_check.checker.terms import (
    UNITY,
    Atom,
    Monomial,
    Poly,
    constant,
    multiplied,
    opened,
    renamed,
    shape_of,
    single,
    summed,
    term,
    total,
)
from proofs_check.tactics.polynomials import alone

T = TypeVar("T")
ONE = constant(1)


def unique(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def powers(monomial: Monomial) -> list[tuple[Atom, Number]]:
    """In an order that is the same in every run."""
    return sorted(monomial, key=lambda pair: (pair[0].shape, pair[0].serial))


def quotient(top: Monomial, bottom: Monomial) -> Monomial:
    """Up to a rational factor."""
    return multiplied(top, [(x, -exponent) for x, exponent in bottom])[0]


def reciprocal(f: Poly) -> Poly:
    """Of one term."""
    ((monomial, coefficient),) = f
    return term((x, -exponent) for x, exponent in monomial).scaled(1 / Fraction(coefficient))


def root_of_term(f: Poly) -> Poly:
    """Without its coefficient."""
    return term((x, exponent * HALF) for x, exponent in next(iter(f.terms)))


def divides(part: Monomial, whole: Monomial) -> bool:
    """Whether each power of `part` is contained in one of `whole`."""
    exponents = dict(whole)
    return all(0 < k <= exponents.get(x, 0) or exponents.get(x, 0) <= k < 0 for x, k in part)


def primitive(f: Poly) -> Poly:
    """The positive multiple with whole, coprime coefficients."""
    return f.scaled(1 / f.content())


def direction(f: Poly) -> Poly:
    """The same for f, −f and their multiples, as a rule."""
    return primitive(f).scaled(f.orientation())


def split(f: Poly, is_chosen: Callable[[Monomial, Number], bool]) -> tuple[Poly, Poly]:
    """The chosen terms, and the others."""
    return Poly(pair for pair in f if is_chosen(*pair)), Poly(pair for pair in f if not is_chosen(*pair))


def mentions(monomial: Monomial, x: Atom) -> bool:
    return any(x in y.free for y, _ in monomial)


def varying(f: Poly, index: Atom) -> Poly:
    """The terms that depend on the index."""
    return split(f, lambda monomial, _: mentions(monomial, index))[0]


def linear_in(f: Poly, x: Atom) -> tuple[Poly, Poly]:
    """a and b with f = a + x·b, where b comes from the terms with the first power of x."""
    with_x, without = split(f, lambda monomial, _: (x, 1) in monomial)
    return without, Poly((monomial - {(x, 1)}, coefficient) for monomial, coefficient in with_x)


def term_ratio(f: Poly, g: Poly) -> Poly | None:
    """The one term q with f = q·g, if there is one."""
    if len(f) != len(g) or not f:
        return None
    lead = max(g.terms, key=shape_of)
    inverse = reciprocal(Poly([(lead, g.terms[lead])]))
    return next((q for pair in f if (q := Poly([pair]) * inverse) * g == f), None)


def at_place(f: Poly, old: Atom, new: Atom) -> Poly:
    """f as the checker reads it at another index, where a comparison of the index with itself is settled."""
    f = renamed(f, old, new)
    for x in f.atoms:
        if x.kind == "sign" and not x.args[0].atoms:
            rest, part = linear_in(f, x)
            f = rest + part.scaled(1 if x.args[0].terms.get(UNITY, 0) > 0 else -1)
    return f


def inner_forms(f: Poly, index_for: Callable[[Atom], Atom]) -> Iterator[Poly]:
    """f and the forms inside it. A bound index becomes the given one of its length, unless that is in use."""
    seen: set[Atom] = set()

    def visit(g: Poly) -> Iterator[Poly]:
        yield g
        for x in g.atoms:
            if x in seen or x.kind == "variable":
                continue
            seen.add(x)
            if x.binds:
                if (index := index_for(x.args[0].length)) not in x.free:
                    yield from visit(body_at(x, index))
                continue
            for arg in x.args[x.is_index or x.kind in ("entry", "weight") :]:  # not lengths or arrays
                if isinstance(arg, Atom | Poly):
                    yield from visit(arg if isinstance(arg, Poly) else alone(arg))

    return visit(f)


def body_at(binder: Atom, index: Atom) -> Poly:
    return renamed(binder.args[1], binder.args[0], index)


def summand(f: Poly, index: Atom) -> Poly:
    """Something whose sum over the index is f. A term that is not a sum is shared out equally."""
    parts = []
    for monomial, coefficient in f:
        sums = [
            x for x, k in powers(monomial) if x.kind == "sum" and k > 0 and x.args[0].length is index.length
        ]
        inside = body_at(sums[0], index) * alone(sums[0], -1) if sums else alone(index.length, -1)
        parts.append(Poly([(monomial, coefficient)]) * inside)
    return summed(parts)


def substituted(context: Context, f: Poly, image_of: Callable[[Atom], Poly | None]) -> Poly:
    """f with images for some variables and entries, except in signs and indices.

    What is positive in f is taken to stay so. The checker decides later whether it does.
    """
    images: dict[Atom, Poly] = {}

    def image(x: Atom) -> Poly:
        if x not in images:
            images[x] = rebuilt(x) if (given := image_of(x)) is None else given
        return images[x]

    def rebuilt(x: Atom) -> Poly:
        match x.parts:
            case "exp", g:
                return exp_form(form(g))
            case "log", base:
                if not image(base):
                    raise ZeroDivisionError
                return log_form(context, image(base))
            case "whole" | "kept", g:
                return alone(x) if form(g) == g else form(g)
            case "xlogx", g:
                return single("xlogx", form(g))
            case "max", *members:
                return max_form(list(map(form, members)))
            case "sum", *_:
                index, body = opened(x)
                return total(form(body), index)
            case name, g if name in SMOOTH:
                return smooth_form(name, form(g))
        return alone(x)

    def form(g: Poly) -> Poly:
        parts = []
        for monomial, coefficient in g:
            part = constant(coefficient)
            for x, exponent in powers(monomial):
                is_kept = image(x) == alone(x)
                if not is_kept and not image(x) and exponent < 0:
                    raise ZeroDivisionError
                part *= alone(x, exponent) if is_kept else power_form(context, image(x), POSITIVE, exponent)
            parts.append(part)
        return summed(parts)

    return form(f)
