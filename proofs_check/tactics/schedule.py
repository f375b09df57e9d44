"""Which arguments are tried on a subgoal, in which order, and with how much work."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.combinations.limits import by_limit
from proofs_check.tactics.combinations.search import by_combination
from proofs_check.tactics.delegation import at_each_index, by_tactic
from proofs_check.tactics.drafts import Argument, Draft
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.tasks import Tactic

# The checker's steps of work that one argument may take, at each effort.
ALLOWANCES = (150_000, 600_000, 2_500_000, 10_000_000)

# The tactics for any length.
TACTICS: list[Tactic] = [by_combination, by_limit]


def arguments_for(draft: Draft, f: Poly, wanted: Signs) -> Iterator[Argument]:
    if draft.effort and wanted in (POSITIVE, NONNEGATIVE):
        yield from (partial(by_tactic, tactic) for tactic in TACTICS)
    if generic_indices(f):
        yield at_each_index
