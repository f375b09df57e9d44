"""Passing over the instances of a grid that are certainly true or discarded."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.nodes import Node, node
from proofs_check.search.grids.batches import Truths
from proofs_check.search.grids.flattening import flattened
from proofs_check.search.grids.ordering import Integers, blocks_from
from proofs_check.search.grids.programs import TIES_AT_ONCE, Program
from proofs_check.stating.enumeration import Ranks

_BLOCK = 8192  # so that a few arrays fit into the processor's cache
_FEWEST_IN_A_BLOCK = 64
_STEPS_IN_A_BLOCK = 2**22  # over all instances; this bounds memory, and the time between two stretches
_BLOCKS_IN_A_ROUND = 64
_SAMPLE, _MOST_OPEN_IN_THE_SAMPLE = 4096, 8
_TRUE, _DISCARDED, _FALSE, _OPEN = range(4)


class Stretch(NamedTuple):
    """Instances that need no closer look, and then one that does."""

    settled: int
    discarded: int  # among the settled ones
    ranks: Ranks | None  # of the next instance, if it is false, open, or an error
    samples: dict[
        Ranks, bool
    ]  # some settled instances, here or earlier, and whether each meets the hypotheses


class Sieve:
    """A statement on a grid. `values` binds its names to Coordinates, constants, and nested lists of them.

    A statement that arrays cannot take, such as one with too many steps, raises InputError here.
    """

    def __init__(
        self, hypotheses: Sequence[Node], conclusion: Node, values: Mapping[str, Any], sizes: Sequence[int]
    ) -> None:
        self._sizes = tuple(sizes)
        with np.errstate(all="ignore"):
            roots = flattened([node("and", *hypotheses), conclusion], values)
            self._hypotheses, self._conclusion = (Program(root, sizes) for root in roots)
        length = self._hypotheses.length + self._conclusion.length + len(sizes)
        self._block = max(_FEWEST_IN_A_BLOCK, min(_BLOCK, _STEPS_IN_A_BLOCK // length))

    def stretches(self, start: int = 0, length: int | None = None) -> Iterator[Stretch]:
        """The instances from position `start` on, in the order of `enumeration`."""
        statuses: list[Any] = []
        doubtful: list[Integers] = []
        samples: dict[Ranks, bool] = {}
        for ranks in self._blocks(start, length):
            statuses.append(status := self._statuses(ranks, Program.quickly))
            doubtful.append(ranks[:, np.flatnonzero(status >= _FALSE)])
            if not any(samples.values()):
                samples |= _samples(ranks, status)
            # The second pass pays only on many instances at once, but a counterexample should not wait.
            waiting = sum(part.shape[1] for part in doubtful)
            if len(statuses) == _BLOCKS_IN_A_ROUND or waiting >= TIES_AT_ONCE or (status == _FALSE).any():
                yield from self._round(np.concatenate(statuses), np.hstack(doubtful), samples)
                statuses, doubtful, samples = [], [], {}
        if statuses:
            yield from self._round(np.concatenate(statuses), np.hstack(doubtful), samples)

    def is_quick(self) -> bool:
        """Whether the statement is short, and a fixed sample has hardly any instance that stays open."""
        if self._block < _BLOCK:
            return False
        draws = np.random.RandomState(0)  # whose stream NumPy keeps fixed
        ranks = np.array([draws.randint(size, size=_SAMPLE, dtype=np.int64) for size in self._sizes])
        doubtful = ranks[:, self._statuses(ranks, Program.quickly) == _OPEN]
        left = self._statuses(doubtful, Program.with_ties) == _OPEN if doubtful.size else []
        return int(np.count_nonzero(left)) <= _MOST_OPEN_IN_THE_SAMPLE

    def _blocks(self, start: int, length: int | None) -> Iterator[Integers]:
        for ranks in blocks_from(self._sizes, start, self._block):
            yield ranks[:, :length]
            if length is not None and (length := length - ranks.shape[1]) <= 0:
                return

    def _round(self, statuses: Any, doubtful: Integers, samples: dict[Ranks, bool]) -> Iterator[Stretch]:
        places, done = np.flatnonzero(statuses >= _FALSE), 0

        def until(end: int, ranks: Ranks | None) -> Stretch:
            return Stretch(end - done, int(np.count_nonzero(statuses[done:end] == _DISCARDED)), ranks, {})

        most = min(TIES_AT_ONCE * 2, self._block)
        # The caller will most likely stop at the first false instance, so a part ends there.
        cuts = {
            *range(0, len(places), most),
            *(np.flatnonzero(statuses[places] == _FALSE)[:1] + 1),
            len(places),
        }
        for first, last in pairwise(sorted(cuts)):
            part, ranks = places[first:last], doubtful[:, first:last]
            if len(again := np.flatnonzero(statuses[part] == _OPEN)):
                statuses[part[again]] = self._statuses(ranks[:, again], Program.with_ties)
                samples = samples if any(samples.values()) else samples | _samples(ranks, statuses[part])
            for k in np.flatnonzero(statuses[part] >= _FALSE).tolist():
                yield until(int(part[k]), tuple(ranks[:, k].tolist()))
                done = int(part[k]) + 1
        yield until(len(statuses), None)._replace(samples=samples)

    def _statuses(self, ranks: Integers, run: Callable[[Program, Integers], Truths]) -> Any:
        with np.errstate(all="ignore"):
            met = run(self._hypotheses, ranks)
            statuses = _statuses_of(met, _OPEN, _DISCARDED)
            if met.yes.any():
                places = slice(None) if met.yes.all() else np.flatnonzero(met.yes)
                holds = run(self._conclusion, ranks[:, places])
                statuses[places] = _statuses_of(holds, _TRUE, _FALSE)
        return statuses


def _samples(ranks: Integers, statuses: Any) -> dict[Ranks, bool]:
    """The first and the middle true instance, and the middle discarded one."""
    true, discarded = np.flatnonzero(statuses == _TRUE), np.flatnonzero(statuses == _DISCARDED)
    places = [*true[:1], *true[len(true) // 2 :][:1], *discarded[len(discarded) // 2 :][:1]]
    return {tuple(ranks[:, place].tolist()): bool(statuses[place] == _TRUE) for place in places}


def _statuses_of(truths: Truths, if_yes: int, if_no: int) -> Any:
    return np.int8(_OPEN) + truths.yes * np.int8(if_yes - _OPEN) + truths.no * np.int8(if_no - _OPEN)
