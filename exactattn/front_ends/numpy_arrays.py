"""The mutable array that users' NumPy code gets. NumPy itself does its views, indexing and writes."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from exactattn.arrays.as_numpy.dispatch import name_of
from exactattn.expressions.symbols import Condition
from exactattn.front_ends import kernels
from exactattn.front_ends.entries import Entries, are_constant, filled, objects, whole_number
from exactattn.front_ends.kernels import words
from exactattn.front_ends.notes import note_floats, refuse

# These only move the entries of their first argument.
_MOVES = words("""
    array_split atleast_1d atleast_2d atleast_3d block broadcast_to column_stack concatenate copy delete
    diag diagonal dsplit dstack expand_dims flip fliplr flipud hsplit hstack matrix_transpose moveaxis
    ravel repeat reshape roll rollaxis split squeeze stack swapaxes take take_along_axis tile transpose
    tril triu unstack vsplit vstack lib.sliding_window_view
""")
# These write their other arguments into the first, or beside it.
_WRITES = ("append", "insert", "fill_diagonal", "put_along_axis", "broadcast_arrays")
_ABOUT_SHAPES = ("shape", "ndim", "size", "result_type", "triu_indices_from", "tril_indices_from")
_FOLDS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min", "logaddexp": "logsumexp"}
_NEUTRAL = {"sum": 0.0, "prod": 1.0, "max": -np.inf, "min": np.inf}
_METHODS = words("""
    all any argmax argmin argsort clip cumprod cumsum diagonal dot max mean min prod ravel repeat round
    squeeze std sum swapaxes take trace var
""")


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """The function of everything in nested lists, tuples and dicts."""
    if type(value) in (list, tuple):
        return type(value)(mapped(function, member) for member in value)
    if type(value) is dict:
        return {key: mapped(function, member) for key, member in value.items()}
    return function(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, value)
    return found


def entries_of(value: Any) -> Entries:
    """Of an array, a number, or nested lists of them."""
    if isinstance(value, Values):
        return value.entries
    if isinstance(value, list | tuple) and value:
        return np.stack([entries_of(member) for member in value])
    array = np.asarray(value)
    if array.dtype.kind == "f":
        note_floats(np.finfo(array.dtype).eps)
    elif array.dtype == object:
        if not all(isinstance(x, Values | float | int) for x in array.flat):
            refuse(f"a {type(value).__name__} is not an array of real numbers")
        return filled(array.shape, (entries_of(x)[()] if isinstance(x, Values) else x for x in array.flat))
    return objects(array)


def held(value: Any) -> Any:
    """An array of floats as one that can take exact values. Anything else is unchanged."""
    is_floats = type(value) is np.ndarray and value.dtype.kind == "f"
    return Values(entries_of(value)) if is_floats else value


def _handed(entries: Any) -> Any:
    """A result for the user. Masks and indices that are known are NumPy's own."""
    if not isinstance(entries, np.ndarray):
        entries = filled((), [entries])
    if entries.dtype != object:
        return entries
    if entries.size and all(type(x) is bool for x in entries.flat):
        return entries.astype(bool)[()]
    return Values(entries)


def _concrete(value: Any) -> Any:
    """What serves as an index or a count. A mask of symbols forks the trace."""
    if not isinstance(value, Values):
        return value
    if value.dtype == bool:
        return filled(value.shape, [kernels.decided(x) for x in value.entries.flat]).astype(bool)[()]
    return filled(value.shape, [whole_number(x) for x in value.entries.flat]).astype(int)[()]


def _floats(value: Any) -> Any:
    return value.entries.astype(float) if isinstance(value, Values) else value


def _is_constant(value: Any) -> bool:
    return all(are_constant(x.entries) for x in leaves(value) if isinstance(x, Values))


def _like(fill: float) -> Callable[..., Any]:
    def function(a: Any, dtype: Any = None, *, shape: Any = None) -> Any:
        return _full(entries_of(a).shape if shape is None else shape, fill, dtype)

    return function


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return cast(Values(np.broadcast_to(entries_of(fill_value), shape)), float if dtype is None else dtype)


