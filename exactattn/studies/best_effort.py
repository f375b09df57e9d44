"""The paper's algorithm as its experiments run it: orthonormal directions, and no certificate.

It takes answers at face value and matches poles to the nearest sum, so it gives a model where the rigorous
recovery refuses. That model may be wrong, which is what the tables count.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice, product
from typing import Any

import numpy as np
from flint import arb

from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.numbers import rational
from exactattn.numbers.convert import midpoint
from exactattn.recovery.interpolate.arithmetic import Arithmetic, Pole
from exactattn.recovery.interpolate.ball_decoder import BallArithmetic
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.interpolate.parameters import solve
from exactattn.recovery.interpolate.probes import batches
from exactattn.recovery.interpolate.table import LogitTable
from exactattn.recovery.problem import Problem

_GRID = 2**52
_WORKING_BITS = 1024  # so that the answers' rounding is the only error


def orthonormal_directions(dim: int, seed: int) -> Directions:
    """Two Haar-distributed orthogonal matrices, to binary64 accuracy."""
    draws = np.random.default_rng([seed, 1])  # apart from the stream that draws the model

    def basis() -> list[list[int]]:
        q, r = np.linalg.qr(draws.standard_normal((dim, dim)))
        return [[round(entry * _GRID) for entry in row] for row in (q * np.sign(np.diag(r))).tolist()]

    return Directions(basis(), basis(), _GRID)


class _Trusting(BallArithmetic):
    def same(self, a: arb, b: arb) -> bool:
        return True


def _nearest(anchor: Sequence[Pole], cell: Sequence[Pole], bridge: Sequence[Pole]) -> list[Pole]:
    """Pair off the triples greedily, by how nearly their logits add up."""
    logits = [[float(pole.logit) for pole in poles] for poles in (anchor, cell, bridge)]
    triples = product(range(len(anchor)), repeat=3)
    chosen: list[tuple[int, ...]] = []
    for triple in sorted(triples, key=lambda t: abs(logits[0][t[0]] + logits[1][t[1]] - logits[2][t[2]])):
        if all(x != y for taken in chosen for x, y in zip(triple, taken)):
            chosen.append(triple)
    return [cell[b] for _, b, _ in sorted(chosen)]


class _NearestTable(LogitTable):
    def _sharpened(self, baseline: Any, probes: list[list[Any]]) -> Any:
        return baseline

    @staticmethod
    def _match_row(
        arithmetic: Arithmetic, anchor: Sequence[Pole], cell: Sequence[Pole], bridge: Sequence[Pole]
    ) -> list[Pole]:
        return _nearest(anchor, cell, bridge)

    @staticmethod
    def _match_column(
        arithmetic: Arithmetic, anchor: Sequence[Pole], cell: Sequence[Pole], bridge: Sequence[Pole]
    ) -> list[Any]:
        return [pole.logit for pole in _nearest(anchor, cell, bridge)]


def estimate(answers: Iterable[Any], problem: Problem, directions: Directions) -> Attention | None:
    """An estimated model, or None if some probe does not give H positive poles."""
    table = _NearestTable(problem, directions, _Trusting("e", _WORKING_BITS, Fraction(0), Fraction(0)))
    stream = map(rational, answers)
    try:
        for batch in batches(problem, directions):
            table.add(batch, list(islice(stream, batch.size)))
        return solve(table).model(midpoint)
    except RecoveryError:
        return None
