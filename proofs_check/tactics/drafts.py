"""A proof under way: the steps so far, and what the checker knows after them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from typing import Any, Protocol

from proofs_check.checker.algebra import vanishes
from proofs_check.checker.context import Context, centred
from proofs_check.checker.language import Scope, evaluate, parse
from proofs_check.checker.limits import Invalid, Number, Unsettled
from proofs_check.checker.proofs import Goal, Statement, cite, goals, read_statement
from proofs_check.checker.reals import form_of
from proofs_check.checker.rules import shown
from proofs_check.checker.signs import (
    ANY_SIGN,
    ZERO,
    Signs,
    signs_of_number,
    signs_of_power,
    signs_of_product,
    signs_of_sum,
)
from proofs_check.checker.terms import Atom, Poly
from proofs_check.tactics.facts import Fact, facts_near, has_length, upright
from proofs_check.tactics.formulas import difference, number_in, operand
from proofs_check.tactics.notation import RELATION, Notation, bracketed, call
from proofs_check.tactics.samples import Samples
from proofs_check.tactics.tasks import Steps
from proofs_check.tactics.views import View, Wording
from proofs_check.tactics.writing import Writer

_LONGEST_INLINED = 400  # characters
_NOTHING = Statement({}, {}, [], [])


class Stuck(Exception):
    """No proof was found. The message says what stayed open."""

    def __init__(self, message: str, point: dict[Atom, Any] | None = None) -> None:
        super().__init__(message)
        self.point = point  # at which it seems false
        self.cases: list[str] = []


class Prover(Protocol):
    """The search, as the arguments that it tries see it."""

    writer: Writer
    deadline: float
    lemmas: dict[str, dict[str, Any]]
    standard: dict[str, str]
    entered: list[str]

    def name(self, stem: str) -> str: ...
    def count_case(self) -> None: ...
    def prove(self, goal: Goal, efforts: Sequence[int], outer: Draft) -> Steps: ...
    def split(self, goal: Goal, condition: str, efforts: Sequence[int], outer: Draft) -> dict[str, Any]: ...
    def sign(self, draft: Draft, f: Poly, wanted: Signs) -> bool: ...


def with_lemma(tools: Scope, step: dict[str, Any]) -> Scope:
    """The names after a lemma's step, without checking its proof again."""
    return Scope(tools, {step["lemma"]: partial(cite, step["lemma"], read_statement(step), tools)})


