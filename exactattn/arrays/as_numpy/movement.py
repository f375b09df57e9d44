"""NumPy's functions that rearrange entries, by name."""

import operator
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from exactattn.arrays.array import Array, from_grid, tabulate
from exactattn.arrays.as_numpy.creation import CONSTRUCTORS
from exactattn.arrays.entries import TRUTH_TYPES, ZERO, same_position, where
from exactattn.arrays.grid import Grid, checked_size, mapped, offsets
from exactattn.arrays.indexing import for_numpy, indexed
from exactattn.arrays.lengths import as_int, mismatch, read_axes, read_axis, shown
from exactattn.arrays.reading import is_nested, read_grid, stacked
from exactattn.errors import InputError
from exactattn.expressions.symbols import is_symbolic


def at_least(rank: int, values: Any) -> Array:
    source = read_grid(values)
    missing = rank - len(source.shape)
    return from_grid(indexed(source, [None] * missing) if missing > 0 else source)  # type: ignore[no-any-return]


def _by_numpy(function: Callable[..., Any]) -> Callable[..., Any]:
    """At fixed lengths NumPy itself can rearrange the entries, by rearranging their numbers."""

    def plain(argument: Any) -> Any:
        return (
            for_numpy(read_grid(argument))
            if isinstance(argument, Array)
            else operator.index(argument)
            if is_symbolic(argument)
            else as_int(argument)
        )

    def rearranged(values: Any, *args: Any, **options: Any) -> Any:
        source = read_grid(values)

        def gathered(places: Any) -> Any:
            checked_size(np.shape(places))
            return from_grid(
                Grid(np.shape(places), tuple([source.entries[k] for k in np.ravel(places).tolist()]))
            )

        result = function(offsets(source), *map(plain, args), **{key: plain(x) for key, x in options.items()})
        return list(map(gathered, result)) if isinstance(result, list | tuple) else gathered(result)

    return rearranged


def _repeated(
    function: Callable[..., Any], a: Any, counts: Any, growth: Callable[..., Any], *axis: Any
) -> Any:
    """The size is checked first, since NumPy would fill the memory before we saw the result."""
    checked_size((len(read_grid(a).entries), int(growth(at_least(1, counts)))))
    return _by_numpy(function)(a, counts, *axis)


def _expand_dims(a: Any, axis: Any) -> Any:
    source = read_grid(a)
    rank = len(source.shape) + (len(axis) if isinstance(axis, tuple | list) else 1)
    return from_grid(
        indexed(source, [None if k in read_axes(axis, rank) else slice(None) for k in range(rank)])
    )


def _squeeze(a: Any, axis: Any = None) -> Any:
    source = read_grid(a)
    if axis is None:  # A symbolic length might be 1, so this asks for fixed ones.
        return from_grid(Grid(tuple(n for n in source.sizes if n != 1), source.entries))
    axes = read_axes(axis, len(source.shape))
    if any(source.shape[k] != 1 for k in axes):
        mismatch(f"only an axis of length 1 can be squeezed out of {shown(source.shape)}", source.shape)
    return from_grid(indexed(source, [0 if k in axes else slice(None) for k in range(len(source.shape))]))


def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    values = at_least(1, a)
    old, new = read_axes(source, values.ndim), read_axes(destination, values.ndim)
    order = [k for k in range(values.ndim) if k not in old]
    for place, axis in sorted(zip(new, old, strict=True)):
        order.insert(place, axis)
    return values.transpose(order)


def _stack(arrays: Any, axis: int = 0) -> Any:
    return moveaxis(from_grid(stacked(_parts(arrays), "the stack")), 0, axis)


def _parts(arrays: Any) -> list[Grid]:
    if not (parts := list(map(read_grid, arrays))):
        raise InputError("there must be at least one array to join")
    return parts


def concatenate(arrays: Any, axis: int | None = 0) -> Any:
    parts = [at_least(1, from_grid(part)).ravel()._grid if axis is None else part for part in _parts(arrays)]
    place = read_axis(axis or 0, len(parts[0].shape))
    lengths = [length for part in parts for length in part.shape]
    if len({(len(part.shape), part.shape[:place], part.shape[place + 1 :]) for part in parts}) > 1:
        mismatch(f"cannot join the shapes {', '.join(shown(part.shape) for part in parts)}", lengths)
    if not all(isinstance(part.shape[place], int) for part in parts):
        mismatch("arrays cannot be joined along an axis of symbolic length", lengths)
    starts: list[Any] = list(accumulate((part.shape[place] for part in parts), initial=0))

    def entry(*positions: Any) -> Any:
        k = bisect_right(starts, positions[place]) - 1
        return parts[k].at(*positions[:place], positions[place] - starts[k], *positions[place + 1 :])

    return tabulate((*parts[0].shape[:place], starts[-1], *parts[0].shape[place + 1 :]), entry)


