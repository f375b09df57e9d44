"""Hypothesis tests: softmax models

Statements of Gu, Song and Yin, numbered as in the anonymous conference submission of arXiv 2405.06003,
with our constants. A model A answers a query x, where ‖x‖ ≤ E, with an outcome drawn from softmax(Ax).
"""

import math
from fractions import Fraction
from itertools import combinations, product
from typing import Any

from exactattn.arrays import softmax
from exactattn.arrays.linear import add, matmul, norm, scale, subtract
from exactattn.discrimination import best_query, hellinger_squared, local_variance, total_variation
from exactattn.models.softmax_model import Softmax
from exactattn.numbers import enclose, exp, log
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import (
    PAPER,
    THIRD,
    column,
    least_error,
    moved,
    tanh,
    variance,
)

_SIGNS = spaces.integers(-1, 1)
_HALF = Fraction(1, 2)


def _squared_overlap(z: Any, other: Any) -> Any:
    """BC² between two softmaxes, in a form without square roots, so that ties are exact."""
    middle = sum(exp((x + y) * _HALF) for x, y in zip(z, other))
    return middle * middle / (sum(map(exp, z)) * sum(map(exp, other)))


@entry(
    "testing-lemma-3.3",
    source=f"{PAPER}, Lemma 3.3",
    formula=r"\mathrm{TV} \le \tanh\frac{\epsilon}{2}, \quad "
    r"H^2 \le 1 - \operatorname{sech}\frac{\epsilon}{2} \le \frac{\epsilon^2}{8}",
    expected="exhausted",
    deep={"z": spaces.vectors(3, _SIGNS), "t": spaces.vectors(3, spaces.rationals(-1, 1, 2))},
)
@claim(z=spaces.vectors(2, _SIGNS), t=spaces.vectors(2, _SIGNS), eps=spaces.choice([Fraction(1, 10), 1, 3]))
def close_logits(z: Any, t: Any, eps: Any) -> Any:
    """Logits within ε of each other, entry by entry, give distributions this close."""
    other, sech = add(z, scale(eps, t)), 2 / (exp(eps * _HALF) + exp(-eps * _HALF))
    return (
        total_variation(softmax(z), softmax(other)) <= tanh(eps * _HALF)
        and _squared_overlap(z, other) >= sech * sech
        and 1 - sech <= eps * eps * Fraction(1, 8)
    )


@entry(
    "testing-lemma-3.3-attained",
    source=f"{PAPER}, Lemma 3.3; the extreme case is ours",
    formula=r"p_1 - q_1 = \tanh\frac{\epsilon}{2}, \quad BC = \operatorname{sech}\frac{\epsilon}{2}",
    expected="proved",
)
@claim(eps=spaces.symbol())
def close_logits_attained(eps: Any) -> Any:
    """The logits (ε/2, −ε/2) and their negation attain both bounds."""
    z, other = (eps / 2, -eps / 2), (-eps / 2, eps / 2)
    sech = 2 / (exp(eps / 2) + exp(-eps / 2))
    return softmax(z)[0] - softmax(other)[0] == tanh(eps / 2) and _squared_overlap(z, other) == sech * sech


@entry(
    "testing-lemma-3.3-halved",
    source="ours",
    formula=r"\mathrm{TV} \le \tanh\frac{\epsilon}{4}",
    neighbour_of=["testing-lemma-3.3", "testing-lemma-3.3-attained"],
)
@claim(z=spaces.vectors(2, _SIGNS), t=spaces.vectors(2, _SIGNS))
def close_logits_halved(z: Any, t: Any) -> Any:
    """Logits within ε = 1 of each other give a total variation of at most tanh(ε/4)."""
    return total_variation(softmax(z), softmax(add(z, t))) <= tanh(Fraction(1, 4))


