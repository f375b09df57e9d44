"""The normalized entropy of whole heads: exact rows one by one, arrays of floats in bulk."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import MAX_LENGTH, describe, whole
from exactattn.attention_entropy.rounding import read_format, refuse_sum, tolerance
from exactattn.attention_entropy.row_entropy import distribution, entropy_of
from exactattn.errors import InputError
from exactattn.numbers import Ball, minimum
from exactattn.numbers.reading import items

Floats = NDArray[np.float64]
REDUCTIONS = ("min", "mean")

_LN2 = 0.6931471805599453
_SERIES = [2 / (2 * power + 1) for power in reversed(range(11))]


def head_entropy(
    attention: Any,
    *,
    reduce: str = "min",
    last: int | None = None,
    causal: bool = True,
    precision: str | None = None,
    digits: int | None = None,
) -> Any:
    """The least normalized entropy among a head's rows, as in the paper's code, or their "mean".

    `attention` has queries and keys on its last two axes, such as layers × heads × T × T. With fewer
    queries than keys, they are the last ones. A causal row is normalized by the keys that it can see, and
    exact rows may stop there. Rows with one key are left out, and `last` keeps only the last so many.

    Exact rows give a Fraction or a Ball, as `entropy` does. Arrays of floats give Balls, of radius about
    2·10⁻¹⁵·(T + 32) unless `digits` is given, in an array over the leading axes.

    >>> head_entropy([[1], ["1/2", "1/2"], [0, 1, 0], ["1/2", "1/2", 0, 0]], reduce="mean")
    Fraction(1, 2)
    """
    if not isinstance(reduce, str) or reduce not in REDUCTIONS:
        raise InputError(f'reduce must be "min" or "mean", not {describe(reduce)}')
    last = None if last is None else whole(last, "last", least=1)
    if read_format(None, attention) != "exact" and digits is None:
        entropies = checked_entropies(attention, "attention", last=last, causal=causal, precision=precision)
        radius = error_bound(max(attention.shape[-2:]))
        return np.frompyfunc(lambda value: _ball(value, radius), 1, 1)(getattr(entropies, reduce)(axis=-1))
    members = items(attention, "attention", "rows")
    stored = read_format(precision, attention)
    precision = precision if stored == "exact" else stored
    if _is_stack(members):
        options: dict[str, Any] = {"last": last, "causal": causal, "precision": precision, "digits": digits}
        return np.array([head_entropy(member, reduce=reduce, **options) for member in members], dtype=object)
    values = [entropy_of(row, digits) for row in _exact_rows(members, last, causal, precision)]
    return minimum(values) if reduce == "min" else sum(values, Fraction(0)) / len(values)


def _is_stack(members: list[Any]) -> bool:
    """Whether the members are matrices rather than rows."""
    first = items(members[0], "attention[0]", "weights") if members else []
    return bool(first) and (isinstance(first[0], list | tuple) or getattr(first[0], "ndim", 0) > 0)


def _exact_rows(members: list[Any], last: int | None, causal: bool, precision: str | None) -> list[Any]:
    rows = [distribution(row, f"attention[{index}]", precision) for index, row in enumerate(members)]
    width = len(rows[-1]) if rows else 0
    keys = _key_counts(len(rows), width, causal, "attention")
    for index, (row, seen) in enumerate(zip(rows, keys)):
        if len(row) not in (seen, width):
            raise InputError(f"attention[{index}] has {len(row)} weights, but its query sees {seen} keys")
        if not all(0 in p if isinstance(p, Ball) else p == 0 for p in row[seen:]):
            raise InputError(_sees_ahead(f"attention[{index}]"))
    return [row[:seen] for row, seen in zip(rows, keys)][-_scored(keys, last, "attention") :]


def checked_entropies(
    attention: Any, name: str, *, last: int | None = None, causal: bool = True, precision: str | None = None
) -> Floats:
    """`row_entropies` of the scored rows of an array or tensor, after checking that they are attention."""
    stored = read_format(precision, attention)
    if hasattr(attention, "detach"):  # a tensor, perhaps in a format that NumPy lacks
        attention = attention.detach().cpu().double().numpy()
    weights = np.asarray(attention)
    if weights.ndim < 2 or not weights.size or not np.can_cast(weights.dtype, float):
        raise InputError(
            f"{name} must hold floats of at most 64 bits, with axes for queries and keys; it has shape "
            f"{weights.shape} and type {weights.dtype}"
        )
    height, width = weights.shape[-2:]
    keys = _key_counts(height, whole(width, "the number of keys", most=MAX_LENGTH), causal, name)
    scored = slice(-_scored(keys, last, name), None)
    entropies = np.empty((*weights.shape[:-2], len(keys[scored])))
    for head in np.ndindex(weights.shape[:-2]):
        rows = weights[head].astype(float)
        _check_rows(rows, keys, stored, f"{name}[{''.join(f'{index}, ' for index in head)}")
        entropies[head] = row_entropies(rows[scored], keys[scored])
    return entropies


def _key_counts(height: int, width: int, causal: bool, name: str) -> NDArray[np.int64]:
    if causal and height > width:
        raise InputError(f"{name} has {height} queries but only {width} keys, so it is not causal")
    return np.arange(width - height + 1, width + 1) if causal else np.full(height, width)


def _scored(keys: NDArray[np.int64], last: int | None, name: str) -> int:
    """How many rows, counted from the end, are scored."""
    available = int((keys > 1).sum())
    if available < (last or 1):
        raise InputError(f"{name} has {available} rows with two or more keys, and {last or 1} must be scored")
    return last or available


def _check_rows(rows: Floats, keys: NDArray[np.int64], stored: str, prefix: str) -> None:
    for row in np.flatnonzero(~(np.isfinite(rows) & (rows >= 0)).all(axis=1)):
        raise InputError(f"{prefix}{row}] has a weight that is negative or not finite")
    with np.errstate(over="ignore"):
        totals = rows.sum(axis=1)
    for row in np.flatnonzero(abs(totals - 1) > tolerance(stored, keys)):
        refuse_sum(f"{prefix}{row}]", f"{totals[row]:.17g}", totals[row] - 1, stored, keys[row])
    for row in np.flatnonzero(((np.arange(rows.shape[1]) >= keys[:, None]) & (rows > 0)).any(axis=1)):
        raise InputError(_sees_ahead(f"{prefix}{row}]"))


def _sees_ahead(row: str) -> str:
    return f"{row} gives weight to a later position; if the model is bidirectional, say that it is not causal"


def row_entropies(rows: Floats, keys: NDArray[np.int64]) -> Floats:
    """(ln S − Σ p ln p / S) / ln(keys) along the last axis, where S = Σ p; within `error_bound`."""
    totals = rows.sum(axis=-1)
    nats = _log(totals) - (rows * _log(rows)).sum(axis=-1) / totals
    entropies: Floats = np.clip(nats / _log(keys.astype(float)), 0, 1)
    return entropies


def error_bound(size: int) -> Fraction:
    """A bound on the rounding error of `row_entropies`, and of their mean, for at most T keys and rows.

    With u = 2⁻⁵³, `_log` errs by at most 8u(1 + |ln p|), and a sum of T terms of one sign by Tu of itself.
    As Σ p|ln p| ≤ S(ln T + |ln S|) and |ln S| < 0.25, an entropy errs by less than (5T + 100)u, and a mean
    adds at most Tu.
    """
    return Fraction(size + 32, 2**49)


def _log(x: Floats) -> Floats:
    """ln x by + − × ÷ alone, as these round correctly and a platform's log promises nothing. Finite at 0."""
    fraction, exponent = np.frexp(x)
    low = fraction < math.sqrt(0.5)
    fraction *= 1 + low
    ratio = (fraction - 1) / (fraction + 1)  # below 0.172 in size, so the series errs by less than 10⁻¹⁸
    square, series = ratio * ratio, np.zeros_like(ratio)
    for coefficient in _SERIES:
        series *= square
        series += coefficient
    logarithm: Floats = (exponent - low) * _LN2 + ratio * series
    return logarithm


def _ball(value: float, radius: Fraction) -> Ball:
    return Ball.between(max(Fraction(0), Fraction(value) - radius), Fraction(value) + radius)
