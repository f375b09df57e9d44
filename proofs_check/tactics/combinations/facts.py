"""A form with a known sign, and the expression that makes the sign evident to the checker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from proofs_check.checker.functions import exp_form
from proofs_check.checker.limits import Number
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO, Signs, signs_of_product, signs_of_sum
from proofs_check.checker.terms import Atom, Poly, renamed, single, summed, total
from proofs_check.tactics.combinations.forms import ONE, body_at, linear_in, unique
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.wording import base, factor, is_plain_size, joined, product
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.polynomials import alone


@dataclass(frozen=True, eq=False)
class Fact:
    """`signs` is POSITIVE, NONNEGATIVE or ZERO. `cost` says how much it burdens a reader."""

    form: Poly
    signs: Signs
    write: Callable[[Page], str]
    cost: float = 1

    def __mul__(self, other: Fact) -> Fact:
        return Fact(
            self.form * other.form,
            signs_of_product(self.signs, other.signs),
            lambda page: product(1, [self.write(page), other.write(page)]).replace("*1/", "/"),
            self.cost + other.cost,
        )

    def __add__(self, other: Fact) -> Fact:
        return combination([(1, self), (1, other)])

    def scaled(self, weight: Number) -> Fact:
        return combination([(weight, self)])

    def at(self, old: Atom, new: Atom) -> Fact:
        def write(page: Page) -> str:
            (index,) = page.current(alone(new)).atoms
            with page.reading({old: index} | {x: y for x, y in page.renaming.items() if x is not old}):
                return self.write(page)

        return Fact(renamed(self.form, old, new), self.signs, write, self.cost)

    def summed(self, index: Atom) -> Fact:
        def write(page: Page) -> str:
            def member(new: Atom) -> str:
                with page.reading(page.renaming | {index: new}):
                    return self.write(page)

            return f"sum({page.over_all(index.length, member)})"

        return Fact(total(self.form, index), self.signs, write, self.cost)


def combination(parts: Sequence[tuple[Number, Fact]]) -> Fact:
    """Only an equation may have a negative weight."""
    return Fact(
        summed([fact.form.scaled(weight) for weight, fact in parts]),
        reduce(signs_of_sum, (fact.signs for _, fact in parts), ZERO),
        lambda page: joined([product(weight, [fact.write(page)]) for weight, fact in parts]),
        sum(fact.cost for _, fact in parts),
    )


def evident(f: Poly, signs: Signs) -> Fact:
    """What has its sign however it is written: a product of exponentials and of variables with signs."""
    return Fact(f, signs, lambda page: page.formula(f), 0)


def known(f: Poly, signs: Signs) -> Fact:
    """What the context has on record."""
    return Fact(f, signs, lambda page: f"{'zero' if signs == ZERO else 'known'}({page.formula(f)})")


def multiple(f: Poly, equation: Fact) -> Fact:
    return evident(f, NONNEGATIVE) * equation


def square(f: Poly) -> Fact:
    return Fact(f * f, NONNEGATIVE, lambda page: f"{base(page.formula(f))}**2", 1 + len(f) / 4)


def tangent(t: Poly) -> Fact:
    """eᵗ − 1 − t."""
    return Fact(exp_form(t) - ONE - t, NONNEGATIVE, lambda page: f"tangent({page.formula(t)})")


def size(sign: Atom) -> Fact:
    """|g|, given the atom sign(g)."""
    g = sign.args[0]
    if is_plain_size(sign):
        return absolute(alone(sign) * g, g)
    return Fact(alone(sign) * g, NONNEGATIVE, lambda page: f"signed({page.formula(g)})", 0.5)


def absolute(f: Poly, g: Poly) -> Fact:
    """f, which is the form of abs(g)."""
    return Fact(f, NONNEGATIVE, lambda page: page.top(page.current(f)) or f"abs({page.formula(g)})", 0.5)


def side(sign: Atom, way: int) -> Fact:
    """1 ± sign(g)."""
    text = "1 + sign({})" if way > 0 else "1 - sign({})"
    return Fact(
        ONE + alone(sign).scaled(way), NONNEGATIVE, lambda page: text.format(page.formula(sign.args[0]))
    )


def apart(first: Atom, second: Atom) -> Fact:
    """1 if the two indices differ, and otherwise 0."""

    def write(page: Page) -> str:
        i, k = (page.atom(page.current(alone(index)).atoms[0]) for index in (first, second))
        return f"(0 if {i} == {k} else 1)"

    return Fact(ONE - single("same", first, second), NONNEGATIVE, write, 0.5)


def unmasked(fact: Fact, same: Atom, index: Atom, k: Atom) -> Fact:
    """A fact at the place k, where `same` is known to be 0.

    Sums pick that place out, since the checker would settle the comparison at k and then not find the fact.
    """
    pick = Fact(single("same", index, k), NONNEGATIVE, lambda page: page.formula(single("same", index, k)))
    mask = pick * apart(*same.args)
    top, bottom = (mask * fact).summed(index), mask.summed(index)
    f = renamed(linear_in(fact.form, same)[0], index, k)
    return shown(f, Fact(f, NONNEGATIVE, lambda page: f"{top.write(page)}/known({bottom.write(page)})"))


def shortfall(top: Atom, index: Atom) -> Fact:
    """How far the member at the index lies below the one at an argmax."""
    member = body_at(top, index)

    def write(page: Page) -> str:
        return f"shortfall({page.vector(member, index)})[{page.atom(page.current(alone(index)).atoms[0])}]"

    return Fact(body_at(top, top) - member, NONNEGATIVE, write)


def excesses(top: Atom) -> list[Fact]:
    """How far each of a few numbers lies below their maximum."""
    members = sorted(top.args, key=lambda f: f.shape)

    def excess(place: int) -> Fact:
        def write(page: Page) -> str:
            return f"shortfall([{', '.join(map(page.formula, members))}])[{place}]"

        return Fact(alone(top) - members[place], NONNEGATIVE, write)

    return list(map(excess, range(len(members))))


def shown(f: Poly, evidence: Fact) -> Fact:
    """f, with a step of its own. It may differ from the evidence in how far `whole` is multiplied out."""

    def write(page: Page) -> str:
        show(page, f, evidence)
        return known(f, evidence.signs).write(page)

    return Fact(f, evidence.signs, write, evidence.cost)


def after(condition: Fact, fact: Fact) -> Fact:
    """A fact that can be read only once the condition has been shown."""

    def write(page: Page) -> str:
        show(page, condition.form, condition)
        return fact.write(page)

    return Fact(fact.form, fact.signs, write, fact.cost)


def standing_for(f: Poly, evidence: Fact) -> Fact:
    """f, with a step of its own only if the evidence has another form."""
    return evidence if evidence.form == f else shown(f, evidence)


def show(page: Page, f: Poly, evidence: Fact) -> None:
    """Add the step that gives f the sign of the evidence, at all generic indices."""
    if (f, evidence.signs) in page.done or (f, POSITIVE) in page.done:
        return
    indices = [
        x for x in unique(generic_indices(f) + generic_indices(evidence.form)) if x not in page.variables
    ]
    with page.afresh(indices):
        text, reason = page.poly(f), evidence.write(page)
        is_on_record, is_evident = reason == f"known({text})", factor(reason) == factor(text)
        claim, reason = page.over(indices, text, reason)
    page.done[f, evidence.signs] = claim
    if not is_on_record:
        page.steps.append({"show": claim} | ({} if is_evident else {"by": reason}))
