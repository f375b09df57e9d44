"""Small facts that may bear on a goal, built from its structure. A higher `level` gives more of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from proofs_check.checker.functions import HALF, exp_form
from proofs_check.checker.signs import POSITIVE
from proofs_check.checker.terms import Atom, Monomial, Poly, bind, constant, renamed, total
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    direction,
    linear_in,
    powers,
    primitive,
    quotient,
    reciprocal,
    root_of_term,
    unique,
    varying,
)
from proofs_check.tactics.combinations.structure import Structure, distinct
from proofs_check.tactics.polynomials import alone, of_monomial

MOST_LOGARITHMS, MOST_VECTORS, MOST_SQUARES = 12, 6, 80
LONGEST = 7  # terms of what is squared, or of where a tangent is taken


def small_facts(structure: Structure, orders: list[Fact], level: int, is_strict: bool) -> list[Fact]:
    found = [structure.scene.evident(ONE), *_rests(structure), *(_floors(structure) if is_strict else ())]
    found += [
        *_growths(structure, orders),
        *_thresholds(structure),
        *map(facts.tangent, _slopes(structure, level)),
    ]
    if level > 1:
        found += _tangents_away(structure)
    return found + list(map(facts.square, _bases(structure, level)))


def factors(structure: Structure, orders: list[Fact], level: int) -> list[Fact]:
    """The facts by which others may be multiplied."""
    weights = [(w, index) for index, members in structure.weights.items() for w in members[:-1]]
    complements = [structure.others(structure.scene.evident(w), index) for w, index in weights]
    moving = [(fact, w, index) for w, index in weights for fact in orders + structure.sizes if level > 1]
    means = [(structure.scene.evident(w) * fact).summed(i) for fact, w, i in moving if i in fact.form.free][
        :16
    ]
    return distinct(
        orders
        + structure.sizes
        + structure.constants
        + structure.masks
        + structure.evident_parts
        + complements
        + means
        + list(_away(structure, orders))
    )


def _rests(structure: Structure) -> Iterator[Fact]:
    """A sum is at least each of its terms."""
    for x in structure.sums:
        index, body = structure.opened(x)
        if structure.scene.is_nonnegative(body):
            yield structure.others(structure.scene.evident(body), index)
    for fact in structure.evident_parts:
        if open_index := structure.index_of(fact.form):
            yield (rest := structure.others(fact, open_index))
            yield from structure.halves(rest)


def _floors(structure: Structure) -> Iterator[Fact]:
    """A mean of positive numbers is at least the least of them, even if some weights are zero or left out."""
    for x in structure.sums:
        index, body = structure.opened(x)
        if structure.scene.is_positive(body) and structure.masks:
            yield facts.shortfall(bind("argmax", index, body.scaled(-1)), index)
        for w in structure.weights[index][:-1]:
            u = body * reciprocal(w)
            is_mean = set(w.atoms).isdisjoint(u.atoms) and structure.scene.is_positive(u)
            if is_mean and structure.scene.sign(x) != POSITIVE:
                yield facts.shortfall(bind("argmax", index, u.scaled(-1)), index)


def _growths(structure: Structure, orders: list[Fact]) -> Iterator[Fact]:
    """From h ≥ 0, the fact exp(c·h) ≥ 1, for scales c that make it speak of the goal's exponentials."""
    for fact in orders:
        h, mask = fact.form, None
        if same := next((x for x in h.atoms if x.kind == "same" and structure.index_of(alone(x))), None):
            h, mask = linear_in(h, same)[0], facts.apart(*same.args)
        for scale in _scales(structure, h):
            grown = facts.tangent(scale * h) + structure.scene.evident(scale) * fact
            yield mask * grown if mask else grown
            if same and mask and (index := structure.index_of(mask.form)):
                for k in structure.fixed:
                    yield from _leaks(structure, mask * grown, scale * h, index, k)


def _thresholds(structure: Structure) -> Iterator[Fact]:
    """Where g is positive, exp(c·g) ≥ 1; and likewise where it is not."""
    for x in structure.of_kind("sign"):
        g, size = x.args[0], facts.size(x)
        for scale in _scales(structure, g)[:1] if len(g) > 1 and _is_condition(structure, x) else ():
            for way in 1, -1:
                grown = facts.tangent((scale * g).scaled(way)) + structure.scene.evident(scale) * size
                yield facts.side(x, way) * grown


def _is_condition(structure: Structure, sign: Atom) -> bool:
    return any(x.op == "sign" and x.form and x.form.shape == alone(sign).shape for x in structure.scene.parts)


def _leaks(structure: Structure, grown: Fact, lead: Poly, index: Atom, k: Atom) -> Iterator[Fact]:
    """If the score at k leads all others by m, then 1 − p[k] ≤ (n − 1)·exp(−m)·p[k] ≤ n·exp(−m)."""
    scene = structure.scene
    for w in structure.weights[index][:-1] if k.length is index.length else ():
        leak = w * exp_form(lead) * reciprocal(renamed(w, index, k)) if scene.is_positive(w) else w
        if index not in leak.free and k not in leak.free:
            yield (sharp := (scene.evident(w) * grown).summed(index))
            rest = structure.others(scene.evident(w), index).at(index, k)
            yield (plain := sharp + scene.evident(alone(index.length) - ONE) * scene.evident(leak) * rest)
            yield plain + scene.evident(leak)


def _away(structure: Structure, orders: list[Fact]) -> Iterator[Fact]:
    """Away from a chosen place k, a member differs from the one at k by at most the width of its bounds."""
    for k in structure.fixed:
        index = structure.scene.index(k.length)
        moving = [fact for fact in orders if index in fact.form.free] if k.kind != "argmax" else []
        for first, second in itertools.permutations(moving, 2):
            if not varying(first.form + second.form, index):
                yield facts.apart(index, k) * (first + second.at(index, k))


