"""The order of the queries. Asking and solving both walk it, so they cannot drift apart."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from exactattn.oracles.tokens import Token, Tokens
from exactattn.recovery.interpolate.directions import Directions, Row
from exactattn.recovery.problem import Problem


class Role(Enum):
    CELL = auto()  # directions (u_i, q_j)
    ROW_BRIDGE = auto()  # (u_1 + u_i, q_1)
    COLUMN_BRIDGE = auto()  # (u_i, q_1 + q_j), or the midpoint of the two q when there are biases
    CHECK = auto()  # directions outside a low-rank skeleton


class Batch(NamedTuple):
    """The probes that share a query token q. A probe asks [q + u, q × m] for m = 1..samples."""

    role: Role
    column: int
    q: Token
    us: list[Token]
    samples: int
    asks_baseline: bool  # whether [q] alone is asked first

    @property
    def size(self) -> int:
        return self.asks_baseline + len(self.us) * self.samples

    def queries(self) -> Iterator[Tokens]:
        if self.asks_baseline:
            yield Tokens(((self.q, 1),))
        for u in self.us:
            first = (Token(self.q.column.plus(u.column)), 1)
            for repeats in range(1, self.samples + 1):
                yield Tokens((first, (self.q, repeats)))


def batches(problem: Problem, directions: Directions) -> Iterator[Batch]:
    token, (u_1, *other_us), (q_1, *other_qs) = directions.token, directions.us, directions.qs
    us, full = [token(u) for u in directions.us], 2 * problem.heads
    yield Batch(Role.CELL, 0, token(q_1), us, full, True)
    if problem.method == "anchored":
        for j, q in enumerate(other_qs, 1):
            yield Batch(Role.CELL, j, token(q), us, problem.heads, False)
        return

    yield Batch(Role.ROW_BRIDGE, 0, token(q_1), [token(u_1, u) for u in other_us], full, False)
    # Noise would be amplified twice in a baseline inferred from the first column, so each one is asked.
    noisy = bool(problem.noise)
    for j, q in enumerate(other_qs, 1):
        rows = us if problem.core is None or j < problem.core else us[: problem.core]
        yield Batch(Role.CELL, j, token(q), rows, full, noisy)
        yield Batch(Role.COLUMN_BRIDGE, j, _bridge(problem, directions, q), rows, full, noisy)
    for u, q in directions.checks:
        yield Batch(Role.CHECK, 0, token(q), [token(u)], 1, False)


def _bridge(problem: Problem, directions: Directions, q: Row) -> Token:
    return directions.token(directions.qs[0], q, halved=problem.biases)
