"""Recovery: low-rank heads

The paper recovers rank-r heads in O(Hrd) queries by convex programming. Our exact route decodes r rows and r
columns of each head's table of logits, and completes the rest.
"""

import random
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import assume, claim, spaces
from proofs_check.certificates import transcript_certificate
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    REAL,
    SIGNS,
    Matrix,
    Run,
    determinant,
    ours,
    recorded_run,
    value,
)

_SIZES = {"d": spaces.choice([2, 3, 5, 9]), "H": spaces.integers(1, 3), "r": spaces.integers(1, 2)}


def _run(d: int, H: int, r: int) -> Run:
    draws = random.Random(f"{d} {H} {r}")

    def block(rows: int, columns: int) -> list[list[int]]:
        return [[draws.choice((-3, -2, -1, 1, 2, 3)) for _ in range(columns)] for _ in range(rows)]

    hidden = Attention([(ea.LowRank(block(d, r), block(r, d)), block(1, d)[0]) for _ in range(H)])
    return recorded_run(hidden, max_heads=H, rank=r)


def _transcript(d: int, H: int, r: int, fact: str) -> Any:
    run = _run(d, H, r)
    return transcript_certificate(run.result, run.oracle.transcript, fact, d=d, H=H, r=r)


@entry(
    "low-rank",
    source=ours("low-rank heads"),
    formula=r"\text{at most } 12Hrd \text{ queries}",
    expected="exhausted",
    deep={"d": spaces.choice([2, 3, 5, 9, 32, 64]), "r": spaces.integers(1, 3)},
    certificate=lambda: _transcript(3, 1, 1, "len(queries) <= 12 * H * r * d"),
)
@claim(**_SIZES)
def count(d: int, H: int, r: int) -> Any:
    """A random model of H heads of rank r is recovered exactly in at most 12Hrd queries, fixed in advance."""
    run = _run(d, H, r)
    return run.is_exact and run.followed_plan and run.oracle.queries <= 12 * H * r * d


@entry(
    "low-rank-half-the-queries",
    source="ours",
    formula=r"\text{at most } 6Hrd \text{ queries}",
    neighbour_of="low-rank",
    certificate=lambda d, H, r: _transcript(d, H, r, "len(queries) > 6 * H * r * d"),
)
@claim(**_SIZES)
def halved(d: int, H: int, r: int) -> Any:
    """The same method asks at most 6Hrd queries."""
    return _run(d, H, r).oracle.queries <= 6 * H * r * d


def _completes(S: Matrix) -> Any:
    """Whether the corner of a 3×3 table is what its first two rows and columns predict."""
    (a, b, x), (c, d, y), (p, q, corner) = S
    return corner * (a * d - b * c) == p * (d * x - b * y) + q * (a * y - c * x)


@entry(
    "low-rank-skeleton",
    source=ours("low-rank heads"),
    formula=r"S_{ij} = S_{i,I}\, S_{I,I}^{-1}\, S_{I,j}",
    expected="proved",
)
@claim(left=spaces.matrices(3, 2, REAL), right=spaces.matrices(3, 2, REAL))
def skeleton(left: Matrix, right: Matrix) -> Any:
    """In a table of rank two, two rows and columns that cross in an invertible block fix the rest."""
    return _completes([[value(row, column) for column in right] for row in left])


@entry(
    "low-rank-skeleton-any-rank",
    source="ours",
    formula=r"S_{ij} = S_{i,I}\, S_{I,I}^{-1}\, S_{I,j} \text{ at any rank}",
    neighbour_of="low-rank-skeleton",
)
@claim(S=spaces.matrices(3, 3, SIGNS))
def any_rank(S: Matrix) -> Any:
    """The same holds without the bound on the rank."""
    assume(determinant([row[:2] for row in S[:2]]) != 0)
    return _completes(S)
