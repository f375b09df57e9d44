"""A fast path for small rational models in base e. It repeats the definition of attention, in plain integers.

At these sizes, building flint matrices or Fractions costs more than the arithmetic does.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, repeat
from math import lcm
from operator import floordiv, mul
from typing import Any

from gmpy2 import mpq

from exactattn.arrays import Array
from exactattn.numbers.convert import to_mpq
from exactattn.numbers.expnumber import Ratio, from_ratios, from_reduced_ratios
from exactattn.numbers.expsums import ONE

_MOST_DIM, _MOST_TOKENS = 8, 64
_LARGEST = 2**4096  # leaves the size limits to the general path
_ROW_TYPES = {list, tuple}


class SmallEvaluator:
    """Gives None for a model or an input that is not small, plain and rational."""

    def __init__(self, heads: Sequence[Any], dim: int, base: Any, constant: Any) -> None:
        self._dim, self._constant, self._scale = dim, constant, 0
        if dim > _MOST_DIM or type(base) is not str or type(constant) is not Fraction:
            return
        entries: list[Any] = []
        for head in heads:
            W = (
                head._weights if type(head._weights) is Array else head.W
            )  # A cached property is slow at first.
            entries += W._grid.entries + head.v._grid.entries + head.b._grid.entries
        if set(map(type, entries)) == {Fraction}:
            rows, self._scale = _over_one_denominator(entries, dim)
            self._heads = [
                (rows[i : i + dim], rows[i + dim], rows[i + dim + 1]) for i in range(0, len(rows), dim + 2)
            ]

    def __call__(self, X: Any) -> Any:
        scale, unit = self._scale, 1
        if not scale or type(X) not in _ROW_TYPES or not 0 < len(X) <= _MOST_TOKENS:
            return None
        for row in X:
            if type(row) not in _ROW_TYPES or len(row) != self._dim:
                return None
        for entry in chain(*X):
            if type(entry) is not int or not -_LARGEST < entry < _LARGEST:
                X, unit = self._fractional(X)
                break
        if not unit:
            return None
        ratios: list[Ratio] = []
        drifts, query = [], X[-1]
        for W, v, b in self._heads:
            direction = [sum(map(mul, row, query)) + bias * unit for row, bias in zip(W, b)]
            ratio, drift = _head_output(X, direction, v, scale * unit * unit, scale * unit)
            ratios.append(ratio)
            drifts.append(drift)
        if self._constant:
            ratios.append((ONE, ((mpq(0), to_mpq(self._constant)),)))
        # By Lindemann's theorem an output is rational only if it is the same in every base.
        irrational = bool(sum(drifts))
        return (
            from_reduced_ratios(ratios)
            if irrational and all(drifts)
            else from_ratios(ratios, irrational=irrational)
        )

    def _fractional(self, X: Any) -> tuple[list[tuple[int, ...]], int]:
        entries = list(chain(*X))
        # A Fraction built from NumPy integers keeps them, and would overflow.
        plain = all(
            type(x) in (int, Fraction) and type(x.numerator) is type(x.denominator) is int for x in entries
        )
        return _over_one_denominator(entries, self._dim) if plain else ([], 0)


def _over_one_denominator(entries: list[Any], width: int) -> tuple[list[tuple[int, ...]], int]:
    """Rows of numerators, and their denominator, which is 0 if the numbers are too long."""
    tops, bottoms = zip(*[entry.as_integer_ratio() for entry in entries])
    if sum(map(abs, tops), sum(bottoms)) >= _LARGEST or (common := lcm(*set(bottoms))) >= _LARGEST:
        return [], 0
    numerators = map(mul, tops, map(floordiv, repeat(common), bottoms))
    return list(zip(*[numerators] * width)), common


def _head_output(
    X: Sequence[Sequence[int]], direction: list[int], v: Sequence[int], logit_unit: int, value_unit: int
) -> tuple[Ratio, mpq]:
    """A head's output, and its drift from base 1 to an infinite base, in a unit that heads share."""
    groups: dict[int, tuple[int, int]] = {}  # for each logit, its tokens' number and total value
    total = 0
    for x in X:
        logit, value = sum(map(mul, x, direction)), sum(map(mul, x, v))
        count, mass = groups.get(logit, (0, 0))
        groups[logit] = count + 1, mass + value
        total += value
    ordered = sorted(groups.items(), reverse=True)
    largest, (ties, leading) = ordered[0]
    bottom, top = [], []
    for logit, (count, mass) in ordered:
        exponent = mpq(logit - largest, logit_unit)
        bottom.append((exponent, mpq(count, ties)))
        if mass:
            top.append((exponent, mpq(mass, ties * value_unit)))
    return (tuple(bottom), tuple(top)), mpq(leading * len(X) - total * ties, ties)
