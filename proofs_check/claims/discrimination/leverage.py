"""Hypothesis tests: leverage-score models

Statements of Gu, Song and Yin, numbered as in the anonymous conference submission of arXiv 2405.06003,
with our constants. A query s divides the rows, and c ≤ s_i² ≤ C; here c = 1 and C = 4.
"""

from fractions import Fraction
from typing import Any

from exactattn.discrimination import best_query, hellinger_squared, local_variance, total_variation
from exactattn.models.derivatives import derivative
from exactattn.models.leverage import Leverage
from exactattn.models.linear import add, dot, matmul, subtract, transpose
from exactattn.numbers import sqrt
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import (
    PAPER,
    column,
    half_scores,
    least_error,
    moved,
    variance,
)

_RATIO = 4
_POSITIVE = spaces.symbol(positive=True)
_MODELS = spaces.choice([((1, 0), (0, 1), (0, 0)), ((1, 0), (0, 1), (1, 1)), ((2, 1), (0, 1), (1, -1))])
_NEARBY = {
    "A": _MODELS,
    "M": spaces.choice([((0, 0), (0, 0), (1, 0)), ((1, 0), (0, 0), (0, 1)), ((0, 1), (-1, 1), (1, 1))]),
    "s": spaces.vectors(3, spaces.integers(1, 2)),
}
_ALL_MOVES = {"M": spaces.matrices(3, 2, spaces.integers(0, 1))}
_STEP = Fraction(1, 10)
_DEFINITIONS = {
    "p": "leverage(A, squares)",
    "q": "leverage(B, squares)",
    "G": "matmul(transpose(A), A)",
    "delta": "(G[0][0] + G[1][1] - sqrt((G[0][0] - G[1][1])**2 + 4*G[0][1]**2)) / 2",
    "distance2": "lambda a, b, sign: sum((x + sign*y)**2 for x, y in zip(a, b))",
}


def _least_eigenvalue(A: Any) -> Any:
    (a, b), (_, d) = matmul(transpose(A), A)
    return (a + d - sqrt((a - d) ** 2 + 4 * b * b)) / 2


def _eta(A: Any, B: Any) -> Any:
    """εC/(cδ), where ‖bbᵀ − aaᵀ‖ = (|‖b‖² − ‖a‖²| + ‖b − a‖·‖b + a‖)/2."""
    pairs = [(subtract(b, a), add(b, a)) for a, b in zip(A, B)]
    eps = sum(abs(dot(minus, plus)) + sqrt(dot(minus, minus) * dot(plus, plus)) for minus, plus in pairs) / 2
    return eps * _RATIO / _least_eigenvalue(A)


def _nearby_certificate(fact: str, A: Any, M: Any, s: Any, **more: str) -> Any:
    return certificate(fact, A=A, B=moved(A, M, _STEP), squares=[x * x for x in s], **_DEFINITIONS, **more)


@entry(
    "testing-theorem-4.2",
    source=f"{PAPER}, Theorem 4.2; the factor d is ours",
    formula=r"\mathrm{TV} \le \frac{\eta}{d}, \quad m^* \ge \frac{d}{3\eta}, "
    r"\quad \eta = \frac{\epsilon C}{c\delta}",
    expected="exhausted",
    deep=_ALL_MOVES,
)
@claim(**_NEARBY)
def leverage_lower_bound(A: Any, M: Any, s: Any) -> Any:
    """If AᵀA ⪰ δI and Σ‖b_i b_iᵀ − a_i a_iᵀ‖ ≤ ε, then TV ≤ η/d, and m samples err with chance at least
    (1 − mη/d)/2. Here B = A + M/10 and m = 3."""
    B = moved(A, M, _STEP)
    p, q, bound = Leverage(A)(s), Leverage(B)(s), _eta(A, B) / 2
    return total_variation(p, q) <= bound and 2 * least_error(p, q, 3) >= 1 - 3 * bound


