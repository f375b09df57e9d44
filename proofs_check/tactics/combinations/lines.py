"""Taylor's theorem along a line from an easy point to the goal's.

Signs and the places of maxima stay where they are, so that the range of a change grows in proportion to t.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction

from proofs_check.checker.algebra import derivative, vanishes
from proofs_check.checker.context import Context
from proofs_check.checker.limits import Invalid, Unsettled
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE
from proofs_check.checker.terms import Atom, Poly, atom, serials, summed
from proofs_check.tactics.combinations import facts, library
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import (
    ONE,
    inner_forms,
    linear_in,
    reciprocal,
    substituted,
    unique,
)
from proofs_check.tactics.combinations.instances import call
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.reductions import Claim, Route
from proofs_check.tactics.combinations.structure import Structure
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.polynomials import alone

HIGHEST_ORDER, MOST_LINES, MOST_TERMS = 3, 12, 60
CURVED = ("exp", "log", "sin", "cos", "erf")

Start = Callable[[Atom], Poly | None]  # where each variable or entry that moves is at t = 0


def lines(claim: Claim, structure: Structure) -> Iterator[Route]:
    for start in itertools.islice(_starts(structure), MOST_LINES):
        with suppress(Unsettled, Invalid, ZeroDivisionError):
            yield from Line(claim, start).routes()


def _starts(structure: Structure) -> Iterator[Start]:
    curved = {y for f in structure.own_forms for x in f.atoms if x.kind in CURVED for y in x.free}
    atoms = unique(x for f in structure.own_forms for x in f.atoms)
    numbers = [x for x in atoms if x.kind == "variable" and x.args[2] == "real"]
    numbers += [x for x in atoms if x.kind in ("entry", "weight") and not structure.of_kind("sum")]
    arrays = {x.args[0]: x for x in atoms if x.kind in ("entry", "weight") and structure.of_kind("sum")}
    for x in numbers:
        if x.free & curved:
            for begin in unique(
                [*_ends(structure, x), Poly(), ONE, *(alone(y) for y in numbers if y is not x)]
            ):
                yield {x: begin}.get
    if len(numbers) > 1:
        yield dict.fromkeys(numbers, Poly()).get
    for root, entry in arrays.items():
        tied = {y for fact in structure.hypotheses if root in fact.form.free for y in fact.form.free}
        bounds = dict.fromkeys((x for x in numbers if x in tied), Poly())
        lengths = [index.length for index in entry.args[1:]]
        twins = [
            y for y in arrays.values() if y.kind == entry.kind and [i.length for i in y.args[1:]] == lengths
        ]
        for twin in twins if root in curved else ():
            yield _towards(root, twin.args[0], bounds)


def _ends(structure: Structure, x: Atom) -> Iterator[Poly]:
    """The bounds that the hypotheses put on a number."""
    for fact in structure.orders:
        rest, slope = linear_in(fact.form, x)
        if len(slope) == 1 and not slope.atoms and x not in rest.free and not structure.index_of(rest):
            yield (rest * reciprocal(slope)).scaled(-1)


def _towards(root: Atom, twin: Atom, bounds: dict[Atom, Poly]) -> Start:
    """One array starts at another, or else at zero or at equal weights. Its bounds start at zero."""

    def start(x: Atom) -> Poly | None:
        if x.kind not in ("entry", "weight") or x.args[0] is not root:
            return bounds.get(x)
        if twin is not root:
            return alone(atom(x.kind, twin, *x.args[1:]))
        return alone(x.args[-1].length, -1) if x.kind == "weight" else Poly()

    return start


class Line:
    def __init__(self, claim: Claim, start: Start) -> None:
        self.claim, self.context = claim, Context(claim.scene.context)
        self.t = t = atom("variable", "t", next(serials), "real")
        self.inside = [facts.known(alone(t), POSITIVE), facts.known(ONE - alone(t), POSITIVE)]
        for fact in self.inside:
            self.context.learn(fact.form, POSITIVE)
        self.plain = Context(self.context)  # which takes nothing for granted

        def moved(x: Atom) -> Poly | None:
            return None if (begin := start(x)) is None else begin + alone(t) * (alone(x) - begin)

        self.derivatives = [substituted(self.context, claim.form, moved)]

    def at(self, f: Poly, value: Poly) -> Poly:
        return substituted(Context(self.plain), f, {self.t: value}.get)

    def routes(self) -> Iterator[Route]:
        scene, starts = self.claim.scene, []
        if not self._is_defined():
            return
        for order in range(HIGHEST_ORDER):
            starts.append(self.at(self.derivatives[-1], Poly()).scaled(Fraction(1, math.factorial(order))))
            slope = derivative(self.context, self.derivatives[-1], self.t)
            if len(slope) > MOST_TERMS or not slope or not scene.samples.may_be_nonnegative(starts[-1]):
                return
            self.derivatives.append(slope)
            inner = scene.assuming(self.inside, self.context, slope)
            begun = [Claim(scene, f) for f in starts if not vanishes(f)]
            if self.claim.is_strict and begun:
                begun[0] = begun[0]._replace(is_strict=True)
            last = Claim(inner, slope, self.claim.is_strict and not begun)
            yield Route([last, *begun], self._conclusion(order + 1, summed(starts)))

    def _is_defined(self) -> bool:
        """Whether all that must be positive is so on the whole line, in a way that can be shown."""
        forms = inner_forms(self.derivatives[0], self.claim.scene.index)
        wholes = [x for f in forms for x in f.atoms if x.kind == "whole" and self.t in x.free]
        scene = self.claim.scene
        ends = (self.at(x.args[0], value) for x in wholes for value in (Poly(), ONE))
        is_shown = all(self._is_straight(x) or self.plain.signs(x.args[0]) == POSITIVE for x in wholes)
        return is_shown and all(map(scene.is_positive, ends))

    def _is_straight(self, x: Atom) -> bool:
        return self.t in x.free and not any(self.t in part.free for part in linear_in(x.args[0], self.t))

    def _blend(self, page: Page, x: Atom) -> str | None:
        if not self._is_straight(x):
            return None
        begin, slope = linear_in(x.args[0], self.t)
        if all(self.plain.signs(Poly([pair])) <= NONNEGATIVE for pair in x.args[0]):
            return None
        with page.reading({}):
            library.state(page, "between")
            return call(page, "between", [self.t, begin, begin + slope])

    def _conclusion(self, order: int, begun: Poly) -> Callable[..., Fact]:
        def conclude(slope: Fact, *starts: Fact) -> Fact:
            remainder = self.claim.form - begun
            line = Fact(remainder, slope.signs, lambda page: self._write(page, order, slope), slope.cost + 3)
            return facts.combination([(1, fact) for fact in (line, *starts)])

        return conclude

    def _write(self, page: Page, order: int, slope: Fact) -> str:
        indices = [index for index in generic_indices(self.claim.form) if index not in page.variables]
        outer, t = page.blend, page.new_name("t")
        page.names[self.t] = t
        page.blend = lambda on, x: self._blend(on, x) or outer(on, x)
        paths = [f"lambda {t}: {page.formula(f)}" for f in self.derivatives[:order]]
        inner, name = page.inner(), page.new_name("slope")
        inner.names |= {index: page.new_name("k") for index in indices}
        claim = f"{inner.poly(self.derivatives[order])} {'>' if slope.signs == POSITIVE else '>='} 0"
        page.steps += inner.steps  # what the statement needs
        inner.steps = []
        inner.variables |= {*indices, self.t}
        domains = {inner.names[index]: f"indices({page.atom(index.length)})" for index in indices}
        facts.show(inner, self.derivatives[order], slope)
        page.steps.append(
            {
                "lemma": name,
                "label": f"derivative {order} along the line",
                "for": domains | {t: "positive"},
                "assume": [f"{t} < 1"],
                "facts": [claim],
                "proof": inner.steps,
            }
        )
        page.blend = outer
        return f"line({', '.join(paths)}, lambda {t}: {call(page, name, [*indices, self.t])})"
