"""What formulas stand for: terms, lists, and families of unknown length. Some are also shown by name."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from proofs_check.checker.limits import sized
from proofs_check.export.coq.terms import (
    PROPOSITIONS,
    ZERO,
    Term,
    Unsupported,
    function,
    make,
    nat,
    substituted,
    unmarked,
    variable,
)

_RATIONAL: dict[str, Callable[..., Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "opposite": operator.neg,
    "Rabs": abs,
    "Rmax": max,
}


class Listed(list[Any]):
    """A vector of known length, which a reader sees as `shown`."""

    def __init__(self, members: Iterable[Any], shown: Term) -> None:
        super().__init__(members)
        self.shown = shown


class Family:
    def __init__(self, length: Term, index: Term, body: Any, shown: Term | None = None) -> None:
        self.length, self.index, self.body, self.shown = length, index, body, shown

    def at(self, place: Term) -> Any:
        return replaced(self.body, {self.index: place})


def family(length: Term, member: Callable[[Term], Any]) -> Any:
    if length.op == "nat":
        return [member(nat(k)) for k in range(length.data)]
    index = variable("", "nat", "local", length)
    return Family(length, index, member(index))


def replaced(value: Any, values: dict[Term, Term]) -> Any:
    if isinstance(value, Term):
        return substituted(value, values)
    if isinstance(value, Family):
        shown = value.shown and substituted(value.shown, values)
        return Family(value.length, value.index, replaced(value.body, values), shown)
    if not isinstance(value, list):
        raise Unsupported("a vector of functions or of models")
    members = [replaced(member, values) for member in value]
    return Listed(members, substituted(value.shown, values)) if isinstance(value, Listed) else members


def length_of(vector: Any) -> Term:
    return vector.length if isinstance(vector, Family) else nat(len(vector))


def member(vector: Any, place: Term) -> Any:
    return vector.at(place) if isinstance(vector, Family) else vector[place.data]


def each(operation: Callable[..., Any], *vectors: Any) -> Any:
    return family(length_of(vectors[0]), lambda i: operation(*(member(vector, i) for vector in vectors)))


def as_term(value: Any) -> Term:
    """A vector as a function of its index."""
    if isinstance(value, Term):
        return value
    if isinstance(value, Family):
        return function(value.index, as_term(value.body))
    return make("entries", *map(as_term, value)) if value else function(variable("", "nat"), ZERO)


def as_seen(value: Any) -> Term:
    """The same, by its name if it has one."""
    if isinstance(value, Term):
        return value
    if shown := getattr(value, "shown", None):
        return shown  # type: ignore[no-any-return]
    if isinstance(value, Family):
        return function(value.index, as_seen(value.body))
    return make("entries", *map(as_seen, value)) if value else as_term(value)


def rank(value: Any) -> int | None:
    """The number of axes, if it is an array of numbers that is nowhere empty."""
    if isinstance(value, Term):
        return None if is_claim(value) else 0
    if not isinstance(value, Family | list):
        return None
    ranks = {rank(x) for x in ([value.body] if isinstance(value, Family) else value)}
    inner = ranks.pop() if len(ranks) == 1 else None
    return None if inner is None else inner + 1


def showing(value: Any, shown: Term) -> Any:
    """The same value, which a reader is to see as `shown`."""
    if isinstance(value, Term):
        return make("shown", value, shown)
    if isinstance(value, Family):
        return Family(value.length, value.index, showing(value.body, shown(value.index)), shown)
    return Listed((showing(x, shown(nat(k))) for k, x in enumerate(value)), shown)


def is_claim(value: Any) -> bool:
    return isinstance(value, Term) and unmarked(value).op in PROPOSITIONS


def as_place(x: Term) -> Term | None:
    """The index or the length that a number is, if it is one of unknown value."""
    inner = unmarked(x)
    return inner.args[0] if inner.op == "INR" and inner.args[0].op != "nat" else None


def length_of_index(index: Term) -> Term | None:
    if index.op == "variable":
        return index.data.lengths[0] if index.data.lengths else None
    return index.args[0]


@lru_cache(maxsize=2**14)
def rational(x: Term) -> Fraction | None:
    """The value of a term, if it is plainly a rational number."""
    x = unmarked(x)
    if x.op == "number":
        return x.data  # type: ignore[no-any-return]
    if x.op == "INR" and x.args[0].op == "nat":
        return Fraction(x.args[0].data)
    if x.op not in _RATIONAL and not (x.op == "power" and x.data.denominator == 1):
        return None
    values = []
    for arg in x.args:
        if (value := rational(arg)) is None:
            return None
        values.append(value)
    with suppress(ZeroDivisionError):
        if x.op == "power":
            return Fraction(sized(values[0], int(x.data))) ** int(x.data)
        return _RATIONAL[x.op](*values)
    return None


def whole_number(x: Term) -> int:
    value = rational(x)
    if value is None or value.denominator != 1:
        raise Unsupported("a count or an index that is not plainly a whole number")
    return int(value)
