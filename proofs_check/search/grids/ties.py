"""The second pass, for instances that intervals leave open: each value gets an exact form where it can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.evaluation import COMPARE
from exactattn.expressions.nodes import Node, node
from exactattn.numbers import FUNCTIONS
from proofs_check.search.grids import batches, intervals
from proofs_check.search.grids.batches import Truths, enclosed
from proofs_check.search.grids.exponentials import Ratios, Sums
from proofs_check.search.grids.intervals import Intervals
from proofs_check.search.grids.rationals import Rationals

_NEGATIVE = node("neg")
_ZERO, _ONE = (Rationals.of([k], True) for k in (0, 1))


class _Value(NamedTuple):
    """`form` is the number where `known` holds."""

    enclosure: Intervals
    form: Ratios
    known: Any


class Ties:
    """Steps like those of `batches`, on a block of `size` instances."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._everywhere = np.ones(size, bool)
        self._zero = self._term(_ZERO, _ZERO)

    def step(self, expression: Node, operands: Sequence[Any]) -> Any:
        op = expression.op
        if op == "number":
            return batches.numbers([expression.value], may_grow=True)
        if op in COMPARE:
            return self._compare(op, *operands)
        value = batches.step(expression, [_plain(x) for x in operands])
        if not isinstance(value, Intervals):
            return value
        with suppress(OverflowError):
            return self._with_form(value, *self._form(op, operands))
        return value

    def _compare(self, op: str, a: Any, b: Any) -> Truths:
        rough = batches.compare(op, _plain(a), _plain(b))
        is_open = ~(rough.yes | rough.no)
        if not is_open.any():
            return rough
        with suppress(OverflowError):
            first, second = self._value(a), self._value(b)
            asked = is_open & first.known & second.known
            is_tied = asked & first.form.only(asked).plus(second.form.only(asked).negative()).is_zero()
            holds = COMPARE[op](0, 0)
            return Truths(rough.yes | (is_tied & holds), rough.no | (is_tied & (not holds)))
        return rough

    def _form(self, op: str, operands: Sequence[Any]) -> tuple[Ratios, Any]:
        if op in ("+", "-", "*", "/"):
            a, b = map(self._value, operands)
            if op == "*":  # Zero times a number without a form is zero all the same.
                known = (a.known & (b.known | a.form.is_zero())) | (b.known & b.form.is_zero())
                return a.form.times(b.form), known
            if op == "/":
                return a.form.over(b.form), a.known & b.known
            return a.form.plus(b.form if op == "+" else b.form.negative()), a.known & b.known
        if op == "neg":
            x = self._value(operands[0])
            return x.form.negative(), x.known
        if op == "if":
            return self._chosen(*operands)
        if op in ("maximum", "minimum"):
            return self._chosen(self._compare(">=" if op == "maximum" else "<=", *operands), *operands)
        if op == "abs":
            return self._chosen(
                self._compare(">=", operands[0], _ZERO), operands[0], self.step(_NEGATIVE, operands)
            )
        if op in FUNCTIONS:
            return self._function(op, operands[0])
        return self._zero, ~self._everywhere

    def _chosen(self, test: Truths, yes: Any, no: Any) -> tuple[Ratios, Any]:
        a, b = self._value(yes), self._value(no)
        takes_a, takes_b = test.yes & a.known, test.no & b.known
        form = a.form.only(takes_a).plus(b.form.only(takes_b))
        return form, takes_a | takes_b

    def _function(self, name: str, x: Any) -> tuple[Ratios, Any]:
        if isinstance(x, Rationals) and name == "exp":
            return self._term(x, _ONE), self._everywhere
        if isinstance(x, Rationals):
            (points, places), known = x.distinct(), self._everywhere
        else:
            value = self._value(x)
            points, places, known = [Fraction(0)], np.zeros(1, int), value.known & value.form.is_zero()
        row = FUNCTIONS[name]
        values = [row.exact(point) if row.domain is None or point >= 0 else None for point in points]
        is_rational = np.array([isinstance(value, Fraction) for value in values])
        found = Rationals.of([value if isinstance(value, Fraction) else 0 for value in values], True)
        return self._term(_ZERO, found.take(places)), known & is_rational[places]

    def _term(self, exponents: Rationals, coefficients: Rationals) -> Ratios:
        return Ratios(Sums.single(self._size, exponents, coefficients), Counter())

    def _value(self, x: Any) -> _Value:
        if isinstance(x, Rationals):
            return _Value(enclosed(x), self._term(_ZERO, x), self._everywhere)
        return x if isinstance(x, _Value) else _Value(x, self._zero, ~self._everywhere)

    def _with_form(self, enclosure: Intervals, form: Ratios, known: Any) -> _Value:
        known = known & (enclosure.low <= enclosure.high)
        if not known.all():
            form = form.only(known)
        zero = Intervals(np.zeros(1), np.zeros(1), True)
        return _Value(intervals.select(known & form.is_zero(), zero, enclosure), form, known)


def _plain(x: Any) -> Any:
    return x.enclosure if isinstance(x, _Value) else x
