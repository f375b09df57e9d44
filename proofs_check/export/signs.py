"""What the checker concludes at each step of a proof. A certificate leaves that unsaid, so we replay it."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import Any

from proofs_check.checker.context import Context
from proofs_check.checker.documents import statement_of
from proofs_check.checker.domains import plain
from proofs_check.checker.language import TOP, Scope, read_data
from proofs_check.checker.limits import (
    MAX_STEPS,
    STEPS_PER_MEMBER,
    Invalid,
    Malformed,
    Unsettled,
    allowing,
    work,
)
from proofs_check.checker.proofs import Goal, Statement, cite, goals, read_statement
from proofs_check.checker.reals import Real
from proofs_check.checker.signs import Signs
from proofs_check.checker.vectors import leaves

_RELATIONS = {(0,): "==", (1,): ">", (-1,): "<", (0, 1): ">=", (-1, 0): "<=", (-1, 1): "!="}
Step = dict[str, Any]


class Conclusions:
    """Where one proof serves several members of a finite set, these hold for all of them."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._signs: dict[tuple[int, str], Signs] = defaultdict(frozenset)
        self._possible: set[tuple[int, str]] = set()
        self.members: dict[int, list[Step]] = defaultdict(
            list
        )  # for the id of a statement with several proofs
        with allowing(MAX_STEPS):
            self._replay_all(statement_of(document), Context(), TOP, document)

    def relation(self, step: Step, rule: str = "") -> str | None:
        """How the step's formula compares with 0; or, for `line` or `limit`, the function under that rule."""
        return _RELATIONS.get(tuple(sorted(self._signs[id(step), rule])))

    def is_impossible(self, step: Step, side: str) -> bool:
        """Whether this case ends in a contradiction."""
        return (id(step), side) not in self._possible

    def _replay_all(self, statement: Statement, context: Context, scope: Scope, document: Step) -> None:
        if document.get("proof") or document.get("proofs"):
            proofs = iter(document.get("proofs", []))
            for goal in goals(statement, context, scope):
                work.steps += STEPS_PER_MEMBER
                if "proofs" in document:
                    self.members[id(document)].append(_finite_values(goal))
                self._replay(goal, next(proofs, document.get("proof", [])))

    def _replay(self, goal: Goal, steps: list[Step]) -> bool:
        """Whether the goal is still free of contradiction at the end."""
        for step in steps:
            if "cut" in step:
                return True
            if "lemma" in step:
                _look(goal)
                lemma = read_statement(step)
                self._replay_all(lemma, goal.context, goal.tools, step)
                goal.tools = Scope(
                    goal.tools, {step["lemma"]: partial(cite, step["lemma"], lemma, goal.tools)}
                )
                continue
            if "show" in step:
                _look(goal)
                values = [
                    read_data(goal.context, goal.tools, step[key]) for key in ("show", "by") if key in step
                ]
                self._note(step, [leaf for (leaf,) in leaves(values[-1])])
            if branches := goal.take(step):
                sides = [
                    side for side, x in zip(("then", "else"), branches) if self._replay(x, step.get(side, []))
                ]
                self._possible |= {(id(step), side) for side in sides}
                return bool(sides)
        _look(goal)
        return not goal.context.is_contradictory

    def _note(self, step: Step, values: list[Real]) -> None:
        for value in values:
            self._signs[id(step), ""] |= value.signs
        seen: set[int] = set()
        while values:
            if id(x := values.pop()) not in seen:
                seen.add(id(x))
                values += x.operands
                if x.op == "marked" and isinstance(x.data, tuple) and x.data[0] in ("line", "limit"):
                    self._signs[id(step), x.data[0]] |= x.data[2][-1].signs
                    values.append(x.data[2][-1])


def _finite_values(goal: Goal) -> Step:
    values = {}
    for word in goal.statement.domains:
        with suppress(Malformed):  # It ranges over the reals.
            values[word] = plain(goal.scope.look_up(goal.context, word))
    return values


def _look(goal: Goal) -> None:
    with suppress(Unsettled, Invalid):
        goal.look()
