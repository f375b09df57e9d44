"""NumPy's reductions, products and sorting, by name."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import accumulate
from string import ascii_letters
from typing import Any

from exactattn._watch import handed_out
from exactattn.arrays.array import Array, from_grid, is_mask, numbers_in
from exactattn.arrays.as_numpy.creation import CONSTRUCTORS
from exactattn.arrays.as_numpy.elementwise import ELEMENTWISE, operand
from exactattn.arrays.as_numpy.movement import at_least, diagonal, moveaxis
from exactattn.arrays.elimination import det, inverse, rank, solve
from exactattn.arrays.folds import FOLDS, ascending
from exactattn.arrays.grid import Grid, lines
from exactattn.arrays.lengths import mismatch, read_axes, shown
from exactattn.arrays.linear import norm
from exactattn.arrays.products import einstein_sum
from exactattn.arrays.reading import is_nested, read_grid
from exactattn.arrays.weights import logsumexp, softmax
from exactattn.errors import InputError


def _fold(name: str) -> Callable[..., Any]:
    return lambda a, axis=None, *, keepdims=False: getattr(at_least(1, a), name)(axis, keepdims=keepdims)


def _spread(method: Callable[..., Any]) -> Callable[..., Any]:
    def function(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
        return method(at_least(1, a), axis, ddof=ddof, keepdims=keepdims)

    return function


def _sum(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    terms = a if where is True else ELEMENTWISE["where"](where, a, 0)
    return at_least(1, terms).sum(axis, keepdims=keepdims)


def _ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return at_least(1, a).max(axis, keepdims=keepdims) - at_least(1, a).min(axis, keepdims=keepdims)


def _average(a: Any, axis: int | None = None, weights: Any = None) -> Any:
    values = at_least(1, a)
    if weights is None:
        return values.mean(axis)
    masses = at_least(1, weights)
    if axis is not None and masses.ndim == 1:
        return moveaxis(values, axis, -1) @ masses / masses.sum()
    if masses._grid.shape != values._grid.shape:
        mismatch("average needs one weight for each entry", masses._grid.shape + values._grid.shape)
    return (values * masses).sum(axis) / masses.sum(axis)


def _by_lines(a: Any, axis: int | None, function: Callable[[tuple[Any, ...]], Any]) -> Any:
    """Replace each line along the axis, which must have a fixed length, by a line as long."""
    rows = (at_least(1, a).ravel() if axis is None else moveaxis(a, axis, -1))._grid
    flat = [entry for line in lines(rows, rows.sizes[-1] or 1) for entry in function(line)]
    return moveaxis(Array.of(rows.sizes, flat), -1, axis or 0)


def running(op: str, a: Any, axis: int | None = None) -> Any:
    values = at_least(1, a)
    if op == "sum" and type(values._grid) is not Grid:
        rows = +(values.ravel() if axis is None else moveaxis(values, axis, -1))
        earlier = CONSTRUCTORS["tri"](rows.shape[-1], dtype=bool)
        return moveaxis(ELEMENTWISE["where"](earlier, rows[..., None, :], 0).sum(-1), -1, axis or 0)
    values = +values if op in ("sum", "prod") else values
    return _by_lines(values, axis, lambda line: accumulate(line, lambda x, y: FOLDS[op]([x, y])))


def _argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return _by_lines(a, axis, lambda line: map(Fraction, sorted(range(len(line)), key=line.__getitem__)))


def _first_extreme(
    pick: Callable[..., int], a: Any, axis: int | None = None, *, keepdims: bool = False
) -> Any:
    values = at_least(1, a)
    if not values._grid.entries:
        raise InputError("an empty array has no largest or smallest entry")
    repeated = _by_lines(values, axis, lambda x: [Fraction(pick(range(len(x)), key=x.__getitem__))] * len(x))
    place = repeated.reshape(values.shape).max(axis, keepdims=keepdims)
    return place if isinstance(place, Array) else handed_out(int(place))


def _median(a: Any, axis: int | None = None) -> Any:
    rows = _by_lines(at_least(1, a).ravel() if axis is None else moveaxis(a, axis, -1), -1, ascending)
    return rows[..., (rows.shape[-1] - 1) // 2 : rows.shape[-1] // 2 + 1].mean(-1)


def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    rows = moveaxis(a, axis, -1)
    for _ in range(n):
        rows = rows[..., 1:] - rows[..., :-1]
    return moveaxis(rows, -1, axis)


def _array_equal(a1: Any, a2: Any) -> Any:
    if len(read_grid(a1).shape) != len(read_grid(a2).shape):
        return False
    return (at_least(1, a1) == at_least(1, a2))._asserted()


def _einsum(subscripts: str, *operands: Any, optimize: Any = None) -> Any:
    if not isinstance(subscripts, str):
        raise InputError('einsum needs its subscripts as text, such as "ij,j->i"')
    grids = list(map(read_grid, operands))
    if grids and all(map(is_mask, grids)):  # NumPy would take "or" for the sum.
        raise InputError("a sum of products between masks is ambiguous; use | or &, or 1 * mask for numbers")
    return from_grid(einstein_sum(subscripts, list(map(numbers_in, grids))))


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    first, second = read_grid(a).shape, read_grid(b).shape
    pairs = (list(range(-axes, 0)), list(range(axes))) if isinstance(axes, int) else axes
    left, right = ascii_letters[: len(first)], list(ascii_letters[len(first) :][: len(second)])
    for i, j in zip(read_axes(pairs[0], len(first)), read_axes(pairs[1], len(second)), strict=True):
        if first[i] != second[j]:
            mismatch(f"cannot multiply the shapes {shown(first)} and {shown(second)}", [first[i], second[j]])
        right[j] = left[i]
    kept = [label for label in (*left, *right) if (label in left) != (label in right)]
    return _einsum(f"{left},{''.join(right)}->{''.join(kept)}", a, b)


def _dot(a: Any, b: Any) -> Any:
    first, second = operand(a), operand(b)
    if not (is_nested(first) and is_nested(second)):
        return ELEMENTWISE["multiply"](first, second)
    return first @ second if second.ndim <= 2 else _tensordot(first, second, (-1, -2))


def _softmax(x: Any, axis: int | None = None) -> Any:
    scores = at_least(1, x)
    return softmax(scores.ravel()).reshape(scores.shape) if axis is None else softmax(scores, axis=axis)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    return norm(at_least(1, x), ord, axis=axis, keepdims=keepdims)


REDUCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _fold(name) for name in ("prod", "max", "min", "all", "any", "mean")},
    "var": _spread(Array.var),
    "std": _spread(Array.std),
    "amax": _fold("max"),
    "amin": _fold("min"),
    "sum": _sum,
    "ptp": _ptp,
    "average": _average,
    "count_nonzero": lambda a, axis=None, *, keepdims=False: _sum(
        at_least(1, a) != 0, axis, keepdims=keepdims
    ),
    "cumsum": partial(running, "sum"),
    "cumprod": partial(running, "prod"),
    "diff": _diff,
    "median": _median,
    "sort": lambda a, axis=-1, kind=None, *, stable=None: _by_lines(a, axis, ascending),
    "argsort": _argsort,
    "argmax": partial(_first_extreme, max),
    "argmin": partial(_first_extreme, min),
    "array_equal": _array_equal,
    "trace": lambda a, offset=0, axis1=0, axis2=1: diagonal(a, offset, axis1, axis2).sum(-1),
    "einsum": _einsum,
    "tensordot": _tensordot,
    "dot": _dot,
    "inner": lambda a, b: _tensordot(a, b, (-1, -1)) if is_nested(a) and is_nested(b) else _dot(a, b),
    "vdot": lambda a, b: at_least(1, a).ravel() @ at_least(1, b).ravel(),
    "outer": lambda a, b: at_least(1, a).ravel()[:, None] * at_least(1, b).ravel(),
    "linalg.norm": _norm,
    "linalg.det": det,
    "linalg.inv": inverse,
    "linalg.solve": solve,
    "linalg.matrix_rank": rank,
    # SciPy's, which only a claim's proxy can reach.
    "special.softmax": _softmax,
    "special.logsumexp": logsumexp,
    "special.log_softmax": lambda x, axis=None: operand(x) - logsumexp(x, axis, keepdims=True),
}
