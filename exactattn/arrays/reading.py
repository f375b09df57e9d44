"""Numbers, nested lists and other libraries' arrays, as grids."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from exactattn._limits import MAX_LENGTH
from exactattn.arrays.entries import read
from exactattn.arrays.grid import Grid, checked_size, tabulate
from exactattn.arrays.lengths import is_fixed, mismatch, shown
from exactattn.errors import InputError, LimitError
from exactattn.numbers import Scalar
from exactattn.numbers.reading import items

_MOST_AXES = 32
_NUMBER_TYPES = {int, Fraction, float, str, bool}


class HasGrid:
    __slots__ = ("_grid",)
    _grid: Grid


def is_nested(value: Any) -> bool:
    kind = type(value)
    if kind is list or kind is tuple or issubclass(kind, HasGrid):
        return True
    if kind in _NUMBER_TYPES or issubclass(kind, Scalar | str):
        return False
    return (isinstance(value, Iterable) or hasattr(value, "tolist")) and getattr(value, "ndim", 1) != 0


def read_grid(values: Any, name: str = "the array", depth: int = 0) -> Grid:
    if isinstance(values, HasGrid):
        return values._grid
    if not is_nested(values):
        return Grid((), (read(values, name),))
    if depth == _MOST_AXES:
        raise LimitError(f"an array can have at most {_MOST_AXES} axes")
    is_short_list = type(values) in (list, tuple) and len(values) <= MAX_LENGTH
    members = values if is_short_list else items(values, name, "numbers or rows")
    if not members:
        return Grid(tuple(getattr(values, "shape", (0,))), ())
    if not is_nested(members[0]):
        try:
            return Grid((len(members),), tuple([read(member, name) for member in members]))
        except InputError:  # Only now is it worth building each entry's name.
            return Grid((len(members),), tuple([read(m, f"{name}[{k}]") for k, m in enumerate(members)]))
    first = read_grid(members[0], f"{name}[0]", depth + 1)
    checked_size((len(members), *first.shape))
    rows = [first, *(read_grid(members[k], f"{name}[{k}]", depth + 1) for k in range(1, len(members)))]
    return stacked(rows, name)


def stacked(rows: list[Grid], name: str) -> Grid:
    shape = rows[0].shape
    for k, row in enumerate(rows):
        if row.shape != shape:
            problem = f"{name}[0] has shape {shown(shape)} and {name}[{k}] has {shown(row.shape)}"
            mismatch(f"{name} is ragged: {problem}", shape + row.shape)
    if is_fixed(shape):
        return Grid((len(rows), *shape), tuple([entry for row in rows for entry in row.entries]))
    return tabulate((len(rows), *shape), lambda k, *positions: rows[k].at(*positions))
