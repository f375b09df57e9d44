"""Results as JSON data and back, with their types. Reading runs no stored code, and imports only ours.

None, booleans, text and small integers stand for themselves; everything else is [tag, content...].
A value that would not come back as it went in is refused.
"""

import dataclasses
import importlib
import inspect
import math
import operator
import sys
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactattn.arrays import Array, array
from exactattn.arrays.array import Comparison, from_grid
from exactattn.arrays.grid import Grid
from exactattn.models.softmax_model import SoftmaxWeights
from exactattn.numbers import Ball, ExpNumber, to_fraction
from exactattn.numbers.convert import to_mpq
from exactattn.numbers.expnumber import from_ratios
from exactattn.numbers.expsums import ExpSum, collect, shared
from exactattn.sweeps.errors import Unstorable
from exactattn.sweeps.fingerprint import without_caches
from exactattn.sweeps.origin import OUR_PACKAGES

_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_COMPARISONS = {name: getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")}
_ARRAY_KINDS = "biufc"
MALFORMED = (LookupError, AttributeError, TypeError, ValueError, ZeroDivisionError, RecursionError)


def encode(value: Any) -> Any:
    return _Encoder().encode(value)


def decode(data: Any) -> Any:
    """The inverse of `encode`. Data that it did not write raises one of `MALFORMED`."""
    return _Decoder().decode(data)


class _Encoder:
    def __init__(self) -> None:
        self._denominators: dict[ExpSum, int] = {}

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, str) or (kind is int and abs(value) < 2**53):
            return value
        if kind is int:
            return ["int", hex(value)]
        if kind is float:
            return ["float", value.hex()]
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind is Fraction:
            return ["fraction", self.encode(int(value.numerator)), self.encode(int(value.denominator))]
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(self.encode, value)]
        if kind is dict:
            return ["dict", *([self.encode(key), self.encode(item)] for key, item in value.items())]
        if _is_plain_numpy(value):
            shape = list(value.shape) if kind is np.ndarray else None
            return ["array", value.dtype.str, shape, value.tobytes().hex()]
        if kind is Ball:
            return ["ball", self.encode(value.__reduce__()[1])]
        if kind is ExpNumber:
            return ["ratios", *([self._denominator(bottom), _sum_text(top)] for bottom, top in value._parts)]
        if kind is Array:
            return ["exact-array", *self._grid(value._grid)]
        if kind is Comparison:
            return ["comparison", value._holds.__name__, *map(self._grid, value._sides)]
        if kind is SoftmaxWeights:
            return ["softmax", *map(self.encode, value.logits)]
        return self._named(value, kind)

    def _grid(self, grid: Grid) -> list[Any]:
        return [list(grid.sizes), list(map(self.encode, grid.entries))]

    def _denominator(self, terms: ExpSum) -> str | int:
        """Written out once, then by its number: n softmax weights have one denominator of n terms."""
        if terms in self._denominators:
            return self._denominators[terms]
        self._denominators[terms] = len(self._denominators)
        return _sum_text(terms)

    def _named(self, value: Any, kind: type) -> Any:
        if isinstance(value, Enum) and value.name in type(value).__members__:
            return ["enum", *_name_of(kind), value.name]
        if isinstance(value, tuple) and hasattr(kind, "_fields") and not getattr(value, "__dict__", None):
            return ["namedtuple", *_name_of(kind), *map(self.encode, value)]
        if dataclasses.is_dataclass(kind) and _holds_only_attributes(kind):
            state = {
                f.name: getattr(value, f.name) for f in dataclasses.fields(kind) if hasattr(value, f.name)
            }
            state |= without_caches(kind, getattr(value, "__dict__", {}))
            return ["dataclass", *_name_of(kind), {name: self.encode(item) for name, item in state.items()}]
        raise Unstorable(
            f"a {kind.__name__} cannot be stored; return numbers, text, plain arrays, or lists, dicts and "
            "dataclasses of those"
        )


