"""The signs of a number and an interval around it, each with its proof.

The checker's intervals only guide the replay. Coq computes its own, by the same operations with more bits.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath import libmp

from proofs_check.checker.intervals import EVERYWHERE, UNIT, Interval, around_pi, with_signs
from proofs_check.checker.limits import work
from proofs_check.checker.signs import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    Signs,
    signs_of_number,
    signs_of_power,
    signs_of_product,
    signs_of_sum,
)
from proofs_check.export.coq import terms
from proofs_check.export.coq.proofs import (
    Proof,
    at_every,
    both,
    by,
    carried,
    equal,
    has,
    restated,
    weakened,
    within,
    word,
)
from proofs_check.export.coq.terms import Term, larger, make, nat, number

SPARE_BITS = 16
LONGEST_END = 4096  # bits of a number that Coq is to write out


class Estimate:
    """`enclose` gives the proof of the interval, which is seldom needed."""

    def __init__(self, sign: Proof, interval: Interval, enclose: Callable[[], Proof]) -> None:
        self.sign, self.interval, self._enclose = sign, interval, enclose
        self.term, self.signs = sign.left, sign.signs
        self._enclosure: Proof | None = None

    def enclosure(self) -> Proof:
        if self._enclosure is None:
            is_useless = self.interval.ends == EVERYWHERE.ends
            self._enclosure = _inside("all", self.term, [], self.term) if is_useless else self._enclose()
        return self._enclosure


def _inside(name: str, x: Term, box: list[Any], *arguments: Any) -> Proof:
    parts = [part if isinstance(part, Term) else make("word", data=word(part)) for part in box]
    return by(make("inside", make(f"b_{name}", *parts), x), f"inside_{name}", *arguments)


def _computed(name: str, x: Term, *arguments: Any, is_rounded: bool = True) -> Proof:
    """The enclosure of x by one of Coq's operations on intervals."""
    given = [work.precision + SPARE_BITS] * is_rounded + [
        argument.enclosure() if isinstance(argument, Estimate) else argument for argument in arguments
    ]
    return _inside(name, x, [part.left if isinstance(part, Proof) else part for part in given], *given)


def _enclosing(equation: Proof, enclosure: Proof) -> Proof:
    statement = make("inside", enclosure.left, equation.left)
    if equation.is_by_unfolding:
        return restated(statement, enclosure)
    return by(statement, "inside_equal", equation, enclosure)


def _reconciled(sign: Proof, interval: Interval, enclose: Callable[[], Proof]) -> Estimate:
    """Each of the two narrows the other."""
    x, first = sign.left, Estimate(sign, interval, enclose)
    if not sign.signs <= (evident := interval.signs()):
        found = by(has(evident, x), "has_inside", evident, first.enclosure(), "computed")
        first = Estimate(both(sign, found), interval, first.enclosure)
    narrower = interval.meet(with_signs(sign.signs))
    if narrower.ends == interval.ends:
        return first

    def by_both() -> Proof:
        return _computed("meet", x, first, _inside("signs", x, [sign.signs], sign), is_rounded=False)

    return Estimate(first.sign, narrower, by_both)


def _estimate(
    sign: Proof, interval: Interval, name: str, *arguments: Any, is_rounded: bool = True
) -> Estimate:
    return _reconciled(sign, interval, lambda: _computed(name, sign.left, *arguments, is_rounded=is_rounded))


def _unknown(x: Term) -> Proof:
    return by(has(ANY_SIGN, x), "has_any", x)


def from_sign(sign: Proof) -> Estimate:
    return Estimate(sign, with_signs(sign.signs), lambda: _inside("signs", sign.left, [sign.signs], sign))


def anything(x: Term) -> Estimate:
    return from_sign(_unknown(x))


def rational(value: int | Fraction) -> Estimate:
    x = number(value)
    sign = by(has(signs_of_number(value), x), "has_number", x.data)
    return Estimate(sign, Interval.around(value), lambda: _computed("number", x, x.data))


def pi() -> Estimate:
    return _estimate(by(has(POSITIVE, make("PI")), "has_pi"), around_pi(), "pi")


def of_equal(equation: Proof, y: Estimate) -> Estimate:
    """Of x, from x = y."""
    return Estimate(carried(equation, y.sign), y.interval, lambda: _enclosing(equation, y.enclosure()))


