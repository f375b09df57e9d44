"""Calling a claim once, and saying what happened even if the claim tried to hide it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from exactattn._watch import raised_undecided, watch
from exactattn.arrays import Array
from exactattn.errors import Undecided
from proofs_check.engine.claims import HypothesisUnmet, truth, unmet_hypotheses
from proofs_check.engine.symbolic.run import Run
from proofs_check.engine.symbolic.unknown import lifted


class Status(Enum):
    TRUE = auto()
    FALSE = auto()
    DISCARDED = auto()
    OPEN = auto()
    ERROR = auto()


class Observation(NamedTuple):
    status: Status
    cause: BaseException | None = None  # when open, or an error
    escaped: bool = False  # whether the claim let that Undecided through


def observe(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Observation:
    doubts: list[Undecided] = []
    unmet: list[None] = []
    watching = raised_undecided.set(doubts), unmet_hypotheses.set(unmet)
    try:
        value = function(**arguments)
        value = value._asserted() if isinstance(value, Array) else value
        seen = Observation(Status.TRUE if truth(value, "it returned") else Status.FALSE)
    except Undecided as doubt:
        return Observation(Status.OPEN, doubt, escaped=True)
    except (Exception, SystemExit) as error:
        seen = Observation(Status.DISCARDED) if _is_rejection(error) else Observation(Status.ERROR, error)
    finally:
        raised_undecided.reset(watching[0])
        unmet_hypotheses.reset(watching[1])
    for caught in doubts:
        if not _handled_by_library(caught):
            return Observation(Status.OPEN, caught)
    return Observation(Status.DISCARDED) if unmet else seen


def observe_exactly(function: Callable[..., Any], arguments: Mapping[str, Any], run: Run) -> Observation:
    """The same, with roots, logarithms and nested exponentials kept as expressions instead of Balls."""
    token = watch.set(
        SimpleNamespace(traced=True, read=Fraction, own=lambda x: x, symbol=partial(lifted, run))
    )
    try:
        return observe(function, arguments)
    finally:
        watch.reset(token)
        run.finished = True


def _is_rejection(error: BaseException) -> bool:
    errors = sys.modules.get("hypothesis.errors")
    return isinstance(error, HypothesisUnmet) or (
        errors is not None and type(error) is errors.UnsatisfiedAssumption
    )


def _handled_by_library(doubt: Undecided) -> bool:
    """The library may catch one to retry with more digits. A traceback starts where it was caught."""
    trace = doubt.__traceback__
    return trace is not None and str(trace.tb_frame.f_globals.get("__name__")).startswith("exactattn.")
