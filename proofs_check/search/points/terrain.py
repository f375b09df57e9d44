"""One Statement as the search sees it: estimated in batches, screened at single points, at a counted cost."""

from __future__ import annotations

import time
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import InputError, LimitError, Undecided
from exactattn.expressions.evaluation import Evaluation, Numbers
from exactattn.expressions.nodes import junction
from exactattn.expressions.running import RunningClaim
from exactattn.numbers import ExpNumber, Function, current_digits
from proofs_check.search.points.estimates import SHARP, Floats, Program
from proofs_check.search.points.layouts import Layout, Point
from proofs_check.stating.running import Status
from proofs_check.tracing.statements import Statement

# Work is counted in units of about a microsecond, so that what is found does not depend on the load.
_PER_OPERATION = 4
_PER_ENTRY = 0.006
_PER_EXACT_ENTRY = 12
_PER_BATCH = 100
_MOST_ENTRIES = 4_000_000  # in one run


class Survey(NamedTuple):
    """Estimates at each point of a batch."""

    met: Floats  # the lean of the hypotheses
    holds: Floats  # the lean of the conclusion
    margin: Floats  # of the conclusion
    slacks: list[Floats]  # the margin of each hypothesis

    @property
    def fails(self) -> Any:
        return (self.met > 0) & (self.holds < 0)

    @property
    def is_undefined(self) -> Any:
        return np.isnan(self.met) | ((self.met > 0) & np.isnan(self.holds))

    def loss(self, weight: Any) -> Floats:
        """Low where the conclusion fails and the hypotheses hold."""
        total = self.margin
        for slack in self.slacks:
            total = total + weight * np.maximum(1 / weight - slack, 0) ** 2
        return np.where(np.isnan(total), np.inf, total)


class _Enclosures(Numbers):
    """Rationals and balls. Sums of exponentials, kept exact, can grow without bound."""

    def function(self, function: Function, x: Any) -> Any:
        value = function(x)
        return value.ball(current_digits()) if isinstance(value, ExpNumber) else value

    def shift(self, z: list[Any]) -> Any:
        return self.max(z)

    def power(self, a: Any, b: Any) -> Any:
        if isinstance(b, Fraction) and abs(b) > 10**4:
            raise LimitError("the power is too large to be worth a try")
        return super().power(a, b)


class Terrain:
    def __init__(self, statement: Statement, deadline: float) -> None:
        self.statement, self._deadline = statement, deadline
        self._hypotheses = junction("and", statement.hypotheses)
        parts = self._hypotheses.args if self._hypotheses.op == "and" else [self._hypotheses]
        self._program = Program(self._hypotheses, statement.conclusion, *parts)
        self._widths: dict[tuple[Any, ...], float] = {}
        self.spent = 0.0

    def within(self, limit: float) -> bool:
        return self.spent < limit and time.monotonic() < self._deadline

    def width(self, layout: Layout) -> float:
        """How many numbers the formula computes at one point."""
        key = (
            tuple(block.shape for block in layout.blocks),
            tuple(layout.domains[k] for k in layout.positions),
        )
        if key not in self._widths:
            self._program(layout.arrays(np.zeros((layout.size, 1))), layout.fixed, 1, SHARP)
            self._widths[key] = self._program.entries + layout.size + 1
        return self._widths[key]

    def affordable(self, layout: Layout, work: float) -> int:
        """How many points can be estimated for so much work."""
        return int(work / _PER_ENTRY / self.width(layout))

    def survey(self, layout: Layout, batch: Floats, softness: Any = SHARP) -> Survey:
        count, most = batch.shape[1], max(1, int(_MOST_ENTRIES / self.width(layout)))
        softness, parts = np.resize(softness, count), []
        for start in range(0, count, most):
            own, soft = batch[:, start : start + most], softness[start : start + most]
            parts.append(self._program(layout.arrays(own), layout.fixed, own.shape[1], soft))
            self.spent += _PER_BATCH + _PER_OPERATION * self._program.operations
            self.spent += _PER_ENTRY * (self._program.entries + own.size)
        met, holds, *each = parts[0] if len(parts) == 1 else np.concatenate(parts, -1)
        return Survey(met[1], holds[1], holds[0], [x[0] for x in each])

    def charge_exact(self, layout: Layout) -> None:
        self.spent += _PER_BATCH + _PER_EXACT_ENTRY * self.width(layout)

    def status(self, layout: Layout, point: Point) -> Status:
        """What enclosures say. A point that is past a limit of the library counts as discarded."""
        self.charge_exact(layout)
        evaluation = Evaluation(layout.values(point), _Enclosures())
        try:
            with RunningClaim():
                try:
                    if not evaluation(self._hypotheses):
                        return Status.DISCARDED
                except Undecided:
                    return Status.TRUE if evaluation(self.statement.conclusion) else Status.OPEN
                return Status.TRUE if evaluation(self.statement.conclusion) else Status.FALSE
        except Undecided:
            return Status.OPEN
        except (LimitError, OverflowError):
            return Status.DISCARDED
        except InputError:
            return Status.ERROR
