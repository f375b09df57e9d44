"""The counts that a search keeps."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from proofs_check.stating.running import Observation, Status


@dataclass
class Tally:
    """What some instances showed. A sweep stores these, so they hold no values of the user's."""

    instances: int = 0
    discarded: int = 0
    undecided: int = 0
    reason: str = ""
    failed: bool = False  # the last instance was false, or raised
    point: dict[str, Any] | None = None  # the values of its real variables, if it failed
    example: dict[str, Any] | None = None  # values that meet the hypotheses of the claim's Statement
    proofs: dict[str, Any] = field(default_factory=dict)  # by the values of that Statement's finite variables

    def include(self, other: Tally) -> None:
        self.instances += other.instances
        self.discarded += other.discarded
        self.undecided += other.undecided
        self.reason = self.reason or other.reason
        self.failed, self.point = other.failed, other.point
        self.example = other.example if self.example is None else self.example
        self.proofs |= other.proofs

    def count(self, seen: Observation) -> None:
        self.instances += 1
        if seen.status is Status.DISCARDED:
            self.discarded += 1
        elif seen.status is Status.OPEN:
            self.undecided += 1
            self.reason = self.reason or str(seen.cause)
        elif seen.status is not Status.TRUE:
            self.failed = True
