"""What a tactic is asked to do."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from proofs_check.checker.proofs import Goal
from proofs_check.checker.reals import Real, form_of
from proofs_check.checker.signs import Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.writing import Writer

Steps = list[dict[str, Any]]


class OutOfTime(Exception):
    """The search has used the time that it was given."""


@dataclass(frozen=True)
class Task:
    """To show in the goal's context that `gap` has one of the `wanted` signs, at all its generic indices."""

    goal: Goal
    gap: Real
    wanted: Signs
    writer: Writer
    deadline: float  # on the clock of time.monotonic
    lemmas: dict[str, dict[str, Any]] = field(default_factory=dict)  # the user's, stated by these names
    effort: int = 1  # up to 3; a higher one is tried once all else has failed at the one before
    # The steps that prove a lemma, given by its "for", "let", "assume" and "facts", in the goal's context.
    prove: Callable[[dict[str, Any]], Steps | None] = lambda _: None

    @property
    def form(self) -> Poly:
        return form_of(self.goal.context, self.gap)

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime


Tactic = Callable[[Task], Steps | None]
