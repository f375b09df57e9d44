"""What an array does to one entry. An entry is a number of any kind, or a truth value."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from exactattn.arrays.infinity import choose, read_entry
from exactattn.arrays.lengths import Position
from exactattn.errors import DivisionByZero, InputError
from exactattn.expressions.nodes import FALSE, TRUE, Node
from exactattn.expressions.symbols import Condition, Symbol, call
from exactattn.numbers.claim_numbers import Rational

ZERO, ONE = Fraction(0), Fraction(1)
TRUTH_TYPES = {bool, Condition}


def read(value: Any, name: str = "number") -> Any:
    if type(value) is bool or type(value) is np.bool_:
        return bool(value)
    if type(value) is Condition:  # An entry counts as 0 or 1 whoever made it.
        return Condition(value.node)
    return read_entry(value, name)


def are_rational(kinds: set[type]) -> bool:
    return kinds <= {Fraction, Rational}


def numeric(entry: Any) -> Any:
    """A truth value counts as 0 or 1."""
    if type(entry) is bool:
        return ONE if entry else ZERO
    return +entry if type(entry) is Condition else entry


def truth(entry: Any) -> Any:
    """A number counts as true unless it is 0."""
    return entry if type(entry) in TRUTH_TYPES else plain_truth(entry != 0)


def plain_truth(answer: Any) -> Any:
    """A bool, unless it depends on a claim's symbols."""
    if type(answer) is Condition and answer.node is not TRUE and answer.node is not FALSE:
        return answer
    return bool(answer)


def negated(condition: Any) -> Any:
    return ~condition if type(condition) is Condition else not condition


def both(first: Any, second: Any) -> Any:
    if type(first) is bool:
        return first and second
    return (second and first) if type(second) is bool else first & second


def either(first: Any, second: Any) -> Any:
    if type(first) is bool:
        return first or second
    return (second or first) if type(second) is bool else first | second


def where(condition: Any, first: Any, second: Any) -> Any:
    if (type(first) in TRUTH_TYPES) != (type(second) in TRUTH_TYPES):
        first, second = numeric(first), numeric(second)
    return choose(truth(condition), first, second)


def quotient(top: Any, bottom: Any) -> Any:
    try:
        return top / bottom
    except ZeroDivisionError:
        raise DivisionByZero("division by zero") from None


def position_value(position: Position) -> Any:
    return Symbol(position) if isinstance(position, Node) else Fraction(position)


def same_position(first: Position, second: Position) -> Any:
    if isinstance(first, int) and isinstance(second, int):
        return first == second
    return first is second or call("==", first, second)


def is_within(first: Position, second: Position, offset: int = 0) -> Any:
    """Whether first ≤ second + offset. Where it can, it compares positions and not sums."""
    if first is second or (isinstance(first, int) and isinstance(second, int)):
        return offset >= 0 if first is second else first <= second + offset  # type: ignore[operator]
    left, right = position_value(first), position_value(second)
    return left < right if offset == -1 else left <= right + offset


def need_truth(entry: Any, operator: str) -> Any:
    if type(entry) not in TRUTH_TYPES:
        raise InputError(f"{operator} is for masks; put each comparison in brackets, as in (z > 0) & (z < 1)")
    return entry
