"""Absolute values and maxima, without cases: one that is subtracted needs every branch, and one that is
added needs only one."""

from __future__ import annotations

from itertools import combinations

from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import Atom, Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.facts import atoms_in
from proofs_check.tactics.notation import call, joined, multiple
from proofs_check.tactics.polynomials import ONE, linear_in, quotient


def members_of(maximum: Atom) -> list[Poly]:
    return sorted(maximum.args, key=lambda f: ([x.serial for x in f.atoms], f.shape))


def _kinks(f: Poly) -> list[tuple[Atom, Poly, Poly]]:
    """Each sign or maximum x, outermost first, with the a and b in f = a + b·x."""
    found = sorted((x for x in f.atoms if x.kind in ("sign", "max")), key=lambda x: (-x.depth, x.serial))
    return [(x, *parts) for x in found if (parts := linear_in(f, x))]


def kinks_in(*forms: Poly) -> list[Poly]:
    """The forms on whose signs the kinks depend, innermost first."""
    atoms = [x for x in atoms_in(*forms) if x.kind in ("sign", "xlogx", "max")]
    pairs = (combinations(members_of(x), 2) if x.kind == "max" else [(x.args[0], Poly())] for x in atoms)
    return [a - b for group in pairs for a, b in group]


def straightened(draft: Draft, f: Poly) -> Poly:
    """f without the innermost kinks that are never reached, once steps have shown the checker that."""
    innermost = [g for g in kinks_in(f) if not kinks_in(g)]
    for g in innermost if len(draft.samples) else ():
        if len(seen := draft.samples.seen(g)) == 1 and not draft.need(g, seen):
            draft.need(g, seen | ZERO)
    if all(len(draft.signs(g) - ZERO) > 1 for g in innermost):
        return f
    straight = draft.form(draft.text(f))
    if sides := draft.wording(f):
        draft.rewordings = draft.rewordings | {straight: sides}
    return straight


def by_every_branch(draft: Draft, f: Poly, wanted: Signs) -> bool:
    for x, a, b in _kinks(f):
        values = [ONE, ONE.scaled(-1)] if x.kind == "sign" else members_of(x)
        if not all(draft.is_plausible(a + b * value, wanted) for value in values):
            continue
        if x.kind == "sign" and draft.samples.seen(f - a) != POSITIVE:
            condition = draft.notation().comparison(x.args[0], POSITIVE)
            return (
                draft.need(a + b, wanted)
                and draft.need(a - b, wanted)
                and draft.show(f, wanted, f"{draft.known(a + b)} if {condition} else {draft.known(a - b)}")
            )
        if x.kind == "max" and draft.samples.allow(weight := b.scaled(-1), POSITIVE):
            return draft.need(weight, POSITIVE) and _below(draft, f, wanted, values, a, weight)
    return False


def _below(draft: Draft, f: Poly, wanted: Signs, members: list[Poly], rest: Poly, weight: Poly) -> bool:
    notation = draft.notation()
    bound = draft.form(f"{notation.factor(rest)}/{notation.factor(weight)}")
    if not all(draft.need(bound - member, wanted) for member in members):
        return False
    lemma = draft.prover.standard["max_below" if wanted == POSITIVE else "max_at_most"]
    citation = f"{lemma}({len(members)}, [{', '.join(map(notation.poly, members))}], {notation.poly(bound)})"
    return draft.show(f, wanted, multiple(1, draft.known(weight), citation))


def excesses(draft: Draft, x: Atom) -> list[tuple[Poly, Poly, str]]:
    """A maximum or an absolute value, each branch, and a formula for the excess whose sign is evident."""
    notation, value = draft.notation(), Poly([(frozenset([(x, 1)]), 1)])
    if x.kind == "max":
        members = members_of(x)
        listed = ", ".join(map(notation.poly, members))
        return [(value, member, f"shortfall([{listed}])[{k}]") for k, member in enumerate(members)]
    inside = notation.factor(g := x.args[0])
    size, sign = call("abs" if g.orientation() > 0 else "signed", inside), call("sign", inside)
    return [(value * g, g.scaled(way), f"{size}*(1 {'-+'[way < 0]} {sign})") for way in (1, -1)]


def by_one_branch(draft: Draft, f: Poly, wanted: Signs) -> bool:
    for x, _, b in _kinks(f):
        weight = b if x.kind == "max" else quotient(b, x.args[0])
        if weight is None or not draft.is_plausible(weight, NONNEGATIVE):
            continue
        for value, branch, excess in excesses(draft, x):
            rest = f - weight * (value - branch)
            if draft.samples.allow(rest, wanted) and len(draft.samples):
                if not (draft.need(weight, NONNEGATIVE) and draft.need(rest, wanted)):
                    return False
                return draft.show(
                    f, wanted, joined([draft.known(rest), multiple(1, draft.known(weight), excess)])
                )
    return False
