"""Recovery: three tokens identify a model

If two models of H heads agree, their difference gives Σ_k c_k p(s_k t) = 0 over at most 2H values s_k (the
probe). Some u and q keep the s_k distinct and the c_k non-zero. The Taylor coefficients of p are not zero, so
Σ_k c_k s_kⁿ = 0 for n < 2H. That Vandermonde system forces c = 0. Each of these four steps has an entry.

The entries on models tell them apart by evaluating them, never by `separating_input`, which relies on the
proposition.
"""

import math
import random
from fractions import Fraction
from itertools import product
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._model_grids import LARGER_LINE, LARGER_PLANE, LINE, PLANE, WIDE_LINE, agree
from proofs_check.claims.recovery._shared import (
    PAPER,
    REAL,
    Matrix,
    Vector,
    distinct,
    logit,
    ours,
    probe,
    reals,
    response,
    value,
)

SOURCE, BESIDE = f"{PAPER}, Proposition 3.1", ours("Proposition 3.1")
_MOST_HEADS = 8
_TERMS = 2 * _MOST_HEADS
_VECTOR = reals(2)


_IDENTIFIED = r"F_a = F_b \text{ on %s tokens} \Rightarrow \mathrm{canonical}(a) = \mathrm{canonical}(b)"
_EXACTLY = r"F_a = F_b \text{ on three tokens} \iff \mathrm{canonical}(a) = \mathrm{canonical}(b)"


def _last_heads(W: Matrix, v: Vector) -> list[tuple[list[Any], list[Any], bool]]:
    """Two ways to end a model, and whether they compute the same function."""
    U, zero, minus = ea.transpose(W), ea.scale(0, W), ea.scale(-1, W)
    none, twice, opposite = (ea.scale(c, v) for c in (0, 2, -1))
    return [
        ([(W, v), (minus, twice)], [(minus, twice), (W, v)], True),
        ([(W, v), (W, v)], [(W, twice), (minus, none)], True),
        ([(W, v), (W, opposite)], [(U, twice), (U, ea.scale(-2, v))], True),
        # The rest keep Σv, so that single tokens cannot tell them apart. Two cannot tell the first.
        ([(W, v), (minus, v)], [(zero, twice)], False),
        ([(W, v), (minus, twice)], [(W, twice), (minus, v)], False),
        ([(W, v), (U, v)], [(W, twice)], len(v) == 1),
        ([(W, v)], [(ea.scale(1 + Fraction(1, 10**30), W), v)], False),
    ]


@entry(
    "proposition-3.1",
    source=SOURCE,
    formula=_EXACTLY,
    expected="exhausted",
    deep={"d": spaces.integers(1, 5), "seed": spaces.integers(0, 9)},
)
@claim(d=spaces.integers(1, 3), H=spaces.integers(2, _MOST_HEADS), seed=spaces.choice([0]))
def three_tokens(d: int, H: int, seed: int) -> Any:
    """Three tokens identify models of up to 8 heads, for d ≤ 3. Two models share H − 2 random heads, and the
    others are reordered, split, cancelled, mirrored, exchanged, transposed or nudged. They agree on an input
    [q + u, q, q] exactly when their canonical forms are equal."""
    shared, draws = Attention.random(d, H - 2, seed).heads, random.Random(seed)
    u, q, v, *W = ([Fraction(x, 97) for x in draws.sample(range(1, 97), d)] for _ in range(3 + d))
    X = probe(u, q, 2)

    def is_identified(first: list[Any], second: list[Any], same: bool) -> bool:
        a, b = Attention([*shared, *first]), Attention([*second, *shared])
        return bool(a(X) == b(X)) == (a.canonical() == b.canonical()) == same

    return all(is_identified(*ends) for ends in _last_heads(W, v))


def _weight(x: Any, length: int) -> Any:
    """p(x): the weight of a token whose logit lies x above those of all the others."""
    return ea.softmax([x] + [0] * (length - 1))[0]


def _taylor(s: Any, length: int) -> list[Any]:
    """The coefficients in t of p(st), from the differential equation p′ = p − p²."""
    series = [_weight(0, length)]
    for n in range(1, _TERMS):
        series.append(s * (series[-1] - value(series, series[::-1])) / n)
    return series


def _moment(c: Vector, s: Vector, n: int) -> Any:
    return value(c, [s_k**n for s_k in s])


