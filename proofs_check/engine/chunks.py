"""The units of a search. What a chunk holds depends only on the claim, the seed and the budget."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

from proofs_check import spaces
from proofs_check.checker.limits import MAX_MEMBERS
from proofs_check.engine.proving import Effort, Settling
from proofs_check.engine.sieving import grid_values, sieve_of
from proofs_check.engine.tallies import Tally
from proofs_check.search.grids import Sieve
from proofs_check.search.instances import Decider
from proofs_check.search.sampling import sample
from proofs_check.stating.claims import Claim
from proofs_check.stating.enumeration import Ranks, ranks_from
from proofs_check.stating.running import Status
from proofs_check.stating.space_kinds import Continuous, Drawn, Finite, Space
from proofs_check.tracing.tracer import Traced, is_continuous, trace, unsteady

Chunk = tuple[bool, int, int]  # whether it is drawn at random, its first position, and its length

_MOST_ENUMERATED = 2_000_000
_MOST_IN_ARRAYS = MAX_MEMBERS  # so that the checker can go through whatever the defaults exhaust
MOST_UNDECIDED = 1000  # One forbids a positive verdict; going on serves only to find a counterexample.
_ENUMERATED_OF_TOO_MANY = 20_000
_SAMPLES = 500
_FEWEST_FOR_ARRAYS = 64
_CHUNK_IN_ARRAYS = 2**18
_WORTH_A_REPLAY = 16  # instances in a chunk, from which running one of them again costs little


@dataclass(frozen=True)
class Searcher:
    claim: Claim
    traced: Traced | None  # the whole claim, if it can be traced as one
    effort: Effort

    @cached_property
    def leaves(self) -> list[Space]:
        return self.claim._leaves()

    @cached_property
    def has_reals(self) -> bool:
        return any(isinstance(leaf, Continuous) for leaf in self.leaves)

    @property
    def _size(self) -> int:
        return math.prod(leaf.size for leaf in self.leaves if isinstance(leaf, Finite))

    @cached_property
    def _sieve(self) -> Sieve | None:
        return sieve_of(self.traced, self.leaves) if self._size >= _FEWEST_FOR_ARRAYS else None

    def most_enumerated(self, budget: int | None) -> int:
        """The size of the largest space that is exhausted."""
        if budget is None and _MOST_ENUMERATED < self._size <= _MOST_IN_ARRAYS:
            sieve = sieve_of(self.traced, self.leaves)  # not cached, since workers get a copy of this object
            if sieve is not None and sieve.is_quick():
                return _MOST_IN_ARRAYS
        return budget or _MOST_ENUMERATED

    def chunks(self, budget: int | None, most_enumerated: int) -> list[Chunk]:
        """A space too large to exhaust also gets random instances, since its smallest are mostly zeros."""
        if any(isinstance(leaf, Drawn) for leaf in self.leaves):
            return _drawn_chunks(budget or _SAMPLES)
        count, samples = self._size, 0
        if count > most_enumerated:
            samples = _SAMPLES if budget is None else min(_SAMPLES, budget // 10)
            count = _ENUMERATED_OF_TOO_MANY if budget is None else budget - samples
        length = max(1, min(count // 64, 1000), count // 20_000)
        if self._size >= _FEWEST_FOR_ARRAYS and grid_values(self.traced, self.leaves) is not None:
            length = max(length, _CHUNK_IN_ARRAYS)
        listed = [(False, start, min(length, count - start)) for start in range(0, count, length)]
        return listed + _drawn_chunks(samples)

    def __call__(self, chunk: Chunk) -> Tally:
        """Go through a chunk, as far as its first failure."""
        drawn, start, length = chunk
        tally, decide = Tally(), Decider(self.claim, self.effort.max_digits)

        def fails(coordinates: Sequence[Any]) -> bool:
            if not tally.failed:
                self._try(coordinates, tally, decide)
            return tally.failed

        if not drawn and self._sieve is not None and (sifted := self._sifted(self._sieve, chunk, decide)):
            return sifted
        if drawn:
            sample(self.leaves, fails, self._seed_of(start), length, shrink=False)
            return tally
        for coordinates in islice(self._members(start), length):
            if fails(coordinates) or tally.undecided >= MOST_UNDECIDED:
                return tally
        if length >= _WORTH_A_REPLAY:
            self._try(next(self._members(start)), again := Tally(), decide)
            if again.failed:
                raise unsteady(self.claim)
        return tally

    def _sifted(self, sieve: Sieve, chunk: Chunk, decide: Decider) -> Tally | None:
        """The chunk in arrays. None if the claim, run on a sample, says otherwise than its Statement."""
        tally = Tally()
        for stretch in sieve.stretches(*chunk[1:]):
            tally.instances += stretch.settled
            tally.discarded += stretch.discarded
            for ranks, is_met in stretch.samples.items():
                arguments = partial(self.claim._arguments, self._coordinates(ranks))
                status = decide.run(arguments).status
                if status not in (Status.TRUE if is_met else Status.DISCARDED, Status.OPEN):
                    if decide.run(arguments).status is not status:
                        raise unsteady(self.claim)
                    return None
                if is_met and tally.example is None and self.traced is not None:
                    tally.example = self.traced.values(arguments())
            if stretch.ranks is not None:
                self._try(self._coordinates(stretch.ranks), tally, decide)
                if tally.failed or tally.undecided >= MOST_UNDECIDED:
                    break
        return tally

    def failing_arguments(self, chunk: Chunk, tally: Tally) -> dict[str, Any]:
        """A chunk's failure, shrunk if it was drawn."""
        (drawn, start, length), decide = chunk, Decider(self.claim, self.effort.max_digits)

        def fails(coordinates: Sequence[Any]) -> bool:
            self._try(coordinates, again := Tally(), decide)
            return again.failed

        if drawn:
            coordinates = sample(self.leaves, fails, self._seed_of(start), length, shrink=True)
        else:
            coordinates = next(self._members(start + tally.instances - 1))
        if coordinates is None:
            raise unsteady(self.claim)
        if not self.has_reals:
            return self.claim._arguments(coordinates)
        settling = self._settling(coordinates)
        point = tally.point if settling is None or not drawn else settling.tally().point
        if settling is None or point is None:
            raise unsteady(self.claim)
        return settling.arguments(point)

    def _members(self, start: int) -> Iterator[list[Any]]:
        sizes = tuple(leaf.size if isinstance(leaf, Finite) else 1 for leaf in self.leaves)
        return map(self._coordinates, ranks_from(sizes, start))

    def _coordinates(self, ranks: Ranks) -> list[Any]:
        return [
            leaf.member(rank) if isinstance(leaf, Finite) else leaf for leaf, rank in zip(self.leaves, ranks)
        ]

    def _try(self, coordinates: Sequence[Any], tally: Tally, decide: Decider) -> None:
        if self.has_reals:
            settling = self._settling(coordinates)
            reason = "it has too many paths to be traced"
            tally.include(settling.tally() if settling else Tally(instances=1, undecided=1, reason=reason))
            return
        seen = decide(lambda: self.claim._arguments(coordinates))
        tally.count(seen)
        if seen.status is Status.TRUE and tally.example is None and self.traced is not None:
            tally.example = self.traced.values(self.claim._arguments(coordinates))

    def _settling(self, coordinates: Sequence[Any]) -> Settling | None:
        source, given = iter(coordinates), {}
        for key, space in self.claim.spaces.items():
            own = list(islice(source, len(space.leaves())))
            if not is_continuous(space):
                given[key] = space.build(iter(own))
        traced = self.traced or trace(
            self.claim.over(**{key: spaces.choice([x]) for key, x in given.items()})
        )
        return None if traced is None else Settling(self.claim, traced, given, self.effort)

    def _seed_of(self, start: int) -> int:
        return self.effort.seed << 64 | start


def _drawn_chunks(count: int) -> list[Chunk]:
    length = max(100, count // 20_000)
    return [(True, start, min(length, count - start)) for start in range(0, count, length)]
