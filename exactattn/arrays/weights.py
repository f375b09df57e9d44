"""Softmax and log-sum-exp, on every kind of number. Faster evaluators must agree with these."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any

from flint import arb

from exactattn._watch import handed_out
from exactattn.arrays.array import Array, array, entrywise, from_grid, numbers_in
from exactattn.arrays.bases import Base, integer_exponent, read_base
from exactattn.arrays.duals import Dual, parts, top_level
from exactattn.arrays.entries import ONE, ZERO, are_rational, where
from exactattn.arrays.folds import FOLDS, total
from exactattn.arrays.grid import Grid, expression, lines, tabulate
from exactattn.arrays.indexing import with_axes_kept
from exactattn.arrays.infinity import MINUS_INFINITY, Masked, unmasked
from exactattn.arrays.lengths import is_selection, read_axes, require_positive
from exactattn.arrays.reading import read_grid
from exactattn.errors import InputError
from exactattn.expressions.nodes import entry, node
from exactattn.expressions.symbols import Condition, Symbol, call, lift
from exactattn.numbers import Ball, ExpNumber, Scalar, enclose, exp, log, to_arb, to_fraction, workprec
from exactattn.numbers.convert import height_bits, to_mpq
from exactattn.numbers.printing import sympy_number

_LONGEST_REMEMBERED = 16


def softmax(z: Any, base: Any = "e", *, axis: int | None = None) -> Array:
    """The weights p_i = base^z_i / Σ_j base^z_j along the last axis, or another: exact for rational scores.

    A score of -inf gets the weight 0.

    >>> print(softmax([1, 0, 0], 2))
    (1/2, 1/4, 1/4)
    >>> softmax([0, 1000])[0].ball(5)  # binary64 rounds this weight to zero
    [5.0760e-435 +/- 4.12e-440]
    """
    scores, radix = array(z, "z"), read_base(base)
    if axis is None and scores.ndim == 2 and not isinstance(z, Array | list | tuple) and 1 in scores.shape:
        scores = scores.ravel()  # Other libraries write a vector as one row or one column.
    return along(axis, scores, lambda rows: _weights(rows, radix))  # type: ignore[no-any-return]


def logsumexp(z: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """ln Σ e^z_i, over all entries or along an axis.

    >>> logsumexp([10**9, 10**9], keepdims=True) - 10**9
    ([0.69314718055994530941... +/- ...],)
    """
    scores = array(z, "z")
    axes = read_axes(axis, scores.ndim)
    result = scores.transpose([*(k for k in range(scores.ndim) if k not in axes), *axes])
    for _ in axes:
        result = _log_total(result)
    return handed_out(from_grid(with_axes_kept(read_grid(result), axes)) if keepdims else result)


def along(axis: int | None, scores: Array, on_rows: Callable[[Array], Any]) -> Any:
    """Apply to another axis a function that works along the last."""
    if axis is None or axis == -1:
        return on_rows(scores)
    return on_rows(scores.swapaxes(axis, -1)).swapaxes(axis, -1)


def _split(rows: Array, level: int) -> list[Any]:
    """The values and the slopes of dual numbers."""

    def part(which: int, score: Any) -> Any:
        seen, value = unmasked(score)
        return where(seen, parts(value, level)[which], ZERO if which else MINUS_INFINITY)

    return [entrywise(lambda score, which=which: part(which, score), rows) for which in (0, 1)]


def _level(source: Grid) -> int | None:
    return top_level([unmasked(score)[1] for score in source.samples()])


def _has_plain_rows(source: Grid, kinds: set[type]) -> bool:
    """Whether each row is a list in which it is known which scores are -inf."""
    if type(source) is not Grid:
        return False
    return Masked not in kinds or not any(type(unmasked(score)[0]) is Condition for score in source.entries)


def _weights(rows: Array, base: Base) -> Any:
    source = numbers_in(rows._grid)
    length, kinds = source.shape[-1], set(map(type, source.samples()))
    if length == 0:
        raise InputError("softmax needs at least one score")
    if (Dual in kinds or Masked in kinds) and (level := _level(source)) is not None:
        values, slopes = _split(rows, level)
        p = _weights(values, base)
        rates = p * (slopes - (p * slopes).sum(-1, keepdims=True)) * (1 if base == "e" else log(base))
        return entrywise(lambda value, slope: Dual(level, value, slope), p, rates)
    if _has_plain_rows(source, kinds):
        return Array.of(
            source.sizes, [p for line in lines(source, source.sizes[-1]) for p in _line(line, base)]
        )
    scores = from_grid(source) if base == "e" else from_grid(source) * call("log", base)
    if is_selection(length):
        require_positive(lift(length))
    if Masked in kinds or is_selection(length):
        terms = entrywise(exp, scores)
        return terms / terms.sum(-1, keepdims=True)
    vectors = tabulate(source.shape[:-1], lambda *at: node("softmax", expression(scores._grid, at)))
    return from_grid(tabulate(source.shape, lambda *at: Symbol(entry(vectors.at(*at[:-1]), lift(at[-1])))))


def _log_total(rows: Array) -> Any:
    source = numbers_in(rows._grid)
    length, kinds = source.shape[-1], set(map(type, source.samples()))
    if length == 0:
        raise InputError("logsumexp needs at least one score")
    if (level := _level(source)) is not None:
        values, slopes = _split(rows, level)
        rates = (_weights(values, "e") * slopes).sum(-1)
        return entrywise(lambda value, slope: Dual(level, value, slope), _log_total(values), rates)
    if _has_plain_rows(source, kinds):
        return from_grid(
            Grid(source.shape[:-1], tuple(map(_line_log_total, lines(source, source.sizes[-1]))))
        )
    if Masked in kinds or is_selection(length):
        return entrywise(log, entrywise(exp, rows).sum(-1))
    return from_grid(tabulate(source.shape[:-1], lambda *at: call("logsumexp", expression(source, at))))


def _line_log_total(scores: Sequence[Any]) -> Any:
    shown = [score for score in scores if type(score) is not Masked]
    if len(shown) <= 1:
        return shown[0] if shown else MINUS_INFINITY
    if Symbol in map(type, shown):
        return call("logsumexp", shown)
    if Ball in map(type, shown):  # It rises with every score, so the ends of the balls bound it.
        balls = list(map(enclose, shown))
        bits = max(ball._bits for ball in balls)
        with workprec(bits):
            ends = [(max(side), side) for side in zip(*(ball._ends() for ball in balls))]
            low, high = (top + sum(((x - top).exp() for x in side), arb(0)).log() for top, side in ends)
            return Ball._wrap(low.union(high), bits)
    top = _shift(shown)
    return top + log(total([exp(score - top) for score in shown]))


def _line(scores: Sequence[Any], base: Base) -> Sequence[Any]:
    """The weights of one row of scores."""
    kinds = set(map(type, scores))
    if Masked in kinds:
        shown = [score for score in scores if type(score) is not Masked]
        if not shown:
            raise InputError("softmax needs a score that is not -inf, and in one row all are hidden")
        weights = iter(_line(shown, base))
        return [ZERO if type(score) is Masked else next(weights) for score in scores]
    if len(scores) == 1:
        return (ONE,)
    if Symbol in kinds:
        vector = node(
            "softmax", lift([score if base == "e" else score * call("log", base) for score in scores])
        )
        return [Symbol(entry(vector, lift(k))) for k in range(len(scores))]
    if Ball in kinds and all(issubclass(kind, Fraction | ExpNumber | Ball) for kind in kinds):
        return _enclosed([score if base == "e" else score * log(base) for score in _centred(scores)])
    is_small = (
        are_rational(kinds) and len(scores) <= _LONGEST_REMEMBERED and max(map(height_bits, scores)) <= 64
    )
    if is_small and base == "e":
        return _remembered(tuple([score.as_integer_ratio() for score in scores]))
    return _normalised(scores, base)


@lru_cache(maxsize=1024)
def _remembered(ratios: tuple[tuple[int, int], ...]) -> tuple[Any, ...]:
    """A search over a grid meets the same few scores again and again."""
    return _normalised([Fraction(*ratio) for ratio in ratios], "e")


def _shift(scores: Sequence[Any]) -> Any:
    """What to take from every score, so that exact differences stay exact and no power is huge."""
    return FOLDS["max"](scores) if all(isinstance(x, Fraction | ExpNumber) for x in scores) else ZERO


def _normalised(scores: Sequence[Any], base: Base) -> tuple[Any, ...]:
    top = _shift(scores)
    terms = [_power(base, score - top) for score in scores]
    inverse = 1 / total(terms)
    return tuple([term * inverse for term in terms])


def _power(base: Base, exponent: Any) -> Any:
    if isinstance(base, str):
        return exp(exponent)
    if isinstance(exponent, Fraction):
        return to_fraction(to_mpq(base) ** integer_exponent(base, exponent))
    return exp(exponent * log(base)) if isinstance(exponent, Scalar) else sympy_number(base) ** exponent


def _centred(scores: Sequence[Any]) -> list[Any]:
    """Large exact scores keep their differences, if they are shifted before they are enclosed."""
    exact = [score for score in scores if type(score) is not Ball]
    top = FOLDS["max"](exact) if exact else ZERO
    return [score - top for score in scores]


def _enclosed(scores: Sequence[Any]) -> list[Ball]:
    """A weight rises with its own score and falls with every other, so the ends of the balls bound it."""
    bits = max(score._bits for score in scores if type(score) is Ball)
    ends = [
        (score if type(score) is Ball else Ball._wrap(to_arb(score, bits), bits))._ends() for score in scores
    ]
    top = max(high for _, high in ends)
    with workprec(bits + 16):
        lows, highs = ([(end - top).exp() for end in side] for side in zip(*ends))
        least, most = _shares(lows, highs, arb(0)), _shares(highs, lows, arb(1))
        return [Ball._wrap(low.union(high), bits, True) for low, high in zip(least, most)]


def _shares(own: list[arb], others: list[arb], unknown: arb) -> list[arb]:
    """own_i / (own_i + Σ_{j≠i} others_j), from running sums."""
    before = accumulate(others, initial=arb(0))
    after = list(accumulate(reversed(others), initial=arb(0)))[-2::-1]
    shares = (x / (x + left + right) for x, left, right in zip(own, before, after))
    return [share if share.is_finite() else unknown for share in shares]