def _is_the_series(a: Vector, s: Any, length: int) -> bool:
    """Whether a·(eˢᵗ + length − 1) = eˢᵗ as series in t, which holds for the coefficients of p(st) alone."""
    E = [s**n * Fraction(1, math.factorial(n)) for n in range(len(a))]
    return all(value(a[: n + 1], E[n::-1]) + (length - 1) * a[n] == E[n] for n in range(len(a)))


def _taylor_argument(c: Vector, s: Vector, x: Any, length: int) -> bool:
    p, a, series = _weight(x, length), _taylor(1, length), [_taylor(s_k, length) for s_k in s]
    return all(
        [
            p * (ea.exp(x) + length - 1) == ea.exp(x),
            ea.derivative(lambda y: _weight(y, length), x) == p - p * p,
            *(_is_the_series(terms, s_k, length) for terms, s_k in zip(series, s)),
            *(value(c, column) == a[n] * _moment(c, s, n) for n, column in enumerate(zip(*series))),
        ]
    ) and all(a_n != 0 for a_n in a)


@entry(
    "proposition-3.1-taylor",
    source=f"{SOURCE}; the Taylor argument is ours",
    formula=r"[t^n] \sum_{k=1}^{2H} c_k\, p(s_k t) = a_n \sum_k c_k s_k^n, "
    r"\quad a_n \ne 0 \quad (n < 2H \le 16)",
    expected="proved",
)
@claim(c=reals(_TERMS), s=reals(_TERMS), x=REAL)
def taylor(c: Vector, s: Vector, x: Any) -> Any:
    """With p(x) = eˣ/(eˣ + 2), the first 16 Taylor coefficients of Σ c_k p(s_k t) are a Vandermonde system
    in c, with no row scaled by zero. That is enough for two models of up to 8 heads."""
    return _taylor_argument(c, s, x, 3)


@entry(
    "proposition-3.1-logistic",
    source=BESIDE,
    formula=r"[x^n] \frac{e^x}{e^x + 1} \ne 0",
    neighbour_of="proposition-3.1-taylor",
)
@claim(c=reals(2), s=reals(2), x=REAL)
def logistic(c: Vector, s: Vector, x: Any) -> Any:
    """The Taylor argument also goes through for two tokens."""
    return _taylor_argument(c, s, x, 2)


def _probe_formula(model: Attention, u: Vector, q: Vector, t: Any, others: int) -> Any:
    ratios = [ea.exp(t * logit(u, head.W, q)) for head in model.heads]
    expected = sum(t * value(u, head.v) * r / (r + others) for head, r in zip(model.heads, ratios))
    return response(model, ea.scale(t, u), q, 2) == expected


@entry(
    "proposition-3.1-probe",
    source=SOURCE,
    formula=r"F([q + tu, q, q]) - F([q]) = t \sum_h u^\top v_h\, p(t\, u^\top W_h q)",
    expected="proved",
    deep={"model": spaces.attention(2, _MOST_HEADS, REAL)},
)
@claim(model=spaces.attention(2, 3, REAL), u=_VECTOR, q=_VECTOR, t=REAL)
def probe_of_three(model: Attention, u: Vector, q: Vector, t: Any) -> Any:
    """On [q + tu, q, q] each head adds a multiple of p(st) = eˢᵗ/(eˢᵗ + 2), where s = uᵀWq."""
    return _probe_formula(model, u, q, t, 2)


@entry(
    "proposition-3.1-probe-logistic",
    source=BESIDE,
    formula=r"F([q + tu, q, q]) - F([q]) = t \sum_h u^\top v_h\, \sigma(t\, u^\top W_h q)",
    neighbour_of="proposition-3.1-probe",
)
@claim(model=spaces.attention(1, 1, REAL), u=reals(1), q=reals(1), t=REAL)
def probe_logistic(model: Attention, u: Vector, q: Vector, t: Any) -> Any:
    """The two copies of q count as one, so that each head adds a multiple of the logistic function."""
    return _probe_formula(model, u, q, t, 1)


def _separates(model: Attention, u: Vector, q: Vector) -> bool:
    logits = [logit(u, head.W, q) for head in model.heads]
    return distinct(logits) and all(value(u, head.v) != 0 for head in model.heads)


# Every 2×2 matrix of zeros and ones, with values that short directions miss.
_CROWDED = Attention(
    [([[a, b], [c, d]], [k - 8, -1]) for k, (a, b, c, d) in enumerate(product((0, 1), repeat=4))]
)
_DIFFERENCES = spaces.choice([_CROWDED, *(Attention.random(d, K) for d in (1, 2, 3) for K in (2, _TERMS))])


