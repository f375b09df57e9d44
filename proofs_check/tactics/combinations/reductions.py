"""Ways to replace a goal by others that imply it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial, reduce
from typing import NamedTuple

from proofs_check.checker.algebra import cleared, log_form
from proofs_check.checker.context import Context
from proofs_check.checker.functions import HALF, exp_form
from proofs_check.checker.signs import POSITIVE
from proofs_check.checker.terms import Atom, Monomial, Poly, generic, renamed
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.citations import mixtures
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    linear_in,
    reciprocal,
    split,
    substituted,
    summand,
    term_ratio,
    unique,
)
from proofs_check.tactics.combinations.instances import cite
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.structure import Structure
from proofs_check.tactics.polynomials import alone, common_monomial, factorised, multiplied_out, of_monomial


class Claim(NamedTuple):
    """That the form is positive, or else that it is not negative."""

    scene: Scene
    form: Poly
    is_strict: bool = False


class Merit(Enum):
    REPLACES = "nothing else is tried"
    BETTER = "it is tried before the goal itself"
    OTHER = "it is tried after the goal itself"


class Route(NamedTuple):
    """`conclude` takes a proof of each part."""

    parts: list[Claim]
    conclude: Callable[..., Fact]
    merit: Merit = Merit.OTHER
    depth: int = 2  # that it uses up, of the few that a chain of routes has


def anywhere(claim: Claim, structure: Structure) -> Iterator[Route]:
    """If the goal is least at the place of a maximum, prove it at every place, and forget the maximum."""
    for k in structure.fixed:
        is_own = not any(k in fact.form.free for fact in structure.hypotheses)
        if k.kind == "argmax" and k in claim.form.free and is_own:
            everywhere = renamed(claim.form, k, claim.scene.index(k.length))
            if not claim.scene.samples.may_be_nonnegative(everywhere - claim.form):
                continue
            index = generic(k.length)
            f = renamed(claim.form, k, index)
            yield Route(
                [claim._replace(form=f)],
                lambda fact, f=f, i=index, k=k: facts.shown(f, fact).at(i, k),
                Merit.REPLACES,
                0,
            )


def positive_arguments(claim: Claim, structure: Structure) -> Iterator[Route]:
    """xlogx(g) is g·log g, if g is a mixture of positive numbers."""
    scene = claim.scene
    for x in structure.of_kind("xlogx"):
        for positive in mixtures(scene, x.args[0]):
            g, context = x.args[0], Context(scene.context)
            context.learn(g, POSITIVE)

            def image(y: Atom, x: Atom = x, context: Context = context) -> Poly | None:
                is_instance = y.kind == "xlogx" and y.shape == x.shape
                return y.args[0] * log_form(context, y.args[0]) if is_instance else None

            f = substituted(context, claim.form, image)
            part = Claim(scene.assuming([], context, f), f, claim.is_strict)
            yield Route([part], partial(facts.after, positive), Merit.REPLACES, 0)


def halves(claim: Claim, structure: Structure) -> Iterator[Route]:
    """a − |b| ≥ 0 follows from a ± b ≥ 0."""
    inside = [(alone(x), i) for x in structure.of_kind("sign") if (i := structure.index_of(alone(x)))]
    places = [(f, i, k) for f, i in inside for k in structure.fixed if k.length is i.length and k in f.free]
    taken_out = {x for place in places for x in renamed(*place).atoms}  # of a sum, to which they belong
    for x in claim.form.atoms if not claim.is_strict else ():
        if x.kind == "sign" and x not in taken_out:
            a, b = linear_in(claim.form, x)
            if not claim.scene.samples.may_be_nonnegative((alone(x) * b).scaled(-1)):
                continue

            def conclude(up: Fact, down: Fact, x: Atom = x) -> Fact:
                both = facts.side(x, 1) * facts.shown(up.form, up) + facts.side(x, -1) * facts.shown(
                    down.form, down
                )
                return both.scaled(HALF)

            yield Route([claim._replace(form=a + b), claim._replace(form=a - b)], conclude, Merit.REPLACES, 0)


def without_divisors(claim: Claim, structure: Structure) -> Iterator[Route]:
    scene = claim.scene
    divisors = {
        x for m in claim.form.terms for x, k in m if x.kind in ("whole", "kept") and (k < 0 or k >= 1)
    }
    g, factor = cleared(claim.form, lambda x: x in divisors and scene.sign(x) == POSITIVE)
    if g != claim.form:
        yield Route(
            [claim._replace(form=g)],
            lambda fact: scene.evident(factor) * facts.shown(g, fact),
            Merit.BETTER,
            0,
        )
    elif (g := multiplied_out(claim.form)) != claim.form:
        yield Route([claim._replace(form=g)], lambda fact: fact, Merit.BETTER, 0)


def factors(claim: Claim, structure: Structure) -> Iterator[Route]:
    """Prove the sign of each factor."""
    scene, shared = claim.scene, common_monomial(claim.form)
    found = factorised(claim.form * reciprocal(of_monomial(shared)))[1]
    if sum(count for g, count in found if len(g) > 1) < 2 or claim.is_strict:
        return
    found.append((of_monomial(frozenset(pair for pair in shared if scene.sign(pair[0]) != POSITIVE)), 1))
    odd = [g if scene.samples.may_be_nonnegative(g) else g.scaled(-1) for g, count in found if count % 2]
    even = [facts.square(g ** (count // 2)) for g, count in found if count > 1]
    scale = term_ratio(claim.form, reduce(Poly.__mul__, odd + [fact.form for fact in even]))
    if scale and scene.is_positive(scale):
        *others, longest = sorted([ONE, *odd], key=lambda g: sum(map(len, g.terms)))
        parts = [Claim(scene, g) for g in [*others, longest * scale] if g != ONE]
        yield Route(parts, lambda *proofs: reduce(Fact.__mul__, [*proofs, *even]), Merit.BETTER, 0)


def squares(claim: Claim, structure: Structure) -> Iterator[Route]:
    """a ≥ b follows from a ≥ 0 and a² ≥ b², which has fewer roots."""
    scene, f = claim.scene, claim.form

    def has_root(monomial: Monomial) -> bool:
        roots = (x for x, k in monomial if k % 1 and x.kind not in ("exp", "integer"))
        return any(x.kind != "sum" or not structure.is_normaliser(x) for x in roots)

    if not any(map(has_root, f.terms)):
        return
    larger = [
        split(f, lambda m, c: c > 0 and has_root(m))[0],
        split(f, lambda m, c: c > 0 or not has_root(m))[0],
        split(f, lambda m, c: c > 0 and scene.is_nonnegative(of_monomial(m)))[0],
    ]
    for a in unique(larger):
        b = a - f
        is_simpler = sum(map(has_root, (a * a - b * b).terms)) < sum(map(has_root, f.terms))
        if a and b and len(a) + len(b) <= 12 and is_simpler:

            def conclude(positive: Fact, difference: Fact, a: Poly = a, b: Poly = b) -> Fact:
                given = [facts.shown(a * a - b * b, difference), *[positive] * (not scene.is_nonnegative(a))]
                return cite(scene, "by_squares" + "_strictly" * claim.is_strict, a, b, given=given)

            yield Route(
                [Claim(scene, a), claim._replace(form=multiplied_out(a * a - b * b))],
                conclude,
                depth=1,
            )


def exponentials(claim: Claim, structure: Structure) -> Iterator[Route]:
    """f ≥ 0 follows from 1 − exp(−f) ≥ 0, in which the logarithms are gone."""
    scene, f = claim.scene, claim.form
    cofactors = [linear_in(f, x)[1] for x in f.atoms if x.kind == "log" and x.free]
    shapes = unique(monomial for q in cofactors for monomial in q.terms)
    for monomial in shapes if len(shapes) <= 2 and all(len(q) == 1 for q in cofactors) else ():
        least = min(max(c, -c) for q in cofactors for m, c in q if m == monomial)
        if scene.is_positive(scale := of_monomial(monomial).scaled(least)):
            yield _exponentiated(claim, scale)


def _exponentiated(claim: Claim, scale: Poly) -> Route:
    scene, t = claim.scene, (claim.form * reciprocal(scale)).scaled(-1)
    (ratio,) = exp_form(t).terms
    divisor = of_monomial(frozenset((x, -k) for x, k in ratio if k < 0))

    def conclude(fact: Fact) -> Fact:
        rest = scene.evident(reciprocal(divisor)) * facts.shown(fact.form, fact)
        return scene.evident(scale) * (facts.tangent(t) + rest)

    return Route([claim._replace(form=multiplied_out(divisor - divisor * exp_form(t)))], conclude)


def logarithms(claim: Claim, structure: Structure) -> Iterator[Route]:
    """a ≥ b follows from log a ≥ log b, for positive a and b of which one has an exponential."""
    scene = claim.scene
    a, b = split(claim.form, lambda _, coefficient: coefficient > 0)
    b = b.scaled(-1)
    is_plain = [len(side) == 1 and any(x.kind == "exp" for x in side.atoms) for side in (a, b)]
    if any(is_plain) and len(a) + len(b) <= 4 and scene.is_positive(a) and scene.is_positive(b):
        t = structure.log(a) - structure.log(b)
        yield Route(
            [claim._replace(form=t)],
            lambda fact: scene.evident(b) * (facts.tangent(t) + facts.shown(t, fact)),
        )


def termwise(claim: Claim, structure: Structure) -> Iterator[Route]:
    """A sum is not negative if none of its terms is."""
    for length in structure.lengths:
        index = generic(length)
        f = summand(claim.form, index)
        # If a sum is left, the terms are coupled, and this would only give a longer goal.
        if index in f.free and not any(x.kind == "sum" and x.args[0].length is length for x in f.atoms):
            yield Route([claim._replace(form=f)], lambda fact, index=index: fact.summed(index), depth=1)


REDUCTIONS = (
    positive_arguments,
    anywhere,
    halves,
    without_divisors,
    factors,
    squares,
    exponentials,
    logarithms,
    termwise,
)
