"""Hypothesis tests: leverage-score models

Statements of Gu, Song and Yin, numbered as in the anonymous conference submission of arXiv 2405.06003,
with our constants. A query s divides the rows, and c ≤ s_i² ≤ C; here c = 1 and C = 4.
"""

from fractions import Fraction
from itertools import product
from typing import Any

from exactattn.arrays.derivatives import derivative
from exactattn.arrays.linear import add, dot, matmul, subtract, transpose
from exactattn.discrimination import (
    best_query,
    hellinger_squared,
    local_variance,
    samples_needed,
    total_variation,
)
from exactattn.models.leverage import Leverage
from exactattn.numbers import sqrt
from proofs_check import assume, claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import (
    PAPER,
    column,
    divided,
    half_scores,
    least_error,
    moved,
    pseudoinverse,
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


def _least_eigenvalue(A: Any) -> Any:
    (a, b), (_, d) = matmul(transpose(A), A)
    return (a + d - sqrt((a - d) ** 2 + 4 * b * b)) / 2


def _eta(A: Any, B: Any) -> Any:
    """εC/(cδ), where ‖bbᵀ − aaᵀ‖ = (|‖b‖² − ‖a‖²| + ‖b − a‖·‖b + a‖)/2."""
    pairs = [(subtract(b, a), add(b, a)) for a, b in zip(A, B)]
    eps = sum(abs(dot(minus, plus)) + sqrt(dot(minus, minus) * dot(plus, plus)) for minus, plus in pairs) / 2
    return eps * _RATIO / _least_eigenvalue(A)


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
)
@claim(**_NEARBY)
def leverage_lower_bound_halved(A: Any, M: Any, s: Any) -> Any:
    """Half of that bound on the total variation holds too."""
    B = moved(A, M, _STEP)
    return total_variation(Leverage(A)(s), Leverage(B)(s)) <= _eta(A, B) / 4


def _frobenius_ratio(A: Any, M: Any, s: Any) -> tuple[Any, Any]:
    distance = hellinger_squared(Leverage(A)(s), Leverage(moved(A, M, _STEP))(s))
    return distance, _STEP**2 * sum(dot(row, row) for row in M) / (2 * _least_eigenvalue(A))


def _squared_sines(A: Any, B: Any) -> Any:
    """Σ sin²θ_k over the principal angles. The cos²θ_k are the eigenvalues of A⁺B·B⁺A."""
    cosines = matmul(matmul(pseudoinverse(A), B), matmul(pseudoinverse(B), A))
    return sum(1 - row[k] for k, row in enumerate(cosines))


@entry(
    "testing-principal-angles",
    source="ours",
    formula=r"H^2 \le \frac{C}{c\,d}\sum_k \sin^2\theta_k, \quad "
    r"\sum_k \sin^2\theta_k \le \frac{\|A - B\|_F^2}{\delta}",
    expected="exhausted",
    deep=_ALL_MOVES,
)
@claim(**_NEARBY)
def principal_angles(A: Any, M: Any, s: Any) -> Any:
    """The principal angles θ_k between the column spaces of A and B = A + M/10 bound H², and the Frobenius
    norm bounds them in turn."""
    (distance, frobenius), sines = _frobenius_ratio(A, M, s), _squared_sines(A, moved(A, M, _STEP))
    return distance <= _RATIO * sines / 2 and sines / 2 <= frobenius


@entry(
    "testing-principal-angles-without-limits",
    source="ours",
    formula=r"H^2 \le \frac{1}{d}\sum_k \sin^2\theta_k",
    neighbour_of="testing-principal-angles",
)
@claim(**_NEARBY)
def principal_angles_without_limits(A: Any, M: Any, s: Any) -> Any:
    """The factor C/c can be left out of the bound by principal angles."""
    return _frobenius_ratio(A, M, s)[0] <= _squared_sines(A, moved(A, M, _STEP)) / 2


