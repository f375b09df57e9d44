"""Polynomials of known sign from which a goal at a fixed size may be put together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from proofs_check.checker.functions import exp_form, smooth_form
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs, signs_of_product
from proofs_check.checker.terms import Atom, Poly, constant, summed, term
from proofs_check.tactics.doubts import needs_more_than
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.exponentials import log_gap, scale_for_logarithms
from proofs_check.tactics.facts import Fact, atoms_in, bounds, upright
from proofs_check.tactics.kinks import excesses
from proofs_check.tactics.notation import call, multiple
from proofs_check.tactics.polynomials import (
    ONE,
    alone,
    inverted,
    magnitude,
    multiplied_out,
    numerator,
    of_monomial,
)
from proofs_check.tactics.roots import halves

_MOST_TERMS = 120


class Ingredient(NamedTuple):
    """`text` is a factor that equals `form`, and whose `signs` are evident."""

    form: Poly
    signs: Signs
    text: str

    def times(self, other: Ingredient) -> Ingredient:
        signs = signs_of_product(self.signs, other.signs)
        return Ingredient(self.form * other.form, signs, multiple(1, self.text, other.text))


def ingredients_for(draft: Draft, f: Poly) -> list[Ingredient]:
    """Each is positive, not negative or zero. None has a divisor, or follows from the signs of its terms."""
    facts = _facts(draft, f)
    facts += [item for fact in facts for item in _squared(draft, fact)]
    atoms = atoms_in(f, *(fact.form for fact in facts))
    facts += [item for x in atoms for item in _about(draft, x, atoms)]
    found = [*facts, *_through_exp(draft, f, facts, atoms), *_through_log(draft, facts, atoms)]
    usable = _usable(draft, [*found, *_tangents(draft, f)])
    values = _bounded(atoms, [f, *(item.form for item in usable)])
    return usable + _usable(draft, [item for value in values for item in _within_bounds(draft, value)])


def may_suffice(draft: Draft, ingredients: list[Ingredient], f: Poly) -> bool:
    return not needs_more_than(draft.samples, [Fact(item.form, item.signs) for item in ingredients], f)


def equations_for(draft: Draft, f: Poly) -> list[Ingredient]:
    facts = [fact for fact in _facts(draft, f) if fact.signs == ZERO]
    atoms = atoms_in(f, *(fact.form for fact in facts))
    circles = [item for x in atoms if x.kind == "sin" for item in _about(draft, x, atoms)]
    return _usable(draft, [*facts, *_through_exp(draft, f, facts, atoms), *circles])


def _usable(draft: Draft, found: list[Ingredient]) -> list[Ingredient]:
    usable: dict[tuple[Poly, Signs], Ingredient] = {}
    for item in found:
        g, factor = numerator(item.form)
        if factor != ONE:
            (monomial,) = factor.terms
            # A factor that may be zero or negative stays.
            divisor = frozenset(p for p in monomial if p[1] < 0 or draft.context.range(p[0])[0] == POSITIVE)
            signs = draft.context.signs(inverted(divisor)) - ZERO
            if item.signs != ZERO and len(signs) != 1:
                divisor = frozenset((x, k - k % 2 if k < 0 else k) for x, k in divisor)
            way = -1 if signs == {-1} else 1
            g = (g * factor * inverted(divisor)).scaled(way)
            item = Ingredient(
                g, item.signs, multiple(1, item.text, draft.evident(inverted(divisor).scaled(way)))
            )
        if g and len(g) <= _MOST_TERMS and not draft.termwise(g) <= item.signs:
            usable.setdefault((g.scaled(1 / g.content()), item.signs), item)
    return list(usable.values())


def _facts(draft: Draft, f: Poly) -> list[Ingredient]:
    found = []
    for g, signs in draft.facts(f):
        if len(g) <= _MOST_TERMS:
            text = call("zero" if signs == ZERO else "known", draft.text(g))
            found.append(
                Ingredient(g * g, POSITIVE, f"{text}**2") if signs == NONZERO else Ingredient(g, signs, text)
            )
    return found


def _squared(draft: Draft, fact: Ingredient) -> Iterator[Ingredient]:
    """From a ≥ b ≥ 0 to a² ≥ b², where that removes a root, as from a bound on a norm."""
    for rest, rooted in halves(fact.form):
        for total in (rest - rooted, rooted - rest):
            if (signs := draft.termwise(total)) <= NONNEGATIVE:
                product = fact.times(Ingredient(total, signs, draft.evident(total)))
                yield product._replace(form=multiplied_out(product.form))


def _about(draft: Draft, x: Atom, atoms: list[Atom]) -> Iterator[Ingredient]:
    """What an atom satisfies by its nature."""
    if x.kind in ("max", "sign"):
        for value, branch, text in excesses(draft, x):
            yield Ingredient(value - branch, NONNEGATIVE, text)
    elif x.kind == "sin" and (cosine := smooth_form("cos", x.args[0])).atoms[0] in atoms:
        circle = alone(x, 2) + cosine * cosine - ONE
        yield Ingredient(circle, ZERO, call("zero", draft.notation().poly(circle)))
    elif x.kind == "exp" and x.free:
        g, signs = upright(x.args[0], draft.context.signs(x.args[0]))
        if signs <= NONNEGATIVE:
            yield Ingredient(g, signs, draft.evident(g))
    elif x.kind == "log" and x.args[0].kind == "whole":
        # The logarithm of a sum of positive terms is above that of each.
        (g,) = x.args[0].args
        for part in (Poly([pair]) for pair in g):
            signs = draft.termwise(g - part)
            if signs <= NONNEGATIVE and draft.termwise(part) == POSITIVE:
                yield _log_of_ratio(
                    draft, alone(x.args[0]), part, Ingredient(g - part, signs, draft.evident(g - part))
                )


def _through_exp(draft: Draft, f: Poly, facts: list[Ingredient], atoms: list[Atom]) -> Iterator[Ingredient]:
    """From d ≥ 0 to eᵈ ≥ 1, for the multiples d of each fact whose exponentials all occur."""
    exponents = {next(iter(x.args[0].terms)): x for x in atoms if x.kind == "exp"}
    terms = [monomial for g in (f, *(fact.form for fact in facts)) for monomial in g.terms]
    powers = {
        x: sorted({magnitude(k) for m in terms for y, k in m if y is x})[:3] for x in exponents.values()
    }
    for fact in facts:
        scale = scale_for_logarithms(fact.form)
        factors = [constant(scale)] if scale else []
        for monomial, coefficient in fact.form:
            for exponent, x in exponents.items() if monomial else ():
                ratio = of_monomial(exponent) * inverted(monomial)
                if all(k > 0 for m in ratio.terms for _, k in m) and draft.termwise(ratio) <= NONNEGATIVE:
                    factors += [ratio.scaled(power / magnitude(coefficient)) for power in powers[x]]
        for factor in dict.fromkeys(factors):
            d = fact.form * factor
            if all(x in atoms or not x.free for x in exp_form(d).atoms):
                signs = signs_of_product(fact.signs, draft.termwise(factor))
                text = multiple(1, draft.evident(factor), fact.text)
                yield Ingredient(exp_form(d) - ONE, signs, f"({text} + {call('tangent', text)})")


def _through_log(draft: Draft, facts: list[Ingredient], atoms: list[Atom]) -> Iterator[Ingredient]:
    """From a ≥ b > 0 to log a ≥ log b, where those logarithms occur."""
    if not any(x.kind in ("exp", "log") for x in atoms):
        return
    for fact in facts:
        if len(fact.form) <= 6 and (found := log_gap(draft, fact.form)):
            a, b, d = found
            if all(x in atoms or not x.free for x in d.atoms):
                yield _log_of_ratio(draft, a, b, fact)


def _log_of_ratio(draft: Draft, a: Poly, b: Poly, excess: Ingredient) -> Ingredient:
    larger, smaller = (draft.notation().factor(g) for g in (a, b))
    gap = f"{call('log', smaller)} - {call('log', larger)}"
    signs = NONNEGATIVE if excess.signs == ZERO else excess.signs
    return Ingredient(
        draft.form(gap).scaled(-1), signs, f"({excess.text}/{draft.evident(a)} + tangent({gap}))"
    )


def _bounded(atoms: list[Atom], forms: list[Poly]) -> list[Poly]:
    """The functions, and each product of irrational numbers, such as e¹² or √6."""
    constants = (term((x, k) for x, k in monomial if not x.free) for g in forms for monomial in g.terms)
    functions = (alone(x) for x in atoms if x.free and x.kind in ("exp", "log", "sin", "cos", "erf", "xlogx"))
    return [g for g in dict.fromkeys([*functions, *constants]) if g.atoms]


def _within_bounds(draft: Draft, value: Poly) -> Iterator[Ingredient]:
    for end, way in zip(bounds(draft.context, value), (1, -1)):
        if end is not None and (not end or 1e-9 < abs(end) < 1e9):
            g = (value - constant(rounded(end, -way, 4 + 3 * draft.effort))).scaled(way)
            if draft.signs(g) <= NONNEGATIVE:
                yield Ingredient(g, draft.signs(g), call("known", draft.notation().poly(g)))


def _tangents(draft: Draft, f: Poly) -> Iterator[Ingredient]:
    """eᵗ ≥ 1 + t, where t occurs both in an exponent and outside one, or is a logarithm."""
    places = [alone(x).scaled(way) for x in f.atoms if x.kind == "log" and x.free for way in (1, -1)]
    for monomial in f.terms:
        t = summed([x.args[0].scaled(k) for x, k in monomial if x.kind == "exp"])
        places += [t, t.scaled(-1)] if t.free and set(t.atoms) <= set(f.atoms) else []
    for t in dict.fromkeys(places):
        signs = frozenset(map(abs, draft.signs(t)))
        yield Ingredient(
            exp_form(t) - ONE - t,
            signs,
            call("tangent", draft.known(t) if 0 not in signs else draft.notation().poly(t)),
        )


def rounded(number: Fraction, way: int, digits: int) -> Fraction:
    """Up or down, to so many significant digits, unless it is short already."""
    if number.denominator < 10**digits:
        return number
    unit = Fraction(10) ** (math.floor(math.log10(abs(number))) + 1 - digits)
    return way * math.ceil(way * number / unit) * unit
