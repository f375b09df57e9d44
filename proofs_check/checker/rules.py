"""The functions that only a proof may use. Each is one fact of mathematics.

A proof is mostly an expression whose sign is evident: a sum of products of squares, exponentials, and numbers
whose sign one of these rules gives. The value of each rule depends on the values of its arguments alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from proofs_check.checker.algebra import derivative, vanishes
from proofs_check.checker.context import Context
from proofs_check.checker.limits import Invalid
from proofs_check.checker.reals import (
    Rational,
    Real,
    added,
    exp,
    forbid_jump,
    form_of,
    marked,
    of_atom,
    settle,
    sign,
)
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import Atom, atom, constant, serials, term
from proofs_check.checker.vectors import Family, Vector, argmax_of, each, maximum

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
