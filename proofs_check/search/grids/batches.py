"""One step of a flattened statement on a block of instances: exact while that is cheap, else in intervals."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.evaluation import COMPARE
from exactattn.expressions.nodes import Node
from exactattn.numbers import pi
from proofs_check.search.grids import intervals, rationals
from proofs_check.search.grids.intervals import Intervals
from proofs_check.search.grids.rationals import Rationals

_BINARY = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "**": "power"}
_BINARY |= {"maximum": "maximum", "minimum": "minimum"}


class Truths(NamedTuple):
    """Where a condition certainly holds, and where it certainly fails. Elsewhere it is open, or an error."""

    yes: Any
    no: Any

    def take(self, places: Any) -> Truths:
        return Truths(self.yes.take(places), self.no.take(places))

    def tightened(self) -> Truths:
        return self

    def negation(self) -> Truths:
        return Truths(self.no, self.yes)


Numbers = Rationals | Intervals


def numbers(values: Sequence[int | Fraction], may_grow: bool = False) -> Numbers:
    try:
        return Rationals.of(values, may_grow)
    except OverflowError:
        return Intervals.between(values, values)


def enclosed(x: Numbers) -> Intervals:
    return Intervals.around(x) if isinstance(x, Rationals) else x


def step(expression: Node, operands: Sequence[Any], *, roughly: bool = False) -> Any:
    """The value of a node from those of its arguments. A constant is an array with one entry."""
    op = expression.op
    if not operands:
        return _constant(expression)
    if op in _BINARY:
        return combine(op, *operands)
    if op in COMPARE:
        return compare(op, *operands)
    if op == "if":
        return select(*operands)
    first, second = operands[0], operands[-1]
    if op == "and":  # As in Python, an error in the first part is not hidden by the second.
        return Truths(first.yes & second.yes, first.no | (first.yes & second.no))
    if op == "or":
        return Truths(first.yes | (first.no & second.yes), first.no & second.no)
    if op in ("not", "neg", "abs"):
        return first.negation() if op == "not" else first.negative() if op == "neg" else first.absolute()
    return intervals.apply(op, enclosed(first), roughly=roughly)


def _constant(expression: Node) -> Any:
    if expression.op == "number":
        return numbers([expression.value])
    if expression.is_condition:
        return Truths(np.array([expression.op == "and"]), np.array([expression.op == "or"]))
    low, high = (pi.ball(20).lower, pi.ball(20).upper) if expression.op == "pi" else expression.value[:2]
    return Intervals.between([low], [high])


def combine(op: str, a: Numbers, b: Numbers) -> Any:
    if op != "/" and isinstance(a, Rationals) and isinstance(b, Rationals):
        with suppress(OverflowError, ZeroDivisionError):
            return getattr(rationals, _BINARY[op])(a, b)
    left = enclosed(a)
    return getattr(intervals, _BINARY[op])(left, left if b is a else enclosed(b))


def compare(op: str, a: Numbers, b: Numbers) -> Truths:
    if isinstance(a, Rationals) and isinstance(b, Rationals):
        with suppress(OverflowError):
            holds = COMPARE[op](*(x.tops for x in rationals.aligned(a, b)))
            return Truths(holds, ~holds)
    if a is b:  # This asks only whether the value is defined.
        same = Truths((x := enclosed(a)).low <= x.high, np.zeros(len(x.low), bool))
        return same if COMPARE[op](0, 0) else same.negation()
    x, y = (enclosed(b), enclosed(a)) if op in (">", ">=") else (enclosed(a), enclosed(b))
    if op in ("<", ">"):
        return Truths(x.high < y.low, x.low >= y.high)
    if op in ("<=", ">="):
        return Truths(x.high <= y.low, x.low > y.high)
    equal = Truths((x.high <= y.low) & (y.high <= x.low), (x.high < y.low) | (y.high < x.low))
    return equal if op == "==" else equal.negation()


def select(test: Truths, yes: Any, no: Any) -> Any:
    if isinstance(yes, Truths):
        return Truths((test.yes & yes.yes) | (test.no & no.yes), (test.yes & yes.no) | (test.no & no.no))
    is_settled = test.yes | test.no
    if isinstance(yes, Rationals) and isinstance(no, Rationals) and is_settled.all():
        with suppress(OverflowError):
            return rationals.select(test.yes, yes, no)
    return intervals.select(test.yes, enclosed(yes), enclosed(no)).where(is_settled)
