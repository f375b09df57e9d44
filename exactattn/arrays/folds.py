"""Sums, extremes and other reductions of the entries along one axis, whatever its length."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from exactattn.arrays.duals import Dual, parts, top_level
from exactattn.arrays.entries import ONE, ZERO, are_rational, both, either, negated, numeric, read, truth
from exactattn.arrays.infinity import Masked, choose
from exactattn.arrays.lengths import (
    Length,
    Position,
    counts,
    indices_in,
    is_selection,
    refuse,
    require_positive,
    whole_axis,
)
from exactattn.errors import InputError
from exactattn.expressions.nodes import Node, node, number, unused_index
from exactattn.expressions.symbols import Condition, Symbol, call, lift, tracer, wrap
from exactattn.numbers import ExpNumber, maximum, minimum, to_arb
from exactattn.numbers.expnumber import exact_sum

_ROUGH_BITS = 64
_MOST_SORTED_BY_CASES = 5  # Proofs come more easily from cases, while those are few.
_MOST_SORTED_BY_EXTREMES = 64  # That takes n² steps.


def total(values: Sequence[Any]) -> Any:
    kinds = set(map(type, values))
    if bool in kinds or Condition in kinds:
        return total(list(map(numeric, values)))
    if ExpNumber in kinds and are_rational(kinds - {ExpNumber}):
        return exact_sum(values)
    if Symbol in kinds and Dual not in kinds and Masked not in kinds:
        terms = [term for term in map(lift, values) if term is not number(0)] or [number(0)]
        return Symbol(terms[0]) if len(terms) == 1 else call("sum", terms)
    return sum(values[1:], values[0]) if values else ZERO


def inner(xs: Iterable[Any], ys: Iterable[Any]) -> Any:
    """Σ x_i·y_i for entries that have been read already."""
    return total(list(map(operator.mul, xs, ys)))


def _extreme(op: str, values: Sequence[Any]) -> Any:
    if not values:
        raise InputError("an empty array has no largest or smallest entry")
    kinds = set(map(type, values))
    if are_rational(kinds):
        return max(values) if op == "max" else min(values)
    if kinds <= {bool, Condition}:
        return fold("any" if op == "max" else "all", values)
    values = list(map(numeric, values))
    if len(values) == 1:
        return values[0]
    if Masked in kinds:  # It goes first, since a dual number would take it for a real one.
        return (maximum if op == "max" else minimum)(sorted(values, key=lambda x: type(x) is not Masked))
    if kinds & {Symbol, Condition} and Dual not in kinds:
        return call(op, values)
    if op == "min":
        return -_extreme("max", [-value for value in values])
    if are_rational(kinds - {ExpNumber}):  # Rough enclosures spare most exact comparisons.
        balls = [to_arb(value, _ROUGH_BITS) for value in values]
        floor = max(ball.lower() for ball in balls)
        values = [value for value, ball in zip(values, balls) if not ball.upper() < floor]
    return maximum(values)


def ascending(values: Sequence[Any]) -> list[Any]:
    """`sorted`. Symbols may go through maxima and minima, where comparing them would branch n! ways."""
    kinds, run = set(map(type, values)), tracer.get()
    if run is None or Symbol not in kinds or not are_rational(kinds - {Symbol}):
        return sorted(values)
    is_few = len(values) <= _MOST_SORTED_BY_CASES and not run.is_on_a_grid()
    if is_few or len(values) > _MOST_SORTED_BY_EXTREMES:
        return sorted(values)
    result: list[Any] = []
    for value in values:
        for place, old in enumerate(result):
            result[place], value = _extreme("min", [old, value]), _extreme("max", [old, value])
        result.append(value)
    return result


def _logical(op: str, values: Iterable[Any]) -> Any:
    decisive, open_conditions = op == "any", []
    for value in map(truth, values):
        if value is decisive:
            return decisive
        if type(value) is Condition:
            open_conditions.append(value)
    if len(open_conditions) == 1:
        return open_conditions[0]
    return call(op, open_conditions) if open_conditions else not decisive


FOLDS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "sum": total,
    "prod": lambda values: reduce(operator.mul, map(numeric, values), ONE),
    "max": lambda values: _extreme("max", values),
    "min": lambda values: _extreme("min", values),
    "all": lambda values: _logical("all", values),
    "any": lambda values: _logical("any", values),
}


def fold(op: str, values: Iterable[Any]) -> Any:
    """sum, prod, max, min, all or any of some numbers. On symbols it is one node, and never forks."""
    return FOLDS[op](list(map(read, values)))


def fold_along(op: str, length: Length, member: Callable[[Position], Any], taken: Sequence[Position]) -> Any:
    """The fold of member(i) over an axis. `taken` has every other position that the members depend on."""
    if isinstance(length, int):
        return FOLDS[op]([member(position) for position in range(length)])
    index = new_index(length, taken)
    return _bound(op, length, index, member(index))


def new_index(length: Node, taken: Sequence[Position]) -> Node:
    return unused_index(whole_axis(length), indices_in(taken))


def each(index: Node, member: Any) -> Node:
    """The vector of `member` at every value of the index."""
    body = lift(member)
    if body.op == "entry" and body.args[1] is index and index not in body.args[0].indices:
        return body.args[0]
    return node("each", index, body)


def _bound(op: str, length: Node, index: Node, member: Any) -> Any:
    def whole(name: str, value: Any) -> Any:
        return wrap(node(name, each(index, value)))

    counted = wrap(counts(length, index)) if is_selection(length) else True
    if op == "all":
        return whole("all", either(negated(counted), truth(member)))
    if op == "any":
        return whole("any", both(counted, truth(member)))
    if op == "prod":
        refuse("a product over an axis of any length is not supported; sum the logarithms", length)
    if op != "sum" and type(member) in (bool, Condition):
        return _bound("any" if op == "max" else "all", length, index, member)
    if (level := top_level([member])) is not None:
        if op != "sum":
            refuse(f"{op} has kinks, so it has no derivative along an axis of any length", length)
        return Dual(level, *(_bound(op, length, index, part) for part in parts(member, level)))
    if type(member) is Masked:
        if op != "max":
            refuse(f"{op} over an axis of any length cannot take -inf", length)
        counted, member = both(counted, member.seen), member.value
    member = numeric(member)
    if op == "sum":
        return whole("sum", choose(counted, member, ZERO))
    if counted is True:
        return whole(op, member)
    require_positive(lift(whole("sum", numeric(counted))))
    beyond = whole("min" if op == "max" else "max", choose(counted, member, ZERO))  # so that it never wins
    return whole(op, choose(counted, member, beyond))
