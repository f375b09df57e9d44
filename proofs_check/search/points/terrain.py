"""One Statement as the search sees it: estimated in batches, screened at single points, at a counted cost."""

from __future__ import annotations

import time
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import InputError, LimitError, Undecided
from exactattn.expressions.evaluation import Evaluation, Numbers
from exactattn.expressions.nodes import COMPARISONS, Node, junction, node
from exactattn.expressions.running import RunningClaim
from exactattn.numbers import ExpNumber, Function, current_digits
from proofs_check.search.points.estimates import CLEARLY, SHARP, Floats, Program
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
    slacks: Floats  # a row for each inequality that the hypotheses ask for, negative where it is violated

    @property
    def fails(self) -> Any:
        return (self.met > 0) & (self.holds < 0)

    @property
    def fails_clearly(self) -> Any:
        return (self.met == CLEARLY) & (self.holds == -CLEARLY)

    @property
    def is_undefined(self) -> Any:
        return np.isnan(self.met) | ((self.met > 0) & np.isnan(self.holds))

    def loss(self, weight: Any = 100, shifts: Any = 0) -> Floats:
        """Low where the conclusion fails and each slack reaches its shift."""
        total = self.margin + weight * (np.maximum(shifts - self.slacks, 0) ** 2).sum(0)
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


def _slacks(condition: Node) -> list[tuple[Node, bool]]:
    """Arrays that are not negative where the condition holds, and whether each holds numbers or margins."""
    op, args = condition.op, condition.args
    if op == "and" or (op == "all" and args[0].op == "list"):
        return [slack for part in (args if op == "and" else args[0].args) for slack in _slacks(part)]
    if op == "all" and args[0].op == "each":
        index, member = args[0].args
        return [(node("each", index, slack), is_number) for slack, is_number in _slacks(member)]
    if op not in COMPARISONS:
        return [(condition, False)]
    sides = [args] * (op in (">", ">=", "==")) + [args[::-1]] * (op in ("<", "<=", "=="))
    return [(node("-", *pair), True) for pair in sides]


class Terrain:
    def __init__(self, statement: Statement, deadline: float) -> None:
        self.statement, self._deadline = statement, deadline
        self._hypotheses = junction("and", statement.hypotheses)
        self._slacks = _slacks(self._hypotheses)
        self._program = Program(self._hypotheses, statement.conclusion, *(x for x, _ in self._slacks))
        self._widths: dict[tuple[Any, ...], float] = {}
        self.overhead = _PER_BATCH + _PER_OPERATION * self._program.operations  # the work of the least batch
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
            self.spent += self.overhead + _PER_ENTRY * (self._program.entries + own.size)
        met, holds, *each = parts[0] if len(parts) == 1 else (np.concatenate(x, -1) for x in zip(*parts))
        with np.errstate(all="ignore"):
            slacks = [
                value / (size + softness**0.25) if is_number else value
                for (value, size), (_, is_number) in zip(each, self._slacks)
            ]
        return Survey(met[1, 0], holds[1, 0], holds[0, 0], np.vstack([np.empty((0, count)), *slacks]))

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
