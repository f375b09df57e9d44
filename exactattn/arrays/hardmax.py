"""Hard attention, with its three rules for ties."""

from typing import Any

from exactattn._limits import describe
from exactattn.arrays.array import Array, array, entrywise, from_grid
from exactattn.arrays.entries import is_within, plain_truth
from exactattn.arrays.grid import Grid, lines, mapped, tabulate
from exactattn.arrays.infinity import finite
from exactattn.arrays.weights import along
from exactattn.errors import InputError


def hardmax(z: Any, ties: str = "average", *, axis: int = -1) -> Array:
    """All the weight on the largest score. Tied scores share it, or the "left" or "right" one takes it.

    >>> print(hardmax([3, 1, 3]), hardmax([3, 1, 3], ties="right"))
    (1/2, 0, 1/2) (0, 0, 1)
    """
    if ties not in ("average", "left", "right"):
        raise InputError(f'ties must be "average", "left" or "right", not {describe(ties)}')

    def weights(rows: Array) -> Any:
        best = _winners(rows, ties)
        return best / best.sum(-1, keepdims=True) if ties == "average" else +best

    return along(axis, array(z, "z"), weights)  # type: ignore[no-any-return]


def _winners(rows: Array, ties: str) -> Any:
    """The mask of the largest entries along the last axis: all of them, or the "left" or "right" one."""
    top = entrywise(finite, rows.max(-1, keepdims=True))
    tied = mapped(lambda x, y: x is y or plain_truth(x >= y), rows._grid, top._grid)
    best, length = from_grid(tied), tied.shape[-1]
    if ties == "average":
        return best
    if type(tied) is Grid and set(map(type, tied.entries)) == {bool}:  # One pass serves, for known values.
        places = range(tied.sizes[-1])
        order = places if ties == "left" else places[::-1]
        firsts = [next(k for k in order if line[k]) for line in lines(tied, len(places))]
        return Array.of(tied.sizes, [k == first for first in firsts for k in places])
    before = from_grid(tabulate((length, length), lambda i, j: is_within(j, i, -1)))
    return best & ~(best[..., None, :] & (before if ties == "left" else before.T)).any(-1)
