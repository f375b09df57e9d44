"""How a claim's arguments correspond to the variables of its Statement."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactattn.arrays import Array, array_of
from exactattn.expressions.nodes import Node, entry, name, number
from exactattn.expressions.symbols import Symbol
from exactattn.models.attention import Attention
from exactattn.numbers.claim_numbers import fresh
from proofs_check.stating.domain import Domain
from proofs_check.stating.space_kinds import (
    AnyLength,
    Finite,
    Index,
    Lengths,
    Product,
    Real,
    Simplex,
    Space,
    Vectors,
    as_vector,
)
from proofs_check.tracing.variables import Names, Variable, formula

Values = dict[str, Any]  # for each variable a Fraction, an int, or nested sequences of them
Pin = Callable[[Node, Sequence[Any]], Any]  # forks the trace over the values that an expression may have
_MOST_LISTED = 4096


class TooLarge(Exception):
    """The claim has more cases than one Statement should hold."""


class Binding:
    """One argument.

    A `pinned` one is given to the claim as each of its members in turn, and not as symbols.
    """

    variables: tuple[Variable, ...]

    def symbolic(self, pin: Pin) -> Any:
        raise NotImplementedError

    def values(self, argument: Any) -> Values:
        raise NotImplementedError

    def argument(self, values: Mapping[str, Any]) -> Any:
        """For a continuous space."""
        raise NotImplementedError


@dataclass(frozen=True)
class Entries(Binding):
    """A number, or an array whose entries all range over one set. Its length may be one of several."""

    variables: tuple[Variable, ...]
    pinned_to: tuple[Any, ...] = ()  # the members of that set, if it is pinned
    lengths: tuple[int, ...] = ()

    def symbolic(self, pin: Pin) -> Any:
        own = self.variables[-1]
        shape = [name(axis) if isinstance(axis, str) else axis for axis in own.shape]
        if self.lengths:
            shape[0] = pin(name(self.variables[0].name), self.lengths)

        def pinned(expression: Node, axes: list[Any]) -> Any:
            if not axes:
                return fresh(pin(expression, self.pinned_to))
            return as_vector([pinned(entry(expression, number(k)), axes[1:]) for k in range(axes[0])])

        if self.pinned_to:
            return pinned(name(own.name), shape)
        return array_of(name(own.name), shape) if shape else Symbol(name(own.name))

    def values(self, argument: Any) -> Values:
        own = self.variables[-1]
        values, inner = {own.name: _lists(argument)}, argument
        for axis in own.shape:
            if isinstance(axis, str):
                values[axis] = len(inner)
            inner = inner[0] if len(inner) else inner
        return values

    def argument(self, values: Mapping[str, Any]) -> Any:
        def built(value: Any) -> Any:
            return as_vector(list(map(built, value))) if isinstance(value, Sequence) else fresh(value)

        return built(values[self.variables[-1].name])


@dataclass(frozen=True)
class Parts(Binding):
    """A member that is put together from others, such as a model from its W and v."""

    variables: tuple[Variable, ...]
    space: Product
    parts: tuple[Binding, ...]

    def symbolic(self, pin: Pin) -> Any:
        return self.space.assemble([part.symbolic(pin) for part in self.parts])

    def values(self, argument: Any) -> Values:
        pairs = zip(self.parts, self.space.split(argument), strict=True)
        return {key: value for part, member in pairs for key, value in part.values(member).items()}

    def argument(self, values: Mapping[str, Any]) -> Any:
        return self.space.assemble([part.argument(values) for part in self.parts])


@dataclass(frozen=True)
class Listed(Binding):
    """One of some given values.

    The variable holds its rationals, and its number among the kinds if they differ.
    """

    variables: tuple[Variable, ...]
    members: tuple[Any, ...]
    contents: tuple[Any, ...]  # the variable's value for each member
    kinds: tuple[Any, ...]  # a member of each kind; they differ in their shape, or in more than rationals
    is_opaque: bool

    def symbolic(self, pin: Pin) -> Any:
        expression = name(self.variables[0].name)
        if self.is_opaque:
            return fresh(self.members[pin(expression, range(len(self.members)))])
        if len(self.kinds) == 1:
            return _like(self.kinds[0], expression)
        return _like(
            self.kinds[pin(entry(expression, number(0)), range(len(self.kinds)))],
            entry(expression, number(1)),
        )

    def values(self, argument: Any) -> Values:
        wanted = _outline(argument)
        place = 0 if len(self.members) == 1 else list(map(_outline, self.members)).index(wanted)
        return {self.variables[0].name: self.contents[place]}


class Binder:
    def __init__(self, spaces: Mapping[str, Space]) -> None:
        self._names = Names()
        self._stems = {key: self._names.new(key) for key in spaces}
        self._lengths: dict[str, Variable] = {}

    def bind(self, key: str, space: Space, pinned: bool) -> Binding:
        return self._bound(self._stems[key], space, pinned)

    def lengths(self) -> tuple[Variable, ...]:
        return tuple(self._lengths.values())

    def _length(self, length: int | str) -> int | str:
        if isinstance(length, str) and length not in self._lengths:
            self._lengths[length] = Variable(self._names.new(length), "length")
        return self._lengths[length].name if isinstance(length, str) else length

    def _bound(self, stem: str, space: Space, pinned: bool) -> Binding:
        shape: list[int | str] = []
        lengths: tuple[int, ...] = ()
        inner, before = space, []
        if isinstance(space, Lengths):
            lengths = tuple(len(vectors.parts) for vectors in space.alternatives)
            before = [
                Variable(self._names.new(f"{stem}_length"), "finite", choices=f"choice({formula(lengths)})")
            ]
            shape, inner = [before[0].name], space.alternatives[0].entry
        while isinstance(inner, Vectors | AnyLength):
            shape.append(len(inner.parts) if isinstance(inner, Vectors) else self._length(inner.length))
            inner = inner.entry
        if isinstance(inner, Real):
            return Entries((Variable(stem, "real", tuple(shape), inner.domain),))
        if isinstance(inner, Simplex):
            bounds = Domain(Fraction(0), Fraction(1), not inner.positive, True)
            return Entries((Variable(stem, "simplex", (*shape, self._length(inner.length)), bounds),))
        if isinstance(inner, Index) and not shape:
            return Entries((Variable(stem, "index", length=str(self._length(inner.length))),))
        if type(inner) is Finite and (inner.formula or all(map(_is_rational, _members(inner)))):
            choices = inner.formula or f"choice({formula(_members(inner))})"
            own = Variable(stem, "finite", tuple(shape), choices=choices)
            return Entries((*before, own), tuple(sorted(_members(inner))) if pinned else (), lengths)
        if isinstance(space, Product):
            parts = tuple(self._bound(self._names.new(stem + end), part, pinned) for end, part in space.parts)
            return Parts(tuple(variable for part in parts for variable in part.variables), space, parts)
        if isinstance(space, Finite):
            return _listed(stem, _members(space), pinned)
        raise TooLarge(f"{space} cannot be written in a statement")


def _members(space: Finite) -> list[Any]:
    if space.size > _MOST_LISTED:
        raise TooLarge(f"{space} has too many members to list")
    return [space.member(rank) for rank in range(space.size)]


def _listed(stem: str, members: list[Any], pinned: bool) -> Listed:
    outlines = list(map(_outline, members))
    kinds = {kind: member for (kind, _), member in zip(outlines, members)}
    numbers = {kind: place for place, kind in enumerate(kinds)}
    is_opaque = pinned or not any(_has_numbers(content) for _, content in outlines)
    contents = [content if len(kinds) == 1 else [numbers[kind], content] for kind, content in outlines]
    contents = list(range(len(members))) if is_opaque else contents
    own = Variable(stem, "finite", choices=f"choice({formula(contents)})")
    return Listed((own,), tuple(members), tuple(contents), tuple(kinds.values()), is_opaque)


def _is_rational(value: Any) -> bool:
    return isinstance(value, int | Fraction) and not isinstance(value, bool)


def _has_numbers(content: Any) -> bool:
    return _is_rational(content) or any(map(_has_numbers, content))


def _lists(value: Any) -> Any:
    """In Python's own types, which a store can hold."""
    if isinstance(value, Sequence):
        return list(map(_lists, value))
    return int(value) if isinstance(value, int) else Fraction(value)


