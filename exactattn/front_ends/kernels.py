"""Arithmetic on arrays of entries, for both front ends.

The library's exact NumPy does the work on real numbers. This adds what floats have besides: infinities fold
away, and NaN spreads, so that it is an error only if it reaches the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from typing import Any

import numpy as np
from flint import arb_mat

from exactattn._watch import is_traced
from exactattn.arrays import Array
from exactattn.arrays.as_numpy.dispatch import FUNCTIONS, run
from exactattn.arrays.entries import ONE, ZERO
from exactattn.arrays.folds import FOLDS
from exactattn.expressions.symbols import Condition, Symbol
from exactattn.front_ends.entries import (
    CONSTANT_TYPES,
    Buried,
    Entries,
    Given,
    as_data,
    exact,
    filled,
    from_array,
    is_buried,
    is_finite,
    objects,
    plain,
    to_array,
)
from exactattn.front_ends.notes import note_nan, notes, refuse
from exactattn.numbers import Ball, to_arb, workprec
from exactattn.numbers.claim_numbers import Rational
from exactattn.numbers.precision import bits_for

_AT_INFINITY = {"expit": (0.0, 1.0), "erf": (-1.0, 1.0), "log_expit": (-math.inf, 0.0)}
_AT_TIES = dict.fromkeys(("less", "greater", "not_equal"), False)
_AT_TIES |= dict.fromkeys(("less_equal", "greater_equal", "equal"), True)
_PRODUCTS = {"matmul", "einsum", "dot", "tensordot", "inner", "outer"}
_LEAST_SCALE = Fraction(1, 2**16)  # by which a buried score may be multiplied, and stay buried
_PLAIN_TYPES = {*CONSTANT_TYPES, Given, Fraction, Rational}
_ORDINARY = object()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def entrywise(name: str, *operands: Any) -> Entries:
    """NumPy's or SciPy's universal function of this name."""
    if name not in FUNCTIONS:
        refuse(f"np.{name} has no exact version here")
    arrays = np.broadcast_arrays(*(as_data(objects(operand)) for operand in operands))
    rows = list(zip(*(array.flat for array in arrays)))
    results = [_exceptional(name, row) for row in rows]
    if places := [k for k, result in enumerate(results) if result is _ORDINARY]:
        columns = [Array.of([len(places)], map(exact, part)) for part in zip(*(rows[k] for k in places))]
        for k, value in zip(places, from_array(FUNCTIONS[name](*columns))):
            results[k] = Buried(exact(value)) if _stays_buried(name, rows[k]) else value
    return filled(arrays[0].shape, results)


add, subtract, multiply, divide, power = (
    partial(entrywise, name) for name in ("add", "subtract", "multiply", "divide", "power")
)


def _is_zero(entry: Any) -> bool:
    return bool(entry._arb.is_zero()) if type(entry) is Ball else _known(entry) == 0


def _are_one(first: Any, second: Any) -> bool:
    if type(first) is Symbol and type(second) is Symbol:
        return first.node is second.node
    return first is second and is_finite(first)


def greatest(balls: Sequence[Ball]) -> Any:
    """The very member, if one leads, so that it can later be told equal to itself."""
    leader = max(balls, key=lambda ball: ball._arb.mid())
    return leader if all(x is leader or x._arb <= leader._arb for x in balls) else FOLDS["max"](balls)


def _exceptional(name: str, row: tuple[Any, ...]) -> Any:
    """The result, unless it is that of real numbers."""
    if name in _AT_TIES and _are_one(*row):  # Balls could not tell.
        return _AT_TIES[name]
    is_squaring = name == "square" or (name == "power" and _known(row[1]) == 2)
    if is_squaring and type(row[0]) is Symbol and row[0].node.op == "sqrt":  # the square of a norm
        return Symbol(row[0].node.args[0])
    if name in ("exp", "exp2") and is_buried(row[0]):
        return _folded(ZERO)
    if name == "logaddexp" and all(map(is_finite, row)) and is_buried(row[0]) != is_buried(row[1]):
        return _folded(row[is_buried(row[0])])
    is_pole = name in ("divide", "reciprocal", "log", "log2") and _is_zero(row[-1])
    if all(map(is_finite, row)) and not is_pole:
        return _ORDINARY
    result = _beyond_the_reals(name, row)
    if type(result) is float and math.isnan(result):
        note_nan()
    # What comes of data must not pass for a constant, with which floats would go on to compute.
    return (
        exact(result) if type(result) is float and math.isfinite(result) and not is_buried(result) else result
    )


def _beyond_the_reals(name: str, row: tuple[Any, ...]) -> Any:
    if name in _AT_INFINITY:
        return row[0] if math.isnan(row[0]) else _AT_INFINITY[name][row[0] > 0]
    if not hasattr(np, name):
        refuse(f"{name} of an infinity has no exact version here")
    floats = [0.0 if _is_zero(x) else float(x) if type(x) in CONSTANT_TYPES else None for x in row]
    with np.errstate(all="ignore"):
        results = [
            getattr(np, name)(*(x if x is not None else c for x in floats)).item() for c in (-2.0, 0.0, 2.0)
        ]
    if results[0] == results[1] == results[2]:
        return results[0]
    if results == [-2.0, 0.0, 2.0]:  # such as max(−∞, x)
        return row[floats.index(None)]
    if name in ("multiply", "divide") and not any(x is not None and math.isnan(x) for x in floats):
        other = row[floats.index(None)]
        return results[2 if is_less(0.0, other) else 0 if is_less(other, 0.0) else 1]
    return math.nan


def _known(entry: Any) -> Any:
    return entry if type(entry) in _PLAIN_TYPES else None


def _folded(result: Any) -> Any:
    notes.get().has_folded = True
    return result


def _stays_buried(name: str, row: tuple[Any, ...]) -> bool:
    if not any(buried := list(map(is_buried, row))):
        return False
    if name in ("multiply", "divide"):
        factor = _known(row[buried[0]])
        is_mild = factor is not None and _LEAST_SCALE <= factor <= 1 / _LEAST_SCALE
        return is_mild and (buried[0] or name == "multiply")
    if name == "add":  # Adding finfo.max would dig it out again.
        return not any(type(x) is float and is_buried(-x) for x in row)
    return {"subtract": buried == [True, False], "maximum": all(buried), "minimum": True}.get(name, False)


def is_less(first: Any, second: Any) -> bool:
    """On symbols this forks the trace."""
    return bool(entrywise("less", filled((), [first]), filled((), [second]))[()])


def where(condition: Any, first: Any, second: Any) -> Entries:
    def chosen(test: Any, yes: Any, no: Any) -> Any:
        if type(test) in CONSTANT_TYPES or not all(is_finite(x) and not is_buried(x) for x in (yes, no)):
            return yes if decided(test) else no
        return from_array(run("where", [exact(test), exact(yes), exact(no)], {}))[()]

    arrays = np.broadcast_arrays(*map(objects, (condition, first, second)))
    return filled(arrays[0].shape, list(map(chosen, *(array.flat for array in arrays))))


def decided(entry: Any) -> bool:
    """The truth value of an entry. On symbols this forks the trace."""
    return bool(entry) if type(entry) in CONSTANT_TYPES | {Condition} else bool(exact(entry) != 0)


def clipped(x: Any, low: Any = None, high: Any = None) -> Entries:
    raised = objects(x) if low is None else entrywise("maximum", x, low)
    return raised if high is None else entrywise("minimum", raised, high)


def without_nan(x: Any, nan: Any, above: Any, below: Any) -> Entries:
    entries = objects(x)
    flat = (e if is_finite(e) else nan if math.isnan(e) else above if e > 0 else below for e in entries.flat)
    return filled(entries.shape, flat)


def _fold(op: str, line: Sequence[Any]) -> Any:
    if op in ("all", "any"):
        return plain(FOLDS[op]([exact(x) if is_finite(x) else True for x in line]))
    finite = list(filter(is_finite, line))
    result = [x for x in line if not is_finite(x)]
    if finite or not result:
        numbers = list(map(exact, finite))
        value = plain((greatest if op == "max" and set(map(type, numbers)) == {Ball} else FOLDS[op])(numbers))
        is_deep = op != "prod" and (all if op == "max" else any)(map(is_buried, finite))
        result.append(Buried(exact(value)) if is_deep else value)
    name = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}[op]
    return reduce(lambda later, infinite: _exceptional(name, (infinite, later)), reversed(result))


def _seen(line: Sequence[Any]) -> list[int] | None:
    """The places of the scores that a softmax weighs, or None if it gives NaN."""
    places = [k for k, x in enumerate(line) if is_finite(x)]
    if any(not is_finite(x) and x != -math.inf for x in line):
        return None
    shallow = [k for k in places if not is_buried(line[k])]
    return _folded(shallow) if 0 < len(shallow) < len(places) else places


def _softmax(line: Sequence[Any]) -> list[Any]:
    if not (places := _seen(line)):
        note_nan()
        return [math.nan] * len(line)
    if len(places) == 1:
        return [ONE if k in places else ZERO for k in range(len(line))]
    scores = Array.of([len(places)], [exact(line[k]) for k in places])
    weights = dict(zip(places, from_array(run("special.softmax", [scores], {}))))
    return [weights.get(k, ZERO) for k in range(len(line))]


def _logsumexp(line: Sequence[Any]) -> Any:
    if not (places := _seen(line)):
        return _fold("max", line)
    scores = Array.of([len(places)], [exact(line[k]) for k in places])
    value = from_array(run("special.logsumexp", [scores], {}))[()]
    return Buried(exact(value)) if is_buried(line[places[0]]) else value


def order(line: Sequence[Any], descending: bool = False) -> list[int]:
    """The places from the least entry to the greatest, or the other way. Of equal ones the first is first."""

    def compared(i: int, k: int) -> int:
        return -1 if (is_less(line[k], line[i]) if descending else is_less(line[i], line[k])) else 0

    return sorted(range(len(line)), key=cmp_to_key(compared))


def best_place(line: Sequence[Any], largest: bool) -> int:
    best = 0
    for k in range(1, len(line)):
        if is_less(line[best], line[k]) if largest else is_less(line[k], line[best]):
            best = k
    return best


_REDUCTIONS: dict[str, Callable[[Sequence[Any]], Any]] = {
    **{op: partial(_fold, op) for op in FOLDS},
    "logsumexp": _logsumexp,
    "argmax": partial(best_place, largest=True),
    "argmin": partial(best_place, largest=False),
}


def reduced(op: str | Callable[[Any], Any], x: Any, axis: Any = None, keepdims: bool = False) -> Entries:
    entries = as_data(objects(x))
    if op == "mean":
        sums = reduced("sum", entries, axis, keepdims)
        return divide(sums, entries.size // max(sums.size, 1))
    axes = _axes(axis, entries.ndim)
    kept = [k for k in range(entries.ndim) if k not in axes]
    shape, length = [entries.shape[k] for k in kept], math.prod(entries.shape[k] for k in axes)
    lines = entries.transpose([*kept, *axes]).reshape(math.prod(shape), length)
    function = _REDUCTIONS[op] if isinstance(op, str) else op
    result = filled(shape, [function(list(line)) for line in lines])
    return np.expand_dims(result, axes) if keepdims else result


def _axes(axis: Any, rank: int) -> tuple[int, ...]:
    if axis is None or not rank:
        return tuple(range(rank))
    return tuple(sorted(np.lib.array_utils.normalize_axis_tuple(axis, rank)))


def along(function: Callable[[list[Any]], Sequence[Any]], x: Any, axis: int | None) -> Entries:
    """Replace each line along the axis, or else the whole array, by as many entries."""
    entries = as_data(objects(x))
    if axis is None or not entries.ndim:
        return filled(entries.shape, function(list(entries.flat)))
    rows = np.moveaxis(entries, axis, -1)
    flat = [entry for place in np.ndindex(rows.shape[:-1]) for entry in function(list(rows[place]))]
    return np.moveaxis(filled(rows.shape, flat), -1, axis)


softmax = partial(along, _softmax)


def log_softmax(x: Any, axis: int | None) -> Entries:
    return subtract(x, reduced("logsumexp", x, axis, keepdims=True))


def running(op: str, x: Any, axis: int) -> Entries:
    """The reduction of each beginning of a line."""
    return along(lambda line: [_REDUCTIONS[op](line[: k + 1]) for k in range(len(line))], x, axis)


def matmul(left: Any, right: Any) -> Entries:
    a, b = objects(left), objects(right)
    if is_traced() or min(a.ndim, b.ndim) < 2 or a.shape[-1] != b.shape[-2] or not (a.size and b.size):
        return by_name("matmul", [a, b], {})
    if not all(all(map(is_finite, x.flat)) for x in (a, b)):
        return by_name("matmul", [a, b], {})
    bits, batch = bits_for(None), np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    first, second = (np.broadcast_to(_matrices(as_data(x), bits), batch).ravel() for x in (a, b))
    with workprec(bits):
        flat = [plain(Ball._wrap(x, bits)) for p, q in zip(first, second) for x in (p * q).entries()]
    return filled((*batch, a.shape[-2], b.shape[-1]), flat)


def _matrices(entries: Entries, bits: int) -> Entries:
    def matrix(rows: Entries) -> arb_mat:
        flat = [x if type(x) is Given else to_arb(exact(x) + 0, bits) for x in rows.flat]
        return arb_mat(len(rows), rows.shape[1], flat)

    batch = entries.shape[:-2]
    return filled(batch, [matrix(entries[place]) for place in np.ndindex(batch)])


def by_name(name: str, args: Sequence[Any], options: dict[str, Any]) -> Entries:
    """Any function of the library's exact NumPy. Arrays of entries are among the `args`."""
    if name not in FUNCTIONS:
        refuse(f"np.{name} has no exact version here")

    def converted(convert: Callable[[Entries], Any]) -> list[Any]:
        return [convert(x) if isinstance(x, np.ndarray) else x for x in args]

    if all(all(map(is_finite, x.flat)) for x in args if isinstance(x, np.ndarray)):
        return from_array(run(name, converted(to_array), options))
    if name not in _PRODUCTS:
        refuse(f"np.{name} of an infinity or NaN has no exact version here")
    note_nan()
    marks = converted(
        lambda x: filled(x.shape, (1.0 if is_finite(e) else math.nan for e in x.flat)).astype(float)
    )
    result = by_name(name, converted(lambda x: without_nan(x, 0.0, 0.0, 0.0)), options)
    return where(np.isnan(getattr(np, name)(*marks, **options)), math.nan, result)
