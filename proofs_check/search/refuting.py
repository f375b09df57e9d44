"""Points at which a Statement over the reals fails, and points that meet its hypotheses."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from proofs_check.search.instances import status_of
from proofs_check.stating.running import Status
from proofs_check.tracing.bindings import Values
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.variables import Variable

_LENGTHS = (1, 2, 3, 5)


@dataclass(frozen=True)
class Problem:
    statement: Statement
    fixed: Mapping[str, Any]  # the values of the finite variables
    seed: int
    deadline: float  # on the clock of time.monotonic


def sample_points(problem: Problem) -> Iterator[Values]:
    """Endless seeded members of the domains, the simplest first. They need not meet the hypotheses."""
    draws, variables = random.Random(problem.seed), problem.statement.variables
    for count in itertools.count():
        values: Values = dict(problem.fixed)
        for variable in (x for x in variables if x.name not in problem.fixed):
            values[variable.name] = _member(variable, variable.shape, values, draws, count)
        yield values


def _member(
    variable: Variable, shape: tuple[Any, ...], values: Values, draws: random.Random, count: int
) -> Any:
    if variable.kind == "length":
        return _LENGTHS[min(count // 4, draws.randrange(len(_LENGTHS)))]
    if variable.kind == "index":
        return draws.randrange(values[variable.length])
    if not shape:
        simple = variable.bounds.simple_points()
        return (
            simple[0]
            if not count
            else draws.choice(simple)
            if count % 2
            else variable.bounds.random_point(draws, 3 + count // 4)
        )
    members = [
        _member(variable, shape[1:], values, draws, count) for _ in range(values.get(shape[0], shape[0]))
    ]
    if variable.kind == "simplex" and len(shape) == 1:
        members[0] += not any(members)
        return [Fraction(member) / sum(members) for member in members]
    return members


def find_witness(problem: Problem, confirms: Callable[[Values], bool], *, thorough: bool) -> Values | None:
    """A small point at which the Statement is false or undefined, and that `confirms` accepts."""
    for values in itertools.islice(sample_points(problem), 200 if thorough else 20):
        if status_of(problem.statement, values) in (Status.FALSE, Status.ERROR, Status.OPEN) and confirms(
            values
        ):
            return values
    return None


def find_examples(problem: Problem) -> Iterator[Values]:
    """Simple points that meet the hypotheses, or may do so at a tie. It ends when it finds no more."""
    points = itertools.islice(sample_points(problem), 200)
    return (values for values in points if status_of(problem.statement, values) in (Status.TRUE, Status.OPEN))