def _pieces(value: Any) -> list[Any] | None:
    """What a container or a model is made of, if it can be made again from symbols."""
    if type(value) in (tuple, list) or isinstance(value, Array):
        return list(value)
    if type(value) is Attention and value._is_rational and not any(head.factors for head in value.heads):
        return [tuple(head) for head in value.heads]
    return None


def _outline(value: Any) -> tuple[Any, Any]:
    """Everything but the value's rationals, and those in nested lists."""
    if _is_rational(value):
        return "number", _lists(value)
    if (pieces := _pieces(value)) is None:
        return (type(value), value if isinstance(value, Hashable) else repr(value)), []
    inner = list(map(_outline, pieces))
    rest = (value.base, value.dim, value.constant) if type(value) is Attention else ()
    return (type(value), *rest, *(kind for kind, _ in inner)), [content for _, content in inner]


def _like(value: Any, expression: Node) -> Any:
    """The value, with the entries of the expression in the place of its rationals."""
    if _is_rational(value):
        return Symbol(expression)
    if (pieces := _pieces(value)) is None:
        return fresh(value)
    inner = [_like(piece, entry(expression, number(place))) for place, piece in enumerate(pieces)]
    if type(value) is Attention:
        return Attention(inner, value.base, constant=value.constant, dim=value.dim)
    return as_vector(inner) if isinstance(value, Array) else type(value)(inner)
