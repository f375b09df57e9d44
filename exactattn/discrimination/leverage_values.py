"""Enclosures of the leverage objectives at one query, and a bound that holds for all queries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

from flint import arb, arb_mat, fmpq, fmpq_mat

from exactattn.discrimination.supremum import upper_end
from exactattn.errors import LimitError
from exactattn.numbers import precisions, to_fmpq, workprec

_ACCURACY = 90  # bits


def hellinger_at(A: fmpq_mat, B: fmpq_mat, weights: Sequence[fmpq]) -> arb:
    """H² at the weights u_i = 1/s_i²."""

    def evaluate() -> arb:
        total = arb(0)
        for u, x, y in zip(weights, *(_row_products(_solved(X, weights), X) for X in (A, B))):
            gap = x.nonnegative_part().sqrt() - y.nonnegative_part().sqrt()
            total += u * gap * gap
        return total / (2 * A.ncols())

    return _resolved(evaluate, A, B)


def variance_at(A: fmpq_mat, M: fmpq_mat, weights: Sequence[fmpq]) -> arb:
    """Var_p(w) = Σ p_i w_i², plus m_iᵀG⁻¹m_i/(d·s_i²) for each zero row of A."""

    def evaluate() -> arb:
        solved = _solved(A, weights)
        residual = arb_mat(M) - solved * (_weighted(A, weights).transpose() * arb_mat(M))
        scores, slopes = _row_products(solved, A), _row_products(solved, residual)
        zero = [not any(row) for row in A.tolist()]
        extras = _row_products(arb_mat(M) * _inverse_gram(A, weights), M) if any(zero) else slopes
        terms = (
            u * (extra if empty else slope * slope / score)
            for u, empty, score, slope, extra in zip(weights, zero, scores, slopes, extras)
        )
        return sum(terms, arb(0)) / A.ncols()

    return _resolved(evaluate, A, M)


def general_bound(A: fmpq_mat, other: fmpq_mat, ratio: Fraction, hellinger: bool) -> Fraction:
    """A bound for every query with C/c = `ratio`, from the models at equal weights.

    Weights change the squared sines of the principal angles between the column spaces by at most C/c
    in sum, and H² ≤ Σ sin²θ / d. Theorem 4.2's bound η/d is applied after changing basis to AᵀA = I,
    which can only improve it.
    """
    equal, factor = [fmpq(1)] * A.nrows(), to_fmpq(ratio) / A.ncols()

    def by_angles() -> arb:
        residual = arb_mat(other) - _solved(A, equal) * (arb_mat(A).transpose() * arb_mat(other))
        inverse = _inverse_gram(other if hellinger else A, equal)
        return factor * sum(_row_products(residual * inverse, residual), arb(0))

    def by_rows() -> arb:
        # ‖bbᵀ − aaᵀ‖_op = (|(b−a)·(b+a)| + ‖b−a‖·‖b+a‖)/2
        inverse, minus, plus = _inverse_gram(A, equal), other - A, other + A
        left = arb_mat(minus) * inverse
        products = (
            _row_products(left, plus),
            _row_products(left, minus),
            _row_products(arb_mat(plus) * inverse, plus),
        )
        norms = (abs(x) + (y * z).nonnegative_part().sqrt() for x, y, z in zip(*products))
        return factor * sum(norms, arb(0)) / 2

    bounds = [upper_end(_resolved(bound, A, other)) for bound in (by_angles, by_rows)[: 1 + hellinger]]
    return min(Fraction(1), *bounds) if hellinger else bounds[0]


def _resolved(evaluate: Callable[[], arb], *matrices: fmpq_mat) -> arb:
    """Raise the precision until the value is accurate, or so small for these entries that it may be zero."""
    height = max(entry.height_bits() for X in matrices for entry in X.entries())
    enough = 16 * height + 1024
    for bits in precisions(2 * _ACCURACY, most=64 * enough):
        try:
            with workprec(bits):
                ball = evaluate()
            if ball.is_finite() and (ball.rel_accuracy_bits() >= _ACCURACY or bits > enough):
                return ball
        except ZeroDivisionError:  # flint's word for "not certainly invertible at this precision"
            pass
    raise LimitError("the model is too close to a lower rank for the precision limit")


def _weighted(X: fmpq_mat, weights: Sequence[fmpq]) -> arb_mat:
    return arb_mat([[u * entry for entry in row] for u, row in zip(map(arb, weights), arb_mat(X).tolist())])


def _inverse_gram(X: fmpq_mat, weights: Sequence[fmpq]) -> arb_mat:
    return (arb_mat(X).transpose() * _weighted(X, weights)).inv()


def _solved(X: fmpq_mat, weights: Sequence[fmpq]) -> arb_mat:
    return arb_mat(X) * _inverse_gram(X, weights)


def _row_products(left: arb_mat, right: arb_mat | fmpq_mat) -> list[arb]:
    rows = zip(left.tolist(), arb_mat(right).tolist())
    return [sum((x * y for x, y in zip(first, second)), arb(0)) for first, second in rows]
