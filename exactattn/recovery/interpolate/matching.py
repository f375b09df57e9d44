"""Giving every probe's poles the same head labels, by the additivity of logits (Lemma 4.3)."""

import math
from collections.abc import Sequence
from itertools import combinations, product
from operator import lt
from typing import Any

from flint import arb

from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.arithmetic import Arithmetic, Pole

_MOST_ASSIGNMENTS = 10_000
Option = tuple[int, int]  # a pole of the cell and a pole of the bridge


def match_row(
    arithmetic: Arithmetic, anchor: Sequence[Pole], cell: Sequence[Pole], bridge: Sequence[Pole]
) -> list[Pole]:
    """The poles of (u_i, q_1) in the order of those of (u_1, q_1); the bridge is their sum."""
    same = arithmetic.same
    options = [
        [
            (b, c)
            for b, pole in enumerate(cell)
            for logit in [head.logit + pole.logit]
            for c, both in enumerate(bridge)
            if same(logit, both.logit) and same(head.value + pole.value, both.value)
        ]
        for head in anchor
    ]
    fitting = [choice for choice in _assignments(arithmetic, options) if _one_to_one(choice)]
    return [cell[b] for b, _ in _only(arithmetic, fitting)]


def match_column(
    arithmetic: Arithmetic, anchor: Sequence[Pole], cell: Sequence[Pole], bridge: Sequence[Pole]
) -> list[Any]:
    """Each head's logit at (u_i, q_j), in the order of the poles of (u_i, q_1).

    Values depend on u alone, so they label the heads, and split poles that coincide in exact arithmetic.
    """
    same, heads = arithmetic.same, len(anchor)
    missing = heads - min(len(cell), len(bridge))
    if max(len(cell), len(bridge)) > heads:
        raise Unlucky("the first query direction shows fewer heads than another")
    if missing and _can_cancel([head.value for head in anchor], missing):
        raise Unlucky("heads with cancelling values may share a pole")

    def candidates(poles: Sequence[Pole], value: Any) -> Sequence[int]:
        return (
            range(len(poles)) if missing else [k for k, pole in enumerate(poles) if same(pole.value, value)]
        )

    options = [
        [
            (b, c)
            for b, c in product(candidates(cell, head.value), candidates(bridge, head.value))
            if same(head.logit + cell[b].logit, bridge[c].logit)
        ]
        for head in anchor
    ]

    def values_add_up(choice: Sequence[Option]) -> bool:
        return all(
            same(pole.value, sum(head.value for head, option in zip(anchor, choice) if option[side] == k))
            for side, poles in enumerate((cell, bridge))
            for k, pole in enumerate(poles)
        )

    fits = values_add_up if missing else _one_to_one
    return [
        cell[b].logit for b, _ in _only(arithmetic, list(filter(fits, _assignments(arithmetic, options))))
    ]


def label_by_values(anchor: Sequence[Pole], cell: Sequence[Pole]) -> list[Pole] | None:
    """A cell's enclosed poles in the order of the heads, without a bridge; None unless the values tell.

    Both lists enclose the same values. If each is certainly in rising order, they correspond in that order.
    """
    heads = sorted(range(len(anchor)), key=lambda h: float(anchor[h].value))
    poles = sorted(cell, key=lambda pole: float(pole.value))
    known, found = [anchor[h].value for h in heads], [pole.value for pole in poles]
    is_rising = all(map(lt, known, known[1:])) and all(map(lt, found, found[1:]))
    if len(known) != len(found) or not is_rising or not all(map(arb.overlaps, known, found)):
        return None
    return [pole for _, pole in sorted(zip(heads, poles))]


def _can_cancel(values: Sequence[Any], most: int) -> bool:
    """Whether up to `most` of the values might add to zero, which would make their common pole vanish."""
    sizes = range(2, most + 1)
    if sum(math.comb(len(values), size) for size in sizes) > _MOST_ASSIGNMENTS:
        return True
    return any(sum(group) == 0 for size in sizes for group in combinations(values, size))


def _assignments(arithmetic: Arithmetic, options: list[list[Option]]) -> list[tuple[Option, ...]]:
    if math.prod(map(len, options)) > _MOST_ASSIGNMENTS:
        raise _ambiguous(arithmetic)
    return list(product(*options))


def _one_to_one(choice: Sequence[Option]) -> bool:
    return all(len(set(side)) == len(choice) for side in zip(*choice))


def _only(arithmetic: Arithmetic, fitting: list[tuple[Option, ...]]) -> tuple[Option, ...]:
    if not fitting:
        raise Contradiction("the poles of different probes do not belong to the same heads")
    if len(fitting) > 1:
        raise _ambiguous(arithmetic)
    return fitting[0]


def _ambiguous(arithmetic: Arithmetic) -> Exception:
    return (Unlucky if arithmetic.is_exact else Unresolved)("the poles match in more than one way")
