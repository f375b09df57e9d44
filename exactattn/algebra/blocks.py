"""Many short lists of flint balls as the rows of one NumPy array, so that loops over them run in C."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from flint import arb, arb_mat, arb_poly
from numpy.typing import NDArray

Block = NDArray[np.object_]
_Entrywise = Callable[..., Block]

from_floats: _Entrywise = np.frompyfunc(arb, 1, 1)
balls: _Entrywise = np.frompyfunc(arb, 2, 1)  # from centres and radii
midpoints: _Entrywise = np.frompyfunc(arb.mid, 1, 1)
upper_sizes: _Entrywise = np.frompyfunc(arb.abs_upper, 1, 1)
least: _Entrywise = np.frompyfunc(arb.min, 2, 1)
rising: _Entrywise = np.frompyfunc(arb.rising, 2, 1)


def block(rows: Iterable[Sequence[arb]], width: int) -> Block:
    """Unlike `numpy.array`, this does not ask every entry whether it is itself a sequence."""
    return np.fromiter(chain.from_iterable(rows), object).reshape(-1, width)


def times(rows: Block, matrix: arb_mat) -> Block:
    """The matrix product."""
    size = matrix.nrows()
    return block(((arb_mat(1, size, row) * matrix).entries() for row in rows.tolist()), matrix.ncols())


def values_at(polynomials: Iterable[arb_poly], points: Block) -> Block:
    """Each polynomial at the points of its own row."""
    rows = (polynomial.evaluate(row, "iter") for polynomial, row in zip(polynomials, points.tolist()))
    return block(rows, points.shape[1])
