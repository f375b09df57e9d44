"""A polynomial as a sum of multiples of known facts, of their products and of squares of binomials.

A linear programme in floating point picks the terms, and their weights are then solved for exactly.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from proofs_check.checker.limits import Number, spend
from proofs_check.checker.signs import NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO, Signs, signs_of_product
from proofs_check.checker.terms import UNITY, Monomial, Poly, multiplied
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.ingredients import Ingredient, ingredients_for, may_suffice
from proofs_check.tactics.notation import joined, multiple
from proofs_check.tactics.polynomials import ONE, is_polynomial, multiplied_out, of_monomial
from proofs_check.tactics.weights import weights_for

_MOST_TERMS = 600
_MOST_COLUMNS = (300, 2000, 6000, 15000)
_MOST_PAIRS = (40, 300, 1000, 2500)

Want = tuple[Monomial, int]  # a term that some column should have, with its sign


class Column(NamedTuple):
    form: Poly
    signs: Signs
    multiplier: Poly
    ingredient: Ingredient | Poly  # a form stands for its square


def by_products(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if len(f) > _MOST_TERMS or not is_polynomial(f):
        return False
    singles = [item for item in ingredients_for(draft, f) if wanted != ZERO or item.signs == ZERO]
    if wanted != ZERO and not may_suffice(draft, singles, f):
        return False
    stages = [singles]
    unequal = [item for item in singles if item.signs != ZERO and len(item.form) <= 8]
    if 1 < len(unequal) ** 2 <= 2 * _MOST_PAIRS[draft.effort]:
        stages.append([*singles, *(a.times(b) for a, b in itertools.combinations(unequal, 2))])
    for ingredients in stages:
        for columns in _Columns(draft, f, ingredients, has_squares=wanted != ZERO).rounds():
            weights = weights_for(f, [(column.form, column.signs) for column in columns], wanted)
            if weights is not None:
                return draft.show(f, wanted, _evidence(draft, columns, weights))
    return False


def _evidence(draft: Draft, columns: list[Column], weights: dict[int, Number]) -> str:
    """The multiples of each ingredient are gathered."""
    gathered: dict[Ingredient | Poly, Poly] = {}
    for place, weight in weights.items():
        column = columns[place]
        gathered[column.ingredient] = gathered.get(column.ingredient, Poly()) + column.multiplier.scaled(
            weight
        )
    terms = []
    for item, multiplier in gathered.items():
        text = f"{draft.notation().factor(item)}**2" if isinstance(item, Poly) else item.text
        if multiplier.atoms:
            terms.append(multiple(1, draft.evident(multiplier), text))
        else:
            terms.append(multiple(multiplier.terms.get(UNITY, 0), text))
    return joined(terms)


class _Columns:
    """Each term that is not evidently positive calls for columns that have it, and theirs call for more."""

    def __init__(self, draft: Draft, f: Poly, ingredients: list[Ingredient], *, has_squares: bool) -> None:
        self._draft, self._f, self._ingredients, self._has_squares = draft, f, ingredients, has_squares
        self._signs = cache(lambda monomial: draft.termwise(of_monomial(monomial)))
        self._found: dict[tuple[Poly, Signs], Column] = {}
        self._positive: dict[Monomial, Number] = {m: c for m, c in f if self._is_slack(m, c)}

    def rounds(self) -> Iterator[list[Column]]:
        wants = [(m, _sign(c)) for m, c in self._f if not self._is_slack(m, c)]
        seen, most = set(wants), _MOST_COLUMNS[self._draft.effort]
        for _ in range(2 + self._draft.effort):
            before = len(self._found)
            for column in (column for want in wants for column in self._columns(*want)):
                self._found.setdefault((column.form, column.signs), column)
                if len(self._found) >= most:
                    break
            if len(self._found) == before:
                return
            columns = list(self._found.values())
            yield [*columns, *self._slack(columns)]
            if len(columns) >= most:
                return
            terms = ((m, c) for column in columns[before:] for m, c in self._terms(column))
            wants = list(dict.fromkeys((m, -_sign(c)) for m, c in terms if not self._is_slack(m, -c)))
            wants = [want for want in wants if want not in seen]
            seen.update(wants)

    def _terms(self, column: Column) -> Iterator[tuple[Monomial, Number]]:
        yield from column.form
        if column.signs == ZERO:
            yield from column.form.scaled(-1)

    def _is_slack(self, monomial: Monomial, coefficient: Number) -> bool:
        return self._has_squares and self._signs(monomial) <= (
            NONNEGATIVE if coefficient > 0 else NONPOSITIVE
        )

    def _slack(self, columns: list[Column]) -> Iterator[Column]:
        for monomial in dict.fromkeys(m for g in (self._f, *(c.form for c in columns)) for m in g.terms):
            for way in (1, -1):
                if self._is_slack(monomial, way):
                    g = Poly([(monomial, way)])
                    yield Column(
                        g, frozenset(map(abs, self._signs(monomial))), g, Ingredient(ONE, POSITIVE, "1")
                    )

    def _columns(self, monomial: Monomial, way: int) -> Iterator[Column]:
        for item in self._ingredients:
            spend(2 * len(item.form))
            for part, coefficient in item.form:
                ratio, _ = multiplied(monomial, ((x, -k) for x, k in part))
                if not all(k > 0 or self._may_divide(x) for x, k in ratio):
                    continue
                if item.signs == ZERO or self._is_slack(ratio, way * coefficient):
                    spend(12 + 2 * len(item.form))
                    multiplier = Poly([(ratio, 1 if item.signs == ZERO else way * _sign(coefficient))])
                    signs = signs_of_product(item.signs, frozenset(map(abs, self._signs(ratio))))
                    yield Column(multiplied_out(item.form * multiplier), signs, multiplier, item)
        if self._has_squares:
            yield from self._squares(monomial, way)

    def _may_divide(self, x: object) -> bool:
        return getattr(x, "kind", "") == "exp" and (self._draft.effort > 0 or not getattr(x, "free", ()))

    def _squares(self, cross: Monomial, way: int) -> Iterator[Column]:
        """p + q ≥ 2√(pq), for two positive terms of the goal."""
        spend(len(self._positive))
        doubled = multiplied(cross, cross)[0]
        for first, a in self._positive.items():
            second = multiplied(doubled, ((x, -k) for x, k in first))[0]
            if (b := self._positive.get(second)) is None or first == cross or a < 0 or b < 0:
                continue
            ratio = multiplied(first, ((x, -k) for x, k in cross))[0]
            if any(x.kind == "sign" for x, _ in ratio):  # The facts about kinks say that more plainly.
                continue
            left, right = (frozenset((x, k * side) for x, k in ratio if k * side > 0) for side in (1, -1))
            multiplier = of_monomial(multiplied(first, ((x, -2 * k) for x, k in left))[0])
            if not self._draft.termwise(multiplier) <= NONNEGATIVE:
                continue
            slopes = {
                Fraction(1),
                Fraction(math.sqrt(min(Fraction(b) / a, Fraction(10**12)))).limit_denominator(12),
            }
            slopes.add(abs(Fraction(self._f.terms.get(cross, 0))) / (2 * a))
            for slope in sorted(slopes - {0}):
                base = Poly([(left, slope.denominator), (right, way * slope.numerator)])
                yield Column(multiplied_out(multiplier * base * base), NONNEGATIVE, multiplier, base)


def _sign(number: Number) -> int:
    return 1 if number > 0 else -1
