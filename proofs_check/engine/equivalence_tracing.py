"""Two functions of arrays, traced into the Statement that they are equal."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import InputError
from exactattn.expressions.nodes import Node, entry, junction, name, node, number
from exactattn.expressions.symbols import Symbol, lift
from exactattn.front_ends.entries import filled, is_finite
from exactattn.front_ends.notes import Notes
from exactattn.front_ends.running import Outputs, name_of, run_exactly, run_on_floats
from proofs_check.tracing.paths import Explorer, Stopped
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


def trace_pair(sides: Sequence[Side], variables: Sequence[Variable]) -> TracedPair:
    notes, paths, inputs = Notes(), [], list(map(_symbols, variables))

    def traced(side: Side) -> list[Any]:
        kinds = None if side.kind is None else [side.kind] * len(inputs)
        outputs = run_exactly(side.function, inputs, notes, kinds)
        return [lift(x) if is_finite(x) else x for x in flat(outputs)]

    def work(run: Run) -> Node:
        left, right = map(traced, sides)
        paths.append(Path([event.condition for event in run.events if event.kind == "fork"], (left, right)))
        if len(left) != len(right):
            raise InputError("the shapes of the results depend on the inputs")
        for x, y in zip(left, right):
            if (type(x) is float or type(y) is float) and x != y:
                raise InputError("one function returns an infinity where the other does not")
        return junction("and", (node("==", x, y) for x, y in zip(left, right) if type(x) is Node))

    explorer = Explorer(work, variables, most_paths=_MOST_PATHS, stops_at_objections=True)
    try:
        return TracedPair(explorer.statement(), paths, notes)
    except Stopped:
        run, names = explorer.runs[-1], " or ".join(dict.fromkeys(name_of(x.function) for x in sides))
        raise run.error or InputError(f"{names} cannot be traced: it {run.objections[0].reason}") from None
