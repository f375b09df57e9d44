"""The entries of the arrays that users' code holds.

| Entry | Meaning |
|---|---|
| float, int, bool | A constant of the code's, which may be infinite or NaN. It is read when it meets data. |
| `Given` | An input or a module's parameter, at its binary value |
| `Buried` | A traced score to which `finfo.min` was added |
| Symbol, Condition, Ball, Fraction | An exact value |
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._watch import is_traced
from exactattn.arrays import Array
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.floats import reading
from exactattn.expressions.nodes import FALSE, TRUE
from exactattn.expressions.symbols import Condition, Symbol
from exactattn.front_ends.notes import notes, refuse
from exactattn.numbers import Ball

Entries = NDArray[Any]
CONSTANT_TYPES = {float, int, bool}
_FINFO_MIN = -3.3895313892515355e38  # bfloat16's; those of float32 and float64 lie below it
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_MOST_READ = 256  # different floats in one array that `enclose` reads; a larger table is data
_SHORT_BITS = 12


class Given(float):
    __slots__ = ()


class Buried:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


def filled(shape: Iterable[int], flat: Iterable[Any]) -> Entries:
    return np.fromiter(flat, object).reshape(tuple(shape))


def objects(value: Any) -> Entries:
    """Entries as they are, or a plain number or array as constants."""
    array = np.asarray(value)
    if array.dtype.kind not in "Obiuf":
        refuse(f"values of type {array.dtype} have no exact version here")
    return array.astype(object, copy=False)


def given(values: NDArray[Any]) -> Entries:
    return filled(values.shape, (Given(x) if math.isfinite(x) else x for x in values.ravel().tolist()))


def is_entries(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def are_constant(entries: Entries) -> bool:
    return CONSTANT_TYPES.issuperset(map(type, entries.flat))


def is_finite(entry: Any) -> bool:
    return type(entry) is not float or math.isfinite(entry)


def is_buried(entry: Any) -> bool:
    return type(entry) is Buried or (type(entry) is float and -math.inf < entry <= _FINFO_MIN and is_traced())


def exact(entry: Any) -> Any:
    """A finite entry as one of the library's numbers or truth values."""
    kind = type(entry)
    if kind is float:
        return _read(entry)
    if kind is Given:
        return Fraction(entry) if is_traced() else Ball(float(entry))
    return Fraction(entry) if kind is int else entry.value if kind is Buried else entry


def _read(value: float) -> Any:
    size = abs(value)
    if size >= _LARGEST_SINGLE or float(np.float32(size)) == size:  # In float32 every number looks simple.
        binary = Fraction(value)
        if binary.denominator > 1 and binary.numerator.bit_length() > _SHORT_BITS:
            notes.get().rounded.add(binary)
        return binary
    expression = reading(size)
    if expression.op == "number":
        number = expression.value
    elif is_traced():
        number = Symbol(expression)
    else:
        number = Fraction(size) if expression.op == "about" else evaluate(expression, {})
    return number if value > 0 else -number


def as_data(entries: Entries) -> Entries:
    """In `enclose`, a large table of floats keeps its binary values, as weights do."""
    if is_traced() or entries.size <= _MOST_READ:
        return entries
    if len({x for x in entries.flat if type(x) is float}) <= _MOST_READ:
        return entries
    flat = (Given(x) if type(x) is float and math.isfinite(x) else x for x in entries.flat)
    return filled(entries.shape, flat)


def to_array(entries: Entries) -> Any:
    """Finite entries as an Array, or as a lone number if there is no axis."""
    flat = list(map(exact, as_data(entries).flat))
    return Array.of(entries.shape, flat) if entries.ndim else flat[0]


def from_array(result: Any) -> Entries:
    if isinstance(result, Array):
        return filled(result._grid.sizes, map(plain, result._grid.entries))
    return filled((), [plain(result)])


def plain(value: Any) -> Any:
    """An exact value as an entry, with what is evidently a number or a truth value as that."""
    kind = type(value)
    if kind is Symbol:
        return value.node.value if value.node.op == "number" else value
    if kind is Condition:
        return value.node is TRUE if value.node is TRUE or value.node is FALSE else value
    return bool(value) if kind is bool or kind is np.bool_ else value


def whole_number(entry: Any) -> int:
    """An entry that serves as an index."""
    value = exact(entry)
    if type(value) is Ball and not value.radius:
        value = value.mid
    if not isinstance(value, Fraction | bool) or value != int(value):
        refuse("an index or a cast to integers that depends on real numbers has no exact version here")
    return int(value)
