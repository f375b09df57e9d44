"""The checker's functions and rules as terms. Each is written as Definitions.v unfolds it."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from proofs_check.export.coq.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    Unsupported,
    folded,
    function,
    joined,
    larger,
    make,
    number,
    variable,
)
from proofs_check.export.coq.values import (
    Family,
    as_place,
    as_seen,
    as_term,
    each,
    family,
    length_of,
    member,
    rational,
    showing,
    whole_number,
)

TWO = number(2)


def named(name: str, value: Any, *arguments: Any) -> Any:
    return showing(value, make(name, *map(as_seen, arguments)))


def safe(x: Term) -> Term:
    """A quotient or a logarithm that is always defined, so that the claim need not say so."""
    return make("safe", x)


def exp(x: Term) -> Term:
    return make("exp", x)


def as_number(place: Term) -> Term:
    return number(place.data) if place.op == "nat" else make("INR", place)


def power(x: Term, exponent: Term) -> Term:
    value = rational(exponent)
    return x**value if value is not None else named("Rpower", exp(exponent * make("ln", x)), x, exponent)


def _reduced(name: str, combine: Callable[[Term, Term], Term], v: Any) -> Any:
    value = make(name, v.length, as_term(v)) if isinstance(v, Family) else folded(combine, v, ZERO)
    return named(name, value, length_of(v), v) if getattr(v, "shown", None) else value


def total(v: Any) -> Any:
    return _reduced("sum", Term.__add__, v)


def maximum(*arguments: Any) -> Any:
    return _reduced("maximum", larger, arguments[0] if len(arguments) == 1 else list(arguments))


def minimum(*arguments: Any) -> Any:
    v = arguments[0] if len(arguments) == 1 else list(arguments)
    return named("minimum", -maximum(each(Term.__neg__, v)), length_of(v), v)


def dot(x: Any, y: Any) -> Any:
    return named("dot", total(each(Term.__mul__, x, y)), length_of(x), x, y)


def matvec(A: Any, x: Any) -> Any:
    rows = each(lambda row: dot(row, x), A)
    return named("matvec", rows, length_of(x), A, x) if A else rows


def transpose(rows: Any) -> Any:
    if not rows:
        return []
    first = rows.body if isinstance(rows, Family) else rows[0]
    return family(length_of(first), lambda k: each(lambda row: member(row, k), rows))


def matmul(A: Any, B: Any) -> Any:
    columns = transpose(B)
    return each(lambda row: each(lambda column: dot(column, row), columns), A)


def det(A: list[list[Term]]) -> Term:
    """Expanded along the first row."""
    if len(A) < 2:
        return A[0][0] if A else ONE
    result = A[0][0] * _minor(A, 0, 0)
    for k in range(1, len(A)):
        result = make("-" if k % 2 else "+", result, A[0][k] * _minor(A, 0, k))
    return result


def _minor(A: list[list[Term]], i: int, j: int) -> Term:
    if len(A) > 6:
        raise Unsupported("the determinant of a matrix with more than 6 rows")
    return det([row[:j] + row[j + 1 :] for row in A[:i] + A[i + 1 :]])


def inverse(A: list[list[Term]]) -> list[list[Term]]:
    span, determinant = range(len(A)), det(A)
    return [
        [(-_minor(A, j, i) if (i + j) % 2 else _minor(A, j, i)) / determinant for j in span] for i in span
    ]


def softmax(z: Any, base: Term | None = None) -> Any:
    weights = each(exp, z) if base is None else [power(base, x - z[-1]) for x in z]
    divisor = total(weights)
    shares = each(lambda weight: safe(weight / divisor), weights)
    return named("softmax", shares, length_of(z), z) if base is None else shares


def attention(model: dict[str, Any], X: Any) -> Term:
    n, outputs = length_of(X), [model["constant"]] if "constant" in model else []
    last = member(X, make("pred", n))
    for head in model["heads"]:
        query = matvec(head["W"], last)
        query = each(Term.__add__, query, head["b"]) if "b" in head else query
        output = dot(softmax(matvec(X, query), model.get("base")), matvec(X, head["v"]))
        is_plain = "b" not in head and "base" not in model
        outputs.append(
            named("attention", output, n, length_of(last), head["W"], head["v"], X) if is_plain else output
        )
    return folded(Term.__add__, outputs, ZERO)


def leverage(A: list[list[Term]], squares: list[Term]) -> list[Term]:
    scaled = [[x / square for x in row] for row, square in zip(A, squares)]
    G_inverse = inverse(matmul(transpose(A), scaled))
    return [dot(a, matvec(G_inverse, b)) / number(len(a)) for a, b in zip(A, scaled)]


def integers(*ends: Term) -> Any:
    if len(ends) == 1 and (length := as_place(ends[0])):
        return family(length, as_number)
    return [number(k) for k in range(*map(whole_number, ends))]


def quantified(is_every: bool, claims: Any) -> Term:
    if isinstance(claims, Family):
        return make("every" if is_every else "some", claims.length, as_term(claims))
    return joined("/\\", claims, TRUE) if is_every else joined("\\/", claims, FALSE)


def sigmoid(x: Term) -> Any:
    return named("sigmoid", safe(ONE / (ONE + exp(-x))), x)


def _refused(what: str) -> Callable[..., Any]:
    def refuse(*arguments: Any) -> None:
        raise Unsupported(what)

    return refuse


def _plain(op: str) -> Callable[[Term], Term]:
    return lambda x: make(op, x)


BUILT_INS: dict[str, Any] = {
    **{name: _plain(name) for name in ("exp", "sqrt", "sin", "cos", "xlogx")},
    **{f.__name__: f for f in (dot, matvec, matmul, transpose, det, inverse)},
    **{f.__name__: f for f in (softmax, attention, leverage, sigmoid)},
    **{name: _refused(f"the function {name}") for name in ("test_error", "erf", "gelu")},
    "e": exp(ONE),
    "pi": make("PI"),
    "log": _plain("ln"),
    "abs": _plain("Rabs"),
    "max": maximum,
    "min": minimum,
    "sum": total,
    "prod": lambda v: folded(Term.__mul__, v, ONE),
    "len": lambda v: as_number(length_of(v)),
    "range": integers,
    "zip": lambda *vectors: each(lambda *members: list(members), *vectors),
    "all": lambda claims: quantified(True, claims),
    "any": lambda claims: quantified(False, claims),
    "hellinger2": lambda p, q: ONE - total([make("sqrt", a * b) for a, b in zip(p, q)]),
    "tv": lambda p, q: total([make("Rabs", a - b) for a, b in zip(p, q)]) / TWO,
    "tanh": lambda x: named("tanh", TWO * sigmoid(TWO * x) - ONE, x),
    "relu": lambda x: named("relu", larger(x, ZERO), x),
    "logsumexp": lambda z: named("logsumexp", safe(make("ln", total(each(exp, z)))), length_of(z), z),
}


def shortfall(v: Any) -> Any:
    n, vector = length_of(v), as_term(v)
    top = make("maximum", n, vector)
    return family(n, lambda i: make("shortfall", top - member(v, i), n, vector, i))


def _as_paths(functions: tuple[Callable[[Term], Term], ...]) -> list[Term]:
    t = variable("t", "R")
    return [function(t, h(t)) for h in functions]


def line(*functions: Callable[[Term], Term]) -> Term:
    paths = _as_paths(functions)
    starts = [h(ZERO) / number(Fraction(math.factorial(k))) for k, h in enumerate(paths[:-1])]
    return make("line", paths[0](ONE) - joined("+", [*starts, ZERO], ZERO), *paths)


def limit(*functions: Callable[[Term], Term]) -> Term:
    path, evidence = _as_paths(functions)
    return make("limit", path(ZERO), path, evidence)


RULES: dict[str, Any] = {
    **{name: _plain(name) for name in ("known", "zero", "whole", "sign")},
    **{f.__name__: f for f in (shortfall, line, limit)},
    "tangent": lambda t: make("tangent", exp(t) - ONE - t, t),
    "signed": lambda x: make("signed", make("sign", x) * x, x),
    "argmax": lambda v: as_number(make("argmax", v.length, as_term(v))),
}
