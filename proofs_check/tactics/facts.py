"""What a context knows, as a list that tactics can go through."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from mpmath import libmp

from proofs_check.checker.context import Context
from proofs_check.checker.limits import Number
from proofs_check.checker.signs import ANY_SIGN, NEGATIVE, NONPOSITIVE, ZERO, Signs, signs_of_product
from proofs_check.checker.terms import Atom, Poly, constant, renamed

# Atoms whose value follows from that of their arguments. Any other is an unknown of its own.
FUNCTIONS = ("integer", "pi", "exp", "log", "xlogx", "sin", "cos", "erf", "whole", "kept", "sign", "max")


class Fact(NamedTuple):
    """`form` is positive, not negative, zero or not zero."""

    form: Poly
    signs: Signs


def upright(f: Poly, signs: Signs) -> Fact:
    if signs <= NONPOSITIVE and signs != ZERO:
        return Fact(f.scaled(-1), signs_of_product(signs, NEGATIVE))
    return Fact(f, signs)


def atoms_in(*forms: Poly) -> list[Atom]:
    """Also those inside functions, each after the ones that it holds."""
    found: dict[Atom, None] = {}

    def visit(x: Atom) -> None:
        if x not in found:
            for argument in x.args if x.kind in FUNCTIONS and x.kind != "integer" else ():
                for inner in argument.atoms if isinstance(argument, Poly) else [argument]:
                    visit(inner)
            found[x] = None

    for f in forms:
        for x in f.atoms:
            visit(x)
    return list(found)


def unknowns(*forms: Poly) -> list[Atom]:
    return [x for x in atoms_in(*forms) if x.kind not in FUNCTIONS]


def has_length(*forms: Poly) -> bool:
    """Whether a vector of any length is involved."""
    return any(x.kind != "variable" or x.args[2] == "length" for x in unknowns(*forms))


def generic_indices(f: Poly) -> list[Atom]:
    return sorted((x for x in f.free if x.kind == "generic"), key=lambda x: x.serial)


def all_facts(
    context: Context, indices: Iterable[Atom] = (), but: Container[tuple[Poly, Number]] = ()
) -> Iterator[Fact]:
    """Those that hold at every index are given at these indices."""
    indices = sorted(indices, key=lambda x: x.serial)
    for g, entries in context.facts.items():
        if not g:
            continue
        levels: dict[Any, Signs] = {}
        for level, signs in entries:
            if (g, level) not in but:
                levels[level] = levels.get(level, ANY_SIGN) & signs
        general = generic_indices(g)
        for level, signs in levels.items():
            f = g - constant(level)
            f = f.scaled(1 / f.content())
            f, signs = upright(f, signs) if signs != ZERO else (f.scaled(f.orientation()), signs)
            for chosen in itertools.product(*([y for y in indices if y.length is x.length] for x in general)):
                yield Fact(reduce(lambda h, pair: renamed(h, *pair), zip(general, chosen), f), signs)


def facts_near(context: Context, f: Poly, but: Container[tuple[Poly, Number]]) -> list[Fact]:
    """The facts that share an unknown with f, directly or through one another."""
    rest = [
        (fact, set(unknowns(fact.form)))
        for fact in all_facts(context, (x for x in f.free if x.is_index), but)
    ]
    reached, near = set(unknowns(f)), []
    while touching := [pair for pair in rest if pair[1] & reached]:
        rest = [pair for pair in rest if not pair[1] & reached]
        near += [fact for fact, _ in touching]
        reached = reached.union(*(inside for _, inside in touching))
    return near


def bounds(context: Context, power: Poly) -> tuple[Fraction | None, Fraction | None]:
    """Numbers round a power of an atom: the ends of its interval, but exact where a fact gives them."""
    levels = list(context.facts_about(power))
    low = max((Fraction(level) for level, signs in levels if -1 not in signs), default=None)
    high = min((Fraction(level) for level, signs in levels if 1 not in signs), default=None)
    floor, ceiling = map(_rational, context.enclose(power).ends)
    return (
        floor if low is None or (floor is not None and floor > low) else low,
        ceiling if high is None or (ceiling is not None and ceiling < high) else high,
    )


def _rational(end: Any) -> Fraction | None:
    if end in (libmp.finf, libmp.fninf) or abs(end[2] + end[3]) > 500:
        return None
    return Fraction(*map(int, libmp.to_rational(end)))