@entry(
    "proposition-3.1-directions",
    source=f"{SOURCE}; the curve is ours",
    formula=r"\exists u, q: \quad u^\top W_k q \text{ are distinct}, \quad u^\top v_k \ne 0",
    expected="exhausted",
)
@claim(difference=_DIFFERENCES)
def directions(difference: Attention) -> Any:
    """For a canonical difference of K ≤ 16 heads, some u and q keep the s_k distinct and the c_k non-zero.
    Along u_i = tⁱ and q_j = t^(dj), the gaps and the c_k are non-zero polynomials in t, so it is enough to
    try one t more than they have roots."""
    form = difference.canonical()
    d, K = form.dim, len(form.heads)
    roots = math.comb(K, 2) * (d * d - 1) + K * (d - 1)
    return any(
        _separates(form, [t**i for i in range(d)], [t ** (d * j) for j in range(d)]) for t in range(roots + 1)
    )


@entry(
    "proposition-3.1-directions-equal",
    source=BESIDE,
    formula=r"\exists q: \quad q^\top W_k q \text{ are distinct}",
    neighbour_of="proposition-3.1-directions",
)
@claim(W=spaces.matrices(2, 2, spaces.integers(0, 1)))
def equal_directions(W: Matrix) -> Any:
    """One direction u = q is enough: for heads with W and Wᵀ, some q with entries up to 3 separates them."""
    form = Attention([(W, [1, 1]), (ea.transpose(W), [1, 1])]).canonical()
    return any(_separates(form, q, q) for q in product(range(4), repeat=2))


@entry(
    "proposition-3.1-vandermonde",
    source=f"{SOURCE}; the induction behind Vandermonde's determinant",
    formula=r"M_{n+1} - s_1 M_n = \sum_{k > 1} c_k (s_k - s_1) s_k^n, \quad M_n = \sum_k c_k s_k^n",
    expected="proved",
)
@claim(c=reals(_TERMS), s=reals(_TERMS))
def vandermonde(c: Vector, s: Vector) -> Any:
    """A Vandermonde system in up to 16 unknowns yields one in the unknowns c_k(s_k − s_1), k > 1. So for
    distinct s_k its only solution is zero."""
    reduced = [c_k * (s_k - s[0]) for c_k, s_k in zip(c[1:], s[1:])]
    return all(
        _moment(c, s, n + 1) - s[0] * _moment(c, s, n) == _moment(reduced, s[1:], n)
        for n in range(_TERMS - 1)
    )


@entry(
    "proposition-3.1-vandermonde-repeats",
    source=BESIDE,
    formula=r"M_0 = M_1 = 0 \Rightarrow c_1 = c_2 = 0",
    neighbour_of="proposition-3.1-vandermonde",
)
@claim(c=spaces.vectors(2), s=spaces.vectors(2))
def vandermonde_repeats(c: Vector, s: Vector) -> Any:
    """The only solution is zero even if the s_k repeat."""
    return any(_moment(c, s, n) != 0 for n in range(2)) or all(c_k == 0 for c_k in c)


def _identified(a: Attention, b: Attention, length: int) -> bool:
    return not agree(a, b, length) or a.canonical() == b.canonical()


@entry(
    "proposition-3.1-grid",
    source=SOURCE,
    formula=_IDENTIFIED % "three",
    expected="exhausted",
    deep={"a": LARGER_LINE, "b": LARGER_LINE},
)
@claim(a=WIDE_LINE, b=WIDE_LINE)
def grid(a: Attention, b: Attention) -> Any:
    """Two models with d = 1, two heads, W in −2..2 and v in −1..1 differ on one of two inputs of length
    three, or else have the same canonical form."""
    return _identified(a, b, 3)


@entry(
    "proposition-3.1-plane",
    source=SOURCE,
    formula=_EXACTLY,
    expected="exhausted",
    deep={"a": LARGER_PLANE, "b": LARGER_PLANE},
)
@claim(a=PLANE, b=PLANE)
def plane(a: Attention, b: Attention) -> Any:
    """Two models with d = 2, whose W are negatives and transposes of one another and whose heads may cancel,
    agree on two inputs of length three exactly when their canonical forms are equal."""
    return agree(a, b, 3) == (a.canonical() == b.canonical())


@entry(
    "proposition-3.1-two-tokens",
    source=BESIDE,
    formula=_IDENTIFIED % "two",
    neighbour_of=["proposition-3.1", "proposition-3.1-grid", "proposition-3.1-plane"],
)
@claim(a=LINE, b=LINE)
def two_tokens(a: Attention, b: Attention) -> Any:
    """Inputs of length two already identify the canonical form."""
    return _identified(a, b, 2)