@entry(
    "testing-frobenius-bound",
    source="ours",
    formula=r"H^2 \le \frac{C\|A - B\|_F^2}{c\,\delta d}",
    expected="exhausted",
    deep=_ALL_MOVES,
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


def _variance_at(A: Any, M: Any, s: Any) -> Any:
    """Var_p(w), plus m_iᵀG⁻¹m_i/(d·s_i²) for each zero row of A."""
    pushed = matmul(divided(M, s), pseudoinverse(divided(A, s)))
    zero_rows = sum(dot(row, row) for row, a in zip(pushed, A) if not any(a))
    return variance(Leverage(A)(s), half_scores(A, M, s)) + zero_rows / Fraction(len(A[0]))


# Only the ratios of a query's entries matter, so the least may be 1.
_GRID = [s for s in product([Fraction(1), Fraction(7, 5), Fraction(2)], repeat=3) if 1 in s]


@entry(
    "testing-theorems-4.3-4.4",
    source=f"{PAPER}, Theorems 4.3 and 4.4",
    formula=r"\left|\frac{2\sup H^2}{\epsilon^2\nu} - 1\right| \le 5\epsilon",
    expected="exhausted",
)
@claim(A=_MODELS, M=_NEARBY["M"])
def leverage_expansion(A: Any, M: Any) -> Any:
    """At ε = 10⁻² and 10⁻⁴, sup H² = ε²ν/2 + O(ε³), with ν = sup Var_p(w) plus the term for zero rows. The
    search's ν lies at most 3% above the paper's formula on a grid of queries. The 5 fits these models."""
    nu = local_variance(Leverage(A), M, bounds=(1, _RATIO), progress=False)
    on_grid = max(_variance_at(A, M, s) for s in _GRID)

    def expands(eps: Fraction) -> bool:
        best = best_query(Leverage(A), Leverage(moved(A, M, eps)), bounds=(1, _RATIO), progress=False)
        least, most = 2 * best.lower / eps**2, 2 * best.upper / eps**2
        return (1 - 5 * eps) * nu.upper <= least and most <= (1 + 5 * eps) * nu.lower

    is_on_grid = on_grid <= nu.upper <= Fraction("1.03") * on_grid
    return is_on_grid and expands(Fraction(1, 100)) and expands(Fraction(1, 10**4))


@entry(
    "testing-theorems-4.3-4.4-samples",
    source=f"{PAPER}, Theorems 4.3 and 4.4; the limit is ours",
    formula=r"|m^*\epsilon^2\nu - 0.18553| \le \epsilon, \quad \Phi^{-1}(2/3)^2 \approx 0.18553",
    expected="exhausted",
)
@claim(a=spaces.choice([2, 3, 5]), eps=spaces.choice([Fraction(1, 10), Fraction(1, 30)]))
def leverage_samples(a: int, eps: Any) -> Any:
    """For A = (a, 1) with a ≥ 2 and M = (0, 1), ν = 4a²/(a² + 4)². At the best query, m*·ε²ν approaches
    Φ⁻¹(2/3)², so m* has the order 1/(ε²ν)."""
    first, second = Leverage([a, 1]), Leverage([a, 1 + eps])
    squares = best_query(first, second, bounds=(1, _RATIO), progress=False).squares
    count = samples_needed(first(squares=squares), second(squares=squares))
    nu = Fraction(4 * a * a, (a * a + 4) ** 2)
    return count.exact and abs(count.upper * eps**2 * nu - Fraction("0.18553")) <= eps


@entry(
    "testing-theorems-4.3-4.4-softmax-constant",
    source="ours",
    formula=r"H^2 \le (1 + 5\epsilon)\,\frac{\epsilon^2\operatorname{Var}_p(w)}{8}",
    neighbour_of=["testing-theorems-4.3-4.4", "testing-theorems-4.3-4.4-samples"],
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
    assume(T[0][0] * T[1][1] != T[0][1] * T[1][0])
    first, *others = matmul(A, T)
    return Leverage([[sign * x for x in first], *others])(s) == Leverage(A)(s)


@entry(
    "testing-leverage-invariance-row-scaling",
    source="ours",
    formula=r"p_{\operatorname{diag}(k, 1)A}(s) = p_A(s)",
    neighbour_of="testing-leverage-invariance",
)
@claim(k=spaces.choice([-1, 2]))
def leverage_invariance_row_scaling(k: int) -> Any:
    """Multiplying one row by any non-zero number changes no distribution."""
    return Leverage([k, 1])([1, 1]) == Leverage([1, 1])([1, 1])
