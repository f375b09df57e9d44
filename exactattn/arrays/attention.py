"""Attention at every position, with the variants that language models use."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from exactattn._limits import describe, whole
from exactattn.arrays.array import Array, array, entrywise, from_grid, tabulate
from exactattn.arrays.bases import read_base
from exactattn.arrays.entries import (
    TRUTH_TYPES,
    both,
    is_within,
    where,
)
from exactattn.arrays.grid import Grid, broadcast_at, mapped
from exactattn.arrays.infinity import MINUS_INFINITY
from exactattn.arrays.lengths import Position, Shape, check_fits, is_selection, length_text, mismatch, refuse
from exactattn.arrays.reading import is_nested, read_grid
from exactattn.arrays.weights import softmax
from exactattn.errors import InputError
from exactattn.expressions.symbols import is_symbolic
from exactattn.numbers import exp, log, scalar, tanh


def attend(
    Q: Any,
    K: Any,
    V: Any,
    mask: Any = None,
    base: Any = "e",
    *,
    scale: Any = 1,
    bias: Any = None,
    softcap: Any = None,
    sinks: Any = None,
    window: int | None = None,
) -> Array:
    """softmax(scale·Q Kᵀ) V, with one position in each row, and heads along an axis before that.

    With fewer key heads than query heads, query head h uses key head h // group. A score s is scaled,
    capped to softcap·tanh(s/softcap), shifted by `bias`, and then masked. `mask="causal"` lets query i see
    keys 0..i. In an explicit mask, as in PyTorch's `scaled_dot_product_attention`, True or 1 means that the
    query *may* see the key. With `window=w`, query i sees key j only if i − w < j ≤ i. `sinks` has one
    further score for each head, which takes weight and has no value.

    >>> print(attend([[0], [0]], [[1], [2]], [[2], [5]], mask="causal"))
    ((2,), (7/2,))
    """
    queries, keys, values = _read(Q, "Q"), _read(K, "K"), _read(V, "V")
    (*_, width), (*_, count, key_width), (*_, rows, _) = (x._grid.shape for x in (queries, keys, values))
    if width != key_width:
        problem = f"rows of Q have {length_text(width)} entries, but rows of K have {length_text(key_width)}"
        mismatch(problem, [width, key_width])
    if count != rows:
        mismatch(f"K has {length_text(count)} rows, but V has {length_text(rows)}", [count, rows])
    scores = queries @ _for_each_head(keys, queries, "K").mT
    if type(scale) is not int or scale != 1:
        scores = scores * scalar(scale, "scale")
    shape = scores._grid.shape
    if softcap is not None:
        cap = scalar(softcap, "softcap")
        if isinstance(cap, Fraction) and cap <= 0:
            raise InputError(f"softcap must be positive, not {describe(softcap)}")
        scores = cap * entrywise(tanh, scores / cap)
    if bias is not None:
        scores = scores + from_grid(_fitting(read_grid(bias, "bias"), shape, "bias"))
    if (seen := _visible(mask, window, shape, may_be_empty=sinks is not None)) is not None:
        scores = from_grid(mapped(lambda see, score: where(see, score, MINUS_INFINITY), seen, scores._grid))
    weights = softmax(scores, base) if sinks is None else _with_sinks(scores, sinks, base)
    return weights @ _for_each_head(values, queries, "V")  # type: ignore[no-any-return]


def _read(values: Any, name: str) -> Array:
    result = array(values, name)
    if 0 in result._grid.shape:
        raise InputError(f"{name} is empty")
    if result.ndim < 2:
        raise InputError(f"{name} must be a matrix with a row for each position, not a vector")
    return result


def _for_each_head(keys: Array, queries: Array, name: str) -> Any:
    if keys.ndim < 3 or queries.ndim < 3:
        return keys
    own, wanted = keys._grid.shape[-3], queries._grid.shape[-3]
    if own in (1, wanted):
        return keys
    if not (isinstance(own, int) and isinstance(wanted, int)) or wanted % own:
        problem = (
            f"Q has {length_text(wanted)} heads, which is no multiple of the {length_text(own)} in {name}"
        )
        mismatch(problem, [own, wanted])
    return keys[..., [head // (wanted // own) for head in range(wanted)], :, :]


def _fitting(given: Grid, shape: Shape, name: str) -> Grid:
    check_fits(given.shape, shape, name)
    return given


def _visible(mask: Any, window: Any, shape: Shape, *, may_be_empty: bool) -> Grid | None:
    is_causal = isinstance(mask, str)
    if is_causal and mask != "causal":
        raise InputError(f'mask must be None, "causal" or a matrix of truth values, not {describe(mask)}')
    seen = None if mask is None or is_causal else _read_mask(mask, shape)
    if is_causal or window is not None:
        if any(map(is_selection, shape)):
            mismatch("a causal mask or a window needs whole arrays, not what a mask selects", shape)
        width = None if window is None else whole(window, "window", least=1)

        def sees(i: Position, j: Position) -> Any:
            return both(is_within(j, i), width is None or is_within(i, j, width - 1))

        band = tabulate(shape[-2:], sees)._grid
        seen = band if seen is None else mapped(both, seen, band)
    if type(seen) is Grid and not may_be_empty and not (is_causal and window is None):
        rows = from_grid(seen).any(-1)._grid
        for place, sees_a_key in zip(np.ndindex(rows.sizes), rows.entries):
            if sees_a_key is False:
                name = f"mask{list(place)}" if window is None else "the window, with the mask,"
                raise InputError(
                    f"{name} hides every key from query {place[-1]}; True means that a query may attend"
                )
    return seen


def _read_mask(mask: Any, shape: Shape) -> Grid:
    if _holds_floats(mask):
        raise InputError("mask must hold True (may attend) or False; pass additive masks as bias=")
    given = array(mask, "mask")._grid
    if len(given.shape) < 2 or any(n not in (1, wanted) for n, wanted in zip(given.shape[-2:], shape[-2:])):
        rows, columns = map(length_text, shape[-2:])
        problem = f"the mask must have {rows} rows of {columns} entries: one for each query and key"
        mismatch(problem, given.shape + shape)

    def read(entry: Any) -> Any:
        if type(entry) in TRUTH_TYPES:
            return entry
        if is_symbolic(entry):
            refuse("a mask of symbols must hold comparisons, such as z > 0", entry.node)
        if not (isinstance(entry, Fraction) and entry in (0, 1)):
            raise InputError("mask must hold True (may attend) or False; pass additive masks as bias=")
        return entry == 1

    return mapped(read, _fitting(given, shape, "mask"))


def _holds_floats(mask: Any) -> bool:
    """PyTorch adds a mask of floats to the scores, so reading 0.0 as "hidden" would reverse its meaning."""
    if isinstance(mask, list | tuple):
        return any(map(_holds_floats, mask))
    if isinstance(mask, Array):
        return False
    return isinstance(mask, float) or "float" in str(getattr(mask, "dtype", "") if is_nested(mask) else "")


def _with_sinks(scores: Array, sinks: Any, base: Any) -> Any:
    given = _fitting(read_grid(sinks, "sinks"), scores._grid.shape[:-2], "sinks")
    *outer, count = scores._grid.shape

    def sink(*positions: Position) -> Any:
        return broadcast_at(given, positions[: len(outer) - 1])

    if isinstance(count, int):
        row = tabulate(
            (*outer, count + 1), lambda *at: sink(*at) if at[-1] == count else scores._grid.at(*at)
        )
        return softmax(row, base)[..., :count]
    rate = 1 if read_base(base) == "e" else log(base)
    terms = entrywise(exp, scores * rate)
    return terms / (terms.sum(-1, keepdims=True) + entrywise(exp, tabulate((*outer, 1), sink) * rate))
