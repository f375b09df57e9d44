"""From answers to the labelled table of logits u_iᵀ(W_h q_j + b_h), one batch of probes at a time."""

from collections.abc import Sequence
from typing import Any

from exactattn.numbers import to_fmpq
from exactattn.oracles.tokens import Token
from exactattn.recovery.answers import Answer
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.arithmetic import Arithmetic, Pole
from exactattn.recovery.interpolate.ball_decoder import BallArithmetic
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.interpolate.matching import label_by_values, match_column, match_row
from exactattn.recovery.interpolate.probes import Batch, Role
from exactattn.recovery.interpolate.solving import inverse, rational_rows
from exactattn.recovery.interpolate.tracking import Tracker, largest_drift
from exactattn.recovery.problem import Problem

_FULLY_MATCHED_CELLS = 64  # Matching shows answers that are only a little worse than declared.
_SCOUTS = 2  # probes of each column that sharpen its baseline


class LogitTable:
    """Feed it the batches in order. It keeps the decoded logits and forgets the answers.

    Every answer is used: a probe's poles reproduce its own answers, and must agree with the other probes'.
    """

    _match_row = staticmethod(match_row)
    _match_column = staticmethod(match_column)

    def __init__(self, problem: Problem, directions: Directions, arithmetic: Arithmetic) -> None:
        self.problem, self.directions, self.arithmetic = problem, directions, arithmetic
        self.first_column: list[list[Pole]] = []  # by row, then by head
        self.logits: dict[tuple[int, int], list[Any]] = {}  # by (row, column), then by head
        self.constant: Any = 0
        self._unmatched: list[list[Pole]] = []
        self._column_baseline: Any = None
        with arithmetic.scope():
            self.u_inverse = inverse(arithmetic.matrix(rational_rows(directions.us, directions.denominator)))

    @property
    def saw_every_head(self) -> bool:
        """Whether as many heads were found as were declared, so that none can be hiding."""
        return bool(self.first_column) and len(self.first_column[0]) == self.problem.heads

    def add(self, batch: Batch, answers: Sequence[Answer]) -> None:
        with self.arithmetic.scope():
            outputs = list(map(self.arithmetic.read, answers))
            asked = outputs.pop(0) if batch.asks_baseline else None
            n = batch.samples
            probes = [outputs[i * n : (i + 1) * n] for i in range(len(batch.us))]
            if not self.first_column:
                self._add_first_column(batch, asked, probes)
            elif batch.role is Role.ROW_BRIDGE:
                self._add_row_bridges(probes)
            elif self.problem.method == "anchored":
                self._add_by_tracking(batch.column, self._baseline(batch.q, asked), probes)
            elif batch.role is Role.CELL:
                self._add_cells(batch, asked, probes)
            else:
                self._add_column_bridges(batch.column, self._bridge_baseline(asked), probes)

    def check_lone_token(self, token: Token, answer: Answer) -> None:
        """The sum of the values is known far better than any one entry, so this is a sharp test."""
        with self.arithmetic.scope():
            self._baseline(token, self.arithmetic.read(answer))

    def _add_first_column(self, batch: Batch, baseline: Any, probes: list[list[Any]]) -> None:
        arithmetic = self.arithmetic
        cells = arithmetic.decode(probes, baseline)
        self._check_counts(cells)
        if self.problem.count_known and not self.problem.is_exact and len(cells[0]) < self.problem.heads:
            raise Unresolved(f"only {len(cells[0])} of the {self.problem.heads} heads can be told apart")
        self.first_column, self._first_baseline = cells, baseline
        self._totals = [arithmetic.total(probe, baseline, poles) for probe, poles in zip(probes, cells)]
        self._value_sum = self.u_inverse * arithmetic.matrix([[total] for total in self._totals])
        self._first_q = batch.q.entries

        linear = self._times_value_sum(self._first_q)
        if self.problem.biases:
            self.constant = baseline - linear
        elif not arithmetic.same(baseline, linear):
            raise Contradiction("the answer to a single token is not the sum of the heads' values")
        if self.problem.method == "anchored":
            assert isinstance(arithmetic, BallArithmetic)
            self._tracker = Tracker(arithmetic, cells[0], largest_drift(self.problem, self.directions))
            for poles in cells:
                self._tracker.check([pole.logit for pole in poles])

    def _check_counts(self, probes: list[list[Pole]]) -> None:
        counts = {len(poles) for poles in probes}
        if len(counts) > 1:
            failure = Unlucky if self.arithmetic.is_exact else Unresolved
            raise failure(f"some probes show {max(counts)} heads and others {min(counts)}")

    def _times_value_sum(self, q: Sequence[Any]) -> Any:
        return (self.arithmetic.matrix([list(map(to_fmpq, q))]) * self._value_sum)[0, 0]

    def _baseline(self, q: Token, asked: Any) -> Any:
        """F([q]), which is affine in q."""
        step = [a - b for a, b in zip(q, self._first_q)]
        inferred = self._first_baseline + self._times_value_sum(step)
        return _asked_or_inferred(self.arithmetic, asked, inferred)

    def _decode(self, probes: list[list[Any]], baseline: Any) -> list[list[Pole]]:
        return self.arithmetic.decode(probes, baseline, len(self.first_column[0]))

    def _add_row_bridges(self, probes: list[list[Any]]) -> None:
        anchor, bridges = self.first_column[0], self._decode(probes, self._first_baseline)
        self._check_counts([anchor, *bridges])
        for i, bridge in enumerate(bridges, 1):
            self.first_column[i] = self._match_row(self.arithmetic, anchor, self.first_column[i], bridge)

    def _add_cells(self, batch: Batch, asked: Any, probes: list[list[Any]]) -> None:
        baseline = self._baseline(batch.q, asked)
        self._column_baseline = self._sharpened(baseline, probes) if asked is None else baseline
        self._unmatched = self._decode(probes, self._column_baseline)

    def _sharpened(self, baseline: Any, probes: list[list[Any]]) -> Any:
        """An inferred baseline has the error of the first column's worst probe, and would pass it on.

        Each probe of this column gives the baseline again, from the sum of its values.
        """
        arithmetic, heads = self.arithmetic, len(self.first_column[0])
        if not (isinstance(arithmetic, BallArithmetic) and heads):
            return baseline
        scouts = sorted(range(len(probes)), key=lambda i: self._totals[i].rad())[:_SCOUTS]
        for i, poles in zip(scouts, self._decode([probes[i] for i in scouts], baseline)):
            again = arithmetic.baseline(probes[i], self._totals[i], poles)
            if not again.overlaps(baseline):
                raise Contradiction("the heads' values change from one query token to another")
            if again.rad() < baseline.rad():
                baseline = again
        return baseline

    def _bridge_baseline(self, asked: Any) -> Any:
        both = self._first_baseline + self._column_baseline
        return _asked_or_inferred(self.arithmetic, asked, both / 2 if self.problem.biases else both)

    def _add_column_bridges(self, column: int, baseline: Any, probes: list[list[Any]]) -> None:
        rows: list[int] = []  # whose bridges need decoding
        for i, (anchor, cell, probe) in enumerate(zip(self.first_column, self._unmatched, probes)):
            is_early = len(self.logits) + len(rows) < _FULLY_MATCHED_CELLS
            poles = None if is_early else self._labelled_by_values(anchor, cell, probe, baseline)
            if poles is None:
                rows.append(i)
            else:
                self.logits[i, column] = [pole.logit for pole in poles]
        for i, bridge in zip(rows, self._decode([probes[i] for i in rows], baseline)):
            if self.problem.biases:  # The bridge is at the midpoint.
                bridge = [Pole(2 * pole.logit, pole.value) for pole in bridge]
            anchor, cell = self.first_column[i], self._unmatched[i]
            self.logits[i, column] = self._match_column(self.arithmetic, anchor, cell, bridge)

    def _labelled_by_values(
        self, anchor: list[Pole], cell: list[Pole], probe: list[Any], baseline: Any
    ) -> list[Pole] | None:
        """A cell's poles by head, if its values tell the heads apart. Then its bridge needs only checking."""
        arithmetic = self.arithmetic
        if not isinstance(arithmetic, BallArithmetic) or (poles := label_by_values(anchor, cell)) is None:
            return None
        bridge = [(head.ratio * pole.ratio, head.value) for head, pole in zip(anchor, poles)]
        if self.problem.biases:
            bridge = [(ratio.sqrt(), value) for ratio, value in bridge]
        return poles if arithmetic.explains(probe, baseline, bridge) else None

    def _add_by_tracking(self, column: int, baseline: Any, probes: list[list[Any]]) -> None:
        for i, probe in enumerate(probes):
            responses = [output - baseline for output in probe]
            self.logits[i, column] = self._tracker.follow(self.first_column[i], responses)

    def of_head(self, head: int) -> list[list[Any]]:
        """One head's table, by row; rows outside a low-rank core are short."""
        columns = range(1, self.problem.columns)
        return [
            [poles[head].logit, *(self.logits[i, j][head] for j in columns if (i, j) in self.logits)]
            for i, poles in enumerate(self.first_column)
        ]


def _asked_or_inferred(arithmetic: Arithmetic, asked: Any, inferred: Any) -> Any:
    if asked is not None and not arithmetic.same(asked, inferred):
        raise Contradiction("the answers to single tokens are not linear in the token")
    return inferred if asked is None else asked