_SLANT = (Fraction(3, 5), Fraction(4, 5))
_UNIT_ROWS = spaces.choice([(0, 0), (1, 0), _SLANT, tuple(-x for x in _SLANT)])
_MODELS = spaces.choice([((0, 0), (0, 0)), ((1, 0), (0, 1)), ((2, -1), (0, 0))])
_QUERIES = spaces.choice([_SLANT, (-1, 0), (3, 4)])


def _variation_after_moving(A: Any, first: Any, second: Any, x: Any) -> Any:
    return total_variation(Softmax(A)(x), Softmax(moved(A, (first, second), _HALF))(x))


@entry(
    "testing-corollary-3.4",
    source=f"{PAPER}, Corollary 3.4",
    formula=r"\mathrm{TV} \le \tanh\frac{\epsilon\|x\|_2}{2}",
    expected="exhausted",
)
@claim(A=_MODELS, first=_UNIT_ROWS, second=_UNIT_ROWS, x=_QUERIES)
def close_rows(A: Any, first: Any, second: Any, x: Any) -> Any:
    """If each row moves by at most ε = 1/2 in norm, Lemma 3.3 applies with ε‖x‖₂."""
    return _variation_after_moving(A, first, second, x) <= tanh(norm(x, 2) / 4)


@entry(
    "testing-corollary-3.4-largest-entry",
    source="ours",
    formula=r"\mathrm{TV} \le \tanh\frac{\epsilon\|x\|_\infty}{2}",
    neighbour_of="testing-corollary-3.4",
)
@claim(A=_MODELS, first=_UNIT_ROWS, second=_UNIT_ROWS, x=_QUERIES)
def close_rows_largest_entry(A: Any, first: Any, second: Any, x: Any) -> Any:
    """The same bound holds with the query's largest entry in place of its length."""
    return _variation_after_moving(A, first, second, x) <= tanh(norm(x, "inf") / 4)


_STEPS = spaces.choice([Fraction(1, 4), Fraction(1, 7), Fraction(1, 20)])


@entry(
    "testing-theorem-3.2",
    source=f"{PAPER}, Theorem 3.2",
    formula=r"m^* \ge \frac{4\ln(9/8)}{(\epsilon E)^2}",
    expected="exhausted",
)
@claim(a=_SIGNS, t=spaces.vectors(2, _SIGNS), eps=_STEPS)
def softmax_lower_bound(a: Any, t: Any, eps: Any) -> Any:
    """If each row moves by at most ε and E = 1, fewer samples than this leave an error above 1/3."""
    too_few = math.ceil((4 * log(Fraction(9, 8)) / eps**2).upper) - 1
    return least_error(softmax([a, 0]), softmax(add([a, 0], scale(eps, t))), too_few) > THIRD


@entry(
    "testing-theorem-3.2-constant-one",
    source="ours",
    formula=r"m^* \ge \frac{1}{(\epsilon E)^2}",
    neighbour_of="testing-theorem-3.2",
    certificate=lambda eps: certificate(
        "test_error(softmax([0, 0]), softmax([eps, -eps]), 1/eps**2 - 1) < 1/3", eps=eps
    ),
)
@claim(eps=_STEPS)
def softmax_lower_bound_constant_one(eps: Any) -> Any:
    """The constant in Theorem 3.2 can be taken as 1."""
    return least_error(softmax([0, 0]), softmax([eps, -eps]), int(1 / eps**2) - 1) > THIRD


def _variance_at(A: Any, M: Any, x: Any) -> Any:
    """Var_p(Mx), enclosed."""
    return variance([enclose(weight, 20) for weight in Softmax(A)(x)], matmul(M, x))


_SLOPES = [Fraction(k, 8) for k in range(-8, 8)]
_HALF_CIRCLE = [((1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)) for t in _SLOPES]
# Queries with ‖x‖ ≤ 2, by their dimension.
_GRIDS: dict[int, list[Any]] = {
    1: [[Fraction(k, 5)] for k in range(-10, 11)],
    2: [scale(length, x) for length in (-2, -1, 1, 2) for x in _HALF_CIRCLE],
}
_LINES = [(column(*A), column(*M)) for A in [(0, 0, 0), (2, 0, -1)] for M in [(1, 0, 0), (-1, 2, 0)]]
_MORE_LINES = [
    (column(*A), column(*M))
    for A, M in product(product((0, 1), repeat=3), product((-1, 0, 1), repeat=3))
    if len(set(M)) > 1
]
_PLANE = ([[1, 0], [0, 1], [0, 0]], [[1, 1], [0, -1], [-1, 0]])


