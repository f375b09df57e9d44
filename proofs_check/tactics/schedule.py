"""Which arguments are tried on a subgoal, in which order, and with how much work."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.angles import by_half_turns
from proofs_check.tactics.bisection import by_bisection
from proofs_check.tactics.citing import by_citing
from proofs_check.tactics.combinations.limits import by_limit
from proofs_check.tactics.combinations.search import by_combination
from proofs_check.tactics.delegation import at_each_index, by_scalars, by_tactic
from proofs_check.tactics.drafts import Argument, Draft
from proofs_check.tactics.ends import by_distances_from_ends
from proofs_check.tactics.equations import by_remainder
from proofs_check.tactics.exponentials import by_exponentials, by_logarithms
from proofs_check.tactics.factors import by_both_sides, by_factors, by_one_side, by_parts, by_weak_form
from proofs_check.tactics.facts import generic_indices, has_length
from proofs_check.tactics.folding import by_folding
from proofs_check.tactics.kinks import by_every_branch, by_one_branch, kinks_in
from proofs_check.tactics.monotony import by_monotony
from proofs_check.tactics.products import by_products
from proofs_check.tactics.roots import by_squaring
from proofs_check.tactics.splits import (
    by_cases_at_ties,
    by_cases_on_kinks,
    by_cases_on_signs,
    by_contradiction,
)
from proofs_check.tactics.squares import by_sums_of_squares
from proofs_check.tactics.structure import by_structure
from proofs_check.tactics.tasks import Tactic

# The checker's steps of work that one argument may take, at each effort, with all its subgoals.
ALLOWANCES = (500_000, 1_000_000, 3_000_000, 10_000_000)
# The part of that which a direct proof may take, and the part for one search in algebra.
_DIRECT_SHARE, _ALGEBRA_SHARE = (0.2, 0.5, 0.5, 0.5), (0.04, 0.2, 0.3, 0.3)

# The tactics for any length.
TACTICS: list[Tactic] = [by_combination, by_limit]


# These rewrite a subgoal as others that are no harder.
_REWRITINGS = (
    by_weak_form,
    by_structure,
    by_parts,
    by_every_branch,
    by_factors,
    by_logarithms,
    by_exponentials,
    by_half_turns,
)
_ALGEBRA = (by_products, by_distances_from_ends, by_sums_of_squares)
_LATE_REWRITINGS = (by_squaring, by_remainder, by_one_branch)


class Turn(NamedTuple):
    argument: Argument
    effort: int
    is_direct: bool  # whether its own subgoals are to be proved without cases or calculus

    @property
    def allowance(self) -> float:
        shares = _ALGEBRA_SHARE if self.argument in _ALGEBRA else _DIRECT_SHARE
        return ALLOWANCES[self.effort] * (shares[self.effort] if self.is_direct else 1)


def arguments_for(draft: Draft, f: Poly, wanted: Signs) -> Iterator[Turn]:
    """The arguments to try, in order.

    Cases and calculus multiply the work, and do best on a goal as it was stated. So they come after all
    direct proofs, and before the rewritings get a second turn.
    """
    if draft.prover.lemmas and not draft.trail and not has_length(f):
        yield Turn(by_citing, draft.effort, False)
    yield from (Turn(argument, draft.effort, True) for argument in _direct(draft, f, wanted))
    if draft.is_direct:
        return
    # The tactics for any length are quicker than cases where they work, so they run one effort ahead.
    ahead, is_order = draft.effort + 1, wanted in (POSITIVE, NONNEGATIVE)
    if ahead < len(ALLOWANCES) and is_order and has_length(f):
        yield from (Turn(partial(by_tactic, tactic), ahead, False) for tactic in TACTICS)
    elif ahead < len(ALLOWANCES) and is_order and not draft.trail:
        yield Turn(by_folding, ahead, False)
    yield from (Turn(argument, draft.effort, False) for argument in _indirect(draft, f, wanted))


def _direct(draft: Draft, f: Poly, wanted: Signs) -> Iterator[Argument]:
    if generic_indices(f) or not draft.samples.allow(f, wanted):
        return
    if wanted == ZERO:
        yield from (by_factors, by_remainder, by_products)
    elif wanted == NONZERO:
        yield from (by_one_side, by_factors, by_remainder)
    else:
        yield from (*_REWRITINGS, *_ALGEBRA, *_LATE_REWRITINGS)


def _indirect(draft: Draft, f: Poly, wanted: Signs) -> Iterator[Argument]:
    is_order = wanted in (POSITIVE, NONNEGATIVE)
    is_tried_in_general = is_order and draft.effort and not draft.trail
    general = [partial(by_tactic, tactic) for tactic in TACTICS if is_tried_in_general]
    if generic_indices(f):
        yield by_one_side if wanted == NONZERO else at_each_index
    elif has_length(f):
        yield from [by_scalars] if draft.samples.allow(f, wanted) else []
        yield from [] if is_order else [by_both_sides if wanted == ZERO else by_one_side]
    elif wanted == NONZERO:
        yield from (by_one_side, by_factors, by_cases_on_signs, by_contradiction, by_cases_on_kinks)
    elif kinks_in(f):
        yield from (by_structure, by_every_branch) if is_order else ()
        yield from general
        yield from (by_cases_on_kinks, by_bisection)
    elif is_order:
        yield from (by_weak_form, by_structure, by_parts, by_cases_on_signs, by_monotony, by_cases_at_ties)
        yield by_contradiction
        yield from general
        yield from (by_bisection, by_factors, by_logarithms, by_exponentials, by_squaring, by_remainder)
        yield by_cases_on_kinks
    else:
        yield from (by_monotony, by_contradiction, by_both_sides, by_factors, by_cases_on_kinks)
