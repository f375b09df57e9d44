"""From a statement to the steps that prove it: find what is still open, and hand it to the tactics."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from proofs_check.checker.context import Context
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import MAX_STEPS, Invalid, Unsettled, allowing
from proofs_check.checker.logic import Comparison, Truth
from proofs_check.checker.proofs import Goal, goals, read_statement
from proofs_check.checker.rules import RULES
from proofs_check.checker.vectors import Family
from proofs_check.tactics.tasks import OutOfTime, Steps, Tactic, Task
from proofs_check.tactics.writing import Writer

TACTICS: list[Tactic] = []


class Attempt(NamedTuple):
    evidence: dict[str, Any] | None  # the key "proof" or "proofs" of the certificate
    reason: str = ""  # what stayed open, in the user's terms
    counterexample: dict[str, Any] | None = None  # a suspicious point, with Fractions, if one turned up


def find_proof(
    document: dict[str, Any],
    seconds: float,
    *,
    steps: Sequence[str] = (),
    lemmas: Sequence[dict[str, Any]] = (),
    budget: int | None = None,
) -> Attempt:
    """`steps` are the conditions given to `have`, `lemmas` valid certificates, `budget` the most cases."""
    statement, deadline = read_statement(document), time.monotonic() + seconds
    writer = Writer([*statement.domains, *statement.definitions, *TOP.values, *TOP.makers, *RULES])
    try:
        with allowing(MAX_STEPS):
            proofs = [_prove(goal, writer, deadline) for goal in goals(statement, Context(), TOP)]
    except (OutOfTime, Unsettled, Invalid) as error:
        return Attempt(None, str(error) or "the time ran out")
    return Attempt({"proof": proofs[0]} if len(proofs) == 1 else {"proofs": proofs})


def _prove(goal: Goal, writer: Writer, deadline: float) -> Steps:
    steps: Steps = []
    while True:
        try:
            wanted = next(((c.gap, c.wanted) for fact in goal.look() for c in _open_parts(fact)), None)
        except Unsettled as error:
            if (wanted := error.needed) is None:
                raise
        if wanted is None:
            return steps
        task = Task(goal, *wanted, writer, deadline)
        found = next(filter(None, (tactic(task) for tactic in TACTICS)), None)
        if found is None or found == steps[-len(found) :]:
            raise Unsettled(f"no argument was found for the sign of {writer.real(task.gap)}")
        for step in found:
            goal.take(step)
        steps += found


def _open_parts(truth: Truth) -> Iterator[Comparison]:
    if truth.verdict:
        return
    if isinstance(truth, Comparison):
        yield truth
    elif isinstance(truth.members, Family):
        yield from _open_parts(truth.critical)
    else:
        for member in truth.members:
            yield from _open_parts(member)
