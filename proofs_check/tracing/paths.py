"""Following every path through a function, and merging them into one Statement."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from exactattn.errors import InputError, Undecided
from exactattn.expressions.evaluation import Evaluation
from exactattn.expressions.nodes import FALSE, TRUE, Node, junction, negation, node, rewrite
from exactattn.expressions.running import RunningClaim
from proofs_check.checker.context import Context
from proofs_check.checker.documents import verify
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import Invalid, Malformed, Unsettled, allowing
from proofs_check.checker.proofs import goals, read_statement
from proofs_check.stating.exact_builtins import ReadingAhead
from proofs_check.tracing.bindings import TooLarge
from proofs_check.tracing.merging import condition_for, evaluated, merged
from proofs_check.tracing.runs import Abandoned, Event, Run
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.text import folded
from proofs_check.tracing.variables import Variable

_MOST_FORKS_ON_A_PATH = 250
_FORKS_AT_PRUNING = (4, 8, 16, 32, 64, 128)  # often enough to end a loop
_STEPS_FOR_A_GLANCE = 10_000
_STEPS_FOR_A_TIE = 2_000_000


class Unsteady(Exception):
    """The function did something else when it was run again."""


class Stopped(Exception):
    """A run was objected to, and the caller did not want more."""


class _Branch(NamedTuple):
    """What the rest of a path says."""

    hypotheses: tuple[Node, ...]
    conclusion: Node


class Explorer:
    """Runs `work` on every path, or with a `guide` on the path that those values take."""

    def __init__(
        self,
        work: Callable[[Run], Any],
        variables: Sequence[Variable],
        *,
        most_paths: int,
        guide: Mapping[str, Any] | None = None,
        stops_at_objections: bool = False,
        members: Any = (),
    ) -> None:
        self._work, self._variables, self._most_paths = work, tuple(variables), most_paths
        self._guide, self._stops, self._members = guide, stops_at_objections, members
        self.runs: list[Run] = []
        self._may_read_ahead = True
        self._steps: dict[Node, None] = {}
        self._conditions: dict[Node, None] = {}  # of operations whose result no formula needs

    def statement(self) -> Statement:
        try:
            branch = self._explored([])
        except _ReadAheadWrongly:  # Then `all` and `any` branch at each member.
            self.runs, self._steps, self._may_read_ahead = [], {}, False
            branch = self._explored([])
        hypotheses, conclusion = branch or ((FALSE,), TRUE)
        hypotheses = tuple(dict.fromkeys(x for part in hypotheses for x in _conjuncts(part)))
        evident = self._evident(hypotheses, list(self._conditions))
        conclusion = rewrite(conclusion, lambda part: _without(part, evident)) if evident else conclusion
        conclusion = TRUE if conclusion in evident else conclusion
        whole = folded(
            node("list", node("list", *hypotheses), conclusion, node("list", *self._steps)), self._variables
        )
        return Statement(self._variables, whole.args[0].args, whole.args[1], whole.args[2].args)

    def check_steadiness(self) -> None:
        """Run the first path once more."""
        first, again = (
            self.runs[0],
            self._run([event for event in self.runs[0].events if event.kind == "fork"]),
        )
        if (first.events, first.result) != (again.events, again.result):
            raise Unsteady

    def _run(self, forks: list[Event]) -> Run:
        """Take these forks, and the true branch of any further one."""

        def choose(run: Run, condition: Node) -> bool:
            count = sum(event.kind == "fork" for event in run.events)
            if count < len(forks):
                if forks[count].expression is not condition:
                    faults.append(Unsteady())
                    raise Abandoned
                return forks[count].taken
            if self._guide is not None:
                return self._holds_at_the_guide(condition, faults)
            if count >= _MOST_FORKS_ON_A_PATH:
                faults.append(TooLarge(f"one path branches more than {_MOST_FORKS_ON_A_PATH} times"))
            if (
                faults
                or (self._stops and run.objections)
                or (count in _FORKS_AT_PRUNING and self._is_unreachable(run))
            ):
                raise Abandoned
            return True

        faults: list[Exception] = []
        reading = ReadingAhead() if self._may_read_ahead else None
        run = Run(self._variables, choose, reading).perform(self._work, self._members)
        if not faults and sum(event.kind == "fork" for event in run.events) < len(forks):
            faults.append(Unsteady())
        if faults:
            raise faults[0]
        return run

    def _explored(self, forks: list[Event]) -> _Branch | None:
        """What the paths that start with these forks say after them; None if all are discarded."""
        if len(self.runs) >= self._most_paths:
            raise TooLarge(f"it has more than {self._most_paths:,} paths")
        self.runs.append(run := self._run(forks))
        if run.read_ahead_wrongly(self._work, self._members):
            raise _ReadAheadWrongly
        if self._stops and (run.objections or run.error is not None):
            raise Stopped
        places = [place for place, event in enumerate(run.events) if event.kind == "fork"]
        branch = None if run.result is None else _Branch((), run.result)
        required: list[Node] = []
        for place in reversed(range(places[len(forks) - 1] + 1 if forks else 0, len(run.events))):
            event = run.events[place]
            if event.kind == "require":
                required.append(event.expression)
            elif event.kind == "have":
                self._note_step(run.events[:place], event.expression)
            elif event.kind == "assume" or self._guide is not None:
                branch = branch and _Branch((event.condition, *branch.hypotheses), branch.conclusion)
            else:
                branch, required = self._requiring(required, branch), []
                earlier = [run.events[k] for k in places if k < place]
                branch = _joined(
                    event.expression, branch, self._explored([*earlier, event._replace(taken=False)])
                )
        return self._requiring(required, branch)

    def _requiring(self, operations: list[Node], branch: _Branch | None) -> _Branch | None:
        """On numbers an operation raises even if its result is not used, so its condition joins the
        conclusion.
        """
        if branch is None or not operations:
            return branch
        needed = evaluated([*branch.hypotheses, branch.conclusion])
        implied = {TRUE, *(condition_for(operation) for operation in operations if operation in needed)}
        missing = [x for x in dict.fromkeys(map(condition_for, reversed(operations))) if x not in implied]
        self._conditions |= dict.fromkeys(missing)
        return branch._replace(conclusion=junction("and", [*missing, branch.conclusion]))

    def _note_step(self, before: list[Event], step: Node) -> None:
        excuses = [negation(event.condition) for event in before if event.kind == "fork"]
        if step is not TRUE:
            self._steps = {junction("or", [*excuses, step]): None} | self._steps

    def _is_unreachable(self, run: Run) -> bool:
        """Such a path ends in False, so the checker has to show again that nothing reaches it."""
        conditions = tuple(event.condition for event in run.events if event.kind in ("fork", "assume"))
        return bool(self._evident(conditions, [FALSE]))

    def _evident(self, hypotheses: tuple[Node, ...], conditions: list[Node]) -> set[Node]:
        """The conditions that the checker finds true at a glance. Finite sets count as all the reals."""
        if not conditions:
            return set()
        relaxed = tuple(
            replace(x, kind="real", choices="") if x.kind == "finite" else x for x in self._variables
        )
        statement = Statement(relaxed, hypotheses, TRUE, tuple(conditions))
        found: set[Node] = set()
        with (
            suppress(Invalid, Malformed, Unsettled),
            allowing(_STEPS_FOR_A_GLANCE * min(len(conditions), 50)),
        ):
            goal = next(goals(read_statement(statement.document()), Context(), TOP))
            goal.look()
            for condition in conditions:
                with suppress(Invalid, Unsettled):
                    if goal.context.is_contradictory or goal.truth(statement.printer(condition), "").verdict:
                        found.add(condition)
        return found

    def _holds_at_the_guide(self, condition: Node, faults: list[Exception]) -> bool:
        assert self._guide is not None
        try:
            with RunningClaim():
                return bool(Evaluation(self._guide)(condition))
        except Undecided:
            for answer in (True, False):
                claimed = Statement(self._variables, (), condition if answer else negation(condition))
                if is_valid_at(claimed, self._guide):
                    return answer
        except InputError:
            pass
        faults.append(TooLarge("a comparison on its path is not settled"))
        raise Abandoned


class _ReadAheadWrongly(Exception):
    pass


def is_valid_at(statement: Statement, values: Mapping[str, Any]) -> bool:
    """Whether the checker finds a statement true at one member of its finite domains."""
    try:
        return bool(
            verify(statement.document(values) | {"example": statement.point(values)}, _STEPS_FOR_A_TIE)
        )
    except Malformed:
        return False


def _joined(condition: Node, yes: _Branch | None, no: _Branch | None) -> _Branch | None:
    if yes is None or no is None:
        live = yes or no
        return live and live._replace(
            hypotheses=(condition if yes else negation(condition), *live.hypotheses)
        )
    if yes.hypotheses == no.hypotheses:
        hypotheses = yes.hypotheses
    else:
        hypotheses = (merged(condition, junction("and", yes.hypotheses), junction("and", no.hypotheses)),)
    return _Branch(hypotheses, merged(condition, yes.conclusion, no.conclusion))


def _conjuncts(formula: Node) -> tuple[Node, ...]:
    return formula.args if formula.op == "and" else (formula,)


def _without(formula: Node, truths: set[Node]) -> Node:
    return (
        junction("and", (part for part in formula.args if part not in truths))
        if formula.op == "and"
        else formula
    )
