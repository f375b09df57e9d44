"""Indexing and reshaping. At fixed lengths NumPy does the work; at symbolic ones less is allowed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactattn._limits import describe
from exactattn.arrays.entries import TRUTH_TYPES
from exactattn.arrays.folds import new_index
from exactattn.arrays.grid import Grid, OpenGrid, moved, tabulate
from exactattn.arrays.lengths import (
    Length,
    Position,
    Shape,
    as_int,
    is_fixed,
    is_selection,
    length_text,
    mismatch,
    read_length,
    refuse,
    selection,
    shown,
)
from exactattn.errors import InputError
from exactattn.expressions.nodes import Node, node, number
from exactattn.expressions.symbols import Symbol, lift, tracer

_Axis = tuple[Length, Callable[[Any], Position]]  # an axis of the result, and where its positions come from


def indexed(grid: Grid, keys: Sequence[Any]) -> Grid:
    """A key is a position, a slice, None, an ellipsis, or a Grid of positions or truth values."""
    if type(grid) is Grid:
        plain = tuple(map(for_numpy, keys))
        return moved(grid, lambda places: places[plain])
    symbolic = next(length for length in grid.shape if isinstance(length, Node))
    picks = [k for k, key in enumerate(keys) if not (key is None or key is ... or type(key) is slice)]
    arrays = [key for key in keys if isinstance(key, Grid)]
    if arrays and (len(arrays) > 1 or len(arrays[0].shape) != 1 or picks[-1] - picks[0] >= len(picks)):
        refuse("at a symbolic length an index can hold one vector or mask; use np.where", symbolic)
    shape: list[Length] = []
    sources: list[tuple[int | None, Any]] = []
    lengths = iter(grid.shape)
    for key in _without_ellipsis(keys, len(grid.shape)):
        if key is None:
            shape.append(1)
        elif type(key) is slice or isinstance(key, Grid):
            length, source = (_sliced if type(key) is slice else _picked)(next(lengths), key)
            sources.append((len(shape), source))
            shape.append(length)
        else:
            sources.append((None, _position(next(lengths), key)))
    return tabulate(
        tuple(shape),
        lambda *new: grid.at(*(old if axis is None else old(new[axis]) for axis, old in sources)),
    )


def with_axes_kept(reduced: Grid, axes: Sequence[int]) -> Grid:
    """A reduction's result, with an axis of length 1 for each that it removed."""
    return indexed(
        reduced, [None if k in axes else slice(None) for k in range(len(reduced.shape) + len(axes))]
    )


def for_numpy(key: Any) -> Any:
    if type(key) is slice:
        return slice(as_int(key.start), as_int(key.stop), as_int(key.step))
    if key is None or key is ...:
        return key
    if not isinstance(key, Grid):
        return _whole_position(key)
    if key.entries and set(map(type, key.entries)) <= TRUTH_TYPES:
        return np.array(list(map(bool, key.entries))).reshape(key.sizes)
    return np.array(list(map(_whole_position, key.entries)), dtype=np.intp).reshape(key.sizes)


def _whole_position(key: Any) -> int:
    key = as_int(key)
    if not hasattr(type(key), "__index__"):
        raise TypeError(f"a position in an array must be a whole number, not {describe(key)}")
    return int(key.__index__())


def _without_ellipsis(keys: Sequence[Any], rank: int) -> list[Any]:
    places = [k for k, key in enumerate(keys) if key is ...] or [len(keys)]
    spare = rank - sum(key is not None and key is not ... for key in keys)
    if spare < 0 or len(places) > 1:
        raise IndexError(f"too many indices for an array with {rank} axes")
    return [*keys[: places[0]], *[slice(None)] * spare, *keys[places[0] + 1 :]]


def _position(length: Length, key: Any) -> Position:
    if isinstance(length, int):
        return range(length)[_whole_position(key)]
    if not is_selection(length):
        if type(key) is Symbol:
            current = tracer.get()
            if current and current.length_of(key.node) is length:
                return key.node  # type: ignore[no-any-return]
        elif (place := _whole_position(key)) in (0, -1):
            return node("-", length, number(1)) if place else 0
    name = length_text(length)
    refuse(
        f'along an axis of length {name}, a position must be 0, -1 or come from spaces.index("{name}")',
        length,
    )


def _sliced(length: Length, key: slice) -> _Axis:
    if isinstance(length, int):
        chosen = range(length)[for_numpy(key)]
        return len(chosen), chosen.__getitem__
    if not (key.start is None and key.stop is None and key.step is None):
        refuse(f"an axis of length {length_text(length)} cannot be sliced; select with a mask", length)
    return length, lambda position: position


def _picked(length: Length, key: Grid) -> _Axis:
    if isinstance(length, int) and type(key) is Grid:
        chosen = np.arange(length)[for_numpy(key)].tolist()
        return len(chosen), chosen.__getitem__
    if key.shape != (length,) or is_selection(length) or type(key.samples()[0]) not in TRUTH_TYPES:
        problem = f"an axis of length {length_text(length)} can be indexed by one mask of that length"
        mismatch(f"{problem}; join masks with &", [length, *key.shape])
    assert isinstance(length, Node)
    index = new_index(length, [])
    return selection(index, lift(key.at(index))), lambda position: position


def reshaped(grid: Grid, wanted: Sequence[Any]) -> Grid:
    """At a symbolic length, only axes of length 1 can come and go."""
    lengths = [None if type(n) is not Symbol and n == -1 else read_length(n) for n in wanted]
    known: Shape = tuple(length for length in lengths if length is not None)
    problem = f"an array of shape {shown(grid.shape)} cannot be reshaped to "
    problem += f"({', '.join('-1' if n is None else length_text(n) for n in lengths)})"
    if len(lengths) - len(known) > 1:
        raise InputError("only one length of a shape can be -1")
    if type(grid) is Grid and is_fixed(known):
        rest = len(grid.entries) // (math.prod(known) or 1)  # type: ignore[arg-type]
        shape = tuple(rest if length is None else length for length in lengths)
        if math.prod(shape) != len(grid.entries):  # type: ignore[arg-type]
            raise InputError(problem)
        return Grid(shape, grid.entries)
    long = [length for length in grid.shape if length != 1]
    for rest_length in (1, *long):
        shape = tuple(rest_length if length is None else length for length in lengths)
        if [length for length in shape if length != 1] == long:
            break
    else:
        mismatch(problem, [*grid.shape, *known])

    def entry(*positions: Position) -> Any:
        kept = (position for length, position in zip(shape, positions) if length != 1)
        return grid.at(*(0 if length == 1 else next(kept) for length in grid.shape))

    return OpenGrid(shape, entry)
