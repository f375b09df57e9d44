"""The definitions that the claims about hypothesis tests share, written as plainly as possible."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from exactattn.arrays.linear import dot, matmul, transpose
from exactattn.discrimination import LikelihoodRatioTest
from exactattn.numbers import exp, sqrt

PAPER = "Gu, Song and Yin"
THIRD = Fraction(1, 3)


def normalised(weights: Sequence[Any]) -> list[Fraction]:
    return [Fraction(weight, sum(weights)) for weight in weights]


def column(*entries: Any) -> list[list[Any]]:
    return [[entry] for entry in entries]


def moved(A: Any, M: Any, step: Any) -> list[list[Any]]:
    return [[a + step * m for a, m in zip(*rows)] for rows in zip(A, M)]


def overlap(p: Sequence[Any], q: Sequence[Any]) -> Any:
    """BC = Σ √(p_i q_i) = 1 − H²."""
    return sum(sqrt(x * y) for x, y in zip(p, q))


def tanh(x: Any) -> Any:
    return (exp(2 * x) - 1) / (exp(2 * x) + 1)


def least_error(p: Any, q: Any, samples: int) -> Any:
    return LikelihoodRatioTest(p, q, samples=samples).error_p


def least_samples(p: Any, q: Any) -> int:
    """m* by trying every count. `samples_needed` starts from Lemma 2.5, so it cannot be used to check it."""
    return next(m for m in count(1) if least_error(p, q, m) <= THIRD)


def variance(p: Sequence[Any], values: Sequence[Any]) -> Any:
    mean = dot(p, values)
    return dot(p, [(value - mean) * (value - mean) for value in values])


def divided(A: Any, s: Sequence[Any]) -> list[list[Any]]:
    """A_s, whose row i is that of A divided by s_i."""
    return [[entry / divisor for entry in row] for row, divisor in zip(A, s)]


def pseudoinverse(A: Any) -> Any:
    """G⁻¹Aᵀ, where G = AᵀA, for d ≤ 2."""
    return matmul(_inverse(matmul(transpose(A), A)), transpose(A))


def half_scores(A: Any, M: Any, s: Sequence[Any]) -> list[Any]:
    """The paper's w_i = [(I − Π) M_s G⁻¹ A_sᵀ]_ii / Π_ii, for d ≤ 2; zero where a row of A is zero."""
    A_s, M_s = divided(A, s), divided(M, s)
    back = pseudoinverse(A_s)
    projection, pushed = matmul(A_s, back), matmul(M_s, back)
    kept = matmul(projection, pushed)
    return [(pushed[i][i] - kept[i][i]) / projection[i][i] if any(A[i]) else 0 for i in range(len(A))]


def _inverse(G: Any) -> list[list[Any]]:
    if len(G) == 1:
        return [[1 / G[0][0]]]
    (a, b), (c, d) = G
    return [[entry / (a * d - b * c) for entry in row] for row in ((d, -b), (-c, a))]
