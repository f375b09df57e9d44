"""The result of a search over queries, and the best-first loop that both model families use."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple, TypeVar

from flint import arb

from exactattn._progress import progress_bar
from exactattn.arrays import Array
from exactattn.numbers import workprec
from exactattn.numbers.convert import midpoint
from exactattn.numbers.printing import approximation

Box = TypeVar("Box")
Rows = tuple[tuple[Fraction, ...], ...]
_END_BITS = 80
_SMALLEST_END = -(2**20)  # as a power of two


@dataclass(frozen=True)
class Supremum:
    """Certified bounds on a supremum over queries, and an allowed `query` whose value is at least `lower`.

    `converged` says whether upper − lower ≤ gap·lower for the requested gap. For leverage models `query`
    is s, and `squares` holds the s_i². `boxes` counts the parts of the query set that were examined.
    """

    query: Array
    lower: Fraction
    upper: Fraction
    converged: bool
    boxes: int = 0
    squares: Array | None = None

    @property
    def gap(self) -> float:
        """(upper − lower)/lower, rounded to a float."""
        if self.upper == self.lower:
            return 0.0
        return float(self.upper / self.lower - 1) if self.upper < 10**300 * self.lower else math.inf

    def __repr__(self) -> str:
        shown = ", ".join(approximation(entry, 7) for entry in self.query[:8])
        more = ", …" * (len(self.query) > 8)
        return (
            f"Supremum(lower≈{approximation(self.lower)}, upper≈{approximation(self.upper)}, "
            f"query≈({shown}{more}), converged={self.converged})"
        )

    def _repr_latex_(self) -> str:
        lower, upper = (
            rf"{front} \times 10^{{{int(power)}}}" if power else front
            for front, _, power in (approximation(end).partition("e") for end in (self.lower, self.upper))
        )
        return rf"$\sup \in [{lower},\ {upper}]$ (ends rounded)"


class Effort(NamedTuple):
    gap: Fraction
    max_boxes: int | None
    seed: int
    progress: bool | None

    @property
    def digits(self) -> int:
        """Decimal places of a query that cost a negligible part of the gap."""
        return min(16, 4 + math.ceil(-math.log10(min(self.gap, Fraction(1, 100)))))


def lower_end(ball: arb) -> Fraction:
    """A short rational below a non-negative quantity."""
    with workprec(_END_BITS):
        end = ball.lower()
    return midpoint(end) if end > arb((1, _SMALLEST_END)) else Fraction(0)


def upper_end(ball: arb) -> Fraction:
    with workprec(_END_BITS):
        return Fraction(0) if ball.is_zero() else midpoint(ball.upper().max(arb((1, _SMALLEST_END))).upper())


def best_first(
    roots: Iterable[tuple[Any, Box]],
    split: Callable[[Box], Iterable[tuple[Any, Box]]],
    goal: Callable[[], Any],
    budget: int,
    progress: bool | None,
) -> tuple[Any, int]:
    """Split the box with the highest upper bound until no bound exceeds `goal()` or the budget is spent.

    Boxes come as (bound, box), and bounds are floats or exact arbs. `goal()` may grow as better queries
    turn up. Returns a bound that holds on every box, and the number of boxes made.
    """
    heap: list[tuple[Any, int, Any, Box]] = []
    order, boxes, settled = count(), 0, 0
    fresh = roots
    with progress_bar(budget, "searching queries", unit="boxes", show=progress) as bar:
        while True:
            for bound, box in fresh:
                boxes += 1
                bar.update()
                if bound <= goal():
                    settled = max(settled, bound)
                else:
                    heapq.heappush(heap, (-bound, next(order), bound, box))
            if not heap:
                return settled, boxes
            if boxes >= budget or heap[0][2] <= goal():
                return max(settled, *(entry[2] for entry in heap)), boxes
            fresh = split(heapq.heappop(heap)[3])
