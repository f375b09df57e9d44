"""A polynomial as a sum of squares, each with a weight: a positive monomial, perhaps times a known fact.

Gram matrices are found in floating point. Where the inequality is tight they are singular, so the bases are
first narrowed to their ranges. Then they are rounded, corrected exactly, and factored as LDLᵀ.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from proofs_check.checker.limits import spend
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import Poly, summed
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.ingredients import Ingredient, ingredients_for, may_suffice
from proofs_check.tactics.notation import joined, multiple
from proofs_check.tactics.polynomials import ONE, Ring, is_polynomial, magnitude
from proofs_check.tactics.semidefinite import most_definite
from proofs_check.tactics.weights import solved

Exponents = tuple[int, ...]

_MOST_MONOMIALS = (40, 100, 200, 300)  # in all bases together
_MOST_ENTRIES = 4_000_000  # of the linear system
_MOST_FACTS, _FEW_TERMS = 12, 8
_NARROWINGS = 4


class Block(NamedTuple):
    weight: Ingredient
    basis: list[Poly]


def by_sums_of_squares(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if not is_polynomial(f) or len(f) > 4 * _MOST_MONOMIALS[draft.effort] or any(x.reduces for x in f.atoms):
        return False
    facts = ingredients_for(draft, f) if draft.effort or len(f) <= _FEW_TERMS else []
    facts = [item for item in facts if _is_plain(item, f)]
    circles = [item for item in facts if item.signs == ZERO]
    facts += [Ingredient(item.form.scaled(-1), ZERO, f"(-{item.text})") for item in circles]
    for given in [[], facts] if 0 < len(facts) <= _MOST_FACTS else [[]]:
        blocks = list(_blocks(draft, f, given)) if may_suffice(draft, given, f) else []
        if 1 < sum(len(block.basis) for block in blocks) <= _MOST_MONOMIALS[draft.effort]:
            evidence = _evidence(draft, f, blocks)
            if evidence and draft.show(f, wanted, evidence):
                return True
    return False


def _is_plain(fact: Ingredient, f: Poly) -> bool:
    return is_polynomial(fact.form) and set(fact.form.atoms) <= set(f.atoms)


def _blocks(draft: Draft, f: Poly, facts: list[Ingredient]) -> Iterator[Block]:
    ring = Ring(f, *(fact.form for fact in facts))
    is_signed = [draft.context.range(x)[0] <= NONNEGATIVE for x in ring.atoms]

    def diagonal(points: set[Exponents]) -> list[Exponents]:
        """The monomials that may be a weight times a square, with those halfway between them."""
        found = {m for m in points if all(k >= 0 and (s or k % 2 == 0) for k, s in zip(m, is_signed))}
        for _ in range(3 if len(found) <= _MOST_MONOMIALS[draft.effort] else 0):
            spend(len(found) ** 2 // 4)
            sums = ([a + b for a, b in zip(*pair)] for pair in itertools.combinations(found, 2))
            even = (m for m in sums if all(k % (2 if s else 4) == 0 for k, s in zip(m, is_signed)))
            if (more := {tuple(k // 2 for k in m) for m in even}) <= found or len(found | more) > 400:
                break
            found |= more
        return sorted(found, reverse=True)

    def grouped(weight: Ingredient, points: list[Exponents]) -> Iterator[Block]:
        bases: dict[Exponents, list[Poly]] = {}
        for m in points:
            bases.setdefault(tuple(k % 2 for k in m), []).append(ring.monomial(k // 2 for k in m))
        for parity, basis in bases.items():
            odd = ring.monomial(parity)
            # What is eliminated last stays a bare monomial, which shows a strict sign if it has one.
            basis.sort(key=lambda g: 0 not in draft.termwise(g))
            yield Block(weight.times(Ingredient(odd, draft.termwise(odd), draft.evident(odd))), basis)

    own = {ring.exponents(m) for m in f.terms}
    support, degree = set(own), max(map(sum, own))
    for fact in facts:
        terms = [ring.exponents(m) for m in fact.form.terms]
        ratios = {tuple(a - b for a, b in zip(m, t)) for m in own for t in terms}
        room = degree + degree % 2 - max(map(sum, terms))
        points = diagonal({m for m in ratios if sum(m) <= room} | {(0,) * len(ring.atoms)})
        support |= {tuple(a + b for a, b in zip(m, t)) for m in points for t in terms}
        yield from grouped(fact, points)
    yield from grouped(Ingredient(ONE, POSITIVE, "1"), diagonal(support))


def _evidence(draft: Draft, f: Poly, blocks: list[Block]) -> str:
    size = max(map(magnitude, f.terms.values()))
    for _ in range(_NARROWINGS):
        places = [
            (k, i, j) for k, block in enumerate(blocks) for j in range(len(block.basis)) for i in range(j + 1)
        ]
        products = [blocks[k].weight.form * blocks[k].basis[i] * blocks[k].basis[j] for k, i, j in places]
        found = _estimate(f.scaled(1 / size), blocks, places, products)
        if found is None or found[0] < -1e-6:
            break
        least, grams = found
        for denominator in (1, 12, 1000, 10**7) if least > 1e-7 else (12,):
            entries = (Fraction(grams[k][i, j]) * size * (1 + (i < j)) for k, i, j in places)
            weights = solved(f, products, [entry.limit_denominator(denominator) for entry in entries])
            if weights and (terms := _as_squares(draft, blocks, dict(zip(places, weights)))):
                return joined(terms)
        narrowed = [Block(block.weight, _in_range(block.basis, gram)) for block, gram in zip(blocks, grams)]
        if narrowed == blocks or not (blocks := [block for block in narrowed if block.basis]):
            break
    return ""


def _estimate(f: Poly, blocks: list[Block], places: list[tuple[int, int, int]], products: list[Poly]) -> Any:
    rows = {m: row for row, m in enumerate(dict.fromkeys(m for g in products for m in g.terms))}
    if not set(f.terms) <= set(rows) or len(rows) * 2 * len(places) > _MOST_ENTRIES:
        return None
    arrays = [np.zeros((len(rows), len(block.basis), len(block.basis))) for block in blocks]
    for (k, i, j), product in zip(places, products):
        for monomial, coefficient in product:
            if not 1e-100 < magnitude(coefficient) < 1e100:
                return None
            arrays[k][rows[monomial], i, j] = arrays[k][rows[monomial], j, i] = coefficient
    return most_definite(arrays, np.array([float(f.terms.get(m, 0)) for m in rows]))


def _in_range(basis: list[Poly], gram: Any) -> list[Poly]:
    """A basis with short coefficients for the range of a Gram matrix, from its reduced echelon form."""
    values, vectors = np.linalg.eigh(gram)
    rows, done = vectors[:, values > 2e-5].T, 0
    if len(rows) == len(basis):
        return basis
    for column in range(len(basis)):
        if done < len(rows) and abs(rows[done:, column]).max() > 1e-2:
            pivot = done + int(abs(rows[done:, column]).argmax())
            rows[[done, pivot]] = rows[[pivot, done]]
            unit = rows[done] / rows[done, column]
            rows -= np.outer(rows[:, column], unit)
            rows[done], done = unit, done + 1
    return [summed([g.scaled(_short(c)) for g, c in zip(basis, row)]) for row in rows]


def _short(number: float) -> Fraction:
    candidates = (Fraction(number).limit_denominator(most) for most in (1, 6, 30, 200, 10**4))
    return next(c for c in candidates if abs(c - number) < 1e-3)


def _as_squares(draft: Draft, blocks: list[Block], weights: dict[Any, Fraction]) -> list[str]:
    """Completes the squares, one after another. Empty if a matrix is not semidefinite."""
    terms = []
    for k, (weight, basis) in enumerate(blocks):
        span = range(len(basis))
        spend(len(basis) ** 3 // 4)
        gram = [[Fraction(weights[k, min(i, j), max(i, j)]) / (1 + (i != j)) for j in span] for i in span]
        for i in span:
            pivot, later = gram[i][i], [j for j in span[i + 1 :] if gram[i][j]]
            if pivot < 0 or (later and not pivot):
                return []
            for j, m in itertools.product(later, later):
                gram[j][m] -= gram[i][j] * gram[i][m] / pivot
            if pivot:
                base = summed([basis[j].scaled(gram[i][j] / pivot) for j in (i, *later)])
                scale = base.content()
                square = "1" if base == ONE else f"{draft.notation().factor(base.scaled(1 / scale))}**2"
                terms.append(multiple(pivot * scale**2, weight.text, square))
    return terms