@entry(
    "testing-theorems-3.5-3.6",
    source=f"{PAPER}, Theorems 3.5 and 3.6",
    formula=r"\left|\ln\frac{8\sup H^2}{\epsilon^2\nu}\right| \le \epsilon E\max_{i,j}\|m_i - m_j\|",
    expected="exhausted",
    deep={"pair": spaces.choice([*_MORE_LINES, _PLANE])},
)
@claim(pair=spaces.choice([*_LINES, _PLANE]))
def softmax_expansion(pair: Any) -> Any:
    """Between A and A + εM with E = 2, d ≤ 2 and ε = 10⁻¹ or 10⁻³, sup H² = ε²ν/8 + O(ε³), where
    ν = sup Var_p(Mx) is positive. The search's ν lies at most 3% above the variance on a grid of queries."""
    A, M = pair
    nu = local_variance(Softmax(A), M, energy=2, progress=False)
    on_grid = max(_variance_at(A, M, x).lower for x in _GRIDS[len(A[0])])
    spread = max(enclose(norm(subtract(*rows))).lower for rows in combinations(M, 2))

    def expands(eps: Fraction) -> Any:
        best = best_query(Softmax(A), Softmax(moved(A, M, eps)), energy=2, progress=False)
        room = exp(2 * eps * spread)
        return eps**2 * nu.upper <= 8 * best.lower * room and 8 * best.upper <= eps**2 * nu.lower * room

    is_on_grid = 0 < on_grid <= nu.upper <= Fraction("1.03") * on_grid
    return is_on_grid and expands(Fraction(1, 10)) and expands(Fraction(1, 1000))


@entry(
    "testing-theorems-3.5-3.6-leverage-constant",
    source="ours",
    formula=r"H^2 \ge (1 - 2\epsilon)\,\frac{\epsilon^2\operatorname{Var}_p(Mx)}{2}",
    neighbour_of="testing-theorems-3.5-3.6",
)
@claim(eps=_STEPS)
def softmax_expansion_leverage_constant(eps: Any) -> Any:
    """At A = 0 and Mx = (1, 0), the expansion has the constant 1/2 that it has for leverage models."""
    p = softmax([0, 0])
    return hellinger_squared(p, softmax([eps, 0])) >= (1 - 2 * eps) * eps**2 * variance(p, [1, 0]) / 2


_ENERGIES = spaces.choice([Fraction(1, 10), 1, 10, 100])


@entry(
    "testing-nu-grows-with-energy",
    source=f"{PAPER}, on directions of high variance; the hypothesis on A is ours",
    formula=r"Ax = 0,\ \|x\|_2 = 1 \Rightarrow \nu \ge E^2 \operatorname{Var}_{1/n}(Mx)",
    expected="exhausted",
)
@claim(a=_SIGNS, energy=_ENERGIES)
def nu_grows_with_energy(a: Any, energy: Any) -> Any:
    """ν = Ω(E²) if M varies along a direction that A ignores. Here that is e₂, along which M = (1, 0, −1)
    has the variance 2/3. The bound is attained at A = 0."""
    A, M = [[a, 0], [0, 0], [0, 0]], [[0, 1], [0, 0], [0, -1]]
    nu = local_variance(Softmax(A), M, energy=energy, gap="1e-3", progress=False)
    bound = energy**2 * Fraction(2, 3)
    return nu.converged and bound <= nu.upper and (a != 0 or nu.lower <= bound)


