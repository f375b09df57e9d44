"""Indexing and reshaping. At fixed lengths NumPy does the work; at symbolic ones less is allowed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactattn._limits import describe
from exactattn.arrays.entries import TRUTH_TYPES
from exactattn.arrays.folds import new_index
from exactattn.arrays.grid import Grid, OpenGrid, checked_size, moved, tabulate
from exactattn.arrays.lengths import (
    Length,
    Position,
    Shape,
    as_int,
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
            old = next(lengths)
            length, source = _picked(old, key) if isinstance(key, Grid) else _sliced(old, key)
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
                return key.node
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
    """Symbolic axes must stay as they are. The fixed axes between them can be split and merged."""
    lengths = [None if type(n) is not Symbol and n == -1 else read_length(n) for n in wanted]
    if lengths.count(None) > 1:
        raise InputError("only one length of a shape can be -1")
    fixed = math.prod(n for n in lengths if isinstance(n, int))
    spare: Length = checked_size(grid.shape) // (fixed or 1)
    for rest in (spare, *[n for n in grid.shape if isinstance(n, Node)]):
        shape: Any = tuple(rest if n is None else n for n in lengths)
        if _blocks(shape) == _blocks(grid.shape):
            break
    else:
        asked = ", ".join("-1" if n is None else length_text(n) for n in lengths)
        problem = f"an array of shape {shown(grid.shape)} cannot be reshaped to ({asked})"
        mismatch(problem, grid.shape + shape)
    if type(grid) is Grid:
        return Grid(shape, grid.entries)

    def entry(*positions: Any) -> Any:
        places: list[Any] = [0]  # for each block
        for length, position in zip(shape, positions):
            if isinstance(length, int):
                places[-1] = places[-1] * length + position
            else:
                places += [position, 0]
        old: list[Position] = []
        for length in reversed(grid.shape):
            if isinstance(length, int):
                places[-1], position = divmod(places[-1], length)
            else:
                *places, position, _ = places
            old.append(position)
        return grid.at(*reversed(old))

    return OpenGrid(shape, entry)


def _blocks(shape: Shape) -> list[Any]:
    """The symbolic lengths, and the product of the fixed ones before, between and after them."""
    blocks: list[Any] = [1]
    for length in shape:
        if isinstance(length, int):
            blocks[-1] *= length
        else:
            blocks += [length, 1]
    return blocks
