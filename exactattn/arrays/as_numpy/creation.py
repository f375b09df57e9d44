"""NumPy's constructors, by name. Their arrays are exact, and may have symbolic lengths."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from exactattn._limits import whole
from exactattn.arrays.array import from_grid, is_mask, tabulate
from exactattn.arrays.entries import (
    ONE,
    TRUTH_TYPES,
    ZERO,
    is_within,
    numeric,
    position_value,
    same_position,
    truth,
)
from exactattn.arrays.grid import broadcast_at, mapped
from exactattn.arrays.lengths import (
    Length,
    as_int,
    check_fits,
    is_selection,
    mismatch,
    read_length,
    read_shape,
    refuse,
)
from exactattn.arrays.reading import read_grid
from exactattn.errors import InputError
from exactattn.expressions.symbols import is_symbolic, lift
from exactattn.numbers import as_typed, scalar


def astype(values: Any, dtype: Any, *, copy: bool = True) -> Any:
    """float and object leave the values as they are; int truncates, and bool compares with 0."""
    source, kind = read_grid(values), None if dtype is None else np.dtype(dtype)
    if kind is None or kind.kind == "O":
        return from_grid(source)
    if kind.kind == "b":
        return from_grid(mapped(truth, source))
    if kind == np.float64:
        return from_grid(mapped(numeric, source))
    if kind.kind in "iu":
        return from_grid(mapped(lambda x: numeric(x) if type(x) in TRUTH_TYPES else Fraction(int(x)), source))
    raise InputError(f"{kind} would round exact numbers; to get floats, use numpy.array(z.tolist(), dtype)")


def _array(object: Any, dtype: Any = None, *, copy: Any = None, order: Any = None) -> Any:
    return astype(object, dtype)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    lengths, fill = read_shape(shape), read_grid(astype(fill_value, dtype))
    check_fits(fill.shape, lengths, "the array")
    return tabulate(lengths, lambda *positions: broadcast_at(fill, positions))


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    source = read_grid(a)
    return full(source.shape, fill_value, bool if dtype is None and is_mask(source) else dtype)


def ordered(length: Any) -> Length:
    """A length whose positions are 0, 1, 2, …, which those of a selection are not."""
    result = read_length(length)
    if is_selection(result):
        mismatch("this needs a whole axis, not the entries that a mask selects", [result])
    return result


def _eye(N: Any, M: Any = None, k: int = 0, dtype: Any = float) -> Any:
    shape, offset = (ordered(N), ordered(N if M is None else M)), whole(as_int(k), "k", least=-(2**62))
    if offset:
        return astype(_tri(*shape, offset, bool) & ~_tri(*shape, offset - 1, bool), dtype or float)
    return astype(tabulate(shape, same_position), dtype or float)


def _tri(N: Any, M: Any = None, k: int = 0, dtype: Any = float) -> Any:
    shape, offset = (ordered(N), ordered(N if M is None else M)), whole(as_int(k), "k", least=-(2**62))
    return astype(tabulate(shape, lambda i, j: is_within(j, i, offset)), dtype or float)


def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    if stop is None:
        start, stop = 0, start
    start, stop, step = (scalar(as_typed(value), "a bound of arange") for value in (start, stop, step))
    if is_symbolic(start) or is_symbolic(stop) or is_symbolic(step):
        if not (isinstance(start, Fraction) and isinstance(step, Fraction) and not start and step == 1):
            refuse("at a symbolic length, write np.arange(n) + start", lift([start, stop, step]))
        return tabulate([ordered(stop)], position_value)
    if not step:
        raise InputError("the step of arange cannot be 0")
    return astype(tabulate([max(0, math.ceil((stop - start) / step))], lambda k: start + k * step), dtype)


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    first, last, count = (
        scalar(as_typed(start), "start"),
        scalar(as_typed(stop), "stop"),
        whole(as_int(num), "num"),
    )
    return tabulate([count], lambda k: first + (last - first) * Fraction(k, max(1, count - bool(endpoint))))


CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("array", "asarray", "asanyarray", "ascontiguousarray", "copy"), _array),
    "astype": astype,
    "full": full,
    "zeros": lambda shape, dtype=None: full(shape, ZERO, dtype),
    "ones": lambda shape, dtype=None: full(shape, ONE, dtype),
    "full_like": _full_like,
    "zeros_like": lambda a, dtype=None: _full_like(a, ZERO, dtype),
    "ones_like": lambda a, dtype=None: _full_like(a, ONE, dtype),
    "broadcast_to": lambda array, shape: full(shape, array),
    "eye": _eye,
    "identity": lambda n, dtype=float: _eye(n, dtype=dtype),
    "tri": _tri,
    "arange": _arange,
    "linspace": _linspace,
}