def _scales(structure: Structure, h: Poly) -> list[Poly]:
    exponents = unique(
        x.args[0].scaled(abs(k))
        for f in structure.forms
        for monomial in f.terms
        for x, k in powers(monomial)
        if x.kind == "exp"
    )
    logarithms = [alone(x) for x in h.atoms if x.kind == "log"]
    familiar = {monomial for f in [*exponents, *logarithms, ONE] for monomial in f.terms}
    shapes = {of_monomial(monomial).shape for monomial in familiar}
    ratios = (f * reciprocal(Poly([(m, max(c, -c))])) for f in exponents + logarithms for m, c in h)
    scales = [
        scale
        for scale in unique(ratios)
        if not any(x.is_index for x in scale.free) and structure.scene.is_multiplier(scale)
    ]

    def strangers(scale: Poly) -> int:
        return sum(of_monomial(monomial).shape not in shapes for monomial in (scale * h).terms)

    return sorted((scale for scale in scales if strangers(scale) < max(2, len(h) - 1)), key=strangers)[:4]


def _slopes(structure: Structure, level: int) -> list[Poly]:
    """Where to take the tangent of exp."""
    if not structure.of_kind("exp", "log", "xlogx"):
        return []
    weighty = structure.log_weights
    plain = sorted(structure.logarithms, key=len)[:MOST_LOGARITHMS]
    found = weighty + plain + [a - b for a, b in itertools.combinations(weighty, 2)]
    if structure.roots:
        found += [f.scaled(HALF) for f in found[len(weighty) + len(plain) :]]
    if level > 1:
        moving = [f for f in found if structure.index_of(f)]
        centred = [
            f - total(w * f, index)
            for index, members in structure.weights.items()
            for w in members[:3]
            for f in moving
            if index in f.free
        ]
        found += centred + [f.scaled(HALF) for f in found[len(weighty) + len(plain) :] + centred[:12]]
        found += [a + b.scaled(way) for a in plain for b in weighty + plain for way in (1, -1) if a is not b]
        numbers = [f for f in plain if not f.free]
        found += [
            a - b + c.scaled(way)
            for c in numbers
            for a in [*weighty, Poly()]
            for b in weighty
            for way in (1, -1)
        ]
        found += [
            f - renamed(f, index, k)
            for f in weighty + plain
            for index in structure.scene.open_in(f)
            for k in structure.fixed
            if k.length is index.length
        ]
    return unique(
        f.scaled(way) for f in found if 0 < len(f) <= LONGEST and structure.are_alike(f) for way in (1, -1)
    )


def _tangents_away(structure: Structure) -> Iterator[Fact]:
    """The weights away from a chosen place, against equal ones."""
    levels = [f for f in structure.logarithms[:MOST_LOGARITHMS] if not structure.index_of(f)]
    for k in structure.fixed:
        index = structure.scene.index(k.length)
        for f in structure.log_weights if k.kind != "argmax" else ():
            for c in levels if index in f.free else ():
                yield from (facts.apart(index, k) * facts.tangent(c.scaled(way) - f) for way in (1, -1))


def _bases(structure: Structure, level: int) -> list[Poly]:
    """What to square."""
    vectors = structure.vectors[:MOST_VECTORS]
    found = [f for f in vectors if len(f) > 1] + _completions(structure)[: MOST_SQUARES if level > 1 else 16]
    for index, weights in structure.weights.items():
        found += [a - b for a, b in itertools.combinations(weights, 2)]
        found += [ONE - w.scaled(2) for w in weights[:-1]]
        if structure.roots:
            roots = list(map(root_of_term, weights))
            found += [a - b for a, b in itertools.combinations(roots, 2)]
        if level > 1:
            found += [f + g.scaled(way) for f, g in itertools.combinations(vectors, 2) for way in (1, -1)]
            bounds = [fact.form for fact in structure.orders if index in fact.form.free][:MOST_VECTORS]
            found += [
                total(w * f, index) - renamed(f, index, k)
                for w in weights[:-1]
                for f in vectors
                for k in structure.fixed
                if k.length is index.length
            ]
            found += [
                total(w * (a - b), index) for a, b in itertools.combinations(bounds, 2) for w in weights
            ]
    return unique(direction(f) for f in found if 1 < len(f) <= LONGEST and structure.are_alike(f))


def _completions(structure: Structure) -> list[Poly]:
    """a + r·b, whose square has two of the goal's terms in it, inside their sums or outside."""
    terms: list[tuple[Monomial, Fraction]] = []
    for monomial, coefficient in structure.goal:
        terms.append((monomial, Fraction(coefficient)))
        for x, exponent in powers(monomial):
            if x in structure.sums and exponent >= 1:
                ((inside, _),) = of_monomial(monomial) * alone(x, -1) * structure.opened(x)[1]
                terms.append((inside, Fraction(coefficient)))
    found = []
    for (square, c), (cross, d) in itertools.permutations(terms[:24], 2):
        if c < 0 or not structure.scene.is_nonnegative(of_monomial(square)):
            continue
        if d > 0 and structure.scene.is_nonnegative(of_monomial(cross)):
            continue
        ratio = quotient(cross, square)
        b = of_monomial(frozenset(pair for pair in ratio if pair[1] > 0))
        a = of_monomial(frozenset((x, -k) for x, k in ratio if k < 0))
        if structure.scene.is_defined(quotient(square, next(iter((a * a).terms)))):
            found += [a + b * constant(r) for r in (d / c / 2, 1 if d > 0 else -1)]
    return sorted(unique(map(primitive, found)), key=lambda f: sum(map(len, f.terms)))
