"""What `np`, `math`, `max`, `min` and `float` mean while users' code runs exactly.

On plain numbers, and in other threads, each does what the original does.
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from exactattn.arrays.as_numpy.dispatch import name_of
from exactattn.front_ends import numpy_arrays
from exactattn.front_ends.notes import notes
from exactattn.front_ends.numpy_arrays import Values

_MODULES = {"numpy", "numpy.linalg", "scipy", "scipy.special", "math"}
_FROM_MATH = {name: name for name in ("exp", "exp2", "expm1", "log", "log2", "log1p", "sqrt", "sin", "cos")}
_FROM_MATH |= {name: name for name in ("tanh", "erf", "isinf", "isnan", "isfinite", "fabs")} | {
    "pow": "power"
}


class _Function:
    def __init__(self, function: Any) -> None:
        self._function = function

    def __call__(self, *args: Any, **options: Any) -> Any:
        if notes.get(None) is None:
            return self._function(*args, **options)
        return numpy_arrays.call(self._function, name_of(self._function), args, options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return stand_in(getattr(self._module, name))


class _Type(type):
    """A type of floats or arrays, of which Values count as instances, and which leaves them as they are."""

    original: Any

    def __call__(cls, *args: Any, **options: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Values):
            return args[0].item() if cls.original is float else numpy_arrays.cast(args[0], cls.original)
        return cls.original(*args, **options)

    def __instancecheck__(cls, value: Any) -> bool:
        if isinstance(value, Values):
            return bool(value.ndim) == (cls.original is np.ndarray)
        return isinstance(value, cls.original)

    def __eq__(cls, other: object) -> bool:
        return bool(cls.original == getattr(other, "original", other))

    def __hash__(cls) -> int:
        return hash(cls.original)


_TYPES = {
    kind: _Type(kind.__name__, (), {"original": kind, "dtype": np.dtype(kind)})
    for kind in (float, np.float64, np.float32, np.float16, np.ndarray)
}


def _from_math(function: Callable[..., Any], *args: Any) -> Any:
    if not any(isinstance(x, Values) for x in args):
        return function(*args)
    if function is math.log and len(args) == 2:
        return _from_math(math.log, args[0]) / _from_math(math.log, args[1])
    return numpy_arrays.universal(_FROM_MATH[function.__name__], *args)


def _extreme(original: Callable[..., Any], op: str, *args: Any, **options: Any) -> Any:
    """One expression, where Python's own would fork at each comparison."""
    members = list(args[0]) if len(args) == 1 else list(args)
    if options or not any(isinstance(x, Values) for x in members):
        return original(members, **options)
    return numpy_arrays.call(getattr(np, op), op, [members], {})


BUILT_INS = {name: partial(_extreme, getattr(builtins, name), name) for name in ("max", "min")}
BUILT_INS["float"] = _TYPES[float]  # type: ignore[assignment]


def stand_in(value: Any) -> Any:
    """What the code sees in place of a module, a function or an array of floats. The rest is unchanged."""
    if isinstance(value, ModuleType):
        return _Module(value) if value.__name__ in _MODULES else value
    if isinstance(value, type):
        return _TYPES[value] if type(value) is type and value in _TYPES else value
    if not callable(value):
        return numpy_arrays.held(value.copy()) if _is_floats(value) else value
    home = str(getattr(value, "__module__", ""))
    if home == "math":
        return partial(_from_math, value) if value.__name__ in _FROM_MATH else value
    is_known = home in _MODULES or home.startswith("scipy.special.")
    return _Function(value) if type(value) is np.ufunc or (is_known and hasattr(value, "__name__")) else value


def _is_floats(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind == "f" and notes.get(None) is not None
