"""Hypothesis tests: examples of leverage-score models

From the anonymous conference submission of Gu, Song and Yin, arXiv 2405.06003, in closed form.
"""

from fractions import Fraction
from typing import Any

from exactattn.discrimination import best_query, hellinger_squared, total_variation
from exactattn.models.leverage import Leverage
from exactattn.numbers import sqrt
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import PAPER


@entry(
    "testing-leverage-example",
    source=f"{PAPER}, Section 2.4",
    formula=r"\mathrm{TV} = \frac{\epsilon^2s_1^2}{s_2^2 + \epsilon^2s_1^2}",
    expected="proved",
)
@claim(eps=spaces.symbol(), s=spaces.vectors(2, spaces.symbol(positive=True)))
def leverage_example(eps: Any, s: Any) -> Any:
    """The models (1, 0) and (1, ε) have this total variation, so an unlimited query separates them."""
    return Leverage([1, eps])(s)[1] - Leverage([1, 0])(s)[1] == (eps * s[0]) ** 2 / (
        s[1] ** 2 + (eps * s[0]) ** 2
    )


@entry(
    "testing-leverage-example-rows-multiplied",
    source="ours",
    formula=r"\mathrm{TV} = \frac{\epsilon^2s_2^2}{s_1^2 + \epsilon^2s_2^2}",
    neighbour_of="testing-leverage-example",
)
@claim(s=spaces.vectors(2, spaces.integers(1, 2)))
def leverage_example_rows_multiplied(s: Any) -> Any:
    """At ε = 1 the total variation is what it would be if s multiplied the rows."""
    return total_variation(Leverage([1, 0])(s), Leverage([1, 1])(s)) == s[1] ** 2 / (s[0] ** 2 + s[1] ** 2)


def _padded(first: int, n: int) -> list[list[int]]:
    return [[first, 0], [0, 1]] + [[1, 0]] * (n - 2)


def _padded_variation(n: int) -> Any:
    return total_variation(Leverage(_padded(1, n))([1] * n), Leverage(_padded(2, n))([1] * n))


@entry(
    "testing-padded-example",
    source=f"{PAPER}, Section 4.3",
    formula=r"\mathrm{TV} = \frac{3(n - 2)}{2(n - 1)(n + 2)}",
    expected="exhausted",
    deep={"n": spaces.integers(2, 300)},
)
@claim(n=spaces.integers(2, 30))
def padded_example(n: int) -> Any:
    """Follow I₂ with copies of e₁, and double the first entry: at s = 1, TV has this value, of order 1/n."""
    return _padded_variation(n) == Fraction(3 * (n - 2), 2 * (n - 1) * (n + 2))


@entry(
    "testing-padded-example-constant-one",
    source="ours",
    formula=r"\mathrm{TV} \le \frac{1}{n}",
    neighbour_of="testing-padded-example",
    certificate=lambda n: certificate(
        "tv(leverage(A, ones), leverage(B, ones)) > 1/len(A)", A=_padded(1, n), B=_padded(2, n), ones=[1] * n
    ),
)
@claim(n=spaces.integers(2, 30))
def padded_example_constant_one(n: int) -> Any:
    """In the same example, the total variation is at most 1/n."""
    return _padded_variation(n) <= Fraction(1, n)


def _padded_gain(first: Any, copies: Any) -> Any:
    """q_1 − p_1, given 1/s_1² and the sum of the copies' 1/s_i²."""
    return 3 * first * copies / (2 * (first + copies) * (4 * first + copies))


