"""The one type of vector and matrix that the library hands out."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import describe
from exactattn._watch import handed_out, watch
from exactattn.arrays import display, entries, grid
from exactattn.arrays.entries import TRUTH_TYPES, need_truth, numeric, plain_truth
from exactattn.arrays.folds import FOLDS
from exactattn.arrays.grid import Grid, mapped
from exactattn.arrays.indexing import indexed, reshaped, with_axes_kept
from exactattn.arrays.lengths import (
    Shape,
    broadcast,
    is_fixed,
    mismatch,
    read_axes,
    read_axis,
    read_shape,
    refuse,
    shown,
)
from exactattn.arrays.products import matrix_product
from exactattn.arrays.reading import HasGrid, is_nested, read_grid
from exactattn.errors import DivisionByZero, InputError
from exactattn.expressions.nodes import Node, entry
from exactattn.expressions.symbols import Condition, Symbol, is_symbolic, lift
from exactattn.numbers import power, sqrt
from exactattn.numbers.claim_numbers import Integer
from exactattn.numbers.reading import NotRational
from exactattn.numbers.scalar_base import SpeaksNumpy, numpy_hooks

_MASK_ADVICE = (
    "a mask has no single truth value; use .all() or .any(), or np.maximum and key=tuple to compare"
)


def array(values: Any, name: str = "the array") -> Array:
    """An exact, immutable array, from nested lists or an array of NumPy, PyTorch or sympy.

    >>> z = array([1, "1/2", 0])
    >>> 2 * z, (z @ z), (z > 0).sum()
    ((2, 1, 0), Fraction(5, 4), Fraction(2, 1))
    """
    if type(values) is Array or (isinstance(values, HasGrid) and isinstance(values, Array)):
        return values
    if not is_nested(values):
        raise InputError(f"{name} must be a sequence of numbers or of rows, not {describe(values)}")
    return from_grid(read_grid(values, name))  # type: ignore[no-any-return]


def from_grid(source: Grid) -> Any:
    """An Array, or the lone entry of a grid without axes."""
    if not source.shape:
        return source.entries[0]
    made = object.__new__(Array)
    made._grid = source
    return made


def tabulate(shape: Any, function: Callable[..., Any]) -> Any:
    """The array of function(*positions). Along a symbolic length a position may be a Node."""
    return from_grid(grid.tabulate(read_shape(shape), function))


def array_of(expression: Node, shape: Any) -> Any:
    """The array of the entries of an expression."""
    return tabulate(shape, lambda *positions: Symbol(reduce(entry, map(lift, positions), expression)))


def entrywise(function: Callable[..., Any], *operands: Any) -> Any:
    """A function of numbers, applied with broadcasting."""
    return from_grid(mapped(function, *(numbers_in(read_grid(operand)) for operand in operands)))


def numbers_in(source: Grid) -> Grid:
    return mapped(numeric, source) if is_mask(source) else source


def handed(value: Any) -> Any:
    """A result on its way to the user. Inside a claim nothing on it may round, and `~` must negate."""
    if type(value) is Condition:
        return Condition(value.node, is_numpys=True)
    return np.bool_(value) if type(value) is bool and watch.get() else handed_out(value)


def is_mask(source: Grid) -> bool:
    return not TRUTH_TYPES.isdisjoint(map(type, source.samples()))


def _operand(value: Any) -> Grid | None:
    try:
        return read_grid(value, "the other operand")
    except NotRational:
        if is_nested(value):
            raise
        return None


def _arithmetic(sign: str, function: Callable[[Any, Any], Any]) -> tuple[Callable[[Any, Any], Any], ...]:
    def combined(left: Grid | None, right: Grid | None) -> Any:
        if left is None or right is None:
            return NotImplemented
        first, second = numbers_in(left), numbers_in(right)
        if sign in "+-@" and first is not left and second is not right:  # NumPy would answer with a mask.
            raise InputError(f"{sign} between masks is ambiguous; use | or &, or 1 * mask for numbers")
        return handed_out(
            from_grid(matrix_product(first, second) if sign == "@" else mapped(function, first, second))
        )

    def forward(self: Array, other: Any) -> Any:
        if sign == "+" and isinstance(other, list | tuple):
            _refuse_joining()
        return combined(self._grid, _operand(other))

    def reflected(self: Array, other: Any) -> Any:
        if sign == "+" and isinstance(other, list | tuple):  # Declining lets `+=` extend a list.
            return NotImplemented if isinstance(other, list) else _refuse_joining()
        if sign == "**" and isinstance(other, float) and watch.get() is None:  # It may have been a Fraction.
            raise InputError("** would round this base to a float; write np.power(base, z)")
        return combined(_operand(other), self._grid)

    return forward, reflected


def _refuse_joining() -> NoReturn:
    raise TypeError(
        "+ between an Array and a list or tuple is ambiguous; add x + ea.array(y), or join [*x, *y]"
    )


def _logic(sign: str, function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: Array, other: Any) -> Any:
        if (operand := _operand(other)) is None:
            return NotImplemented
        return from_grid(
            mapped(lambda *pair: function(*(need_truth(x, sign) for x in pair)), self._grid, operand)
        )

    return method


def _comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: Array, other: Any) -> Any:
        is_equality = holds in (operator.eq, operator.ne)
        if is_equality and type(other) is str:
            return NotImplemented
        if isinstance(other, float) and other == math.inf:  # Every entry is below it, as 0 is below 1.
            return Comparison(holds, mapped(lambda _: entries.ZERO, self._grid), read_grid(1))
        try:
            operand = _operand(other)
        except InputError as error:
            if is_equality and type(error) in (InputError, NotRational):  # ragged, or not numbers
                return NotImplemented
            raise
        return NotImplemented if operand is None else Comparison(holds, self._grid, operand)

    return method


def _reduction(op: str) -> Callable[..., Any]:
    def method(self: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
        source = self._grid
        if axis is None and not keepdims and type(source) is Grid:
            return handed(FOLDS[op](source.entries))
        axes = read_axes(axis, len(source.shape))
        result = grid.reduced(op, source, axes)
        return handed(from_grid(with_axes_kept(result, axes) if keepdims else result))

    return method


def _as_in_numpy(name: str) -> Callable[..., Any]:
    return lambda *args, **options: numpy_hooks["named"](name, args, options)


class Array(HasGrid, SpeaksNumpy, Sequence[Any]):
    """An immutable array of exact numbers, balls or a claim's symbols.

    Arithmetic, indexing and reductions are NumPy's, and exact. As a container it is the tuple of its rows.
    Make one with `array`.

    >>> A = array([[1, 2], [3, 4]])
    >>> print(A / A.sum(axis=1, keepdims=True))
    ((1/3, 2/3), (3/7, 4/7))
    >>> bool(A.T[0] == (1, 3)), (A > 1).all()
    (True, False)
    """

    __slots__ = ("_rows",)
    _rows: tuple[Any, ...]

    def __init__(self, values: Any) -> None:
        self._grid = array(values)._grid

    @classmethod
    def of(cls, shape: Sequence[int], flat: Iterable[Any]) -> Array:
        """From entries that have been read already, row after row."""
        made = object.__new__(cls)
        made._grid = Grid(tuple(shape), tuple(flat))
        return made

    @staticmethod
    def of_rows(rows: Sequence[Sequence[Any]]) -> Array:
        """From rows of one length, whose entries have been read already."""
        return Array.of((len(rows), len(rows[0])), [x for row in rows for x in row])

    @property
    def shape(self) -> tuple[Any, ...]:
        """The length of each axis: an int, or a symbol for a length such as "n"."""
        return tuple([Symbol(n) if isinstance(n, Node) else handed_out(n) for n in self._grid.shape])

    @property
    def ndim(self) -> int:
        return len(self._grid.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(bool if is_mask(self._grid) else object)

    def _members(self) -> tuple[Any, ...]:
        source = self._grid
        if len(source.shape) == 1:
            return source.entries
        if not hasattr(self, "_rows"):
            count, *rest = source.sizes
            step = math.prod(rest)
            self._rows = tuple(
                [Array.of(rest, source.entries[k * step : (k + 1) * step]) for k in range(count)]
            )
        return self._rows

    def _by_rows(self) -> tuple[Any, ...]:
        """The members along the first axis, even if later axes have symbolic lengths."""
        count = self._grid.shape[0]
        if type(self._grid) is Grid or isinstance(count, Node):
            return self._members()
        return tuple([self[k] for k in range(count)])

    def __len__(self) -> int:
        count = self._grid.shape[0]
        return count if isinstance(count, int) else len(self._grid.entries)

    def __iter__(self) -> Iterator[Any]:
        return map(handed_out, self._by_rows()) if watch.get() else iter(self._by_rows())

    def __getitem__(self, key: Any) -> Any:
        if (type(key) is int or type(key) is Integer) and type(self._grid) is Grid:
            return handed(self._members()[key])
        parts = key if type(key) is tuple else (key,)
        keys = [read_grid(part, "the index") if is_nested(part) else part for part in parts]
        return handed(from_grid(indexed(self._grid, keys)))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("an Array cannot be changed; make a new one with np.where, or a list with .tolist()")

    def __contains__(self, value: Any) -> bool:
        return is_nested(value) == (self.ndim > 1) and value in self._by_rows()

    def __hash__(self) -> int:
        return hash(self._members())

    def __reduce__(self) -> tuple[Any, ...]:
        return Array.of, (self._grid.sizes, self._grid.entries)

    def __copy__(self, _: Any = None) -> Array:
        return self

    __deepcopy__ = copy = __copy__

    def __bool__(self) -> bool:
        if is_mask(self._grid):
            raise InputError(_MASK_ADVICE)
        return bool(self.shape[0] != 0) if type(self._grid) is Grid else len(self) > 0

    def _asserted(self) -> Any:
        """The truth value or condition that `return`, `assume` and `have` read."""
        raise InputError(_MASK_ADVICE if is_mask(self._grid) else "an array of numbers is not a statement")

    def _node(self) -> Node:
        return grid.expression(self._grid)

    def tolist(self) -> list[Any]:
        """The entries as nested lists."""
        return list(self) if self.ndim == 1 else [row.tolist() for row in self._members()]

    def item(self) -> Any:
        """The only entry."""
        if len(self._grid.entries) != 1:
            raise InputError(
                f"item needs an array with one entry, not one of shape {shown(self._grid.shape)}"
            )
        return handed_out(self._grid.entries[0])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        flat = self._grid.entries
        is_plain_mask = set(map(type, flat)) == {bool}
        result = np.fromiter(flat, bool if is_plain_mask else object, len(flat)).reshape(self._grid.sizes)
        return result if dtype is None else result.astype(dtype)

    __add__, __radd__ = _arithmetic("+", operator.add)
    __sub__, __rsub__ = _arithmetic("-", operator.sub)
    __mul__, __rmul__ = _arithmetic("*", operator.mul)
    __truediv__, __rtruediv__ = _arithmetic("/", entries.quotient)
    __floordiv__, __rfloordiv__ = _arithmetic("//", lambda x, y: entries.read(x // y))
    __mod__, __rmod__ = _arithmetic("%", operator.mod)
    __pow__, __rpow__ = _arithmetic("**", power)
    __matmul__, __rmatmul__ = _arithmetic("@", operator.mul)
    __and__ = __rand__ = _logic("&", entries.both)
    __or__ = __ror__ = _logic("|", entries.either)
    __xor__ = __rxor__ = _logic("^", operator.ne)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)

    def __neg__(self) -> Any:
        return entrywise(operator.neg, self)

    def __pos__(self) -> Any:
        return from_grid(numbers_in(self._grid))

    def __abs__(self) -> Any:
        return entrywise(abs, self)

    def __invert__(self) -> Any:
        return from_grid(mapped(lambda x: entries.negated(need_truth(x, "~")), self._grid))

    sum, prod, max, min, all, any = map(_reduction, ("sum", "prod", "max", "min", "all", "any"))

    def _per_entry(self, sums: Any, axis: Any, ddof: int = 0) -> Any:
        count = math.prod(self.shape[k] for k in read_axes(axis, self.ndim)) - ddof
        if not is_symbolic(count) and count <= 0:
            raise DivisionByZero("the array has too few entries for a mean or a variance")
        return sums / count

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return self._per_entry(self.sum(axis, keepdims=keepdims), axis)

    def var(self, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
        squares = (self - self.mean(axis, keepdims=axis is not None)) ** 2
        return self._per_entry(squares.sum(axis, keepdims=keepdims), axis, ddof)

    def std(self, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
        return entrywise(sqrt, self.var(axis, ddof=ddof, keepdims=keepdims))

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        return self.swapaxes(-1, -2)

    def transpose(self, *axes: Any) -> Any:
        given = axes[0] if len(axes) == 1 else axes or None
        order = tuple(reversed(range(self.ndim))) if given is None else read_axes(given, self.ndim)
        if len(order) != self.ndim:
            raise InputError(f"transpose needs an order of all {self.ndim} axes, not {describe(given)}")
        return from_grid(grid.permuted(self._grid, order))

    def swapaxes(self, axis1: int, axis2: int) -> Any:
        order, first, second = (
            list(range(self.ndim)),
            read_axis(axis1, self.ndim),
            read_axis(axis2, self.ndim),
        )
        order[first], order[second] = second, first
        return self.transpose(order)

    def reshape(self, *shape: Any) -> Any:
        is_whole_shape = len(shape) == 1 and isinstance(shape[0], tuple | list)
        return from_grid(reshaped(self._grid, shape[0] if is_whole_shape else shape))

    def ravel(self) -> Any:
        return self.reshape(-1)

    flatten = ravel
    argmax, argmin, argsort, astype = map(_as_in_numpy, ("argmax", "argmin", "argsort", "astype"))
    clip, cumprod, cumsum, diagonal = map(_as_in_numpy, ("clip", "cumprod", "cumsum", "diagonal"))
    dot, repeat, squeeze, trace = map(_as_in_numpy, ("dot", "repeat", "squeeze", "trace"))

    def _text(self, write: Callable[[Any], str]) -> str:
        if type(self._grid) is not Grid:
            refuse("an array of symbolic length cannot be turned into text", lift(self.size))
        return display.as_tuples(self.tolist(), write)

    def __repr__(self) -> str:
        return self._text(display.entry_source)

    def __str__(self) -> str:
        return self._text(display.entry_text)

    def _repr_latex_(self) -> str | None:
        if not 0 < len(self._grid.entries) <= display.MOST_ENTRIES_SHOWN:
            return None
        return rf"$\displaystyle {display.latex_array(self.tolist())}$"


class Comparison(Array):
    """The mask of a comparison. It keeps both sides, since as a whole it says more than its entries do.

    Its entries are found only if they are needed: two balls may overlap after an earlier pair has decided.
    """

    __slots__ = ("_holds", "_sides")

    def __init__(self, holds: Callable[[Any, Any], Any], left: Grid, right: Grid) -> None:
        self._holds, self._sides = holds, (left, right)
        if holds not in (operator.eq, operator.ne):
            broadcast(left.shape, right.shape)

    def __getattr__(self, name: str) -> Any:
        if name != "_grid":
            raise AttributeError(f"an Array has no attribute {name}")
        self._grid = mapped(lambda x, y: plain_truth(self._holds(x, y)), *self._sides)
        return self._grid

    def _everywhere(self, holds: Callable[[Any, Any], Any]) -> Any:
        left, right = self._sides
        shape: Shape = left.shape if left.shape == right.shape else broadcast(left.shape, right.shape)
        if not is_fixed(shape):
            return Comparison(holds, left, right).all()
        conditions = []
        for x, y in zip(grid.stretched(left, shape), grid.stretched(right, shape)):
            answer = (x is y and holds is operator.eq) or plain_truth(holds(x, y))
            if answer is False:
                return False
            conditions.append(answer)
        return FOLDS["all"](conditions)

    def _asserted(self) -> Any:
        left, right = self._sides
        if self._holds not in (operator.eq, operator.ne):
            return self._everywhere(self._holds)
        if self._holds is operator.ne and not right.shape:
            raise InputError(_MASK_ADVICE)
        if right.shape and left.shape != right.shape:
            if len(left.shape) == len(right.shape) and not is_fixed(left.shape + right.shape):
                problem = f"the shapes {shown(left.shape)} and {shown(right.shape)} may or may not be equal"
                mismatch(problem, left.shape + right.shape)
            return self._holds is operator.ne
        equal = self._everywhere(operator.eq)
        return equal if self._holds is operator.eq else entries.negated(equal)

    def __bool__(self) -> bool:
        if self._holds in (operator.lt, operator.gt):
            raise InputError(_MASK_ADVICE)
        return bool(self._asserted())