class _Decoder:
    def __init__(self) -> None:
        self._denominators: list[ExpSum] = []

    def decode(self, data: Any) -> Any:
        match data:
            case None | bool() | int() | str():
                return data
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["float", str(digits)]:
                return float.fromhex(digits)
            case ["bytes", str(digits)]:
                return bytes.fromhex(digits)
            case ["fraction", top, bottom]:  # Fraction's own gcd takes quadratic time.
                return to_fraction(mpq(self.decode(top), self.decode(bottom)))
            case ["list" | "tuple" | "set" | "frozenset" as kind, *members]:
                return _COLLECTIONS[kind](map(self.decode, members))
            case ["dict", *pairs]:
                return {self.decode(key): self.decode(item) for key, item in pairs}
            case ["array", str(dtype), shape, str(digits)] if np.dtype(dtype).kind in _ARRAY_KINDS:
                flat = np.frombuffer(bytes.fromhex(digits), dtype).copy()
                return flat[0] if shape is None else flat.reshape(shape)
            case ["ball", parts]:
                return Ball(0).__reduce__()[0](*self.decode(parts))
            case ["ratios", *ratios]:
                parts = [(self._denominator(bottom), _read_sum(top)) for bottom, top in ratios]
                return from_ratios(parts, irrational=True)
            case ["exponentials", ratios]:  # as the first release wrote an ExpNumber
                sums = [
                    [collect((to_mpq(s), to_mpq(c)) for c, s in terms) for terms in ratio]
                    for ratio in self.decode(ratios)
                ]
                return from_ratios((bottom, top) for top, bottom in sums)
            case ["exact-array", *grid]:
                return from_grid(self._grid(*grid))
            case ["comparison", holds, left, right]:
                return Comparison(_COMPARISONS[holds], self._grid(*left), self._grid(*right))
            case ["softmax", *logits]:
                return SoftmaxWeights.from_logits(tuple(map(self.decode, logits)))
            case ["enum", module, name, member] if issubclass(cls := _loaded(module, name), Enum):
                return cls[member]
            case ["namedtuple", module, name, *members] if issubclass(cls := _loaded(module, name), tuple):
                return tuple.__new__(cls, map(self.decode, members))
            case ["dataclass", module, name, dict(state)]:
                return _instance(_loaded(module, name), {k: self.decode(v) for k, v in state.items()})
        raise ValueError("not a stored result")

    def _grid(self, shape: list[int], entries: list[Any]) -> Grid:
        if math.prod(shape) != len(entries):
            raise ValueError("the entries do not fill the shape")
        return Grid(tuple(shape), tuple(map(self.decode, entries)))

    def _denominator(self, data: str | int) -> ExpSum:
        if isinstance(data, int):
            return self._denominators[data]
        self._denominators.append(shared(_read_sum(data)))
        return self._denominators[-1]


def _instance(cls: Any, state: dict[str, Any]) -> Any:
    is_ours = cls.__module__.partition(".")[0] in OUR_PACKAGES
    for field in dataclasses.fields(cls):
        # The first release held vectors and matrices as tuples. A field that is missing raises KeyError.
        if type(state[field.name]) is tuple and is_ours and str(field.type).startswith("Array"):
            state[field.name] = array(state[field.name])
    value = object.__new__(cls)
    for name, item in state.items():
        object.__setattr__(value, name, item)
    return value


def _sum_text(terms: ExpSum) -> str:
    """Each term's exponent and coefficient in turn, as hexadecimal fractions."""
    return " ".join([number.digits(16) for term in terms for number in term])


def _read_sum(text: str) -> ExpSum:
    numbers = [mpq(word, 16) for word in str.split(text.replace("0x", ""))]
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def _is_plain_numpy(value: Any) -> bool:
    """Not a subclass, such as a masked array or a matrix, whose extra meaning would be lost."""
    plain = type(value) is np.ndarray or (isinstance(value, np.generic) and type(value) is value.dtype.type)
    return plain and value.dtype.kind in _ARRAY_KINDS


def _holds_only_attributes(kind: type) -> bool:
    """False for a dataclass that is also a list, say, or that has slots beside its fields."""
    try:
        object.__new__(kind)
    except TypeError:
        return False
    slots = {
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if inspect.ismemberdescriptor(member)
    }
    return slots <= {field.name for field in dataclasses.fields(kind)}


def _name_of(cls: type) -> tuple[str, str]:
    with suppress(LookupError):
        if _loaded(cls.__module__, cls.__qualname__) is cls:
            return cls.__module__, cls.__qualname__
    raise Unstorable(
        f"a {cls.__name__} cannot be stored unless its class is defined at the top level of a module"
    )


def _loaded(module: str, name: str) -> Any:
    if module.partition(".")[0] in OUR_PACKAGES and "__" not in module:
        try:
            importlib.import_module(module)
        except ImportError:
            raise LookupError(module) from None
    found: Any = sys.modules[module]
    for part in name.split("."):
        found = vars(found)[part]
    if not isinstance(found, type):
        raise LookupError(name)
    return found
