"""A proof under way: the steps so far, and what the checker knows after them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from proofs_check.checker.context import Context, centred
from proofs_check.checker.language import Scope, evaluate, parse
from proofs_check.checker.limits import Unsettled
from proofs_check.checker.proofs import Goal, Statement, cite, goals, read_statement
from proofs_check.checker.reals import form_of
from proofs_check.checker.rules import shown
from proofs_check.checker.signs import ANY_SIGN, Signs
from proofs_check.checker.terms import Atom, Poly
from proofs_check.tactics.facts import Fact, facts_near, upright
from proofs_check.tactics.formulas import difference, text_of
from proofs_check.tactics.notation import RELATION, Notation, call
from proofs_check.tactics.samples import Samples
from proofs_check.tactics.tasks import Steps
from proofs_check.tactics.views import View, Wording
from proofs_check.tactics.writing import Writer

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

    def name(self, stem: str) -> str: ...
    def count_case(self) -> None: ...
    def prove(self, goal: Goal, efforts: Sequence[int], depth: int) -> Steps: ...
    def sign(self, draft: Draft, f: Poly, wanted: Signs) -> bool: ...


def with_lemma(tools: Scope, step: dict[str, Any]) -> Scope:
    """The names after a lemma's step, without checking its proof again."""
    return Scope(tools, {step["lemma"]: partial(cite, step["lemma"], read_statement(step), tools)})


class Draft:
    """Each argument works on a `fork`, which is adopted if it succeeds."""

    def __init__(self, prover: Prover, view: View, samples: Samples, effort: int, depth: int) -> None:
        self.prover, self.view, self.samples, self.effort, self.depth = prover, view, samples, effort, depth
        self.goal = Goal(_NOTHING, Context(view.context), view.goal.scope, view.goal.tools)
        self.steps: Steps = []
        self.proved: dict[Poly, Signs] = {}
        self.failed: dict[Fact, int] = {}  # with the greatest effort so far; all forks share it
        self.trail: tuple[Callable[..., bool], ...] = ()  # the arguments that led to this subgoal

    @property
    def context(self) -> Context:
        return self.goal.context

    def fork(self) -> Draft:
        other = copy.copy(self)
        other.goal = Goal(_NOTHING, Context(self.context), self.goal.scope, self.goal.tools)
        other.context.ranges = self.context.ranges
        other.steps, other.proved = list(self.steps), dict(self.proved)
        return other

    def adopt(self, other: Draft) -> None:
        self.goal, self.steps, self.proved = other.goal, other.steps, other.proved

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

    def facts(self, f: Poly) -> list[Fact]:
        return facts_near(self.context, f)

    def value(self, text: str) -> Any:
        return evaluate(self.context, self.goal.tools, parse(text))

    def form(self, text: str) -> Poly:
        return form_of(self.context, self.value(text))

    # Writing

    def notation(self, values: dict[Atom, str] | None = None) -> Notation:
        return Notation(self.prover.writer, values)

    def wording(self, f: Poly) -> Wording | None:
        if sides := self.view.wordings.get(f):
            return sides
        sides = self.view.wordings.get(f.scaled(-1))
        return sides and (sides[1], sides[0])

    def text(self, f: Poly) -> str:
        sides = self.wording(f)
        return difference(*sides) if sides else self.notation().poly(f)

    def comparison(self, f: Poly, wanted: Signs) -> str:
        f, wanted = upright(f, wanted)
        if sides := self.wording(f):
            return f"{text_of(sides[0])} {RELATION[wanted]} {text_of(sides[1])}"
        return self.notation().comparison(f, wanted)

    def known(self, f: Poly) -> str:
        """f as a factor that shows its sign."""
        if len(f) == 1 and not f.atoms:
            return self.notation().factor(f)
        if len(f) == 1 and f not in self.proved and len(self.context.signs(f)) < 3:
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
        self.steps.append(step)

    def show(self, f: Poly, wanted: Signs, evidence: str, label: str = "") -> bool:
        """Add the step that f equals `evidence`, if that has a wanted sign."""
        text = self.text(f)
        value = self.value(text)
        signs = shown(self.context, value, self.value(evidence))
        if not signs <= wanted:
            return False
        self.context.learn(form_of(self.context, value), signs)
        self.context.refresh()
        self.proved[f] = signs
        step = {"show": text} if evidence == text else {"show": text, "by": evidence}
        self.steps.append(step | ({"label": label} if label else {}))
        return True

    def goal_of(self, lemma: dict[str, Any]) -> Goal:
        (goal,) = goals(read_statement(lemma), self.context, self.goal.tools)
        return goal

    def proof_of(self, lemma: dict[str, Any]) -> Steps | None:
        try:
            return self.prover.prove(self.goal_of(lemma), [self.effort], self.depth)
        except Stuck:
            return None

    def state(self, stem: str, lemma: dict[str, Any], proof: Steps | None = None) -> str:
        """Add a lemma, and give its name. Without a proof it searches for one, and raises if it fails."""
        if proof is None and (proof := self.proof_of(lemma)) is None:
            raise Unsettled("a lemma stayed open")
        step = {"lemma": self.prover.name(stem), **{k: v for k, v in lemma.items() if v}, "proof": proof}
        self.goal.tools = with_lemma(self.goal.tools, step)
        self.steps.append(step)
        return str(step["lemma"])


Argument = Callable[[Draft, Poly, Signs], bool]