def meet(first: Estimate, second: Estimate) -> Estimate:
    sign, interval = both(first.sign, second.sign), first.interval.meet(second.interval)
    for one in first, second:
        if interval.ends == one.interval.ends:
            return (
                first if one is first and sign is first.sign else _reconciled(sign, interval, one.enclosure)
            )
    return _estimate(sign, interval, "meet", first, second, is_rounded=False)


def _beside(x: Estimate, y: Estimate) -> Estimate:
    """x, widened to the last bit of y if it is so much smaller that Coq could not write out their sum."""
    ends = [(a, b) for a, b in zip(x.interval.ends, y.interval.ends) if a[1] and b[1]]  # finite, and not 0
    if not any(b[2] + b[3] - a[2] - a[3] > LONGEST_END for a, b in ends):
        return x
    margin = y.interval * UNIT * Interval.around(Fraction(1, 2**work.precision))
    return _reconciled(
        x.sign, x.interval.hull(margin), lambda: _computed("padded", x.term, y.enclosure().left, x)
    )


def plus(x: Estimate, y: Estimate) -> Estimate:
    x, y = _beside(x, y), _beside(y, x)
    sign = by(has(signs_of_sum(x.signs, y.signs), x.term + y.term), "has_add", x.sign, y.sign)
    return _estimate(sign, x.interval + y.interval, "add", x, y)


def opposite(x: Estimate) -> Estimate:
    sign = by(has(signs_of_product(x.signs, NEGATIVE), -x.term), "has_opp", x.sign)
    return _estimate(sign, x.interval * Interval.around(-1), "opp", x, is_rounded=False)


def times(x: Estimate, y: Estimate) -> Estimate:
    product = x.term * y.term
    if x.term is y.term:

        def enclose() -> Proof:
            box = _computed("power", product, 2, x).left
            return by(make("inside", box, product), "inside_square", box.args[0], x.enclosure())

        return _reconciled(by(has(sizes(x.signs), product), "has_square", x.sign), x.interval**2, enclose)
    sign = by(has(signs_of_product(x.signs, y.signs), product), "has_mul", x.sign, y.sign)
    return _estimate(sign, x.interval * y.interval, "mul", x, y)


def sizes(signs: Signs) -> Signs:
    return frozenset(map(abs, signs))


def power(x: Estimate, exponent: Fraction) -> Estimate:
    result, is_whole = x.term**exponent, exponent.denominator == 1
    if is_whole:  # In Coq, 1/0 is 0, and so is a root of a negative number.
        signs = signs_of_power(x.signs, abs(exponent)) if exponent else POSITIVE
    else:
        signs = frozenset(max(s, 0) for s in x.signs)
    sign = by(has(signs, result), "has_power", exponent, x.sign)
    if is_whole and (exponent >= 0 or 0 not in x.interval.signs()):
        return _estimate(sign, x.interval**exponent, "power", int(exponent), x)
    if x.signs == POSITIVE:
        other = exp(times(rational(exponent), log(x)))
        return meet(
            from_sign(sign), of_equal(by(equal(result, other.term), "power_is", exponent, x.sign), other)
        )
    if x.signs <= NONNEGATIVE and exponent > 0 and (top := _top(x)):
        u, bound = top, power(top, exponent)
        arguments = exponent, weakened(x.sign, NONNEGATIVE), _below(x, u), u.sign, rational(exponent).sign
        return _at_most(sign, by(make("<=", result, bound.term), "root_top", *arguments), bound)
    return from_sign(sign)


def exp(x: Estimate) -> Estimate:
    return _estimate(by(has(POSITIVE, make("exp", x.term)), "has_exp", x.term), x.interval.exp(), "exp", x)


def log(x: Estimate) -> Estimate:
    sign = _unknown(make("ln", x.term))
    if x.interval.signs() == POSITIVE:
        return _estimate(sign, x.interval.log(), "ln", x)
    if x.signs == POSITIVE and (top := _top(x)):
        bound = log(top)
        return _at_most(sign, by(make("<=", sign.left, bound.term), "ln_top", x.sign, _below(x, top)), bound)
    return from_sign(sign)


