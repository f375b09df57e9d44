"""Real numbers. Each has its signs and an interval at once, and its normal form when that is asked for.

An operation that is not defined everywhere is carried out only if its condition is already known to hold.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

from proofs_check.checker.algebra import cleared, log_form, power_form, vanishes
from proofs_check.checker.context import Context
from proofs_check.checker.functions import HALF, SMOOTH, abs_form, exp_form, max_form, sign_form, smooth_form
from proofs_check.checker.intervals import EVERYWHERE, UNIT, Interval, with_signs
from proofs_check.checker.limits import Invalid, Malformed, Number, Unsettled, sized, spend, work
from proofs_check.checker.signs import (
    ANY_SIGN,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    signs_of_number,
    signs_of_power,
    signs_of_product,
    signs_of_sum,
)
from proofs_check.checker.terms import Atom, Poly, constant, single, summed, term, total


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