def cast(values: Any, dtype: Any = None, *, copy: Any = True, order: Any = None) -> Any:
    """Casts from float to float change nothing, since a proof is about real numbers."""
    source = values if isinstance(values, Values) else Values(entries_of(values))
    kind = source.dtype if dtype is None else np.dtype(dtype)
    if kind.kind == "b":
        return source.copy() if source.dtype == bool else source != 0
    if kind.kind in "iu":
        if _is_constant(source):
            return _floats(source).astype(kind)
        return np.asarray(_concrete(source)).astype(kind)
    if kind.kind != "f":
        refuse(f"a cast to {kind} has no exact version here")
    note_floats(np.finfo(kind).eps)
    flat = (
        +x if type(x) is Condition else float(x) if type(x) in (bool, int) else x for x in source.entries.flat
    )
    is_same = not copy and source is values and source.dtype == kind
    return source if is_same else Values(filled(source.shape, flat))


def _reduction(op: str) -> Callable[..., Any]:
    def function(
        a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Any:
        entries = entries_of(a)
        if where is not True:
            if op not in _NEUTRAL:
                refuse(f"np.{op} with where= has no exact version here")
            entries = kernels.where(entries_of(where), entries, _NEUTRAL[op])
        result = kernels.reduced(op, entries, axis, keepdims)
        if initial is not None:
            result = kernels.reduced(op, np.stack(np.broadcast_arrays(result, entries_of(initial))), 0)
        return result.astype(int)[()] if op.startswith("arg") else _handed(result)

    return function


def _running(op: str) -> Callable[..., Any]:
    def function(a: Any, axis: int | None = None) -> Any:
        entries = entries_of(a)
        return Values(kernels.running(op, entries.ravel() if axis is None else entries, axis or 0))

    return function


def _argsort(a: Any, axis: int = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return kernels.along(kernels.order, entries_of(a), axis).astype(int)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    ends = (a_min if min is None else min), (a_max if max is None else max)
    return Values(kernels.clipped(entries_of(a), *(x if x is None else entries_of(x) for x in ends)).copy())


def _nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    most = float(np.finfo(float).max)
    ends = most if posinf is None else posinf, -most if neginf is None else neginf
    return Values(kernels.without_nan(entries_of(x), float(nan), *map(float, ends)))


def _pad(array: Any, pad_width: Any, mode: str = "constant", **options: Any) -> Any:
    if mode not in ("constant", "edge", "wrap"):
        refuse(f"np.pad with the mode {mode} has no exact version here")
    return Values(np.pad(entries_of(array), pad_width, mode, **options))  # type: ignore[call-overload]


def _dot(a: Any, b: Any) -> Any:
    first, second = entries_of(a), entries_of(b)
    is_plain = first.ndim == second.ndim == 2
    return Values(kernels.matmul(first, second) if is_plain else kernels.by_name("dot", [first, second], {}))


def _apply_along_axis(func1d: Any, axis: int, arr: Any, *args: Any, **options: Any) -> Any:
    return Values(
        np.apply_along_axis(lambda x: entries_of(func1d(Values(x), *args, **options)), axis, entries_of(arr))
    )


def _is_close(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    """Equality is named apart, since that is how a proof meets an assertion that weights sum to 1."""
    first, second = Values(entries_of(a)), Values(entries_of(b))
    is_near = (abs(first - second) <= atol + rtol * abs(second)) & np.isfinite(second)
    return (first == second) | is_near


def _copyto(dst: Any, src: Any, *, where: Any = True) -> None:
    _write(dst, kernels.where(entries_of(where), entries_of(src), entries_of(dst)))


def _write(target: Any, entries: Entries) -> None:
    if isinstance(target, Values):
        target.entries[...] = entries
    elif are_constant(entries):
        target[...] = entries
    else:
        refuse(f"this array of {target.dtype} cannot hold exact numbers; write a = a + b for a += b")


_OWN: dict[str, Callable[..., Any]] = {
    **{op: _reduction(op) for op in ("sum", "prod", "max", "min", "mean", "all", "any", "argmax", "argmin")},
    **{
        f"{name}.reduce": partial(lambda f, a, axis=0, **more: f(a, axis, **more), _reduction(op))
        for name, op in _FOLDS.items()
    },
    **{
        f"{name}.accumulate": partial(lambda f, a, axis=0: f(a, axis), _running(op))
        for name, op in _FOLDS.items()
    },
    **dict.fromkeys(("asarray", "asanyarray", "ascontiguousarray"), partial(cast, copy=False)),
    "array": cast,
    "astype": cast,
    "amax": _reduction("max"),
    "amin": _reduction("min"),
    "cumsum": _running("sum"),
    "cumprod": _running("prod"),
    "argsort": _argsort,
    "sort": lambda a, axis=-1: Values(np.take_along_axis(entries_of(a), _argsort(a, axis), axis)),
    "where": lambda condition, x, y: _handed(kernels.where(*map(entries_of, (condition, x, y)))),
    "clip": _clip,
    "nan_to_num": _nan_to_num,
    "isneginf": lambda x: universal("equal", x, -np.inf),
    "isposinf": lambda x: universal("equal", x, np.inf),
    "pad": _pad,
    "dot": _dot,
    "vecdot": lambda a, b, axis=-1: np.multiply(a, b).sum(axis),
    "matmul": lambda a, b: Values(kernels.matmul(entries_of(a), entries_of(b))),
    "copyto": _copyto,
    "isclose": _is_close,
    "allclose": lambda *args, **options: np.all(_is_close(*args, **options)),
    "apply_along_axis": _apply_along_axis,
    "full": _full,
    "full_like": lambda a, fill_value, dtype=None: _full(entries_of(a).shape, fill_value, dtype),
    "zeros_like": _like(0.0),
    "ones_like": _like(1.0),
    "empty_like": _like(np.nan),
    "special.softmax": lambda x, axis=None: Values(kernels.softmax(entries_of(x), axis)),
    "special.log_softmax": lambda x, axis=None: Values(kernels.log_softmax(entries_of(x), axis)),
    "special.logsumexp": _reduction("logsumexp"),
}


def universal(name: str, *operands: Any) -> Any:
    return _handed(kernels.entrywise(name, *map(entries_of, operands)))


def call(function: Any, name: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """`function`, which is NumPy's `name`, on arguments among which there may be Values."""
    options, args = dict(options), list(args)
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        options["out"] = args.pop()
    (target,) = leaves(options.pop("out", None))
    if target is None:
        return _result(function, name, args, options)
    mask = options.pop("where", True) if isinstance(function, np.ufunc) else True
    if not isinstance(target, Values) and _is_constant([args, mask]):
        masked = {} if mask is True else {"where": mask}
        return function(*mapped(_floats, args), out=target, **masked, **options)
    _copyto(target, _result(function, name, args, options), where=mask)
    return target


def _result(function: Any, name: str, args: list[Any], options: dict[str, Any]) -> Any:
    if not any(isinstance(x, Values) for x in leaves([args, options])):
        result = function(*args, **options)
        if name in ("empty", "empty_like") and result.dtype.kind == "f":
            result[...] = np.nan
        return mapped(held, result)
    if name in _ABOUT_SHAPES:
        return function(*mapped(lambda x: np.zeros(x.shape) if isinstance(x, Values) else x, args), **options)
    if name in _MOVES and args:
        first = mapped(lambda x: entries_of(x) if isinstance(x, Values | np.ndarray) else x, args[0])
        return mapped(_handed, function(first, *mapped(_concrete, args[1:]), **mapped(_concrete, options)))
    if name in _WRITES and (isinstance(args[0], Values) or name in ("append", "insert", "broadcast_arrays")):
        result = function(*mapped(lambda x: x.entries if isinstance(x, Values) else x, args), **options)
        return None if result is None else mapped(_handed, result)
    keeps_identity = name in ("copyto", "asarray", "asanyarray", "ascontiguousarray", "astype")
    if _is_constant([args, options]) and not keeps_identity:
        return mapped(held, function(*mapped(_floats, args), **mapped(_floats, options)))
    return _exactly(function, name, args, options)


def _exactly(function: Any, name: str, args: list[Any], options: dict[str, Any]) -> Any:
    is_cast = name.startswith(("as", "array", "full")) or name.endswith("_like")
    if not is_cast and options.get("dtype") is not None and np.dtype(options["dtype"]).kind == "f":
        note_floats(np.finfo(options.pop("dtype")).eps)
    if name in _OWN:
        try:
            inspect.signature(_OWN[name]).bind(*args, **options)
        except TypeError as misfit:
            refuse(f"np.{name} takes fewer options here, and {misfit}")
        return _OWN[name](*args, **options)
    if isinstance(function, np.ufunc) and not options and function.signature is None:
        return universal(name, *args)
    operands = [entries_of(x) if isinstance(x, np.ndarray) or not _holds_none(x) else x for x in args]
    if not _holds_none(options):
        refuse(f"np.{name} takes its arrays by position here")
    return _handed(kernels.by_name(name, operands, options))


def _holds_none(value: Any) -> bool:
    return not any(isinstance(x, Values) for x in leaves(value))


def _in_place(ufunc: np.ufunc) -> Callable[[Values, Any], Any]:
    """What has no axis stands for one of NumPy's scalars, which never change."""
    return lambda self, other: ufunc(self, other, out=self) if self.ndim else ufunc(self, other)


def _as_method(name: str) -> Callable[..., Any]:
    return lambda self, *args, **options: call(getattr(np, name), name, [self, *args], options)


class Values(np.lib.mixins.NDArrayOperatorsMixin):
    """An array of entries. While they are all constants, NumPy computes with them in floats."""

    __slots__ = ("entries",)
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, entries: Entries) -> None:
        self.entries = entries

    shape, ndim, size = (property(operator.attrgetter(f"entries.{x}")) for x in ("shape", "ndim", "size"))
    T = property(lambda self: Values(self.entries.T))
    mT = property(lambda self: Values(self.entries.mT))
    __iadd__, __isub__, __imul__ = map(_in_place, (np.add, np.subtract, np.multiply))
    __itruediv__, __ipow__ = map(_in_place, (np.divide, np.power))
    astype = cast

    @property
    def dtype(self) -> np.dtype[Any]:
        is_mask = self.size and all(type(x) in (bool, Condition) for x in self.entries.flat)
        return np.dtype(bool if is_mask else float)

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return partial(_as_method(name), self)
        if name in ("reshape", "transpose", "copy", "flatten"):
            return lambda *args, **options: Values(getattr(self.entries, name)(*args, **options))
        if not name.startswith("_") and hasattr(np.ndarray, name):
            refuse(f"ndarray.{name} has no exact version here")
        raise AttributeError(f"an array has no attribute {name}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__":
            return call(ufunc, ufunc.__name__, inputs, options)
        if method == "at":
            refuse(f"np.{ufunc.__name__}.at has no exact version here")
        return call(getattr(ufunc, method), f"{ufunc.__name__}.{method}", inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return call(function, name_of(function), args, options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if not are_constant(self.entries):
            refuse("code that turns its inputs into floats has no exact version here")
        return self.entries.astype(dtype or float)

    def __getitem__(self, key: Any) -> Any:
        part = self.entries[mapped(_concrete, key)]
        return np.float64(part) if type(part) in (float, int) else _handed(part)

    def __setitem__(self, key: Any, value: Any) -> None:
        entries = entries_of(value)
        is_masking = isinstance(key, Values) and key.dtype == bool and key.shape == self.shape
        if is_masking and not entries.ndim:
            _copyto(self, value, where=key)
        else:
            numbers = entries if self.dtype == bool else cast(Values(entries), float).entries
            self.entries[mapped(_concrete, key)] = numbers if numbers.ndim else numbers[()]

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    def __bool__(self) -> bool:
        return kernels.decided(self.entries.item())

    def __float__(self) -> float:
        return float(self.__array__())

    def __index__(self) -> int:
        return int(cast(self, int))

    __int__ = __index__

    def __repr__(self) -> str:
        return f"<exact array of shape {self.shape}>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __copy__(self, _: Any = None) -> Values:
        return Values(self.entries.copy())

    __deepcopy__ = __copy__

    def fill(self, value: Any) -> None:
        self[...] = value

    def item(self) -> Any:
        return self.reshape(())[()]

    def tolist(self) -> Any:
        return [row.tolist() if row.ndim else row for row in self] if self.ndim else self
