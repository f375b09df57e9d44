"""Running a flattened condition on blocks of instances."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from exactattn.expressions.evaluation import COMPARE
from exactattn.expressions.nodes import Node, walk
from exactattn.numbers import rational
from proofs_check.search.grids import batches
from proofs_check.search.grids.batches import Truths
from proofs_check.search.grids.flattening import Coordinate
from proofs_check.search.grids.ordering import Integers, every_member
from proofs_check.search.grids.rationals import Rationals
from proofs_check.search.grids.ties import Ties

_LARGEST_TABLE = 2**16
_MOST_TABLE_ENTRIES = 2**22  # over all steps
_LEAST_REUSE = 4
TIES_AT_ONCE = 2048

Places = tuple[int, ...]


def _members(coordinate: Coordinate, ranks: Integers, may_grow: bool = False) -> batches.Numbers:
    if coordinate.integers is not None:
        tops = coordinate.integers(ranks)
        return Rationals(tops, 1, int(np.abs(tops).max()), may_grow)
    distinct, places = np.unique(ranks, return_inverse=True)
    members = map(coordinate.member, distinct.tolist())
    exact = [int(member) if isinstance(member, int) else rational(member) for member in members]
    return batches.numbers(exact, may_grow).take(places)


class Program:
    """A step that depends on few axes, such as a softmax of one argument, is computed once into a table."""

    def __init__(self, root: Node, sizes: Sequence[int]) -> None:
        self._root, self._sizes, self._steps = root, sizes, list(walk(root))
        instances = math.prod(sizes)
        largest = max(
            1, min(_LARGEST_TABLE, _MOST_TABLE_ENTRIES // len(self._steps), instances // _LEAST_REUSE)
        )
        self._tables: dict[Node, tuple[Places, Any]] = {}
        for step in self._steps:
            if all(arg in self._tables for arg in step.args):
                used = (
                    {step.value.place}
                    if step.op == "coordinate"
                    else {p for a in step.args for p in self._tables[a][0]}
                )
                if math.prod(sizes[place] for place in used) <= largest:
                    self._tabulate(step, tuple(sorted(used)))
        untabulated = [step for step in self._steps if step not in self._tables]
        needed = {root, *(arg for step in untabulated for arg in step.args)}
        self._tables = {step: table for step, table in self._tables.items() if step in needed}
        self._remaining = untabulated

    @property
    def length(self) -> int:
        return len(self._steps)

    def _tabulate(self, step: Node, places: Places) -> None:
        ranks = dict(zip(places, every_member(tuple(self._sizes[place] for place in places))))
        if step.op == "coordinate":
            value: Any = _members(step.value, ranks[step.value.place])
        else:
            look_up = self._reader(ranks)
            value = batches.step(step, list(map(cache(look_up), step.args)))
        if step.op in COMPARE and len(doubtful := np.flatnonzero(~(value.yes | value.no))):
            for part in np.array_split(doubtful, len(doubtful) // TIES_AT_ONCE + 1):
                few = {place: row[part] for place, row in ranks.items()}
                value.yes[part], value.no[part] = self._run(step, list(walk(step)), few, Ties(len(part)))
        self._tables[step] = places, value.tightened()

    def _reader(self, ranks: Any) -> Callable[[Node], Any]:
        @cache
        def positions(places: Places) -> Any:
            position = ranks[places[0]]
            for place in places[1:]:
                position = position * self._sizes[place] + ranks[place]
            return position

        def look_up(step: Node) -> Any:
            places, table = self._tables[step]
            return table.take(positions(places)) if places else table

        return look_up

    def quickly(self, ranks: Integers) -> Truths:
        return _stretched(self._run(self._root, self._remaining, ranks), ranks.shape[1])

    def with_ties(self, ranks: Integers) -> Truths:
        return _stretched(self._run(self._root, self._steps, ranks, Ties(ranks.shape[1])), ranks.shape[1])

    def _run(self, root: Node, steps: list[Node], ranks: Any, ties: Ties | None = None) -> Any:
        look_up, values = self._reader(ranks), {}
        rule = ties.step if ties else partial(batches.step, roughly=True)
        uses = Counter(arg for step in steps for arg in step.args)
        for step in steps:
            for arg in step.args:
                if arg not in values:
                    values[arg] = look_up(arg)
            if step.op == "coordinate":
                values[step] = _members(step.value, ranks[step.value.place], may_grow=ties is not None)
            else:
                values[step] = rule(step, [values[arg] for arg in step.args])
            for arg in step.args:  # Dropping a value after its last use keeps the arrays in the cache.
                uses[arg] -= 1
                if not uses[arg]:
                    del values[arg]
        return values[root] if steps else look_up(root)


def _stretched(truths: Truths, size: int) -> Truths:
    return Truths(np.broadcast_to(truths.yes, size), np.broadcast_to(truths.no, size))
