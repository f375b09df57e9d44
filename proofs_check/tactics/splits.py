"""Cases: on a kink, on the sign of a factor, or on the side of a point where a bound is attained."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress

from proofs_check.checker.limits import Invalid, Unsettled
from proofs_check.checker.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Signs
from proofs_check.checker.terms import Poly, constant
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.exponentials import log_gap
from proofs_check.tactics.factors import pieces_of
from proofs_check.tactics.facts import Fact, unknowns
from proofs_check.tactics.kinks import kinks_in
from proofs_check.tactics.monotony import is_a_bound, movable, slope_of, solved_for
from proofs_check.tactics.polynomials import alone
from proofs_check.tactics.roots import halves

_MOST_ORDERED = 4


def split_on(draft: Draft, f: Poly, wanted: Signs, condition: str, facts: list[Fact] | None = None) -> bool:
    """The `facts` are read again in each case; by default those that have kinks."""
    kinked = [fact for fact in draft.facts(f) if kinks_in(fact.form)]
    lemma = draft.restated(f, wanted, facts or kinked)
    step = draft.prover.split(draft.goal_of(lemma), condition, draft.efforts, draft)
    return draft.conclude(f, wanted, lemma, [step])


def _split_on_first(draft: Draft, f: Poly, wanted: Signs, candidates: Iterator[Poly]) -> bool:
    for g in candidates:
        if g.free and not draft.signs(g) <= NONNEGATIVE and not draft.signs(g) <= NONPOSITIVE:
            return split_on(draft, f, wanted, draft.notation().comparison(g, POSITIVE))
    return False


def by_cases_on_kinks(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """The innermost comes first, and those of the goal before those of the hypotheses."""
    for g in kinks_in(f, *(fact.form for fact in draft.facts(f))):
        if not (draft.signs(g) <= POSITIVE or draft.signs(g) <= NONPOSITIVE):
            return split_on(draft, f, wanted, draft.notation().comparison(g, POSITIVE))
    return False


def by_cases_on_signs(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """Of a factor that changes sign, or of what stands beside a root."""
    pieces = [g for g, power in pieces_of(draft, f)[1] if power % 2 == 1]
    candidates = sorted((_simplest(draft, g) for g in pieces), key=lambda g: (g.depth, len(g)))
    candidates += [g for pair in halves(f) for g in pair]
    return _split_on_first(draft, f, wanted, (g for g in candidates if draft.samples.seen(g) == NONZERO))


def _simplest(draft: Draft, g: Poly) -> Poly:
    """A form with the same sign: eᵃ − eᵇ has that of a − b, and log a − log b too."""
    if len(g) == 2 and any(x.kind == "exp" for x in g.atoms) and (found := log_gap(draft, g)):
        return found[2]
    if len(g) == 1 and [x.kind for x in g.atoms] == ["log"]:
        return alone(g.atoms[0].args[0]) - constant(1)
    return g


def by_contradiction(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """It may be easier to go from the opposite of the goal to the opposite of a hypothesis."""
    facts = [fact for fact in draft.facts(f) if not is_a_bound(fact.form)]
    is_linear = all(solved_for(g, x) is not None for g, _ in facts for x in unknowns(g))
    if by_contradiction in draft.trail[:-1] or is_linear:
        return False
    return split_on(draft, f, wanted, draft.comparison(f, wanted), facts)


def by_cases_at_ties(draft: Draft, f: Poly, wanted: Signs) -> bool:
    return _split_on_first(draft, f, wanted, (g for g in _ties(draft, f) if draft.samples.seen(g) == NONZERO))


def _ties(draft: Draft, f: Poly) -> Iterator[Poly]:
    """x − a, where f vanishes at x = a or turns there; and x − y, where it vanishes if all are equal."""
    variables, notation = movable(f), draft.notation()

    def vanishes_at(values: dict[object, str]) -> bool:
        with suppress(Unsettled, Invalid):
            return not draft.samples.seen(draft.form(draft.notation(values).poly(f)))  # type: ignore[arg-type]
        return False

    for x in variables:
        others = [notation.atom(y) for y in variables if y is not x]
        for place in (*others, "0", "1", *(f"(-{name})" for name in others)):
            if draft.samples.seen(gap := alone(x) - draft.form(place)) == NONZERO and vanishes_at({x: place}):
                yield gap
    for x in variables:
        for g, _ in pieces_of(draft, slope_of(draft, f, x))[1]:
            if (root := solved_for(_simplest(draft, g), x)) is not None:
                yield alone(x) - root
    is_few = 2 < len(variables) == len(unknowns(f)) <= _MOST_ORDERED
    if is_few and vanishes_at(dict.fromkeys(variables, notation.atom(variables[0]))):
        yield from (alone(x) - alone(y) for x, y in itertools.combinations(variables, 2))