class Draft:
    """Each argument works on a `fork`, which is adopted if it succeeds."""

    def __init__(
        self, prover: Prover, view: View, samples: Samples, effort: int, outer: Draft | None
    ) -> None:
        self.prover, self.view, self.samples, self.effort = prover, view, samples, effort
        self.goal = Goal(_NOTHING, Context(view.context), view.goal.scope, view.goal.tools)
        self.steps: Steps = []
        self.counterexamples: dict[Poly, dict[Atom, Fraction]] = {}  # that arguments met; all forks share it
        self.rewordings: dict[Poly, Wording] = {}  # of forms that have changed since the view was taken
        self.proved: dict[Poly, Signs] = {}
        self.failed: dict[
            tuple[Poly, Signs, bool], int
        ] = {}  # with the greatest effort so far; all forks share it
        self.trail: tuple[Argument, ...] = outer.trail if outer else ()  # the arguments that led here
        self.derived: frozenset[tuple[Poly, Number]] = outer.derived if outer else frozenset()
        self.is_direct = False  # whether cases and calculus are left to an outer goal
        self._inlinable: list[tuple[Draft, str, str]] = []  # the latest steps, with the draft before each

    @property
    def context(self) -> Context:
        return self.goal.context

    @property
    def efforts(self) -> Sequence[int]:
        """For a lemma or a case. Most are easy, however hard the goal that they serve."""
        return sorted({0, self.effort})

    def fork(self) -> Draft:
        other = copy.copy(self)
        other.goal = Goal(_NOTHING, Context(self.context), self.goal.scope, self.goal.tools)
        other.context.ranges = self.context.ranges
        other.steps, other.proved, other._inlinable = list(self.steps), dict(self.proved), []
        return other

    def adopt(self, other: Draft) -> None:
        if len(other.steps) == len(self.steps) + 1 and other._inlinable:
            self._inlinable.append(other._inlinable[-1])
        elif len(other.steps) != len(self.steps):
            self._inlinable = other._inlinable[-1:]
        self._become(other)

    def _become(self, other: Draft) -> None:
        self.goal, self.steps, self.proved, self.derived = (
            other.goal,
            other.steps,
            other.proved,
            other.derived,
        )

    def after(self, steps: Steps) -> Draft:
        """Take those of the steps that follow the ones here."""
        for step in steps[len(self.steps) :]:
            self.take(step)
        return self

    def forget(self, f: Poly) -> None:
        """Drop the facts that give the sign of f itself."""
        g, level, _ = centred(f)
        self.context.facts[g] = [pair for pair in self.context.facts.get(g, []) if pair[0] != level]
        self.context.ranges, self.failed = {}, {}
        self.samples = Samples(Context(self.context))

    # What is known

    def signs(self, f: Poly) -> Signs:
        signs = self.context.signs(f) & self.proved.get(f, ANY_SIGN)
        return signs if len(signs) < 2 else signs & self.context.enclose(f).signs()

    def termwise(self, f: Poly) -> Signs:
        """The signs that follow from those of the atoms alone."""
        signs = ZERO
        for monomial, coefficient in f:
            factors = (signs_of_power(self.context.range(x)[0], exponent) for x, exponent in monomial)
            signs = signs_of_sum(signs, reduce(signs_of_product, factors, signs_of_number(coefficient)))
        return signs

    def is_plausible(self, f: Poly, wanted: Signs) -> bool:
        """Samples know no relation between the sums of a vector of any length, so they cannot doubt those."""
        if has_length(f):
            return True
        return self.samples.allow(f, wanted) and (0 in wanted or not self.zero_of(f))

    def zero_of(self, f: Poly) -> dict[Atom, Fraction] | None:
        """One of the simplest samples, at which f is exactly zero."""
        point = self.samples.tie(f)
        with suppress(Unsettled, Invalid):
            values = {x: f"({value})" for x, value in (point or {}).items()}
            if point and vanishes(self.fork().form(self.notation(values).poly(f))):
                return point
        return None

    def facts(self, f: Poly) -> list[Fact]:
        """What is assumed about the unknowns of f. Earlier subgoals add nothing to that."""
        return facts_near(self.context, f, self.derived)

    def value(self, text: str) -> Any:
        return evaluate(self.context, self.goal.tools, parse(text))

    def form(self, text: str) -> Poly:
        return form_of(self.context, self.value(text))

    # Writing

    def notation(self, values: dict[Atom, str] | None = None) -> Notation:
        return Notation(self.prover.writer, values)

    def wording(self, f: Poly) -> Wording | None:
        if sides := self.view.wordings.get(f) or self.rewordings.get(f):
            return sides
        sides = self.view.wordings.get(f.scaled(-1))
        return sides and (sides[1], sides[0])

    def text(self, f: Poly) -> str:
        sides = self.wording(f)
        return difference(*sides) if sides else self.notation().poly(f)

    def comparison(self, f: Poly, wanted: Signs) -> str:
        f, wanted = upright(f, wanted)
        if (sides := self.wording(f)) and number_in(sides[0]) is not None and number_in(sides[1]) is None:
            return f"{operand(sides[1])} {RELATION[wanted].replace('>', '<')} {operand(sides[0])}"
        if sides:
            return f"{operand(sides[0])} {RELATION[wanted]} {operand(sides[1])}"
        return self.notation().comparison(f, wanted)

    def known(self, f: Poly) -> str:
        """f as a factor that shows its sign."""
        if len(f) == 1 and not f.atoms:
            return self.notation().factor(f)
        if len(f) == 1 and f not in self.proved and self.termwise(f) == self.signs(f):
            return self.evident(f)
        return call("known", self.text(f))

    def evident(self, f: Poly) -> str:
        """f, written so that each of its terms shows its sign."""
        return Notation(self.prover.writer, context=self.context).factor(f)

    # Steps

    def need(self, f: Poly, wanted: Signs) -> bool:
        """Search for steps after which f has a wanted sign."""
        return self.prover.sign(self, *upright(f, wanted))

    def take(self, step: dict[str, Any]) -> None:
        self.goal.take(step)
        self._inlinable = []
        self.steps.append(step)

    def show(self, f: Poly, wanted: Signs, evidence: str, label: str = "") -> bool:
        """Add the step that f equals `evidence`, if that has a wanted sign."""
        step = {"show": self.text(f), "by": evidence, "label": label}
        # A short step that this argument asked for, and uses once, is written in the place of its use.
        start, merged = None, dict(step)
        for before, earlier, reason in reversed(self._inlinable if "lambda" not in evidence else []):
            use, name = call("known", earlier), self.steps[len(before.steps)].get("label", "")
            if merged["by"].count(use) != 1 or len(reason) > _LONGEST_INLINED or (name and merged["label"]):
                break
            merged["by"] = reason if merged["by"] == use else merged["by"].replace(use, bracketed(reason))
            start, merged["label"] = before, merged["label"] or name
        if start:
            with suppress(Unsettled, Invalid):
                if (shorter := start.fork())._show(f, wanted, merged):
                    self._become(shorter)
                    self._inlinable = shorter._inlinable
                    return True
        return self._show(f, wanted, step)

    def _show(self, f: Poly, wanted: Signs, step: dict[str, str]) -> bool:
        before, value = self.fork(), self.value(step["show"])
        signs = shown(self.context, value, self.value(step["by"]))
        if not signs <= wanted:
            return False
        g, level, _ = centred(form := form_of(self.context, value))
        if all(level != other for other, _ in self.context.facts.get(g, ())):
            self.derived |= {(g, level)}
        self.context.learn(form, signs)
        self.context.refresh()
        self.proved[f] = signs
        self._inlinable = [(before, step["show"], step["by"])]
        is_plain = step["by"] == step["show"]
        self.steps.append(
            {key: text for key, text in step.items() if text and not (is_plain and key == "by")}
        )
        return True

    def stuck(self) -> Stuck:
        return Stuck("an argument did not get through")

    def goal_of(self, lemma: dict[str, Any]) -> Goal:
        (goal,) = goals(read_statement(lemma), self.context, self.goal.tools)
        return goal

    def proof_of(self, lemma: dict[str, Any]) -> Steps | None:
        try:
            return self.prover.prove(self.goal_of(lemma), self.efforts, self)
        except Stuck:
            return None

    def state(self, stem: str, lemma: dict[str, Any], proof: Steps | None = None) -> str:
        """Add a lemma, and give its name. Without a proof it searches for one, and raises if it fails."""
        if proof is None and (proof := self.proof_of(lemma)) is None:
            raise Unsettled("a lemma stayed open")
        step = {"lemma": self.prover.name(stem), **{k: v for k, v in lemma.items() if v}, "proof": proof}
        self.goal.tools, self._inlinable = with_lemma(self.goal.tools, step), []
        self.steps.append(step)
        return str(step["lemma"])

    def stated(self, stem: str, lemma: dict[str, Any], effort: int) -> str:
        """The name of a lemma that an earlier step states, or else that is proved now."""
        given = {key: value for key, value in lemma.items() if value}.items()
        if earlier := [step["lemma"] for step in self.steps if given <= step.items()]:
            return str(earlier[0])
        return self.state(stem, lemma, self.prover.prove(self.goal_of(lemma), [effort], self))

    def restated(self, f: Poly, wanted: Signs, facts: Sequence[Fact] = ()) -> dict[str, Any]:
        """A subgoal as a lemma. In each case the checker reads its hypotheses again, but no other fact."""
        return {"assume": [self.comparison(*fact) for fact in facts], "facts": [self.comparison(f, wanted)]}

    def conclude(self, f: Poly, wanted: Signs, lemma: dict[str, Any], proof: Steps) -> bool:
        return self.show(f, wanted, f"{self.state('step', lemma, proof)}()")


Argument = Callable[[Draft, Poly, Signs], bool]
