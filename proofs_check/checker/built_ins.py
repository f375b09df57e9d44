"""The functions that a statement may use. Each takes the context first."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key, partial
from typing import Any

from proofs_check.checker.context import Context
from proofs_check.checker.functions import HALF, SMOOTH
from proofs_check.checker.limits import MAX_BITS, Invalid, Malformed, Unsettled, spend
from proofs_check.checker.logic import junction
from proofs_check.checker.reals import (
    Rational,
    Real,
    absolute,
    added,
    divide,
    exp,
    largest,
    log,
    power,
    raised,
    require,
    settle,
    smooth,
    sqrt,
    whole_number,
    xlogx,
)
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO
from proofs_check.checker.vectors import (
    Vector,
    each,
    integers,
    length_of,
    maximum,
    member_at,
    sum_of,
    transpose,
)

ONE = Rational(1)


def sigmoid(context: Context, x: Real) -> Real:
    return divide(context, ONE, ONE + exp(context, -x))


def gelu(context: Context, x: Real) -> Real:
    return x * (ONE + smooth("erf", context, x * sqrt(context, Rational(HALF)))) * Rational(HALF)


def listed(arguments: tuple[Any, ...]) -> Any:
    return arguments[0] if len(arguments) == 1 else list(arguments)


def dot(context: Context, x: Vector, y: Vector) -> Real:
    return sum_of(context, each(Real.__mul__, x, y))


def matvec(context: Context, A: Vector, x: Vector) -> Any:
    return each(lambda row: dot(context, row, x), A)


def matmul(context: Context, A: Vector, B: Vector) -> Any:
    columns = transpose(context, B)
    if columns == [] and any(len(row) != len(B) for row in A):  # type: ignore[arg-type, union-attr]
        raise Invalid("the shapes of a product do not fit")
    return each(lambda row: matvec(context, columns, row), A)


def adjugate(context: Context, A: list[list[Real]]) -> tuple[list[list[Real]], Real]:
    """adj A and det A, by the Faddeev–LeVerrier recurrence, which needs no pivots."""
    n = len(A)
    spend(n * n)
    M = AM = [[added([])] * n] * n
    c: Real = ONE
    for k in range(1, n + 1):
        M = [[AM[i][j] + c if i == j else AM[i][j] for j in range(n)] for i in range(n)]
        AM = matmul(context, A, M)
        c = added([AM[i][i] for i in range(n)]) * Rational(Fraction(-1, k))
    return [[x * Rational((-1) ** (n + 1)) for x in row] for row in M], c * Rational((-1) ** n)


def inverse(context: Context, A: list[list[Real]]) -> list[list[Real]]:
    cofactors, determinant = adjugate(context, A)
    reciprocal = divide(context, ONE, determinant)
    return [[x * reciprocal for x in row] for row in cofactors]


def softmax(context: Context, z: Any, base: Real | None = None) -> Any:
    if base is None:
        weights = each(partial(exp, context), z)
    else:
        require(context, base, POSITIVE, "a base")
        weights = [power(context, base, x - z[-1]) for x in z]
    reciprocal = divide(context, ONE, sum_of(context, weights))
    return each(lambda weight: weight * reciprocal, weights)


def attention(context: Context, model: dict[str, Any], X: list[Vector]) -> Real:
    """constant + Σ_h Σ_i softmax_i(x_iᵀ(W_h x_N + b_h)) · x_iᵀv_h, where x_N is the last token."""
    if set(model) - {"heads", "base", "constant"} or any(set(h) - {"W", "v", "b"} for h in model["heads"]):
        raise Malformed("a model has heads, base and constant, and a head has W, v and b")
    outputs = [model.get("constant", Rational(0))]
    for head in model["heads"]:
        query = matvec(context, head["W"], member_at(X, Rational(-1)))
        if "b" in head:
            query = each(Real.__add__, query, head["b"])
        weights = softmax(context, matvec(context, X, query), model.get("base"))
        outputs.append(dot(context, weights, matvec(context, X, head["v"])))
    return added(outputs)


def leverage(context: Context, A: list[list[Real]], squares: list[Real]) -> list[Real]:
    """p_i = a_iᵀG⁻¹a_i / (d·s_i²), with G = Σ a_i a_iᵀ / s_i²."""
    for square in squares:
        require(context, square, POSITIVE, "a squared scale")
    scaled = [[divide(context, x, square) for x in row] for row, square in zip(A, squares, strict=True)]
    G_inverse = inverse(context, matmul(context, transpose(context, A), scaled))
    return [
        divide(context, dot(context, a, matvec(context, G_inverse, b)), Rational(len(a)))
        for a, b in zip(A, scaled)
    ]


def outcomes(context: Context, p: list[Real], q: list[Real]) -> list[tuple[Real, Real]]:
    for weights in p, q:
        for weight in weights:
            require(context, weight, NONNEGATIVE, "a probability")
        if order(context, added(weights) - ONE):
            raise Invalid("a distribution does not sum to 1")
    return list(zip(p, q, strict=True))


def order(context: Context, x: Real) -> int:
    """The sign of x, which must be known."""
    if settle(context, x, ZERO) is None or settle(context, x, POSITIVE) is None:
        raise Unsettled("two numbers are neither shown equal nor told apart")
    return min(x.signs, default=0)


def test_error(context: Context, p: list[Real], q: list[Real], m: Real) -> Real:
    """The least, over randomised tests on m samples, of the larger error: by Neyman and Pearson's lemma."""
    by_ratio = cmp_to_key(lambda a, b: order(context, a[0] * b[1] - a[1] * b[0]))  # type: ignore[index]
    merged: list[tuple[Real, Real]] = []  # outcomes of equal likelihood ratio carry the same evidence
    for a, b in sorted(((a, b) for a, b in outcomes(context, p, q) if order(context, a + b)), key=by_ratio):
        if merged and by_ratio(merged[-1]) == by_ratio((a, b)):
            a, b = a + merged[-1][0], b + merged.pop()[1]
        merged.append((a, b))
    if not 0 <= whole_number(m) <= MAX_BITS:
        raise Malformed(f"the number of samples must lie between 0 and {MAX_BITS:,}")
    types: list[tuple[int, Real, Real]] = [(whole_number(m), ONE, ONE)]  # samples left, and the two masses
    for index, (a, b) in enumerate(merged, 1):
        types = [
            (left - k, P * ways * raised(a, k), Q * ways * raised(b, k))
            for left, P, Q in types
            for k in (range(left + 1) if index < len(merged) else [left])
            for ways in [Rational(math.comb(left, k))]
        ]
    wrong_on_p: Real = Rational(0)
    wrong_on_q: Real = ONE
    for P, Q in sorted(((P, Q) for _, P, Q in types if order(context, P + Q)), key=by_ratio):
        if (
            order(context, wrong_on_p + P - (wrong_on_q - Q)) >= 0
        ):  # answer q on part of this type, to equalise
            break
        wrong_on_p, wrong_on_q = wrong_on_p + P, wrong_on_q - Q
    return wrong_on_p + divide(context, P * (wrong_on_q - wrong_on_p), P + Q)


