"""How an array keeps its entries: in one flat tuple, or, if some length is symbolic, as a function."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import MAX_PARAMETERS, whole
from exactattn.arrays.folds import FOLDS, each, fold_along, new_index
from exactattn.arrays.lengths import (
    Position,
    Shape,
    broadcast,
    counts,
    is_fixed,
    is_selection,
    length_text,
    refuse,
)
from exactattn.errors import InputError
from exactattn.expressions.nodes import Node, junction, node, number
from exactattn.expressions.symbols import Tracer, Untraceable, lift, tracer


class Grid:
    """Entries at fixed lengths, row after row. A lone number is a grid without axes."""

    __slots__ = ("entries", "shape")

    def __init__(self, shape: Shape, entries: tuple[Any, ...]) -> None:
        self.shape, self.entries = shape, entries

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.shape  # type: ignore[return-value]

    def at(self, *positions: Any) -> Any:
        offset = 0
        for length, position in zip(self.sizes, positions):
            offset = offset * length + position
        return self.entries[offset]

    def samples(self) -> Sequence[Any]:
        """Entries that between them stand for all."""
        return self.entries


class OpenGrid(Grid):
    """Entries as a memoised function of their positions.

    The function is run at once at positions that stand for all. That is when the tracer hears of its
    divisions and logarithms, whether or not an entry is ever used.
    """

    __slots__ = ("_function", "_known", "_samples")

    def __init__(self, shape: Shape, function: Callable[..., Any]) -> None:
        self.shape, self._function = shape, function
        self._known: dict[tuple[Position, ...], Any] = {}
        for positions in _generic_positions(shape):
            guards = [counts(n, i) for n, i in zip(shape, positions) if is_selection(n)]  # type: ignore[arg-type]
            try:
                with _requirements(guards):
                    self._known[positions] = function(*positions)
            except (ArithmeticError, InputError) as error:
                if guards and not isinstance(error, Untraceable):  # On numbers the selection may be empty.
                    refuse(str(error), guards[0])
                raise
        self._samples = list(self._known.values())

    def _refuse(self) -> Any:
        length = next(length for length in self.shape if isinstance(length, Node))
        refuse(
            f"an array of length {length_text(length)} has no list of entries; use z.size, z.sum(), z.max(), "
            "(z > 0).all() and arithmetic on whole arrays in place of len, loops and Python's sum or max",
            length,
        )

    entries = sizes = property(_refuse)

    def at(self, *positions: Any) -> Any:
        if positions not in self._known:
            with _requirements(None):
                self._known[positions] = self._function(*positions)
        return self._known[positions]

    def samples(self) -> Sequence[Any]:
        return self._samples


def _generic_positions(shape: Shape) -> Iterator[tuple[Position, ...]]:
    choices: list[Sequence[Position]] = []
    indices: list[Node] = []
    for length in shape:
        if isinstance(length, Node):
            indices.append(new_index(length, indices))
        choices.append(range(length) if isinstance(length, int) else indices[-1:])
    return product(*choices)


class _Guarded:
    """A tracer that passes on a requirement only under some conditions, or with None not at all."""

    def __init__(self, inner: Tracer, guards: list[Node] | None) -> None:
        self._inner, self._guards = inner, guards

    def require(self, operation: Node) -> None:
        if self._guards is not None:
            self._inner.require(node("if", junction("and", self._guards), operation, number(0)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


@contextmanager
def _requirements(guards: list[Node] | None) -> Iterator[None]:
    current = tracer.get()
    token = tracer.set(current if current is None or guards == [] else _Guarded(current, guards))
    try:
        yield
    finally:
        tracer.reset(token)


def checked_size(shape: Shape) -> int:
    """The number of entries to be stored."""
    size = math.prod([length for length in shape if isinstance(length, int)])
    return size if size <= MAX_PARAMETERS else whole(size, "the size of an array", most=MAX_PARAMETERS)


def tabulate(shape: Shape, function: Callable[..., Any]) -> Grid:
    checked_size(shape)
    if not is_fixed(shape):
        return OpenGrid(shape, function)
    return Grid(shape, tuple([function(*positions) for positions in product(*map(range, shape))]))  # type: ignore[arg-type]


def offsets(grid: Grid) -> NDArray[np.intp]:
    return np.arange(len(grid.entries)).reshape(grid.sizes)


def moved(grid: Grid, move: Callable[[NDArray[np.intp]], Any]) -> Grid:
    """Let NumPy rearrange the entries, by rearranging their numbers."""
    places = np.asarray(move(offsets(grid)))
    checked_size(places.shape)
    return Grid(places.shape, tuple(map(grid.entries.__getitem__, places.ravel().tolist())))


def broadcast_at(grid: Grid, positions: Sequence[Position]) -> Any:
    own = positions[len(positions) - len(grid.shape) :]
    return grid.at(*(0 if length == 1 else position for length, position in zip(grid.shape, own)))


def mapped(function: Callable[..., Any], *grids: Grid) -> Grid:
    """The function of corresponding entries, with broadcasting."""
    shapes = {grid.shape for grid in grids if grid.shape}
    if not shapes:
        return Grid((), (function(*(grid.entries[0] for grid in grids)),))
    shape = shapes.pop() if len(shapes) == 1 else broadcast(*(grid.shape for grid in grids))
    if not is_fixed(shape):
        return OpenGrid(shape, lambda *positions: function(*(broadcast_at(g, positions) for g in grids)))
    return Grid(shape, tuple(map(function, *(stretched(grid, shape) for grid in grids))))


def stretched(grid: Grid, shape: Any) -> Any:
    """The entries after broadcasting to a fixed shape."""
    if grid.shape == shape:
        return grid.entries
    if not grid.shape:
        return repeat(grid.entries[0], math.prod(shape))
    checked_size(shape)
    return moved(grid, lambda places: np.broadcast_to(places, shape)).entries


def permuted(grid: Grid, order: Sequence[int]) -> Grid:
    """Axis k of the result is axis order[k] of the grid."""
    if list(order) == sorted(order):
        return grid
    if type(grid) is Grid:
        return moved(grid, lambda places: places.transpose(order))
    shape = tuple(grid.shape[axis] for axis in order)
    return OpenGrid(
        shape, lambda *positions: grid.at(*(positions[order.index(k)] for k in range(len(order))))
    )


def lines(grid: Grid, length: int) -> list[tuple[Any, ...]]:
    return [grid.entries[start : start + length] for start in range(0, len(grid.entries), length)]


def reduced(op: str, grid: Grid, axes: Sequence[int]) -> Grid:
    kept = [axis for axis in range(len(grid.shape)) if axis not in axes]
    if not kept and type(grid) is Grid:
        return Grid((), (FOLDS[op](grid.entries),))
    grid = permuted(grid, [*kept, *sorted(axes)])
    shape = grid.shape[: len(kept)]
    if type(grid) is Grid and grid.entries:
        return Grid(shape, tuple(map(FOLDS[op], lines(grid, math.prod(grid.sizes[len(kept) :])))))
    return tabulate(shape, lambda *positions: folded(op, grid.shape[len(kept) :], grid.at, positions))


def folded(op: str, lengths: Shape, member: Callable[..., Any], positions: tuple[Position, ...]) -> Any:
    """The fold of member(*positions, i, j, …) over further axes of these lengths."""
    if is_fixed(lengths):
        return FOLDS[op]([member(*positions, *rest) for rest in product(*map(range, lengths))])  # type: ignore[arg-type]
    if len(lengths) == 1:
        return fold_along(op, lengths[0], lambda i: member(*positions, i), positions)
    return fold_along(op, lengths[0], lambda i: folded(op, lengths[1:], member, (*positions, i)), positions)


def expression(grid: Grid, positions: tuple[Position, ...] = ()) -> Node:
    """The node for the part of the grid under these first positions."""
    if len(positions) == len(grid.shape):
        return lift(grid.at(*positions))
    length = grid.shape[len(positions)]
    if isinstance(length, int):
        return node("list", *(expression(grid, (*positions, i)) for i in range(length)))
    if is_selection(length):
        refuse("this needs a whole array, not the entries that a mask selects; use np.where", length)
    index = new_index(length, positions)
    return each(index, expression(grid, (*positions, index)))
