"""Derivatives of functions built from the blocks, by dual numbers: as exact as the values themselves."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from exactattn._limits import describe, whole
from exactattn._watch import handed_out
from exactattn.arrays.array import Array, array, entrywise, from_grid, tabulate
from exactattn.arrays.duals import Dual, new_level, parts
from exactattn.arrays.entries import ONE, numeric, same_position
from exactattn.arrays.lengths import Position, is_selection, refuse
from exactattn.arrays.linear import read_vector
from exactattn.arrays.reading import is_nested, read_grid
from exactattn.errors import InputError
from exactattn.expressions.nodes import Node, node, substitute
from exactattn.expressions.symbols import Symbol, lift
from exactattn.numbers import scalar

_MOST_ORDER = 8  # The work grows as 3^order.
_open_directions: ContextVar[int] = ContextVar("open_directions", default=0)


def derivative(f: Callable[[Any], Any], at: Any, *, order: int = 1) -> Any:
    """f′(at), or a higher derivative. If f gives a vector or a matrix, so does this.

    The result is of the same kind as f's values: exact, enclosed, or an expression in a claim's symbols.
    A kink of `relu`, `abs` or `maximum` at the point is an error.

    >>> import exactattn as ea
    >>> derivative(lambda t: ea.softmax([t, 0, 0])[0], 0, order=3)
    Fraction(-2, 27)
    """
    _check_callable(f)
    point = scalar(at, "at")
    if whole(order, "order", least=1, most=_MOST_ORDER) > 1:
        return derivative(lambda t: derivative(f, t, order=order - 1), point)
    level = new_level()
    return _slopes(f(Dual(level, point, ONE)), level)


def gradient(f: Callable[[Array], Any], at: Any) -> Array:
    """The partial derivatives of a function from a vector to a number.

    >>> gradient(lambda x: x[0] * x[1] ** 2, [3, "1/2"])
    (Fraction(1, 4), 3)
    """
    partials = _partials(f, at)
    if partials.ndim != 1:
        raise InputError("gradient needs a function that returns one number; for a vector, use jacobian")
    return partials


def jacobian(f: Callable[[Array], Any], at: Any) -> Array:
    """The matrix with ∂f_i/∂x_j in row i and column j, for a function from vectors to vectors.

    >>> import exactattn as ea
    >>> print(jacobian(ea.softmax, [0, 0]))
    ((1/4, -1/4), (-1/4, 1/4))
    """
    columns = _partials(f, at)
    if columns.ndim != 2:
        raise InputError("jacobian needs a function that returns a vector; for one number, use gradient")
    return columns.T  # type: ignore[no-any-return]


def _partials(f: Callable[[Array], Any], at: Any) -> Array:
    """The derivatives of f along each coordinate, stacked on a new first axis."""
    _check_callable(f)
    point = read_vector(at, "at")._grid
    (length,) = point.shape

    def along(j: Position) -> Any:
        level = new_level()

        def moved(i: Position) -> Any:
            is_moved = same_position(i, j)
            return point.at(i) if is_moved is False else Dual(level, point.at(i), numeric(is_moved))

        return _slopes(f(tabulate(point.shape, moved)), level)

    if isinstance(length, int):
        return array([along(j) for j in range(length)], "the value of f")
    if is_selection(length):
        refuse("a derivative needs a whole vector, not the entries that a mask selects", length)
    # f runs once, in a direction whose index no reduction binds, and which is then replaced.
    direction = node("index", length, value=f"j{_open_directions.get()}")
    token = _open_directions.set(_open_directions.get() + 1)
    try:
        slopes = read_grid(along(direction))
    finally:
        _open_directions.reset(token)
    shape = (length, *slopes.shape)
    return tabulate(shape, lambda j, *rest: _replaced(slopes.at(*rest), direction, lift(j)))  # type: ignore[no-any-return]


def _replaced(value: Any, old: Node, new: Node) -> Any:
    if type(value) is Dual:
        return Dual(value.level, _replaced(value.value, old, new), _replaced(value.slope, old, new))
    return Symbol(substitute(value.node, {old: new})) if type(value) is Symbol else value


def _slopes(output: Any, level: int) -> Any:
    _refuse_floats(output)
    values = from_grid(read_grid(output, "the value of f"))
    return handed_out(entrywise(lambda value: parts(value, level)[1], values))


def _refuse_floats(output: Any) -> None:
    if isinstance(output, float):
        raise InputError(
            f"f returned the float {output}; write it with exact numbers and exactattn's functions"
        )
    if not isinstance(output, Array) and is_nested(output):
        for member in output:
            _refuse_floats(member)


def _check_callable(f: Any) -> None:
    if not callable(f):
        raise InputError(f"f must be a function, not {describe(f)}")