# These names cannot be redefined.
RESERVED: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (exp, log, sqrt, dot, matvec, matmul, transpose, inverse)},
    **{f.__name__: f for f in (softmax, attention, leverage, test_error)},
    "abs": absolute,
    "max": lambda c, *xs: maximum(c, listed(xs)),
    "min": lambda c, *xs: -maximum(c, each(Real.__neg__, listed(xs))),
    "sum": sum_of,
    "prod": lambda c, xs: math.prod(xs, start=ONE),
    "len": length_of,
    "range": integers,
    "zip": lambda c, *vectors: transpose(c, list(vectors)),
    "all": lambda c, xs: junction(c, True, xs),
    "any": lambda c, xs: junction(c, False, xs),
    "det": lambda c, A: adjugate(c, A)[1],
    "hellinger2": lambda c, p, q: ONE - added([sqrt(c, a * b) for a, b in outcomes(c, p, q)]),
    "tv": lambda c, p, q: added([absolute(c, a - b) for a, b in outcomes(c, p, q)]) * Rational(HALF),
}
BUILT_INS: dict[str, Callable[..., Any]] = {
    **RESERVED,
    **{name: partial(smooth, name) for name in SMOOTH},
    **{f.__name__: f for f in (sigmoid, gelu, xlogx)},
    "tanh": lambda c, x: Rational(2) * sigmoid(c, Rational(2) * x) - ONE,
    "relu": lambda c, x: largest(c, [x, Rational(0)]),
    "logsumexp": lambda c, z: log(c, sum_of(c, each(partial(exp, c), z))),
}