def xlogx(x: Estimate) -> Estimate:
    sign = _unknown(make("xlogx", x.term))
    if not x.signs <= NONNEGATIVE:
        return from_sign(sign)
    nonnegative, least = weakened(x.sign, NONNEGATIVE), opposite(exp(rational(-1)))
    above = by(make("<=", least.term, sign.left), "xlogx_bottom", nonnegative)
    result = _reconciled(
        sign,
        Interval(least.interval.ends[0], libmp.finf),
        lambda: _inside("up", sign.left, [least.enclosure().left], least.enclosure(), above),
    )
    if top := _top(x):
        bound = maximum(times(top, log(top)), rational(0))
        below = by(make("<=", sign.left, bound.term), "xlogx_top", nonnegative, _below(x, top))
        return meet(result, _at_most(sign, below, bound))
    return result


def _top(x: Estimate) -> Estimate | None:
    """The upper end of the interval, if that is a positive number."""
    high = x.interval.ends[1]
    if high == libmp.finf or libmp.mpf_sign(high) <= 0 or abs(high[2]) > LONGEST_END:
        return None
    return rational(Fraction(*map(int, libmp.to_rational(high))))


def _below(x: Estimate, top: Estimate) -> Proof:
    gap = weakened(plus(top, opposite(x)).sign, NONNEGATIVE)
    return by(make("<=", x.term, top.term), "above_by", x.term, top.term, gap)


def _at_most(sign: Proof, below: Proof, bound: Estimate) -> Estimate:
    return _reconciled(
        sign,
        Interval(libmp.fninf, bound.interval.ends[1]),
        lambda: _inside("down", sign.left, [bound.enclosure().left], bound.enclosure(), below),
    )


def smooth(name: str, x: Estimate) -> Estimate:
    sign, interval = _unknown(make(name, x.term)), getattr(x.interval, name)()
    if name == "sin" and libmp.fzero in x.interval.ends:
        cut = Fraction(3 if x.signs <= NONNEGATIVE else -3, 2)
        if (x.interval + Interval.around(-cut)).signs() == ANY_SIGN:
            return _estimate(sign, interval, "sin_cut", cut, x)
    return _estimate(sign, interval, name, x)


def absolute(x: Estimate) -> Estimate:
    sign = by(has(sizes(x.signs), make("Rabs", x.term)), "has_abs", x.sign)
    return _estimate(sign, Interval(*libmp.mpi_abs(x.interval.ends)), "abs", x, is_rounded=False)


def maximum(x: Estimate, y: Estimate) -> Estimate:
    signs = frozenset(max(s, t) for s in x.signs for t in y.signs)
    sign = by(has(signs, larger(x.term, y.term)), "has_max", x.sign, y.sign)
    return _estimate(sign, x.interval.larger(y.interval), "max", x, y, is_rounded=False)


def either(result: Term, condition: Term, x: Estimate, y: Estimate) -> Estimate:
    """Of a number that is x if the condition holds, and y otherwise."""

    def enclose() -> Proof:
        box = make("b_join", x.enclosure().left, y.enclosure().left)
        return by(make("inside", box, result), "inside_when", condition, x.enclosure(), y.enclosure())

    sign = by(has(x.signs | y.signs, result), "has_when", condition, x.sign, y.sign)
    return _reconciled(sign, x.interval.hull(y.interval), enclose)


def sign_of(x: Term) -> Estimate:
    return either(make("sign", x), make("<", terms.ZERO, x), rational(1), rational(-1))


def indicator(claim: Term) -> Estimate:
    return either(make("indicator", claim), claim, rational(1), rational(0))


def total(index: Term, body: Estimate, count: Estimate) -> Estimate:
    """Of the sum over a generic index."""
    length, summand = index.data.lengths[0], terms.function(index, body.term)
    result, is_not_empty = make("sum", length, summand), within(nat(0), length)

    def enclose() -> Proof:
        each = body.enclosure()
        box = _computed("mul", result, body, count).left
        arguments = box.args[0], each.left, length, summand, is_not_empty, at_every(index, each)
        return by(make("inside", box, result), "inside_sum", *arguments, count.enclosure())

    arguments = body.signs, length, summand, is_not_empty, at_every(index, body.sign)
    sign = by(has(signs_of_sum(body.signs, body.signs), result), "has_sum", *arguments)
    return _reconciled(sign, body.interval * count.interval, enclose)
