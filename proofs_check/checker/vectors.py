"""Vectors: lists, and families whose length is a symbol n ≥ 1. A matrix is a vector of rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from proofs_check.checker.context import Context
from proofs_check.checker.limits import MAX_STEPS, Malformed, spend
from proofs_check.checker.reals import Rational, Real, added, form_of, largest, of_atom, whole_number
from proofs_check.checker.signs import signs_of_sum
from proofs_check.checker.terms import Atom, Poly, atom, bind, generic


class Family:
    """`body` is the member at a generic `index`. Working it out shows that every member is defined."""

    def __init__(self, length: Atom, member: Callable[[Atom], Any]) -> None:
        spend(8)
        self.length, self.member, self.index = length, member, generic(length)
        self.body = member(self.index)
        self.members = {self.index: self.body}

    def at(self, index: Atom) -> Any:
        if index.length is not self.length:
            raise Malformed("an index belongs to another length")
        if index not in self.members:
            self.members[index] = self.member(index)
        return self.members[index]


Vector = list[Any] | Family


def as_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Malformed("a value has the wrong type: a list of known length is needed")
    spend(len(value))
    return value


def each(function: Callable[..., Any], *vectors: Vector) -> Any:
    """The function of the members at each place."""
    first = vectors[0]
    if isinstance(first, Family):
        return Family(first.length, lambda index: function(*(vector.at(index) for vector in vectors)))  # type: ignore[union-attr]
    return [function(*members) for members in zip(*map(as_list, vectors), strict=True)]


def leaves(*values: Any) -> list[tuple[Any, ...]]:
    """The corresponding numbers of values of one shape. A family gives its member at a generic index."""
    if not isinstance(values[0], list | Family):
        return [values]
    nested = each(leaves, *values)
    return nested.body if isinstance(nested, Family) else [leaf for group in nested for leaf in group]


def as_length(x: Real) -> Atom | None:
    """The symbol for a length, if x is one."""
    return x.data if x.op == "atom" and x.data.kind == "variable" and x.data.args[2] == "length" else None


def as_index(x: Real) -> Atom | None:
    return x.data if x.op == "atom" and x.data.is_index else None


def member_at(vector: Vector, place: Real) -> Any:
    if isinstance(vector, list):
        return vector[whole_number(place)]
    if place.value in (0, -1):
        return vector.at(atom("end", vector.length, place.value))
    if index := as_index(place):
        return vector.at(index)
    raise Malformed("a vector of any length has only the places 0 and -1, and those that an index gives")


def length_of(context: Context, vector: Vector) -> Real:
    return of_atom(context, vector.length) if isinstance(vector, Family) else Rational(len(as_list(vector)))


def integers(context: Context, *ends: Real) -> Vector:
    if len(ends) == 1 and (length := as_length(ends[0])):
        return Family(length, lambda index: of_atom(context, index))
    span = range(*map(whole_number, ends))
    spend(len(span[:MAX_STEPS]) * 2)
    return list(map(Rational, span))


def sum_of(context: Context, vector: Vector) -> Real:
    if isinstance(vector, list):
        return added(vector)
    signs, interval = vector.body.signs, vector.body.interval * context.range(vector.length)[1]
    return Real("sum", [vector.body], signs_of_sum(signs, signs), interval, vector.index)


def argmax_of(context: Context, index: Atom, x: Real) -> Atom:
    """The least value of the index at which x is greatest. A shift or a positive scale does not change it."""
    f = Poly(pair for pair in form_of(context, x) if any(index in y.free for y, _ in pair[0]))
    return bind("argmax", index, f.scaled(1 / f.content()))


def maximum(context: Context, vector: Vector) -> Real:
    if isinstance(vector, Family):
        return vector.at(argmax_of(context, vector.index, vector.body))  # type: ignore[no-any-return]
    if not vector:
        raise Malformed("an empty list has no largest or smallest member")
    return largest(context, vector)


def transpose(context: Context, rows: Vector) -> Any:
    if rows == []:
        return []
    first = rows.body if isinstance(rows, Family) else rows[0]
    if isinstance(rows, list):
        return each(lambda *column: list(column), *rows)
    return each(
        lambda k: each(lambda row: member_at(row, k), rows), integers(context, length_of(context, first))
    )
