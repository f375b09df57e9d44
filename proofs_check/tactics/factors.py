"""The sign of a product, a quotient or a sum of independent parts, from the signs of its pieces."""

from __future__ import annotations

from proofs_check.checker.limits import Number
from proofs_check.checker.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    signs_of_number,
    signs_of_power,
    signs_of_product,
)
from proofs_check.checker.terms import Atom, Poly, summed, term
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.facts import unknowns
from proofs_check.tactics.notation import joined, multiple, raised
from proofs_check.tactics.polynomials import alone, factorised, numerator


def pieces_of(draft: Draft, f: Poly) -> tuple[Poly, list[tuple[Poly, Number]]]:
    """f as a term of evident strict sign, times powers of other pieces."""
    g, outer = numerator(f)
    content, factors = factorised(g)
    ((monomial, scale),) = outer
    powers = sorted(monomial, key=lambda pair: pair[0].serial)
    evident = [(x, k) for x, k in powers if draft.context.range(x)[0] == POSITIVE]
    others = [
        (x.args[0] if x.kind in ("whole", "kept") else alone(x), k)
        for x, k in powers
        if (x, k) not in evident
    ]
    return term(evident).scaled(content * scale), [*others, *factors]


def by_factors(draft: Draft, f: Poly, wanted: Signs) -> bool:
    front, pieces = pieces_of(draft, f)
    if not front:
        return draft.show(f, wanted, "0")
    if len(pieces) == 1 and pieces[0][1] == 1 and not front.atoms and front * pieces[0][0] == f:
        return False
    if wanted == ZERO:
        is_shown = any(k > 0 and draft.samples.allow(g, ZERO) and draft.need(g, ZERO) for g, k in pieces)
    else:
        is_shown = _need_signs(draft, signs_of_number(next(iter(front))[1]), pieces, wanted)
    if not is_shown:
        return False
    ((monomial, scale),) = front
    above, below = (term((x, k * way) for x, k in monomial if k * way > 0) for way in (1, -1))
    top, bottom = [draft.evident(above)], [draft.evident(below)] if below.atoms else []
    for g, k in pieces:
        if k % 2 == 1 and draft.signs(g) <= NONPOSITIVE:
            g, scale = g.scaled(-1), -scale
        (bottom if k == -1 else top).append(draft.known(g) if k == -1 else _power(draft, g, k, wanted))
    return draft.show(f, wanted, "/".join([multiple(scale, *top), *bottom]))


def _need_signs(draft: Draft, signs: Signs, pieces: list[tuple[Poly, Number]], wanted: Signs) -> bool:
    odd = [g for g, k in pieces if k % 2 == 1 and wanted != NONZERO]
    ways = {g: _way(draft, g) for g in odd}
    if NONZERO in ways.values():
        return False
    for g in sorted(odd, key=lambda g: not ways[g]):
        # The samples say nothing of a piece that is zero or too large, so the others decide its sign.
        ways[g] = ways[g] or signs
        signs = signs_of_product(signs, ways[g])
    if signs != POSITIVE and wanted != NONZERO:
        return False
    for g, k in sorted(pieces, key=lambda pair: len(pair[0])):
        slack = ZERO if 0 in wanted or k < 0 else frozenset()
        if g in ways:
            if not draft.need(g, ways[g] | slack):
                return False
        elif not slack and 0 in signs_of_power(draft.signs(g), k) and not draft.need(g, NONZERO):
            return False
    return True


def _way(draft: Draft, g: Poly) -> Signs:
    signs = draft.signs(g) - ZERO
    return signs if len(signs) == 1 else draft.samples.seen(g)


def _power(draft: Draft, g: Poly, exponent: Number, wanted: Signs) -> str:
    is_square = exponent % 2 == 0 and wanted == NONNEGATIVE
    return raised(draft.notation().factor(g) if is_square else draft.known(g), exponent)


def by_parts(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """A sum of parts that share no unknown, as an inequality of norms is one for each coordinate."""
    groups: list[tuple[set[Atom], Poly]] = []
    for pair in f:
        part = Poly([pair])
        inside = set(unknowns(part))
        touching = [group for group in groups if group[0] & inside or group[0] == inside]
        groups = [group for group in groups if group not in touching]
        groups.append((inside.union(*(g[0] for g in touching)), summed([*(g[1] for g in touching), part])))
    parts = [part for _, part in groups]
    if sum(len(part) > 1 for part in parts) < 1 or len(parts) < 2:
        return False
    if not all(draft.samples.allow(part, NONNEGATIVE) for part in parts):
        return False
    if not all(draft.need(part, NONNEGATIVE) for part in parts):
        return False
    is_met = wanted == NONNEGATIVE or any(draft.need(part, POSITIVE) for part in sorted(parts, key=len))
    return is_met and draft.show(f, wanted, joined([draft.known(part) for part in parts]))


def by_one_side(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """A number that is not zero mostly keeps to one sign."""
    return any(draft.need(f, signs) for signs in (POSITIVE, NEGATIVE))


def by_both_sides(draft: Draft, f: Poly, wanted: Signs) -> bool:
    return draft.need(f, NONNEGATIVE) and draft.need(f, NONPOSITIVE)


def by_weak_form(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """What is known not to be zero need only be shown not to be negative."""
    return 0 not in draft.signs(f) and draft.need(f, NONNEGATIVE)
