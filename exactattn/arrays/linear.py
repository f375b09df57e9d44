"""Linear algebra spelled for plain lists, and norms."""

import math
from fractions import Fraction
from typing import Any

from exactattn._limits import describe
from exactattn.arrays.array import Array, array, entrywise
from exactattn.arrays.lengths import length_text, mismatch, read_axes, refuse
from exactattn.arrays.products import described
from exactattn.arrays.spectral import spectral_norm
from exactattn.errors import InputError
from exactattn.expressions.symbols import is_symbolic
from exactattn.numbers import power, scalar, sqrt


def dot(x: Any, y: Any) -> Any:
    """Σ x_i·y_i.

    >>> dot(["1/3", "0.1"], [3, 10])
    Fraction(2, 1)
    """
    first, second = read_vector(x, "x"), read_vector(y, "y")
    if (lengths := first._grid.shape + second._grid.shape)[0] != lengths[1]:
        mismatch("x has {} entries, but y has {}".format(*map(length_text, lengths)), lengths)
    return first @ second


def matmul(A: Any, B: Any) -> Any:
    """The product AB. As in NumPy, a vector counts as a row on the left and as a column on the right.

    >>> matmul([[1, 2], [3, 4]], [1, "1/2"])
    (2, 5)
    """
    return read_filled(A, "A") @ read_filled(B, "B")


def transpose(A: Any) -> Any:
    """The matrix whose rows are the columns of A.

    >>> transpose([[1, 2]])
    ((1,), (2,))
    """
    matrix = read_filled(A, "A")
    if matrix.ndim == 1:
        raise InputError(f"A must be a matrix, not {described(matrix._grid)}")
    return matrix.mT


def add(x: Any, y: Any) -> Any:
    """x + y, for two vectors or two matrices of one shape.

    >>> add(["0.1"], ["0.2"])
    (Fraction(3, 10),)
    """
    return Array.__add__(*_of_one_shape(x, y))


def subtract(x: Any, y: Any) -> Any:
    """x − y, for two vectors or two matrices of one shape.

    >>> subtract([["1/2"]], [["1/3"]])
    ((Fraction(1, 6),),)
    """
    return Array.__sub__(*_of_one_shape(x, y))


def scale(c: Any, x: Any) -> Any:
    """The number c times a vector or a matrix.

    >>> scale("1/2", [1, 4])
    (Fraction(1, 2), 2)
    """
    return read_filled(x, "x") * scalar(c, "c")


def norm(x: Any, p: Any = None, *, axis: int | None = None, keepdims: bool = False) -> Any:
    """The ℓ_p norm of a vector, for p ≥ 1 (2 by default) or "inf"; exact unless a root is irrational.

    For a matrix, the default is the Frobenius norm, "fro"; 1, 2 and "inf" give the operator norms. With
    `axis`, it gives the norm of each vector along it.

    >>> norm([3, -4]), norm([3, -4], 1), norm([[3, -4], [1, 1]], "inf")
    (Fraction(5, 1), Fraction(7, 1), Fraction(7, 1))
    """
    values = read_filled(x, "x")
    axes = read_axes(axis, values.ndim)
    kind = "inf" if isinstance(p, float) and p == math.inf else p
    if isinstance(kind, bool) or not isinstance(kind, int | float | Fraction | str | None):
        kind = NotImplemented
    if kind is None or kind == (2 if len(axes) == 1 else "fro"):
        if all(values._grid.shape[k] == 1 for k in axes):
            return abs(values).sum(axes, keepdims=keepdims)
        return entrywise(sqrt, (values**2).sum(axes, keepdims=keepdims))
    if len(axes) == 1 and kind in (1, "inf"):
        return (Array.sum if kind == 1 else Array.max)(abs(values), axes, keepdims=keepdims)
    if len(axes) == 1 and isinstance(kind, int | float | Fraction) and kind > 1:
        return entrywise(power, (abs(values) ** kind).sum(axes, keepdims=keepdims), 1 / scalar(kind))
    if len(axes) == 2 and kind in (1, "inf"):
        return abs(values).sum(axes[kind != 1], keepdims=True).max(axes, keepdims=keepdims)
    if values.ndim == len(axes) == 2 and kind == 2:
        return _spectral(values).reshape(1, 1) if keepdims else _spectral(values).item()
    allowed = 'at least 1, or "inf"' if len(axes) == 1 else '1, 2, "inf" or "fro"'
    raise InputError(f"for {described(values._grid)}, p must be {allowed}, not {describe(p)}")


def _spectral(matrix: Array) -> Array:
    for entry in matrix._grid.entries:
        if is_symbolic(entry):
            refuse("the spectral norm needs a matrix of numbers; bound norm(A @ x) instead", entry.node)
    return array([spectral_norm(matrix)])


def read_filled(values: Any, name: str) -> Array:
    """An empty list is a slip. An empty Array is what a mask can select."""
    result = array(values, name)
    if 0 in result._grid.shape and result is not values:
        raise InputError(f"{name} is empty")
    return result


def read_vector(values: Any, name: str) -> Array:
    """Other libraries write a vector as one row or one column."""
    result = array(values, name)
    if result.ndim == 2 and not isinstance(values, Array | list | tuple) and 1 in result._grid.shape:
        return result.ravel()  # type: ignore[no-any-return]
    if result.ndim != 1:
        raise InputError(f"{name} must be a vector, not {described(result._grid)}")
    return result


def _of_one_shape(x: Any, y: Any) -> tuple[Array, Array]:
    first, second = read_filled(x, "x"), read_filled(y, "y")
    if first._grid.shape != second._grid.shape:
        problem = f"x is {described(first._grid)}, but y is {described(second._grid)}"
        mismatch(problem, first._grid.shape + second._grid.shape)
    return first, second
