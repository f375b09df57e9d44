"""One run of a function on symbols, along one path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from exactattn.errors import ExactAttnError
from exactattn.expressions.nodes import FALSE, Node, name, negation, node, number
from exactattn.expressions.running import RunningClaim
from exactattn.expressions.symbols import Condition, Untraceable, lift, tracer
from exactattn.numbers import Ball
from proofs_check.stating.claims import listener
from proofs_check.stating.exact_builtins import ReadingAhead, reading_ahead
from proofs_check.stating.running import collecting_errors, is_rejection, was_caught_by_the_claim
from proofs_check.tracing.variables import Variable

_MOST_PINS_IN_TURN = 4  # More values than this are halved, which keeps the formula shallow.


class Event(NamedTuple):
    kind: str  # "fork", "assume", "have" or "require"
    expression: Node
    taken: bool = True  # for a fork

    @property
    def condition(self) -> Node:
        """What holds after a fork or a hypothesis."""
        return self.expression if self.taken else negation(self.expression)


class Objection(NamedTuple):
    reason: str
    expression: Node


class Abandoned(BaseException):
    """Ends a run early. No `except Exception` of the user's can catch it."""


class Run:
    """`choose(run, condition)` picks the branch at a new fork. It may raise Abandoned."""

    def __init__(
        self, variables: Sequence[Variable], choose: Callable[[Run, Node], bool], reading: ReadingAhead | None
    ) -> None:
        self.events: list[Event] = []
        self.objections: list[Objection] = []
        self.result: Node | None = FALSE  # None if the run was discarded
        self.error: BaseException | None = None
        self.is_refused = False  # whether it asked a symbol for one particular number
        self._has_assumed_ahead = False
        self.unread: tuple[float, ...] = ()
        self.pins = 0  # the number of times that a variable was pinned
        self.has_compared = False  # whether anything else than that was compared
        self._variables, self._choose, self._reading = variables, choose, reading
        self._known: dict[Node, bool] = {}
        self._balls: dict[int, Ball] = {}

    def perform(self, work: Callable[[Run], Any], members: Any = ()) -> Run:
        """`work` gives a truth value or a Condition. A path that raises or is abandoned ends in False."""
        tokens = tracer.set(self), listener.set(self), reading_ahead.set(self._reading)
        with collecting_errors() as errors, RunningClaim(traced=True, members=members) as running:
            try:
                self.result = lift(self._settled(work(self)))
                self.has_compared |= bool(self.result.args)
            except Abandoned:
                self.result = FALSE
            except (Exception, SystemExit) as error:
                self.result, self.error = (None, None) if is_rejection(error) else (FALSE, error)
            finally:
                tracer.reset(tokens[0])
                listener.reset(tokens[1])
                reading_ahead.reset(tokens[2])
        self.unread = tuple(running.unread)
        self._notice(errors)
        return self

    def read_ahead_wrongly(self, work: Callable[[Run], Any], members: Any) -> bool:
        """Whether it matters that `all` or `any` read members which numbers might not reach."""
        if self._has_assumed_ahead or not (self._reading and self._reading.answers):
            return self._has_assumed_ahead

        def as_before(_: Run, condition: Node) -> bool:
            if condition not in self._known:
                raise Abandoned
            return self._known[condition]

        told = ReadingAhead(iter(self._reading.answers))
        again = Run(self._variables, as_before, told).perform(work, members)
        hypotheses = {event for event in self.events if event.kind == "assume"}
        return again.result is not self.result or not hypotheses <= set(again.events) <= set(self.events)

    def _notice(self, errors: list[ExactAttnError]) -> None:
        for error in errors:
            if is_rejection(error):
                self.result, self.error = None, None
            elif isinstance(error, Untraceable):
                self.is_refused = True
            elif was_caught_by_the_claim(error):
                self.object(
                    f"catches an error ({error}), which symbols and numbers may not raise alike", FALSE
                )

    def decide(self, condition: Node) -> bool:
        self.has_compared = True
        return self._branch(condition)

    def _branch(self, condition: Node) -> bool:
        if condition not in self._known:
            self._record(Event("fork", condition, self._choose(self, condition)))
        return self._known[condition]

    def pin(self, expression: Node, values: Sequence[Any]) -> Any:
        """One of the values, which are in rising order, and of which the expression is known to have one."""
        self.pins += 1
        while len(values) > _MOST_PINS_IN_TURN:
            half = len(values) // 2
            values = (
                values[:half] if self._branch(node("<", expression, number(values[half]))) else values[half:]
            )
        return next((x for x in values[:-1] if self._branch(node("==", expression, number(x)))), values[-1])

    def assume(self, condition: bool | Condition) -> bool:
        self._has_assumed_ahead |= bool(self._reading and self._reading.is_on)
        if type(condition := self._settled(condition)) is Condition:
            self._record(Event("assume", condition.node))
        return condition is not False

    def have(self, condition: bool | Condition) -> None:
        self.events.append(Event("have", lift(self._settled(condition))))

    def require(self, operation: Node) -> None:
        self.events.append(Event("require", operation))

    def object(self, reason: str, expression: Node) -> None:
        self.objections.append(Objection(reason, expression))

    def is_on_a_grid(self) -> bool:
        return all(variable.kind == "finite" for variable in self._variables)

    def is_length(self, expression: Node) -> bool:
        return any(x.kind == "length" and name(x.name) is expression for x in self._variables)

    def length_of(self, position: Node) -> Node | None:
        lengths = (x.length for x in self._variables if x.kind == "index" and name(x.name) is position)
        return next(map(name, lengths), None)

    def serial(self, ball: Ball) -> int:
        self._balls.setdefault(id(ball), ball)
        return list(self._balls).index(id(ball))

    def _settled(self, condition: bool | Condition) -> bool | Condition:
        """`a and b` gives a itself on the path where a is false."""
        return self._known.get(condition.node, condition) if type(condition) is Condition else condition

    def _record(self, event: Event) -> None:
        self.events.append(event)
        self._known |= {event.condition: True, negation(event.condition): False}
        self._known.setdefault(event.expression, event.taken)
