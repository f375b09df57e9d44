"""What language models do around attention: norms, rotary positions, and the entropy of a row."""

import operator
from fractions import Fraction
from typing import Any

from exactattn._limits import describe
from exactattn.arrays.array import Array, array, entrywise, from_grid, tabulate
from exactattn.arrays.grid import Grid, broadcast_at
from exactattn.arrays.indexing import indexed
from exactattn.arrays.lengths import check_fits, length_text, mismatch
from exactattn.arrays.linear import read_filled
from exactattn.arrays.reading import read_grid
from exactattn.errors import DivisionByZero, InputError
from exactattn.numbers import Ball, ExpNumber, as_typed, cos, enclose, power, scalar, sin, sqrt, xlogx
from exactattn.numbers.printing import approximation

_FLOAT_ROUNDING = Fraction(1, 10**6)


def entropy(p: Any, *, axis: int = -1) -> Any:
    """−Σ p_i ln p_i in nats, with 0·ln 0 = 0, for each distribution along an axis.

    >>> entropy([1, 0]), entropy(["1/2", "1/2"])
    (Fraction(0, 1), [0.69314718055994530941... +/- ...])
    """
    masses = read_filled(p, "p")
    source = masses._grid
    if type(source) is Grid and all(isinstance(x, Fraction | ExpNumber | Ball) for x in source.entries):
        for total in read_grid(masses.sum(axis)).entries:
            if (ball := enclose(total)).lower > 1 + _FLOAT_ROUNDING or ball.upper < 1 - _FLOAT_ROUNDING:
                raise InputError(f"the probabilities in p do not sum to 1 but to {approximation(ball.mid)}")
    return -entrywise(xlogx, masses).sum(axis)


def rms_norm(x: Any, eps: Any = 0) -> Array:
    """x / √(mean x² + eps) along the last axis. Multiply by a gain yourself.

    >>> print(rms_norm([1, 7]))
    (1/5, 7/5)
    """
    values, margin = read_filled(x, "x"), scalar(as_typed(eps), "eps")
    if isinstance(margin, Fraction) and margin < 0:
        raise InputError(f"eps cannot be negative, and it is {describe(eps)}")
    sizes = entrywise(sqrt, (values**2).mean(-1, keepdims=True) + margin)
    if any(isinstance(size, Fraction) and not size for size in sizes._grid.samples()):
        raise DivisionByZero("a row to be normed has no spread, so it would be divided by zero; pass eps")
    return values / sizes  # type: ignore[no-any-return]


def layer_norm(x: Any, eps: Any = 0) -> Array:
    """(x − mean x) / √(var x + eps) along the last axis, with the variance over d entries and not d − 1.

    >>> print(layer_norm([1, 7]))
    (-1, 1)
    """
    values = read_filled(x, "x")
    return rms_norm(values - values.mean(-1, keepdims=True), eps)


def rotary(x: Any, positions: Any, base: Any = 10000, layout: str = "half") -> Array:
    """Turn pair f of each row of x by the angle position·base^(−2f/width).

    `positions` has a number for each row, or is one number. Pair f is entries (f, f + width/2) in the layout
    "half", and (2f, 2f + 1) in "interleaved".

    >>> rotary([1, 0], 1)  # (cos 1, sin 1)
    ([0.5403023058681397174... +/- ...], [0.8414709848078965066... +/- ...])
    """
    rows, places, radix = read_filled(x, "x")._grid, read_grid(positions, "positions"), scalar(base, "base")
    outer, width = rows.shape[:-1], rows.shape[-1]
    if layout not in ("half", "interleaved"):
        raise InputError(f'layout must be "half" or "interleaved", not {describe(layout)}')
    if not isinstance(width, int) or width % 2:
        mismatch(f"rotary turns pairs, so rows need a fixed even width, not {length_text(width)}", [width])
    check_fits(places.shape, outer, "positions")
    if isinstance(radix, Fraction) and radix <= 0:
        raise InputError(f"base must be positive, not {describe(base)}")
    half = width // 2
    rates = array([power(radix, Fraction(-f, half)) for f in range(half)])
    angles = entrywise(operator.mul, from_grid(indexed(places, [..., None])), rates)
    cosines, sines = entrywise(cos, angles)._grid, entrywise(sin, angles)._grid

    def turned(*positions: Any) -> Any:
        *row, column = positions
        pair, is_second = divmod(column, half)[::-1] if layout == "half" else divmod(column, 2)
        partner = rows.at(*row, (column + half) % width if layout == "half" else column ^ 1)
        cosine, sine = (broadcast_at(table, [*row, pair]) for table in (cosines, sines))
        return rows.at(*positions) * cosine + partner * (sine if is_second else -sine)

    return tabulate(rows.shape, turned)  # type: ignore[no-any-return]
