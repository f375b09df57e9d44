"""What the claims about the recovery paper share. The formulas here work on numbers and on symbols alike."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from exactattn.models.attention import Attention
from exactattn.oracles import Oracle, Tokens
from exactattn.recovery import recover, schedule
from exactattn.recovery.result import Recovery
from proofs_check import spaces

PAPER = "Kim, Kim and Guo"
REAL = spaces.symbol()
POSITIVE = spaces.symbol(positive=True)
SIGNS = spaces.integers(-1, 1)

Vector = Sequence[Any]
Matrix = Sequence[Sequence[Any]]


def ours(beside: str) -> str:
    return f"ours, beside {PAPER}, {beside}"


def reals(count: int) -> Any:
    """The space of all real vectors of this length."""
    return spaces.vectors(count, REAL)


def value(u: Vector, v: Vector) -> Any:
    """uᵀv. Unlike `exactattn.dot`, it also takes arrays that hold a whole grid of directions."""
    return sum(x * y for x, y in zip(u, v, strict=True))


def logit(u: Vector, W: Matrix, q: Vector) -> Any:
    """uᵀWq."""
    return value(u, [value(row, q) for row in W])


def plus(x: Vector, y: Vector) -> list[Any]:
    return [a + b for a, b in zip(x, y, strict=True)]


def probe(u: Vector, q: Vector, repeats: int) -> list[Vector]:
    """The input [q + u, q × repeats]."""
    return [plus(q, u), *[q] * repeats]


def response(model: Attention, u: Vector, q: Vector, m: int) -> Any:
    """R(m), from two evaluations of the model."""
    return model(probe(u, q, m)) - model([q])


def pole_sum(c: Vector, r: Vector, m: Any) -> Any:
    """Σ c_h r_h / (m + r_h)."""
    return sum(c_h * r_h / (m + r_h) for c_h, r_h in zip(c, r, strict=True))


def distinct(members: Sequence[Any]) -> bool:
    return all(a != b for a, b in combinations(members, 2))


def determinant(rows: Matrix) -> Any:
    """By minors, each computed once. Having no pivots, it neither divides nor compares."""
    minors: dict[tuple[int, ...], Any] = {(): 1}
    for size, row in enumerate(rows, 1):
        minors = {
            columns: sum(
                (-1) ** (size - 1 - place) * row[column] * minors[columns[:place] + columns[place + 1 :]]
                for place, column in enumerate(columns)
            )
            for columns in combinations(range(len(rows)), size)
        }
    return minors[tuple(range(len(rows)))]


def generic_vectors(count: int, dim: int) -> list[list[int]]:
    """Vectors whose entries are 10^(2^k), so that different products of distinct entries differ tenfold.

    A polynomial that is linear in each entry, with coefficients in −4..4, vanishes here only if it is zero.
    """
    return [[10**2 ** (i * dim + j) for j in range(dim)] for i in range(count)]


class Run(NamedTuple):
    """A recovery, seen from outside: what was planned before any answer, and what the oracle recorded."""

    hidden: Attention
    planned: list[Tokens]
    oracle: Oracle
    result: Recovery[Attention]

    @property
    def is_exact(self) -> bool:
        return self.result.guarantee == "exact" and self.result.model == self.hidden.canonical()

    @property
    def followed_plan(self) -> bool:
        return [tokens for tokens, _ in self.oracle.transcript] == self.planned


def recorded_run(hidden: Attention, *, precision: str | int = "exact", **options: Any) -> Run:
    """Recover `hidden` through a plain function, so that the learner can reach nothing but numbers.

    The stated counts are the schedule's, so no confirming queries follow it.
    """
    options |= {"dim": hidden.dim, "base": hidden.base, "precision": precision, "confirm": 0}
    planned, oracle = list(schedule(**options)), hidden.oracle(precision, record=True)
    result = recover(lambda tokens: oracle(tokens), progress=False, **options)
    return Run(hidden, planned, oracle, result)
