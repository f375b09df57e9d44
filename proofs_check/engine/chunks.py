"""The units of a search. What a chunk holds depends only on the claim, the seed and the budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from proofs_check import spaces
from proofs_check.engine.proving import Effort, Settling
from proofs_check.engine.tallies import Tally
from proofs_check.search.instances import Decider
from proofs_check.search.sampling import sample
from proofs_check.stating.claims import Claim
from proofs_check.stating.enumeration import ranks_from
from proofs_check.stating.running import Status
from proofs_check.stating.space_kinds import Continuous, Finite, Space
from proofs_check.tracing.tracer import Traced, is_continuous, trace, unsteady

Chunk = tuple[bool, int, int]  # whether it is drawn at random, its first position, and its length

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

    def __call__(self, chunk: Chunk) -> Tally:
        """Go through a chunk, as far as its first failure."""
        drawn, start, length = chunk
        tally, decide = Tally(), Decider(self.claim, self.effort.max_digits)

        def fails(coordinates: Sequence[Any]) -> bool:
            if not tally.failed:
                self._try(coordinates, tally, decide)
            return tally.failed

        if drawn:
            sample(self.leaves, fails, self._seed_of(start), length, shrink=False)
        elif not any(map(fails, islice(self._members(start), length))) and length >= _WORTH_A_REPLAY:
            self._try(next(self._members(start)), again := Tally(), decide)
            if again.failed:
                raise unsteady(self.claim)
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
        makers = [leaf.member if isinstance(leaf, Finite) else [leaf].__getitem__ for leaf in self.leaves]
        sizes = tuple(leaf.size if isinstance(leaf, Finite) else 1 for leaf in self.leaves)
        for ranks in ranks_from(sizes, start):
            yield [make(rank) for make, rank in zip(makers, ranks)]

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
        return traced and Settling(self.claim, traced, given, self.effort)

    def _seed_of(self, start: int) -> int:
        return self.effort.seed << 64 | start
