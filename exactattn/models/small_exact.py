"""A fast path for small rational models in base e. It repeats the definition of attention, in plain integers.

At these sizes, building flint matrices or Fractions costs more than the arithmetic does, and plain loops
beat `sum` and `map`.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from math import lcm
from typing import Any

from gmpy2 import mpq

from exactattn.arrays import Array
from exactattn.numbers.convert import to_mpq
from exactattn.numbers.expnumber import Ratio, from_ratios, from_reduced_ratios
from exactattn.numbers.expsums import ONE

_MOST_DIM, _MOST_TOKENS = 8, 64
_MOST_BITS = 4096  # leaves the size limits to the general path
_ROW_TYPES = {list, tuple}
_ZERO, _UNIT = ONE[0]


class SmallEvaluator:
    """Gives None for a model or an input that is not small, plain and rational."""

    __slots__ = ("_constant", "_dim", "_scale", "_weights")

    def __init__(self, heads: Sequence[Any], dim: int, base: Any, constant: Any) -> None:
        self._dim, self._scale = dim, 0
        if dim > _MOST_DIM or type(base) is not str or type(constant) is not Fraction:
            return
        self._constant = ((ONE, ((_ZERO, to_mpq(constant)),)),) if constant else ()
        entries: list[Any] = []
        for head in heads:
            W = head._weights if type(head._weights) is Array else head.W  # spares the cached property
            entries += W._grid.entries + head.b._grid.entries + head.v._grid.entries
        if set(map(type, entries)) == {Fraction}:
            self._weights, self._scale = _over_one_denominator(entries)

    def __call__(self, X: Any) -> Any:
        scale, dim, unit = self._scale, self._dim, 1
        if not scale or type(X) not in _ROW_TYPES or not 0 < len(X) <= _MOST_TOKENS:
            return None
        for row in X:
            if type(row) not in _ROW_TYPES or len(row) != dim:
                return None
        for entry in chain(*X):
            if type(entry) is not int or entry.bit_length() > _MOST_BITS:
                X, unit = self._fractional(X)
                break
        if not unit:
            return None
        ratios: list[Ratio] = [*self._constant]
        weights, query, axes = self._weights, X[-1], range(dim)
        total_drift, all_drift, at = 0, True, 0
        while at < len(weights):  # over the heads, each laid out as W by rows, then b, then v
            direction, scores = [], []
            for _ in axes:
                total = 0
                for coordinate in query:
                    total += weights[at] * coordinate
                    at += 1
                direction.append(total)
            for i in axes:
                direction[i] += weights[at + i] * unit
            v, at = weights[at + dim : at + 2 * dim], at + 2 * dim
            for x in X:
                logit = value = 0
                for i in axes:
                    logit += x[i] * direction[i]
                    value += x[i] * v[i]
                scores.append((logit, value))
            ratio, drift = _head_output(scores, scale * unit * unit, scale * unit)
            ratios.append(ratio)
            total_drift, all_drift = total_drift + drift, all_drift and drift
        # By Lindemann's theorem an output is rational only if it is the same in every base.
        if total_drift and all_drift:
            return from_reduced_ratios(ratios)
        return from_ratios(ratios, irrational=bool(total_drift))

    def _fractional(self, X: Any) -> tuple[list[tuple[int, ...]], int]:
        entries = list(chain(*X))
        # A Fraction built from NumPy integers keeps them, and would overflow.
        if not all(
            type(x) in (int, Fraction) and type(x.numerator) is type(x.denominator) is int for x in entries
        ):
            return [], 0
        numerators, unit = _over_one_denominator([Fraction(x) if type(x) is int else x for x in entries])
        return list(zip(*[iter(numerators)] * self._dim)), unit


def _over_one_denominator(fractions: list[Any]) -> tuple[list[int], int]:
    """The numerators and their denominator, which is 0 if the numbers are too long."""
    bottoms = {each._denominator for each in fractions}  # The public names are slow properties.
    if max(bottoms) >> _MOST_BITS or (common := lcm(*bottoms)) >> _MOST_BITS:
        return [], 0
    numerators = [each._numerator * (common // each._denominator) for each in fractions]
    return ([], 0) if sum(map(abs, numerators)) >> _MOST_BITS else (numerators, common)


def _head_output(scores: list[tuple[int, int]], logit_unit: int, value_unit: int) -> tuple[Ratio, Any]:
    """A head's output from its tokens' (logit, value), and its drift from base 1 to an infinite base."""
    scores.sort(reverse=True)
    largest, leading = previous, total = scores[0]
    bottom, top = [ONE[0]], [(_ZERO, mpq(leading, value_unit))] if leading else []
    for logit, value in scores[1:]:
        if logit == previous:
            return _output_with_ties(scores, logit_unit, value_unit)
        exponent, previous, total = mpq(logit - largest, logit_unit), logit, total + value
        bottom.append((exponent, _UNIT))
        if value:
            top.append((exponent, mpq(value, value_unit)))
    return (tuple(bottom), tuple(top)), leading * len(scores) - total


def _output_with_ties(scores: list[tuple[int, int]], logit_unit: int, value_unit: int) -> tuple[Ratio, mpq]:
    groups: dict[int, tuple[int, int]] = {}  # for each logit, its tokens' number and total value
    total = 0
    for logit, value in scores:
        count, mass = groups.get(logit, (0, 0))
        groups[logit], total = (count + 1, mass + value), total + value
    largest = scores[0][0]
    ties, leading = groups[largest]
    bottom, top = [], []
    for logit, (count, mass) in groups.items():
        exponent = mpq(logit - largest, logit_unit)
        bottom.append((exponent, mpq(count, ties)))
        if mass:
            top.append((exponent, mpq(mass, ties * value_unit)))
    return (tuple(bottom), tuple(top)), mpq(leading * len(scores) - total * ties, ties)
