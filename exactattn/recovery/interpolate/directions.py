"""The directions u_i and q_j along which a model is probed.

They are drawn in integer arithmetic, so that a seed means the same queries on every machine. Stored
query files rely on that: a change to any draw here needs a new version of their format.
"""

from __future__ import annotations

import math
import operator
import random
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from flint import fmpz_mat

from exactattn.numbers.integer_form import IntegerForm
from exactattn.oracles.formats import significant_bits
from exactattn.oracles.tokens import Token
from exactattn.recovery.problem import Problem

Row = list[int]
_RANK_CHECKS = 12
# Inexact answers need logits of moderate size, and the size of W is unknown: each redraw tries another.
_SHRINK_BITS = (0, 4, -4, 10)


@dataclass(frozen=True)
class Directions:
    """Integer rows over one denominator. There is one more q than u when the model has biases."""

    us: list[Row]
    qs: list[Row]
    denominator: int
    checks: tuple[tuple[Row, Row], ...] = ()  # pairs (u, q) outside a low-rank skeleton

    def token(self, *rows: Row, halved: bool = False) -> Token:
        """The sum of these rows, or half of it, as a token."""
        entries = rows[0] if len(rows) == 1 else list(map(sum, zip(*rows)))
        return Token(IntegerForm(fmpz_mat(len(entries), 1, entries), self.denominator << halved))


def most_attempts(problem: Problem) -> int:
    return 8 if problem.in_rationals else len(_SHRINK_BITS)


def draw(problem: Problem, attempt: int) -> Directions:
    """The directions of attempt 0, 1, …"""
    draws = random.Random(f"directions {problem.seed} {attempt}")
    if problem.in_rationals:
        return _integer(problem, attempt, draws)
    return (
        _anchored(problem, attempt, draws)
        if problem.method == "anchored"
        else _orthogonal(problem, attempt, draws)
    )


