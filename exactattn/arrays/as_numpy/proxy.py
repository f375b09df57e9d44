"""What the name `np` means inside a claim: NumPy, with nothing that rounds or wraps."""

from fractions import Fraction
from types import ModuleType
from typing import Any

import numpy as np

from exactattn.arrays.array import Array
from exactattn.arrays.as_numpy.creation import CONSTRUCTORS
from exactattn.arrays.as_numpy.dispatch import FUNCTIONS, leaves, name_of, run
from exactattn.numbers import Scalar, exp, pi
from exactattn.numbers.claim_numbers import Integer

_MODULES = {"numpy", "numpy.linalg", "scipy", "scipy.special"}
_ROUNDING_TYPES = (np.float16, np.float32)


class ExactFunction:
    """One of NumPy's functions. If there is no exact version, it serves only for NumPy's own values."""

    def __init__(self, function: Any, name: str, takes_counts: bool) -> None:
        self._function, self._name, self._takes_counts = function, name, takes_counts

    def __call__(self, *args: Any, **options: Any) -> Any:
        given = [*args, *options.values()]
        if self._name in CONSTRUCTORS and any(map(_asks_for_rounding, given)):
            return self._function(*args, **options)
        if self._name in FUNCTIONS or any(map(self._is_exact, given)):
            return run(self._name, args, options)
        return self._function(*args, **options)

    def _is_exact(self, argument: Any) -> bool:
        if type(argument) is Integer and self._takes_counts:
            return False
        return isinstance(argument, Array) or any(
            isinstance(x, Fraction | Scalar | Integer) for x in leaves(argument)
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._function, name)
        return ExactFunction(member, f"{self._name}.{name}", False) if callable(member) else member


def _asks_for_rounding(argument: Any) -> bool:
    if isinstance(argument, str):
        return argument in ("float16", "float32")
    return isinstance(argument, type | np.dtype) and argument in _ROUNDING_TYPES


def exact_version(value: Any) -> Any:
    """What a claim sees in place of NumPy, scipy.special or one of their functions. The rest is unchanged."""
    if type(value) is ModuleType:
        return ExactModule(value) if value.__name__ in _MODULES else value
    if type(value) is np.ufunc:
        return ExactFunction(value, name_of(value), takes_counts=False)
    home = str(getattr(value, "__module__", "")) if callable(value) and not isinstance(value, type) else ""
    if (home in _MODULES or home.startswith("scipy.special.")) and hasattr(value, "__name__"):
        return ExactFunction(value, name_of(value), takes_counts=True)
    return value


class ExactModule:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._module is np and name in ("pi", "e"):
            return pi if name == "pi" else exp(1)
        return exact_version(getattr(self._module, name))


exact_numpy = ExactModule(np)