@entry(
    "testing-theorem-4.2-halved",
    source="ours",
    formula=r"\mathrm{TV} \le \frac{\eta}{2d}",
    neighbour_of="testing-theorem-4.2",
    certificate=lambda A, M, s: _nearby_certificate(
        "tv(p, q) > 4*eps/delta / 4",
        A,
        M,
        s,
        eps="sum(abs(dot(b, b) - dot(a, a)) + sqrt(distance2(a, b, -1) * distance2(a, b, 1))"
        " for a, b in zip(A, B)) / 2",
    ),
)
@claim(**_NEARBY)
def leverage_lower_bound_halved(A: Any, M: Any, s: Any) -> Any:
    """Half of that bound on the total variation holds too."""
    B = moved(A, M, _STEP)
    return total_variation(Leverage(A)(s), Leverage(B)(s)) <= _eta(A, B) / 4


def _frobenius_ratio(A: Any, M: Any, s: Any) -> tuple[Any, Any]:
    distance = hellinger_squared(Leverage(A)(s), Leverage(moved(A, M, _STEP))(s))
    return distance, _STEP**2 * sum(dot(row, row) for row in M) / (2 * _least_eigenvalue(A))


@entry(
    "testing-frobenius-bound",
    source="ours",
    formula=r"H^2 \le \frac{C\|A - B\|_F^2}{c\,\delta d}",
    expected="exhausted",
    deep=_ALL_MOVES,
    certificate=lambda: _nearby_certificate(
        "all(hellinger2(leverage(A, [u, v, w]), leverage(B, [u, v, w])) < 4 * frobenius2 / (2*delta)"
        " for u in [1, 4] for v in [1, 4] for w in [1, 4])",
        ((1, 0), (0, 1), (1, 1)),
        ((0, 1), (-1, 1), (1, 1)),
        (1, 1, 1),
        frobenius2="sum(distance2(a, b, -1) for a, b in zip(A, B))",
    ),
)
@claim(**_NEARBY)
def frobenius_bound(A: Any, M: Any, s: Any) -> Any:
    """Measured in the Frobenius norm, the distance between the models does bound H² quadratically."""
    distance, bound = _frobenius_ratio(A, M, s)
    return distance <= _RATIO * bound


@entry(
    "testing-frobenius-bound-without-limits",
    source="ours",
    formula=r"H^2 \le \frac{\|A - B\|_F^2}{\delta d}",
    neighbour_of="testing-frobenius-bound",
    certificate=lambda A, M, s: _nearby_certificate(
        "hellinger2(p, q) > sum(distance2(a, b, -1) for a, b in zip(A, B)) / (2*delta)", A, M, s
    ),
)
@claim(**_NEARBY)
def frobenius_bound_without_limits(A: Any, M: Any, s: Any) -> Any:
    """The factor C/c can be left out of the Frobenius bound."""
    distance, bound = _frobenius_ratio(A, M, s)
    return distance <= bound


def _slopes(A: Any, M: Any, s: Any) -> list[Any]:
    def slope(i: int) -> Any:
        return derivative(lambda eps: Leverage(moved(A, M, eps))(s)[i], 0)

    return [slope(i) for i in range(len(A))]


@entry(
    "testing-theorem-4.3-score",
    source=f"{PAPER}, Theorem 4.3",
    formula=r"\frac{dp_i}{d\epsilon} = 2p_iw_i, \quad \sum_i p_iw_i = 0",
    expected="exhausted",
)
@claim(
    A=spaces.choice([((1, 0), (0, 1), (1, 1)), ((2, 1), (0, 1), (1, -1))]),
    M=spaces.matrices(3, 2, spaces.symbol()),
    s=spaces.vectors(3, _POSITIVE),
)
def half_score(A: Any, M: Any, s: Any) -> Any:
    """The paper's w is half the score of A + εM, for every direction M and every query."""
    p, w = Leverage(A)(s), half_scores(A, M, s)
    return _slopes(A, M, s) == [2 * x * y for x, y in zip(p, w)] and dot(p, w) == 0


