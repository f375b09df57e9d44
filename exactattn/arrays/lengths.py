"""The length of an axis, and positions along it.

A length is an int, the name of a length such as n, or the count that a mask selects from a named length.
Positions along a selection are those of the whole axis, and only the selected ones count.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NoReturn

from exactattn._limits import whole
from exactattn.errors import InputError
from exactattn.expressions.nodes import TRUE, Node, node, number, substitute
from exactattn.expressions.symbols import Symbol, Untraceable, lift, tracer

Length = int | Node
Position = int | Node
Shape = tuple[Length, ...]


def refuse(problem: str, expression: Node) -> NoReturn:
    """Raise an error that numbers might not cause. The tracer hears first, so catching it hides nothing."""
    if current := tracer.get():
        current.object(problem, expression)
    raise Untraceable(problem)


def mismatch(problem: str, lengths: Iterable[Length]) -> NoReturn:
    """Raise an error about shapes, which might have fitted if the lengths had been numbers."""
    for length in lengths:
        if type(length) is Node:
            refuse(problem, length)
    raise InputError(problem)


def read_length(value: Any, name: str = "a length") -> Length:
    if type(value) is Symbol or type(value) is Node:
        length = lift(value)
        if length.op == "number":
            return read_length(length.value, name)
        current = tracer.get()
        is_named = length.op == "name" and (current is None or current.is_length(length))
        if not is_named and not is_selection(length):
            refuse(f"{name} must be a fixed number or the length of an array, such as z.size", length)
        return length
    return whole(as_int(value), name)


def read_shape(shape: Any) -> Shape:
    return tuple(map(read_length, shape if isinstance(shape, tuple | list) else [shape]))


def as_int(value: Any) -> Any:
    """Arrays hold whole numbers as Fractions, and those serve as positions and lengths too."""
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


def is_fixed(shape: Shape) -> bool:
    return Node not in map(type, shape)


def is_selection(length: Length) -> bool:
    """Whether this is sum(each(i, 1 if … else 0))."""
    if type(length) is not Node or length.op != "sum" or length.args[0].op != "each":
        return False
    member = length.args[0].args[1]
    return member.op == "if" and member.args[1:] == (number(1), number(0))


def selection(index: Node, condition: Node) -> Node:
    """The number of values of `index` that meet the condition."""
    return node("sum", node("each", index, node("if", condition, number(1), number(0))))


def whole_axis(length: Node) -> Node:
    return length.args[0].args[0].args[0] if is_selection(length) else length


def counts(length: Node, position: Node) -> Node:
    """The condition that a position of the whole axis belongs to this one."""
    if not is_selection(length):
        return TRUE
    index, member = length.args[0].args
    return member.args[0] if position is index else substitute(member.args[0], {index: position})


def require_positive(count: Node) -> None:
    """Tell the tracer of an operation that fails on an empty selection, as taking its mean does."""
    if current := tracer.get():
        current.require(node("/", number(1), count))


def broadcast(*shapes: Shape) -> Shape:
    """As in NumPy. Two different lengths never fit together, unless one is the number 1."""
    rank = max(map(len, shapes))
    result = []
    for lengths in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes)):
        distinct = set(lengths) - {1}
        if len(distinct) > 1:
            mismatch(f"the shapes {' and '.join(map(shown, shapes))} do not broadcast", distinct)
        result.append(distinct.pop() if distinct else 1)
    return tuple(result)


def check_fits(given: Shape, shape: Shape, name: str) -> None:
    """Refuse a shape that does not broadcast to the other."""
    if len(given) > len(shape) or any(n not in (1, wanted) for n, wanted in zip(given[::-1], shape[::-1])):
        mismatch(f"{name} has shape {shown(given)}, which does not fit {shown(shape)}", given + shape)


def read_axis(axis: Any, rank: int) -> int:
    place = whole(axis, "axis", least=-(2**31))
    if not -rank <= place < rank:
        raise InputError(
            f"there is no axis {place} in an array with {rank} {'axis' if rank == 1 else 'axes'}"
        )
    return place % rank


def read_axes(axes: Any, rank: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(rank))
    places = tuple(read_axis(axis, rank) for axis in (axes if isinstance(axes, tuple | list) else [axes]))
    if len(set(places)) < len(places):
        raise InputError(f"an axis is repeated in {axes}")
    return places


def indices_in(positions: Sequence[Position]) -> list[Node]:
    return [index for position in positions if isinstance(position, Node) for index in position.indices]


def length_text(length: Length) -> str:
    if isinstance(length, int):
        return str(length)
    return f"part of {whole_axis(length).value}" if is_selection(length) else str(length.value)


def shown(shape: Shape) -> str:
    return f"({', '.join(map(length_text, shape))}{',' * (len(shape) == 1)})"