def _hstack(arrays: Any) -> Any:
    parts = [at_least(1, part) for part in arrays]
    return concatenate(parts, int(bool(parts) and parts[0].ndim > 1))


def _column_stack(arrays: Any) -> Any:
    parts = [at_least(1, part) for part in arrays]
    return concatenate([part[:, None] if part.ndim == 1 else part for part in parts], 1)


def _delete(arr: Any, obj: Any, axis: int | None = None) -> Any:
    values = at_least(1, arr).ravel() if axis is None else at_least(1, arr)
    place = read_axis(axis or 0, values.ndim)
    if isinstance(values._grid.shape[place], int) or is_nested(obj) or isinstance(obj, slice):
        return _by_numpy(np.delete)(values, obj, place)
    positions = CONSTRUCTORS["arange"](values.shape[place])
    return values[(*[slice(None)] * place, positions != positions[obj])]


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    source = moveaxis(a, (axis1, axis2), (-2, -1))._grid
    if type(source) is Grid or offset or source.shape[-2] != source.shape[-1]:
        return _by_numpy(np.diagonal)(a, offset, axis1, axis2)
    return tabulate(source.shape[:-1], lambda *positions: source.at(*positions, positions[-1]))


def _kept(mask: Any, values: Any) -> Any:
    def kept(keep: Any, entry: Any) -> Any:
        return where(keep, entry, False if type(entry) in TRUTH_TYPES else ZERO)

    return from_grid(mapped(kept, mask._grid, values._grid))


def _diag(v: Any, k: int = 0) -> Any:
    values = at_least(1, v)
    if values.ndim == 2:
        return diagonal(values, k)
    if values.ndim > 2:
        raise InputError(
            f"diag needs a vector or a matrix, not an array of shape {shown(values._grid.shape)}"
        )
    if not k:
        return _kept(tabulate(values.shape * 2, same_position), values[:, None])
    padded = concatenate([values, [ZERO] * abs(k)])
    return _kept(CONSTRUCTORS["eye"](len(padded), k=k, dtype=bool), padded[:, None] if k > 0 else padded)


def _triangle(m: Any, k: int) -> Any:
    shape = at_least(1, m).shape
    return CONSTRUCTORS["tri"](*shape[-2:], k=k, dtype=bool)


MOVEMENTS: dict[str, Callable[..., Any]] = {
    **{
        name: _by_numpy(getattr(np, name))
        for name in ("array_split", "flip", "fliplr", "flipud", "roll", "split", "take", "take_along_axis")
    },
    "tile": lambda A, reps: _repeated(np.tile, A, reps, Array.prod),
    "repeat": lambda a, repeats, axis=None: _repeated(np.repeat, a, repeats, Array.mean, axis),
    "reshape": lambda a, shape: at_least(1, a).reshape(shape),
    "ravel": lambda a: at_least(1, a).ravel(),
    "transpose": lambda a, axes=None: at_least(1, a).transpose(axes) if is_nested(a) else a,
    "matrix_transpose": lambda x: at_least(1, x).mT,
    "swapaxes": lambda a, axis1, axis2: at_least(1, a).swapaxes(axis1, axis2),
    "moveaxis": moveaxis,
    "expand_dims": _expand_dims,
    "squeeze": _squeeze,
    "atleast_1d": lambda a: at_least(1, a),
    "atleast_2d": lambda a: at_least(2, a),
    "stack": _stack,
    "concatenate": concatenate,
    "append": lambda arr, values, axis=None: concatenate([arr, values], axis),
    "vstack": lambda tup: concatenate([at_least(2, part) for part in tup]),
    "hstack": _hstack,
    "column_stack": _column_stack,
    "delete": _delete,
    "diagonal": diagonal,
    "diag": _diag,
    "tril": lambda m, k=0: _kept(_triangle(m, k), at_least(1, m)),
    "triu": lambda m, k=0: _kept(~_triangle(m, k - 1), at_least(1, m)),
    "shape": lambda a: at_least(1, a).shape if is_nested(a) else (),
    "ndim": lambda a: len(read_grid(a).shape),
    "size": lambda a, axis=None: at_least(1, a).size if axis is None else at_least(1, a).shape[axis],
}
