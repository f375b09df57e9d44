"""Exact decisions of whether any query separates two models."""

from __future__ import annotations

from flint import fmpq

from exactattn.discrimination.leverage_values import hellinger_at
from exactattn.discrimination.supremum import Rows
from exactattn.models.leverage import Leverage
from exactattn.numbers import to_fmpq_mat


def rows_differ(M: Rows) -> bool:
    """Whether softmax models A and A + M differ: only a shift common to all rows goes unnoticed."""
    return any(row != M[0] for row in M)


def leverage_differs(a: Leverage, b: Leverage, *, weights_vary: bool) -> bool:
    """Whether the leverage scores differ at equal weights, or, if `weights_vary`, at any.

    The scores are the logarithmic derivatives of det(AᵀUA) = Σ det(A_I)² u^I. So they agree on an open set
    exactly if the squared d×d minors are proportional, that is, if the two projections Π have equal
    principal minors. For symmetric matrices this means that they differ by signs of rows and columns;
    docs/discrimination.md has the proof.
    Hence the models agree exactly if B = diag(±1)·A·T for an invertible T.
    """
    A, B = to_fmpq_mat(a.A), to_fmpq_mat(b.A)
    if a.A == b.A:
        return False
    if hellinger_at(A, B, [fmpq(1)] * a.outcomes) > 0:
        return True
    if not weights_vary:
        return bool(a([1] * a.outcomes) != b([1] * b.outcomes))
    first, second = (X.transpose().rref()[0].tolist() for X in (A, B))
    # Reducing removes T. What is left must be entry (k, j) times the signs of rows pivot(k) and j.
    flips: list[list[tuple[int, bool]]] = [[] for _ in range(a.outcomes)]
    for left, right in zip(first, second):
        if any(abs(x) != abs(y) for x, y in zip(left, right)):
            return True
        pivot, *others = (j for j, x in enumerate(left) if x)
        for j in others:
            flips[pivot].append((j, left[j] != right[j]))
            flips[j].append((pivot, left[j] != right[j]))
    return not _signs_exist(flips)


def _signs_exist(flips: list[list[tuple[int, bool]]]) -> bool:
    """Whether nodes can be signed so that the ends of an edge differ exactly if it is marked."""
    signs: dict[int, bool] = {}
    for root in range(len(flips)):
        pending = [] if root in signs else [(root, False)]
        while pending:
            node, sign = pending.pop()
            if node not in signs:
                signs[node] = sign
                pending += [(other, sign != flipped) for other, flipped in flips[node]]
            elif signs[node] != sign:
                return False
    return True
