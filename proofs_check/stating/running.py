"""Calling a claim on numbers, and saying what happened even if the claim tried to hide it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any, NamedTuple

from exactattn._watch import raised_errors
from exactattn.errors import ExactAttnError, NotExact, Undecided
from exactattn.expressions.running import RunningClaim
from proofs_check.stating.claims import HypothesisUnmet, listener, truth
from proofs_check.stating.copies import exact_copy, is_claim_code


class Status(Enum):
    TRUE = auto()
    FALSE = auto()
    DISCARDED = auto()
    OPEN = auto()
    ERROR = auto()


class Observation(NamedTuple):
    status: Status
    cause: BaseException | None = None  # when open, or an error
    unread: tuple[float, ...] = ()  # the floats that stood for no simple number


class Runner:
    """Runs the exact copy of a function. One that needs NumPy's own arrays gets them from then on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._copies = [exact_copy(function), exact_copy(function, numpy=False)]

    def __call__(self, arguments: Callable[[], Mapping[str, Any]]) -> Observation:
        """`arguments` gives them afresh for each run, since a run may change them."""
        seen = _observe(self._copies[0], arguments())
        if isinstance(seen.cause, TypeError | AttributeError | NotExact) and len(self._copies) > 1:
            again = _observe(self._copies[1], arguments())
            if again.status is not Status.ERROR:
                del self._copies[0]
                return again
        return seen


@contextmanager
def collecting_errors() -> Iterator[list[ExactAttnError]]:
    """The library's errors that are made in the block, whether or not they are caught."""
    errors: list[ExactAttnError] = []
    token = raised_errors.set(errors)
    try:
        yield errors
    finally:
        raised_errors.reset(token)


def was_caught_by_the_claim(error: BaseException) -> bool:
    """The library may catch its own errors, to try another way. A traceback starts where one was caught."""
    trace = error.__traceback__
    return trace is not None and is_claim_code(trace.tb_frame.f_globals.get("__name__"))


def is_rejection(error: BaseException) -> bool:
    errors = sys.modules.get("hypothesis.errors")
    return isinstance(error, HypothesisUnmet) or (
        errors is not None and type(error) is errors.UnsatisfiedAssumption
    )


def _observe(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Observation:
    token = listener.set(None)
    with collecting_errors() as errors, RunningClaim(members=arguments) as run:
        try:
            seen = Observation(Status.TRUE if truth(function(**arguments), "it returned") else Status.FALSE)
        except Undecided as doubt:
            return Observation(Status.OPEN, doubt, tuple(run.unread))
        except (Exception, SystemExit) as error:
            seen = Observation(Status.DISCARDED) if is_rejection(error) else Observation(Status.ERROR, error)
        finally:
            listener.reset(token)
    for raised in errors:
        if isinstance(raised, Undecided) and was_caught_by_the_claim(raised):
            return Observation(Status.OPEN, raised, tuple(run.unread))
    return Observation(Status.DISCARDED) if any(map(is_rejection, errors)) else seen