@entry(
    "testing-theorem-4.3-whole-score",
    source="ours",
    formula=r"\frac{dp_i}{d\epsilon} = p_iw_i",
    neighbour_of="testing-theorem-4.3-score",
    certificate=lambda: certificate(
        "leverage([[1], [1 + eps]], [1, 1])[1] == 1/2 + eps * slope(eps)",
        "slope(0) != p * w",
        symbols=["eps"],
        slope="lambda t: (2 + t) / (2 + 2*(1 + t)**2)",
        p="leverage([[1], [1]], [1, 1])[1]",
        w="(1 - p) * (1/2) / p",
    ),
)
@claim()
def whole_score() -> Any:
    """For A = (1, 1), M = (0, 1) and s = (1, 1), w is the score itself."""
    A, M, s = column(1, 1), column(0, 1), [Fraction(1)] * 2
    return _slopes(A, M, s) == [x * y for x, y in zip(Leverage(A)(s), half_scores(A, M, s))]


@entry(
    "testing-theorems-4.3-4.4",
    source=f"{PAPER}, Theorems 4.3 and 4.4",
    formula=r"\left|\frac{2\sup H^2}{\epsilon^2\nu} - 1\right| \le 5\epsilon",
    expected="exhausted",
)
@claim(A=_MODELS, M=_NEARBY["M"], eps=spaces.choice([Fraction(1, 100), Fraction(1, 10**4)]))
def leverage_expansion(A: Any, M: Any, eps: Any) -> Any:
    """sup H² = ε²ν/2 + O(ε³), with ν = sup Var_p(w) plus the term for zero rows. The 5 fits these models."""
    best = best_query(Leverage(A), Leverage(moved(A, M, eps)), bounds=(1, _RATIO), progress=False)
    nu = local_variance(Leverage(A), M, bounds=(1, _RATIO), progress=False)
    return (1 - 5 * eps) * nu.upper <= 2 * best.lower / eps**2 and 2 * best.upper / eps**2 <= (
        1 + 5 * eps
    ) * nu.lower


@entry(
    "testing-theorems-4.3-4.4-softmax-constant",
    source="ours",
    formula=r"H^2 \le (1 + 5\epsilon)\,\frac{\epsilon^2\operatorname{Var}_p(w)}{8}",
    neighbour_of="testing-theorems-4.3-4.4",
    certificate=lambda eps: certificate(
        "H2 > (1 + 5*eps) * eps**2 * variance / 8",
        "abs(H2 / (eps**2 * variance / 2) - 1) < 5*eps",
        eps=eps,
        w="[-1/2, 1/2]",
        variance="dot(w, w) / 2",
        H2="hellinger2(leverage([[1], [1]], [1, 1]), leverage([[1], [1 + eps]], [1, 1]))",
    ),
)
@claim(eps=spaces.choice([Fraction(1, 100)]))
def leverage_expansion_softmax_constant(eps: Any) -> Any:
    """For A = (1, 1), M = (0, 1) and s = (1, 1), the expansion has softmax's constant 1/8."""
    A, M, s = column(1, 1), column(0, 1), [Fraction(1)] * 2
    p, q = Leverage(A)(s), Leverage(moved(A, M, eps))(s)
    return hellinger_squared(p, q) <= (1 + 5 * eps) * eps**2 * variance(p, half_scores(A, M, s)) / 8


@entry(
    "testing-leverage-invariance",
    source="ours",
    formula=r"p_{\operatorname{diag}(\pm 1)AT}(s) = p_A(s)",
    expected="exhausted",
)
@claim(
    A=_MODELS,
    T=spaces.matrices(2, 2, spaces.symbol()),
    sign=spaces.choice([1, -1]),
    s=spaces.vectors(3, _POSITIVE),
)
def leverage_invariance(A: Any, T: Any, sign: int, s: Any) -> Any:
    """Multiplying by an invertible matrix on the right, or changing a row's sign, changes no distribution."""
    first, *others = matmul(A, T)
    return Leverage([[sign * x for x in first], *others])(s) == Leverage(A)(s)


@entry(
    "testing-leverage-invariance-row-scaling",
    source="ours",
    formula=r"p_{\operatorname{diag}(k, 1)A}(s) = p_A(s)",
    neighbour_of="testing-leverage-invariance",
    certificate=lambda k: certificate("leverage([[k], [1]], [1, 1]) != leverage([[1], [1]], [1, 1])", k=k),
)
@claim(k=spaces.choice([-1, 2]))
def leverage_invariance_row_scaling(k: int) -> Any:
    """Multiplying one row by any non-zero number changes no distribution."""
    return Leverage([k, 1])([1, 1]) == Leverage([1, 1])([1, 1])
