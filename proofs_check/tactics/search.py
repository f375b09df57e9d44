"""The logic of a proof: find what is open, split where a hypothesis or the goal leaves a choice, and hand
each sign that is needed to the arguments."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from numpy.linalg import LinAlgError

from proofs_check.checker.limits import Invalid, Malformed, Unsettled, allowing, work
from proofs_check.checker.logic import Comparison, Junction, Truth
from proofs_check.checker.proofs import Goal
from proofs_check.checker.reals import form_of
from proofs_check.checker.signs import ANY_SIGN, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft, Stuck
from proofs_check.tactics.entries import open_entries, prove_entries
from proofs_check.tactics.facts import Fact, all_facts, generic_indices, has_length
from proofs_check.tactics.kinks import by_one_branch, kinks_in, straightened
from proofs_check.tactics.reasons import doubt_about, report, worded
from proofs_check.tactics.samples import Samples
from proofs_check.tactics.schedule import ALLOWANCES, Turn, arguments_for
from proofs_check.tactics.splits import by_contradiction
from proofs_check.tactics.tasks import OutOfTime, Steps
from proofs_check.tactics.views import View, open_comparisons, open_members, open_parts
from proofs_check.tactics.writing import Writer

# How an argument fails. Malformed is what the end of its allowance raises.
_FAILURES = (Unsettled, Invalid, Malformed, Stuck, OverflowError, LinAlgError)
_MOST_DEPTH = 24  # of arguments that rest on one another
_FACTS_DOUBTED = 6  # in search of a contradiction


class OutOfCases(Exception):
    """The search has looked at as many cases as it was allowed."""


class Search:
    def __init__(
        self, writer: Writer, deadline: float, lemmas: dict[str, dict[str, Any]], budget: float
    ) -> None:
        self.writer, self.deadline, self.lemmas = writer, deadline, lemmas
        self.stems: dict[str, str] = {}  # of the names that were made up
        self.current = ""  # the part of the statement that is being worked on
        self.standard: dict[str, str] = {}  # the name that each standard lemma has here
        self._cases_left = budget
        self.entered: list[str] = []  # the formulas about every entry whose lemmas are stated here

    def name(self, stem: str) -> str:
        name = self.writer.new_name(f"{stem}_{len(self.stems)}")
        self.stems[name] = stem
        return name

    def count_case(self) -> None:
        self._cases_left -= 1
        if self._cases_left < 0:
            raise OutOfCases
        self._check_time()

    def _check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def prove(
        self, goal: Goal, efforts: Sequence[int], outer: Draft | None = None, haves: Sequence[str] = ()
    ) -> Steps:
        """The steps that close a goal. `haves` are proved on the way, once the hypotheses are known."""
        steps: Steps = []
        settled: set[Fact] = set()
        while not (view := View(goal)).is_closed or (haves and not view.context.is_contradictory):
            self._check_time()
            parts = view.obligations
            wants = [view.want(part) for part in parts if isinstance(part, Comparison)]
            indices = [x for f, _ in wants for x in f.free if x.is_index and x.kind != "generic"]
            samples = Samples(view.context, view.alternatives, indices, outer.derived if outer else ())
            outer = draft = Draft(self, view, samples, efforts[0], outer)
            if haves and view.has_hypotheses:
                self._have(draft, haves[0], efforts)
                haves = haves[1:]
            elif not view.error and (entries := open_entries(draft)):
                return steps + prove_entries(draft, entries, efforts)
            elif condition := self._advance(draft, parts, efforts, settled):
                return [*steps, self.split(view.goal, condition, efforts, outer, haves)]
            elif not steps and len(wants) == len(parts) == 1 and (inner := _unwrapped(draft)):
                return inner
            steps += draft.steps
            goal = Goal(goal.statement, draft.context, goal.scope, draft.goal.tools)
        return steps

    def split(
        self,
        goal: Goal,
        condition: str,
        efforts: Sequence[int],
        outer: Draft | None,
        haves: Sequence[str] = (),
    ) -> dict[str, Any]:
        step: dict[str, Any] = {"cases": condition}
        for key, side in ("then", True), ("else", False):
            self.count_case()
            try:
                step[key] = self.prove(goal.branch(condition, side), efforts, outer, haves)
            except Stuck as stuck:
                stuck.cases.insert(0, condition if side else f"not {condition}")
                raise
        return {key: value for key, value in step.items() if value}

    def _have(self, draft: Draft, text: str, efforts: Sequence[int]) -> None:
        lemma = {"facts": [text], "label": "a step that the claim gives"}
        self.current = f"the step have({text})"
        try:
            proof = self.prove(draft.goal_of(lemma), efforts, draft)
            name = draft.state("have", lemma, proof)
            self._cite_have(draft, name, text)
        except Stuck as stuck:
            raise Stuck(f"the step have({text}) stayed open: {stuck}") from None

    def _cite_have(self, draft: Draft, name: str, text: str) -> None:
        """Citing a step reads it again, so its operations must be known to be defined here too."""
        while True:
            try:
                return draft.take({"show": f"{name}()"})
            except Unsettled as error:
                want = error.needed and Fact(form_of(draft.context, error.needed[0]), error.needed[1])
                draft.effort, before = 1, len(draft.steps)
                if not want or not draft.need(*want) or len(draft.steps) == before:
                    raise Stuck(str(error)) from None

    def _advance(self, draft: Draft, parts: list[Truth], efforts: Sequence[int], settled: set[Fact]) -> str:
        """Add steps that settle some of the parts, or give a condition to split on."""
        for draft.effort in efforts:
            if not len(draft.samples) and self._contradict(draft):
                return ""
            stuck = next((part for part in parts if not self._settle(draft, part, settled)), None)
            if draft.steps:
                return ""
            if condition := _condition(draft, stuck):
                return condition
            if doubt_about(draft, stuck):
                break
        raise report(draft, stuck)

    def _settle(self, draft: Draft, part: Truth, settled: set[Fact]) -> bool:
        if isinstance(part, Junction):
            return part.verdict is None and self._choose(draft, part, settled)
        want = draft.view.want(part)
        if want in settled or part.verdict is False:
            return False
        if not draft.trail:
            self.current = worded(draft, want)
        if draft.signs(want.form) <= want.signs and not generic_indices(want.form):
            # The terms say so, though the statement's own wording hides it.
            is_shown = draft.show(*want, draft.known(want.form))
        else:
            draft.is_direct = bool(doubt_about(draft, part))
            is_shown = draft.need(*want)
            draft.is_direct = False
        if is_shown:
            settled.add(want)
        return is_shown

    def _choose(self, draft: Draft, choice: Junction, settled: set[Fact]) -> bool:
        """Prove one of several alternatives, if it holds at every sample."""
        for member in open_members(choice):
            if len(draft.samples) and draft.samples.holds(member).all():
                trial, tried = draft.fork(), set(settled)
                if all(self._settle(trial, part, tried) for part in open_parts(member)):
                    draft.adopt(trial)
                    settled |= tried
                    return True
        return False

    def _contradict(self, draft: Draft) -> bool:
        """Show that what is assumed here cannot hold: the other facts give one of them another sign."""
        if len(draft.samples):
            return False
        latest = list(all_facts(draft.context, (), draft.derived))[::-1]
        # It is easier to go from simple facts to an intricate one than back.
        for f, signs in sorted(latest[:_FACTS_DOUBTED], key=lambda fact: -fact.form.depth):
            trial = draft.fork()
            trial.forget(f)
            trial.trail = (*draft.trail, by_contradiction)
            if len(trial.samples) and trial.need(f, ANY_SIGN - signs):
                with suppress(Unsettled, Invalid):
                    trial = draft.fork().after(trial.steps or [{"show": trial.known(f)}])
                    if trial.context.is_contradictory:
                        draft.adopt(trial)
                        return True
        return False

    def sign(self, draft: Draft, f: Poly, wanted: Signs) -> bool:
        """Try the arguments in turn, each with a share of the work that is left."""
        if draft.signs(f) <= wanted:
            return True
        self._check_time()
        key = f, wanted, draft.is_direct
        if draft.failed.get(key, -1) >= draft.effort or len(draft.trail) > _MOST_DEPTH:
            return False
        draft.failed[key] = draft.effort  # This also stops an argument that goes in a circle.
        if not f.atoms or not draft.is_plausible(f, wanted):
            return False
        trial = draft.fork()
        if (straight := self._straightened(trial, f)) != f:
            is_shown = trial.need(straight, wanted)
        else:
            trials = (self._tried(draft, f, wanted, turn) for turn in arguments_for(draft, f, wanted))
            is_shown = (trial := next(filter(None, trials), draft)) is not draft
        if is_shown:
            draft.adopt(trial)
            draft.proved[f] = draft.proved.get(f, wanted) & wanted
            del draft.failed[key]
        return is_shown

    def _straightened(self, draft: Draft, f: Poly) -> Poly:
        if has_length(f) or not kinks_in(f):
            return f
        trail, is_direct = draft.trail, draft.is_direct
        draft.trail, draft.is_direct = (*trail, by_one_branch), draft.is_direct or not draft.effort
        with suppress(*_FAILURES), allowing(min(work.steps / 2, ALLOWANCES[draft.effort])):
            f = straightened(draft, f)
        draft.trail, draft.is_direct = trail, is_direct
        return f

    def _tried(self, draft: Draft, f: Poly, wanted: Signs, turn: Turn) -> Draft | None:
        trial = draft.fork()
        trial.trail, trial.effort = (*draft.trail, turn.argument), turn.effort
        trial.is_direct = turn.is_direct
        with suppress(*_FAILURES), allowing(min(work.steps * 3 / 4, turn.allowance)):
            if work.steps > 0 and turn.argument(trial, f, wanted):
                return trial
        return None


def _condition(draft: Draft, stuck: Truth | None) -> str:
    """Where the statement itself leaves a choice."""
    view = draft.view
    choices: list[Truth] = [*(view.guards[::-1] if view.error else []), *view.alternatives]
    for choice in [stuck, *choices] if isinstance(stuck, Junction) else choices:
        for comparison in open_comparisons(choice):
            want = view.want(comparison)
            if not generic_indices(want.form):
                condition = draft.comparison(*want)
                with suppress(Unsettled, Invalid):
                    if draft.value(condition).verdict is None:
                        return condition
    return ""


def _unwrapped(draft: Draft) -> Steps | None:
    """A lemma that only repeats the statement gives way to its proof."""
    match draft.steps:
        case [{"lemma": name, "proof": list(proof), **rest}, {"by": citation}] if citation == f"{name}()":
            view = draft.view
            if not view.error and len(view.facts) == 1 and isinstance(fact := view.facts[0], Comparison):
                with suppress(Unsettled, Invalid):
                    if "assume" in rest or not draft.wording(view.want(fact).form):
                        View(view.goal).goal.prove(proof)  # The lemma is worded otherwise, so make sure.
                    return proof
    return None
