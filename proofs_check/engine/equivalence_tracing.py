"""Two functions of arrays, traced into the Statement that they are equal."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import InputError, NotExact
from exactattn.expressions.nodes import Node, entry, junction, name, node, number, substitute
from exactattn.expressions.symbols import Symbol, lift
from exactattn.front_ends.entries import filled, is_finite
from exactattn.front_ends.notes import Notes
from exactattn.front_ends.running import Outputs, run_exactly, run_on_floats
from proofs_check.tracing.paths import Explorer
from proofs_check.tracing.runs import Run
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.variables import Names, Variable

_MOST_PATHS = 1024
Point = Sequence[Any]  # an array of floats for each shape


class Side(NamedTuple):
    function: Callable[..., Any]
    kind: Any  # the dtype of its tensors, or None for NumPy

    def on_floats(self, point: Point) -> Outputs:
        return run_on_floats(self.function, point, self.kind)


class Path(NamedTuple):
    """One way through both functions. An output is a node, or a float for an infinity."""

    conditions: list[Node]
    outputs: tuple[list[Any], list[Any]]


class TracedPair(NamedTuple):
    statement: Statement
    paths: list[Path]
    notes: Notes
    failure: str  # what a function raised on some path


def flat(outputs: Outputs) -> list[Any]:
    return [x for array in outputs.values() for x in array.flat]


def variables_for(function: Any, shapes: Sequence[tuple[int, ...]]) -> list[Variable]:
    """Named as the function names its arguments."""
    wishes: list[str] = []
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
        wishes = [x.name for x in parameters if x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD)]
    wishes += [f"x{k + 1}" for k in range(len(wishes), len(shapes))]
    names = Names()
    return [Variable(names.new(wish), "real", shape) for wish, shape in zip(wishes, shapes)]


def exact_values(variables: Sequence[Variable], point: Point) -> dict[str, Any]:
    return {x.name: filled(x.shape, map(Fraction, a.flat)).tolist() for x, a in zip(variables, point)}  # type: ignore[arg-type]


def _symbols(variable: Variable) -> Any:
    places = np.ndindex(variable.shape)  # type: ignore[arg-type]
    flat = (Symbol(reduce(entry, map(number, place), name(variable.name))) for place in places)
    return filled(variable.shape, flat)  # type: ignore[arg-type]


class _Refused(BaseException):
    """Ends the exploration, which would take any other error for the fault of one path."""


def trace_pair(sides: Sequence[Side], variables: Sequence[Variable]) -> TracedPair:
    """A path on which a function raises ends in False, so a proof has to show that no input takes it."""
    notes, paths, inputs = Notes(), [], list(map(_symbols, variables))

    def traced(side: Side) -> list[Any]:
        kinds = None if side.kind is None else [side.kind] * len(inputs)
        try:
            outputs = run_exactly(side.function, inputs, notes, kinds)
        except NotExact as error:
            raise _Refused(error) from None
        return [lift(x) if is_finite(x) else x for x in flat(outputs)]

    def work(run: Run) -> Node:
        left, right = map(traced, sides)
        conditions = [event.condition for event in run.events if event.kind == "fork"]
        if len(left) != len(right):
            raise InputError("the shapes of the results depend on the inputs")
        if any((type(x) is float or type(y) is float) and x != y for x, y in zip(left, right)):
            raise InputError("one function returns an infinity where the other does not")
        paths.append(Path(conditions, (left, right)))
        equalities = junction("and", (node("==", x, y) for x, y in zip(left, right) if type(x) is Node))
        return reduce(_with_maximum_known, reversed(conditions), equalities)

    explorer = Explorer(work, variables, most_paths=_MOST_PATHS)
    try:
        statement = explorer.statement()
    except _Refused as refusal:
        raise refusal.args[0] from None
    errors = [run.error for run in explorer.runs if run.error is not None]
    if errors and not paths:
        raise errors[0]
    if objection := next((objection for run in explorer.runs for objection in run.objections), None):
        raise InputError(f"a function cannot be traced, since it {objection.reason}")
    return TracedPair(statement, paths, notes, str(errors[0]) if errors else "")


def _with_maximum_known(formula: Node, condition: Node) -> Node:
    """Where the running maximum did not grow, it is the old one. Online softmax skips its rescaling there."""
    orders = {"<=": [(0, 1)], ">=": [(1, 0)], "==": [(0, 1), (1, 0)]}.get(condition.op, [])
    for new, old in ((condition.args[i], condition.args[k]) for i, k in orders):
        if new.op == "max" and new.args[0].op == "list" and old in new.args[0].args:
            return substitute(formula, {new: old})
    return formula
