"""The interface shared by every number that is not a plain rational."""

import sys
from collections.abc import Callable
from typing import Any

# `arrays` puts its answers to NumPy's "ufunc" and "function" protocols here.
numpy_hooks: dict[str, Callable[..., Any]] = {}


class SpeaksNumpy:
    """NumPy's functions on such a value are exact, or errors that name them."""

    __slots__ = ()

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return numpy_hooks["ufunc"](ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return numpy_hooks["function"](function, args, options)


class Scalar(SpeaksNumpy):
    """A real quantity with arithmetic, comparisons, and the hooks that the table of functions calls."""

    __slots__ = ()

    # `functions` makes each of its rows a method, which is what NumPy calls on the entries of an array.
    exp: Callable[[], Any]
    log: Callable[[], Any]
    sqrt: Callable[[], Any]

    def _apply(self, function: Any) -> Any:
        """The value here of a `Function` from the table."""
        raise NotImplementedError

    def _maximum(self, other: Any) -> Any:
        """The larger of the two, or NotImplemented to let `other` answer."""
        return NotImplemented

    def _minimum(self: Any, other: Any) -> Any:
        larger = (-self)._maximum(-other)
        return larger if larger is NotImplemented else -larger


def is_formula(value: object) -> bool:
    """Whether `value` is a sympy expression, without importing sympy."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(value, sympy.Expr) and not value.is_Matrix
