"""The variables of a Statement at given lengths, as one flat list of coordinates.

A simplex has a weight for each entry, and is those weights over their sum. A batch of points is an array
with a row for each coordinate and a column for each point.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from proofs_check.search.points.estimates import Floats
from proofs_check.search.rounding import to_float
from proofs_check.stating.domain import Domain
from proofs_check.tracing.bindings import Values
from proofs_check.tracing.variables import Variable

Point = tuple[Fraction, ...]
Places = np.ndarray[Any, np.dtype[np.int64]]

_FARTHEST = 90.0  # e⁹⁰ is about 10³⁹
_NEAR_AN_END = 1e-4


class Block(NamedTuple):
    """The coordinates of one variable."""

    variable: Variable
    shape: tuple[int, ...]
    span: slice
    domain: Domain

    @property
    def places(self) -> Places:
        return np.arange(self.span.start, self.span.stop).reshape(self.shape)


class Layout:
    def __init__(self, variables: Sequence[Variable], fixed: Mapping[str, Any]) -> None:
        """`fixed` holds the lengths too."""
        self.variables, self.fixed = variables, fixed
        self.blocks: list[Block] = []
        self.domains: list[Domain] = []
        for variable in (x for x in variables if x.name not in fixed):
            shape = tuple(int(fixed[axis]) if isinstance(axis, str) else axis for axis in variable.shape)
            domain = variable.bounds
            if variable.kind == "simplex":
                domain = Domain(Fraction(0), None, domain.has_low)
            elif variable.kind == "index":
                domain = Domain(Fraction(0), Fraction(fixed[variable.length] - 1), True, True)
            span = slice(len(self.domains), len(self.domains) + math.prod(shape))
            self.blocks.append(Block(variable, shape, span, domain))
            self.domains += [domain] * math.prod(shape)
        self.size = len(self.domains)
        self.positions = {x.span.start for x in self.blocks if x.variable.kind == "index"}

    def at(self, **lengths: int) -> Layout:
        return Layout(self.variables, {**self.fixed, **lengths})

    def simplest(self) -> Point:
        values = (Fraction(1) if x.variable.kind == "simplex" else x.domain.simplest() for x in self.blocks)
        return tuple(value for x, value in zip(self.blocks, values) for _ in range(math.prod(x.shape)))

    def corners(self) -> list[Point]:
        """The simplest point with one variable at an end that belongs to its interval."""
        start = self.simplest()
        ends = (
            (x.span, end) for x in self.blocks for end in (x.domain.low, x.domain.high) if end is not None
        )
        points = ((*start[: s.start], *[end] * (s.stop - s.start), *start[s.stop :]) for s, end in ends)
        return list(filter(self.holds, points))

    def holds(self, point: Point) -> bool:
        simplices = (x for x in self.blocks if x.variable.kind == "simplex")
        return (
            all(map(Domain.holds, self.domains, point))
            and all(point[place].denominator == 1 for place in self.positions)
            and all(
                any(point[k] for k in row) for x in simplices for row in x.places.reshape(-1, x.shape[-1])
            )
        )

    def values(self, point: Sequence[Any]) -> Values:
        values = dict(self.fixed)
        for variable, shape, span, _ in self.blocks:
            array = np.empty(span.stop - span.start, object)
            array[:] = point[span]
            array = array.reshape(shape)
            if variable.kind == "simplex":
                array = array / array.sum(-1, keepdims=True)
            values[variable.name] = int(array.item()) if variable.kind == "index" else array.tolist()
        return values

    def point(self, values: Mapping[str, Any]) -> Point:
        arrays = (np.array(values[block.variable.name], object) for block in self.blocks)
        return tuple(Fraction(x) for array in arrays for x in array.flat)

    def arrays(self, batch: Floats) -> dict[str, Floats]:
        arrays = {}
        for variable, shape, span, _ in self.blocks:
            array = batch[span].reshape(*shape, batch.shape[1])
            if variable.kind == "simplex":
                with np.errstate(all="ignore"):
                    array = array / array.sum(-2, keepdims=True)
            arrays[variable.name] = array
        return arrays

    def batch(self, points: Sequence[Point]) -> Floats:
        rows = [list(map(to_float, point)) for point in points]
        return np.array(rows).reshape(len(points), self.size).T.copy()

    def kept(self, length: str, rows: Sequence[int]) -> Places:
        """The coordinates that remain when every axis of this length keeps only these rows."""
        parts = []
        for block in self.blocks:
            places = block.places
            for axis, name in enumerate(block.variable.shape):
                places = places.take(rows, axis) if name == length else places
            parts.append(places.ravel())
        return np.concatenate(parts)

    @np.errstate(all="ignore")
    def bounded(self, free: Floats) -> Floats:
        """The points that unconstrained numbers stand for. Equal steps far out are equal ratios."""
        batch = np.clip(free, -_FARTHEST, _FARTHEST)
        for block in self.blocks:
            own, (low, high) = batch[block.span], _ends(block.domain)
            if block.variable.kind == "index":
                own[:] = np.clip(np.rint(own), low, high)
            elif block.domain.bounded:
                own[:] = low + (high - low) / (1 + np.exp(-own))
            elif low == -math.inf and high == math.inf:
                own[:] = np.sinh(own)
            else:
                own[:] = low + np.exp(own) if high == math.inf else high - np.exp(own)
        return batch

    @np.errstate(all="ignore")
    def freed(self, batch: Floats) -> Floats:
        """The inverse of `bounded`. A point at an end moves a little inside."""
        free = batch.copy()
        for block in (x for x in self.blocks if x.variable.kind != "index"):
            own, (low, high) = free[block.span], _ends(block.domain)
            if low == -math.inf and high == math.inf:
                own[:] = np.arcsinh(own)
                continue
            least = _NEAR_AN_END * (high - low if block.domain.bounded and high > low else 1)
            above, below = (np.log(np.where(x > 0, x, least)) for x in (own - low, high - own))
            own[:] = above - below if block.domain.bounded else above if high == math.inf else below
        return np.nan_to_num(free, posinf=_FARTHEST, neginf=-_FARTHEST)


def _ends(domain: Domain) -> tuple[float, float]:
    return (
        -math.inf if domain.low is None else to_float(domain.low),
        math.inf if domain.high is None else to_float(domain.high),
    )


def inside(domain: Domain, values: Floats) -> Any:
    low, high = _ends(domain)
    return ((values >= low) if domain.has_low else (values > low)) & (
        (values <= high) if domain.has_high else (values < high)
    )