def _integer(problem: Problem, attempt: int, draws: random.Random) -> Directions:
    """Long u keep the first column's poles apart; short q keep base^logit small."""
    dim, heads = problem.dim, problem.heads
    u_reach = (3 if dim == 1 else 16 * (heads + 1) * math.isqrt(dim + 1)) * (1 + attempt // 2)
    q_reach = 2 + attempt * attempt

    def row(reach: int) -> Row:
        return [draws.randint(-reach, reach) for _ in range(dim)]

    def usable(reach: int, avoid: list[Row]) -> Row:
        while True:
            entries = row(reach)
            if all(sum(map(operator.mul, entries, short)) for short in avoid):
                return entries

    def basis(reach: int, avoid: list[Row]) -> list[Row]:
        while True:
            rows = [usable(reach, avoid) for _ in range(dim)]
            # A zero in the first row would hide the commonest differences between hand-made heads.
            rows[0] = [entry or reach for entry in rows[0]]
            if fmpz_mat(rows).rank() == dim and all(any(map(sum, zip(rows[0], other))) for other in rows):
                return rows

    # When the head count is open, a head can pass unseen if every u is orthogonal to a vector of its own.
    us, qs = (
        basis(u_reach, [] if problem.count_known or not heads else _short_vectors(dim)),
        basis(q_reach, []),
    )
    if problem.biases:  # Even steps keep the midpoints whole.
        first = row(q_reach)
        qs = [first] + [[a + 2 * step for a, step in zip(first, steps)] for steps in qs]
    checks = tuple((row(u_reach // 8), row(16)) for _ in range(_RANK_CHECKS if problem.core else 0))
    return Directions(us, qs, 1, checks)


def _short_vectors(dim: int) -> list[Row]:
    """The likeliest such vectors. In more than four dimensions, it would take too many coincidences."""
    reach = {2: 12, 3: 3, 4: 1}.get(dim, 0)
    return [list(short) for short in product(range(-reach, reach + 1), repeat=dim) if any(short)]


def _orthogonal(problem: Problem, attempt: int, draws: random.Random) -> Directions:
    dim, bits = problem.dim, _grid_bits(problem)

    def row() -> Row:
        return _uniform(dim, (1 << bits) // math.isqrt(dim), draws)

    us, qs = _orthogonal_rows(dim, bits, draws), _orthogonal_rows(dim, bits, draws)
    if problem.biases:
        first = row()
        qs = [first] + [list(map(sum, zip(first, step))) for step in qs]
    checks = [(row(), row()) for _ in range(_RANK_CHECKS if problem.core else 0)]
    return _shrunk(us, qs, checks, bits, _shrink_bits(problem, attempt))


def _anchored(problem: Problem, attempt: int, draws: random.Random) -> Directions:
    """u_i = u_1 + δe_i and q_j = q_1 + δe_j, with δ so small that no pole leaves its anchor."""
    dim, bits = problem.dim, _grid_bits(problem)
    if problem.is_exact:
        margin = 40 * 4**attempt
    else:  # Solving divides the error by δ², so δ is only as small as the precision can afford.
        margin = min(60, max(12, _usable_bits(problem) // 10)) + 4 * attempt
    step_bits = margin + _log2_ceiling(problem.weight_bound)
    fine = max(bits, step_bits)
    reach, step = (1 << bits) // math.isqrt(dim), 1 << (fine - step_bits)

    def cluster(first_axis: int) -> list[Row]:
        anchor = [
            draws.choice((-1, 1)) * draws.randint(reach // 2, reach) << (fine - bits) for _ in range(dim)
        ]
        return [anchor] + [
            [a + step * (k == i) for k, a in enumerate(anchor)] for i in range(first_axis, dim)
        ]

    return _shrunk(cluster(1), cluster(0 if problem.biases else 1), [], fine, _shrink_bits(problem, attempt))


def _grid_bits(problem: Problem) -> int:
    """Few enough bits that a floating-point oracle reads the tokens without rounding."""
    return 18 if problem.precision == "float32" else 44


def _usable_bits(problem: Problem) -> int:
    limits = [] if problem.precision == "exact" else [significant_bits(problem.precision)]
    return min([*limits, _log2_ceiling(1 / problem.noise)] if problem.noise else limits)


def _log2_ceiling(value: Fraction) -> int:
    """The least n ≥ 0 with value ≤ 2^n."""
    return (math.ceil(value) - 1).bit_length()


def _shrink_bits(problem: Problem, attempt: int) -> int:
    """How much shorter u is than q. Exact answers lose little to tiny logits, and much to large ones."""
    if problem.is_exact:
        return 8 * 4**attempt + _log2_ceiling(problem.max_weight or Fraction(1))  # type: ignore[no-any-return]
    return _SHRINK_BITS[attempt]


def _shrunk(
    us: list[Row], qs: list[Row], checks: list[tuple[Row, Row]], bits: int, shrink: int
) -> Directions:
    def u(row: Row) -> Row:
        return [entry << max(-shrink, 0) for entry in row]

    def q(row: Row) -> Row:
        return [entry << max(shrink, 0) for entry in row]

    pairs = tuple((u(first), q(second)) for first, second in checks)
    return Directions(list(map(u, us)), list(map(q, qs)), 1 << (bits + max(shrink, 0)), pairs)


def _uniform(dim: int, reach: int, draws: random.Random) -> Row:
    return [draws.randint(-reach, reach) for _ in range(dim)]


def _orthogonal_rows(dim: int, bits: int, draws: random.Random) -> list[Row]:
    """Gram–Schmidt in fixed point, then random lengths between 1 and 2 in units of 2^bits.

    With equal lengths, u_2 in the plane is u_1 turned by a right angle, and false matches have positive
    probability.
    """
    unit, basis, rows = 1 << bits, fmpz_mat(dim, dim), []
    for i in range(dim):
        norm = 0
        while norm < unit // 64:
            x = fmpz_mat(dim, 1, _uniform(dim, unit, draws))
            residual = x.transpose() * (unit * unit) - (basis * x).transpose() * basis
            entries = [int(entry) >> (2 * bits) for entry in residual.entries()]
            norm = math.isqrt(sum(entry * entry for entry in entries))
        for j, entry in enumerate(entries):
            basis[i, j] = entry * unit // norm
        length = draws.randint(unit, 2 * unit)
        rows.append([entry * length // norm for entry in entries])
    return rows