@entry(
    "testing-nu-grows-with-energy-for-any-model",
    source="ours",
    formula=r"\operatorname{Var}_p(MEx) \ge \frac{E^2}{100} \operatorname{Var}_{1/n}(Mx)",
    neighbour_of="testing-nu-grows-with-energy",
)
@claim(energy=_ENERGIES)
def nu_grows_for_any_model(energy: Any) -> Any:
    """For A = M = (1, 0), where A sees the direction, the variance at x = E grows like E² too."""
    return variance(Softmax([1, 0])([energy]), [energy, 0]) >= energy**2 * Fraction(1, 400)


_SYMBOLS = spaces.vectors(2, spaces.symbol())


@entry(
    "testing-softmax-invariance",
    source="ours",
    formula=r"\operatorname{softmax}((A + \mathbf{1}v^\top)x) = \operatorname{softmax}(Ax)",
    expected="proved",
)
@claim(A=spaces.matrices(3, 2, spaces.symbol()), v=_SYMBOLS, x=_SYMBOLS)
def softmax_invariance(A: Any, v: Any, x: Any) -> Any:
    """Adding one vector to every row changes no distribution, so no number of samples can tell."""
    return Softmax([add(row, v) for row in A])(x) == Softmax(A)(x)


@entry(
    "testing-softmax-invariance-scaling",
    source="ours",
    formula=r"\operatorname{softmax}((1 + \epsilon)Ax) = \operatorname{softmax}(Ax)",
    neighbour_of="testing-softmax-invariance",
)
@claim(a=spaces.vectors(2, _SIGNS))
def softmax_invariance_scaling(a: Any) -> Any:
    """Doubling the matrix changes no distribution."""
    return Softmax(scale(2, a))([1]) == Softmax(a)([1])


@entry(
    "testing-softmax-example",
    source=f"{PAPER}, Section 2.3",
    formula=r"p_1 - q_1 = \tanh\frac{\epsilon x}{2}",
    expected="proved",
)
@claim(eps=spaces.symbol(), x=spaces.symbol())
def softmax_example(eps: Any, x: Any) -> Any:
    """The models (ε, 0) and (0, ε) have TV = tanh(ε|x|/2), so an unlimited query separates them."""
    return Softmax([eps, 0])([x])[0] - Softmax([0, eps])([x])[0] == tanh(eps * x / 2)


@entry(
    "testing-softmax-example-stays-close",
    source="ours",
    formula=r"\mathrm{TV} \le \epsilon",
    neighbour_of="testing-softmax-example",
)
@claim(x=spaces.choice([1, 1000]))
def softmax_example_stays_close(x: Any) -> Any:
    """The models (ε, 0) and (0, ε), with ε = 1/100, are within ε of each other at every query."""
    return total_variation(Softmax(["0.01", 0])([x]), Softmax([0, "0.01"])([x])) <= Fraction(1, 100)


@entry(
    "testing-softmax-interior",
    source="ours",
    formula=r"0.157566 < \sup_{|x| \le E} H < 0.157568",
    expected="exhausted",
)
@claim(energy=spaces.choice([2, 10, 1000]))
def softmax_interior(energy: int) -> Any:
    """For the models (1, 0) and (2, 0), energy beyond 1.67 does not help: the best query is interior."""
    best = best_query(Softmax([1, 0]), Softmax([2, 0]), energy=energy, progress=False)
    return Fraction("0.157566") ** 2 < best.lower and best.upper < Fraction("0.157568") ** 2


@entry(
    "testing-softmax-interior-longest-is-best",
    source="ours",
    formula=r"H^2(x) \le H^2(E) \text{ for } 0 \le x \le E",
    neighbour_of="testing-softmax-interior",
)
@claim(x=spaces.integers(0, 9))
def softmax_longest_is_best(x: Any) -> Any:
    """For the same models with E = 10, the longest query is the best."""
    a, b = Softmax([1, 0]), Softmax([2, 0])
    return hellinger_squared(a([x]), b([x])) <= hellinger_squared(a([10]), b([10]))