@entry(
    "testing-padded-example-any-query",
    source=f"{PAPER}, Section 4.3",
    formula=r"\mathrm{TV} = \frac{3uT}{2(u + T)(4u + T)}, "
    r"\quad u = s_1^{-2}, \quad T = \sum_{i>2} s_i^{-2}",
    expected="proved",
)
@claim(weights=spaces.vectors(6, spaces.symbol(positive=True)))
def padded_any_query(weights: Any) -> Any:
    """In the same example at n = 6 and any weights 1/s_i², the first outcome gains this much, the second
    keeps its chance, and the copies lose in proportion to their weights. So the gain is the TV."""
    p, q = (Leverage(_padded(first, 6))(squares=[1 / u for u in weights]) for first in (1, 2))
    copies = sum(weights[2:])
    gain = _padded_gain(weights[0], copies)
    losses = all(p[i] - q[i] == gain * weights[i] / copies for i in range(2, 6))
    return q[0] - p[0] == gain and q[1] == p[1] and losses


_WEIGHT = spaces.interval(Fraction(1, 4), 1)


@entry(
    "testing-padded-example-allowed-queries",
    source=f"{PAPER}, Section 4.3",
    formula=r"\frac{3uT}{2(u + T)(4u + T)} \le \frac{6}{n - 2}, "
    r"\quad T = (n - 2)\,t, \quad u, t \in [1/4, 1]",
    expected="proved",
)
@claim(copies=spaces.symbol(positive=True), first=_WEIGHT, mean=_WEIGHT)
def padded_allowed_queries(copies: Any, first: Any, mean: Any) -> Any:
    """With c = 1 and C = 4 the weights lie in [1/4, 1], and so does their mean over the n − 2 copies. So that
    formula for TV is O(1/n) over all allowed queries."""
    return _padded_gain(first, copies * mean) <= 6 / copies


def _skewed_query(n: int) -> list[int]:
    return [1, 1] + [2] * (n - 2)


@entry(
    "testing-padded-example-unit-query-is-best",
    source="ours",
    formula=r"\mathrm{TV}(1, 1, 2, \ldots, 2) \le 2\,\mathrm{TV}(1, \ldots, 1)",
    neighbour_of=["testing-padded-example-any-query", "testing-padded-example-allowed-queries"],
    certificate=lambda n: certificate(
        "TV([x**2 for x in s]) > 2 * TV([1 for _ in s])",
        A=_padded(1, n),
        B=_padded(2, n),
        s=_skewed_query(n),
        TV="lambda squares: tv(leverage(A, squares), leverage(B, squares))",
    ),
)
@claim(n=spaces.integers(2, 30))
def padded_unit_query_is_best(n: int) -> Any:
    """In the same example, the allowed query (1, 1, 2, …, 2) gives at most twice the TV of s = 1."""
    p, q = (Leverage(_padded(first, n))(_skewed_query(n)) for first in (1, 2))
    return total_variation(p, q) <= 2 * _padded_variation(n)


@entry(
    "testing-leverage-interior",
    source="ours",
    formula=r"\sup H^2 = 1 - \frac{2\sqrt{2}}{3}",
    expected="exhausted",
)
@claim(most=spaces.choice([2, 4, 100]))
def leverage_interior(most: int) -> Any:
    """For the models (1, 1) and (1, 2) with c = 1 and C ≥ 2, the supremum has this value, to six digits.
    It is attained at s₂²/s₁² = 2."""
    best = best_query(Leverage([1, 1]), Leverage([1, 2]), bounds=(1, most), progress=False)
    return best.converged and best.lower <= 1 - 2 * sqrt(2) / 3 <= best.upper


@entry(
    "testing-leverage-interior-corners-suffice",
    source="ours",
    formula=r"\sup H^2 = \max_{s_i^2 \in \{c, C\}} H^2",
    neighbour_of="testing-leverage-interior",
)
@claim(square=spaces.integers(2, 3))
def leverage_corners_suffice(square: int) -> Any:
    """For the same models with C = 4, some query with every s_i² at a limit is the best."""

    def distance(*squares: int) -> Any:
        return hellinger_squared(Leverage([1, 1])(squares=squares), Leverage([1, 2])(squares=squares))

    return any(distance(1, square) <= distance(u, v) for u in (1, 4) for v in (1, 4))
