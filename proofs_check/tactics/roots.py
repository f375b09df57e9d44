"""Roots and norms, by squaring: b ≤ a follows from a ≥ 0 and b² ≤ a²."""

from __future__ import annotations

from collections.abc import Iterator

from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.notation import joined
from proofs_check.tactics.polynomials import multiplied_out

_MOST_TERMS = 200


def halves(f: Poly) -> Iterator[tuple[Poly, Poly]]:
    """The terms without one square root, and those with it. The outermost root comes first."""
    for x in sorted(f.atoms, key=lambda x: (not x.free, -x.depth, x.serial)):
        with_root = Poly((m, c) for m, c in f if dict(m).get(x, 0).denominator % 2 == 0)
        if x.kind != "exp" and 0 < len(with_root) < len(f):
            yield f - with_root, with_root


def by_squaring(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if len(f) > _MOST_TERMS:
        return False
    pairs = [
        (a, b) for pair in halves(f) for a, b in (pair, pair[::-1]) if draft.is_plausible(a, NONNEGATIVE)
    ]
    for a, b in sorted(pairs, key=lambda pair: sum(len(draft.signs(g)) > 2 for g in pair)):
        if draft.signs(b) <= NONNEGATIVE:
            if draft.need(a, wanted):
                return draft.show(f, wanted, joined([draft.known(a), draft.known(b)]))
        elif draft.is_plausible(excess := multiplied_out(a * a - b * b), wanted):
            return (
                draft.need(a, NONNEGATIVE)
                and draft.need(excess, wanted)
                and _conclude(draft, f, wanted, a, b)
            )
    return False


def _conclude(draft: Draft, f: Poly, wanted: Signs, a: Poly, b: Poly) -> bool:
    notation, excess = draft.notation(), multiplied_out(a * a - b * b)
    if draft.signs(a - b) == POSITIVE:
        return draft.show(f, wanted, f"{draft.known(excess)}/{draft.known(a - b)}", "compare the squares")
    larger, smaller = notation.factor(a), notation.factor(b.scaled(-1))
    if excess != a * a - b * b:
        draft.take({"show": f"{larger}**2 - {smaller}**2", "by": draft.known(excess)})
    lemma = draft.prover.standard["strictly_by_squares" if wanted == POSITIVE else "by_squares"]
    return draft.show(f, wanted, f"{lemma}({larger}, {smaller})", "compare the squares")
