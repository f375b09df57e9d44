"""Calls of NumPy's functions on exact values, whether they come through NumPy's protocols or by name."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from exactattn.arrays.array import Array, handed
from exactattn.arrays.as_numpy.creation import CONSTRUCTORS
from exactattn.arrays.as_numpy.elementwise import ELEMENTWISE, UFUNCS, operand
from exactattn.arrays.as_numpy.movement import MOVEMENTS
from exactattn.arrays.as_numpy.reductions import REDUCTIONS, running
from exactattn.arrays.lengths import refuse
from exactattn.arrays.reading import read_grid
from exactattn.arrays.weights import logsumexp
from exactattn.errors import NotExact
from exactattn.expressions.symbols import is_symbolic
from exactattn.numbers import Scalar
from exactattn.numbers.scalar_base import numpy_hooks

_FOLDS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_FOLDS |= {"logical_and": "all", "logical_or": "any"}
# These take any sequence of numbers and draw or tabulate it, with whichever of NumPy's functions they like.
_DISPLAYING_PACKAGES = {"matplotlib", "mpl_toolkits", "pandas", "seaborn"}


def _outer(name: str) -> Callable[[Any, Any], Any]:
    def outer(x: Any, y: Any, /) -> Any:
        first, rank = operand(x), len(read_grid(y).shape)
        return UFUNCS[name](first[(..., *[None] * rank)] if isinstance(first, Array) else first, y)

    return outer


def _reduce(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda array, axis=0, *, keepdims=False: function(array, axis, keepdims=keepdims)


def _accumulate(op: str) -> Callable[..., Any]:
    return lambda array, axis=0: running(op, array, axis)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ELEMENTWISE,
    **CONSTRUCTORS,
    **MOVEMENTS,
    **REDUCTIONS,
    **{f"{name}.outer": _outer(name) for name in UFUNCS},
    **{f"{name}.reduce": _reduce(REDUCTIONS[op]) for name, op in _FOLDS.items()},
    **{f"{name}.accumulate": _accumulate(op) for name, op in _FOLDS.items()},
    "logaddexp.reduce": _reduce(logsumexp),
}


def run(name: str, args: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """The exact value of `numpy.<name>(*args, **options)`: an Array, or a number for a result without axes.

    An array may be anything that `read_grid` reads, which includes every subclass of `HasGrid`.
    """
    if (function := FUNCTIONS.get(name)) is None:
        lacking(f"np.{name} has no exact version here", args)
    if options:
        options = {key: value for key, value in options.items() if not _changes_nothing(name, key, value)}
    if name in UFUNCS and (options or len(args) != _operand_count(name)):
        lacking(f"np.{name} takes only its operands here; for where=, use np.where", args)
    try:
        return handed(function(*args, **options))
    except TypeError:
        try:
            inspect.signature(function).bind(*args, **options)
        except TypeError as misfit:
            lacking(f"np.{name} takes fewer options here, and {misfit}", args)
        raise


def _operand_count(name: str) -> int:
    return int((getattr(np, name, None) or getattr(sys.modules["scipy.special"], name)).nin)


def _changes_nothing(name: str, key: str, value: Any) -> bool:
    if key == "dtype" and name not in CONSTRUCTORS:
        return value is None or np.dtype(value) in (np.float64, object)
    return key == "out" and value is None


def leaves(value: Any) -> Iterator[Any]:
    """The entries of Arrays, and whatever else the lists and tuples in `value` hold."""
    if isinstance(value, Array):
        yield from value._grid.samples()
        yield from value.shape
    elif isinstance(value, list | tuple):
        for member in value:
            yield from leaves(member)
    else:
        yield value


def lacking(problem: str, args: Sequence[Any]) -> NoReturn:
    for leaf in leaves(args):
        if is_symbolic(leaf):  # On plain numbers NumPy might have answered.
            refuse(problem, leaf.node)
    raise NotExact(f"{problem}; for an estimate in floats, convert with np.array(z, dtype=float) first")


def name_of(function: Any) -> str:
    """A function's key in `FUNCTIONS`: its name, after the part of NumPy or SciPy that holds it."""
    parts = [] if isinstance(function, np.ufunc) else str(function.__module__).split(".")[1:2]
    return ".".join([*parts, function.__name__])


def _as_objects(value: Any) -> Any:
    if isinstance(value, Array | Scalar):
        return np.asarray(value, dtype=object)
    return type(value)(map(_as_objects, value)) if type(value) in (list, tuple) else value


def _is_for_display() -> bool:
    """Whether the first caller outside NumPy and this package only wants to show the numbers."""
    frame = inspect.currentframe()
    while frame and (package := str(frame.f_globals.get("__name__")).partition(".")[0]) in (
        "exactattn",
        "numpy",
    ):
        frame = frame.f_back
    return package in _DISPLAYING_PACKAGES


def _ufunc(ufunc: Any, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    if _is_for_display():
        return getattr(ufunc, method)(*_as_objects(inputs), **options)
    (target,) = options.pop("out", (None,))[:1]
    result = run(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}", inputs, options)
    if target is None:
        return result
    if not (isinstance(target, np.ndarray) and target.dtype == object):
        lacking(
            "an array of floats or integers cannot hold exact numbers; write a = a + b for a += b", inputs
        )
    target[...] = np.asarray(result, dtype=object)
    return target


def _function(function: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:
    if _is_for_display():
        return function(*_as_objects(args), **{key: _as_objects(value) for key, value in options.items()})
    return run(name_of(function), args, options)


numpy_hooks.update(ufunc=_ufunc, function=_function, named=run)
