"""Hypothesis tests: distances and sample counts

Statements of Gu, Song and Yin, numbered as in the anonymous conference submission of arXiv 2405.06003.
The paper gives orders of growth; every constant is ours. BC = Σ√(p_i q_i) = 1 − H², and m* is the least
number of samples at which some test, randomised if need be, has both errors at most 1/3.
"""

import math
from fractions import Fraction
from itertools import product
from typing import Any

from exactattn.discrimination import best_query, hellinger_squared, samples_needed, total_variation
from exactattn.models.leverage import Leverage
from exactattn.models.softmax_model import Softmax
from proofs_check import assume, claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import PAPER, least_error, least_samples, normalised, overlap


def _distributions(outcomes: int, most: int) -> Any:
    weights = (w for w in product(range(most + 1), repeat=outcomes) if math.gcd(*w) == 1)
    return spaces.choice([tuple(normalised(w)) for w in weights])


_COINS, _DICE = _distributions(2, 3), _distributions(3, 2)
_MORE = {"p": _distributions(3, 3), "q": _distributions(3, 3)}


@entry(
    "testing-distances",
    source=f"{PAPER}, the definitions",
    formula=r"H^2 \le \mathrm{TV} \le \sqrt{2}\,H",
    expected="exhausted",
    deep=_MORE,
)
@claim(p=_DICE, q=_DICE)
def distances(p: Any, q: Any) -> Any:
    """Total variation lies between H² and √2·H."""
    hellinger, variation = 1 - overlap(p, q), total_variation(p, q)
    return hellinger <= variation and variation**2 <= 2 * hellinger


@entry(
    "testing-distances-without-root-two",
    source="ours",
    formula=r"\mathrm{TV} \le H",
    neighbour_of="testing-distances",
)
@claim(p=_COINS, q=_COINS)
def distances_without_root_two(p: Any, q: Any) -> Any:
    """Total variation is at most H."""
    return total_variation(p, q) ** 2 <= 1 - overlap(p, q)


@entry(
    "testing-lemma-2.5",
    source=f"{PAPER}, Lemma 2.5",
    formula=r"\frac{\ln(9/8)}{2b} \le m^* \le \left\lceil \frac{\ln(3/2)}{b} \right\rceil, \quad b = -\ln BC",
    expected="exhausted",
    deep=_MORE,
)
@claim(p=_COINS, q=_COINS)
def sample_bracket(p: Any, q: Any) -> Any:
    """The least number of samples has the order of 1/H², between these two constants."""
    assume(p != q and overlap(p, q) > 0)
    m, bc = least_samples(p, q), overlap(p, q)
    return bc ** (2 * m) <= Fraction(8, 9) and bc ** (m - 1) > Fraction(2, 3)


@entry(
    "testing-lemma-2.5-doubled",
    source="ours",
    formula=r"m^* \ge \frac{\ln(9/8)}{b}",
    neighbour_of="testing-lemma-2.5",
)
@claim(p=_COINS, q=_COINS)
def sample_bracket_doubled(p: Any, q: Any) -> Any:
    """Twice the lower bound of Lemma 2.5 is still a lower bound."""
    assume(p != q and overlap(p, q) > 0)
    return overlap(p, q) ** least_samples(p, q) <= Fraction(8, 9)


def _plain_error(p: Any, q: Any, m: int) -> Any:
    """The larger error of the test that answers q exactly when the sample is likelier under q."""
    runs = [[math.prod(r[i] for i in run) for r in (p, q)] for run in product(range(len(p)), repeat=m)]
    return max(sum(x for x, y in runs if x < y), sum(y for x, y in runs if x >= y))


@entry(
    "testing-deterministic",
    source=f"{PAPER}, Lemma 2.5, for tests without a coin",
    formula=r"\max(\alpha, \beta) \le BC^m",
    expected="exhausted",
)
@claim(p=_COINS, q=_COINS, m=spaces.integers(1, 3))
def deterministic_test(p: Any, q: Any, m: int) -> Any:
    """Answering the likelier model errs with chance at most BC^m, so ⌈ln 3 / b⌉ samples suffice."""
    return _plain_error(p, q, m) <= overlap(p, q) ** m


@entry(
    "testing-deterministic-halved",
    source="ours",
    formula=r"\max(\alpha, \beta) \le BC^m/2",
    neighbour_of="testing-deterministic",
)
@claim(p=_COINS, q=_COINS, m=spaces.integers(1, 3))
def deterministic_test_halved(p: Any, q: Any, m: int) -> Any:
    """Answering the likelier model meets the bound for randomised tests."""
    assume(p != q)
    return _plain_error(p, q, m) <= overlap(p, q) ** m / 2


@entry("testing-monotone", source="ours", formula=r"e_{m+1} \le e_m", expected="exhausted")
@claim(p=_COINS, q=_COINS, m=spaces.integers(1, 3))
def more_samples_help(p: Any, q: Any, m: int) -> Any:
    """The optimal test's error never grows with the number of samples, so m* can be found by bisection."""
    return least_error(p, q, m + 1) <= least_error(p, q, m)


@entry(
    "testing-monotone-deterministic",
    source="ours",
    formula=r"\max(\alpha, \beta)_{m+1} \le \max(\alpha, \beta)_m",
    neighbour_of="testing-monotone",
)
@claim(p=_COINS, m=spaces.integers(1, 3))
def more_samples_help_without_a_coin(p: Any, m: int) -> Any:
    """Between mirrored coins, the error of answering the likelier one never grows with more samples."""
    return _plain_error(p, p[::-1], m + 1) <= _plain_error(p, p[::-1], m)


def _near_fair(k: int) -> tuple[list[Fraction], list[Fraction]]:
    return normalised([1, 1]), normalised([k + 2, k - 2])


@entry(
    "testing-gaussian-limit",
    source=f"{PAPER}, Lemma 2.5; the limit is ours",
    formula=r"|m^* H^2 - 0.09276| \le 2H^2 + 10^{-5}, \quad \Phi^{-1}(2/3)^2/2 \approx 0.09276",
    expected="exhausted",
    deep={"k": spaces.integers(10, 120)},
)
@claim(k=spaces.choice([20, 30, 50, 100]))
def gaussian_limit(k: int) -> Any:
    """For coins with chances 1/2 and 1/2 + 1/k, m*·H² approaches Φ⁻¹(2/3)²/2."""
    p, q = _near_fair(k)
    distance = hellinger_squared(p, q)
    return abs(samples_needed(p, q).upper * distance - Fraction("0.09276")) <= 2 * distance + Fraction("1e-5")


@entry(
    "testing-gaussian-limit-at-the-bound",
    source="ours",
    formula=r"m^* H^2 \le \frac{\ln(9/8)}{2} + 2H^2",
    neighbour_of="testing-gaussian-limit",
)
@claim(k=spaces.choice([20, 30]))
def gaussian_limit_at_the_bound(k: int) -> Any:
    """For the same coins, m*·H² approaches the lower constant of Lemma 2.5."""
    p, q = _near_fair(k)
    return (samples_needed(p, q).upper - 2) * hellinger_squared(p, q) <= Fraction("0.0589")


def _transcripts(answers: list[Any], plan: Any) -> list[Any]:
    """The distribution of two outcomes when plan[0] is asked first, and plan[1 + i] after outcome i."""
    return [x * y for i, x in enumerate(answers[plan[0]]) for y in answers[plan[1 + i]]]


_COLUMNS = spaces.choice([(1, 0), (1, 1), (1, 2), (3, 1)])
_PLANS = spaces.vectors(3, spaces.integers(0, 1))
_SQUARES = ((4, 1), (1, 4))


def _answers(family: str, a: Any) -> list[Any]:
    if family == "softmax":
        return [Softmax(a)([x]) for x in (-1, 2)]
    return [Leverage(a)(squares=squares) for squares in _SQUARES]


@entry(
    "testing-theorems-3.1-4.1",
    source=f"{PAPER}, Theorems 3.1 and 4.1",
    formula=r"\frac{\ln(9/8)}{2b} \le m^* \le \left\lceil \frac{\ln(3/2)}{b} \right\rceil, "
    r"\quad b = -\ln(1 - \sup H^2)",
    expected="exhausted",
)
@claim(family=spaces.choice(["softmax", "leverage"]), a=_COLUMNS, b=_COLUMNS)
def best_query_governs(family: str, a: Any, b: Any) -> Any:
    """With E = 2, or c = 1 and C = 4, m* at the best query lies in the bracket of Lemma 2.5 for sup H².
    Two other allowed queries have no larger H², and need at least the lower end."""
    assume(tuple(a) < tuple(b))
    if family == "softmax":
        best = best_query(Softmax(a), Softmax(b), energy=2, progress=False)
        p, q = Softmax(a)(best.query), Softmax(b)(best.query)
    else:
        best = best_query(Leverage(a), Leverage(b), bounds=(1, 4), progress=False)
        p, q = Leverage(a)(squares=best.squares), Leverage(b)(squares=best.squares)
    m, others = least_samples(p, q), list(zip(_answers(family, a), _answers(family, b)))
    fewest = min(m, *(least_samples(*pair) for pair in others))
    return (
        (1 - best.lower) ** (2 * fewest) <= Fraction(8, 9)
        and (1 - best.upper) ** (m - 1) > Fraction(2, 3)
        and all(1 - overlap(*pair) <= best.upper for pair in others)
    )


@entry(
    "testing-theorems-3.1-4.1-any-query",
    source="ours",
    formula=r"m^*(x) \le \left\lceil \frac{\ln(3/2)}{-\ln(1 - H^2(x'))} \right\rceil "
    r"\text{ for all allowed } x, x'",
    neighbour_of="testing-theorems-3.1-4.1",
)
@claim(x=spaces.choice([2, 1, Fraction(1, 4)]))
def any_query(x: Any) -> Any:
    """For the softmax models (0, 0) and (1, 0), every allowed query meets the upper bound of x = 2."""
    a, b = Softmax([0, 0]), Softmax([1, 0])
    return overlap(a([2]), b([2])) ** (least_samples(a([x]), b([x])) - 1) > Fraction(2, 3)


@entry(
    "testing-theorems-3.1-4.1-adaptive",
    source=f"{PAPER}, Theorems 3.1 and 4.1",
    formula=r"BC(\text{transcripts of two adaptive queries}) \ge \min_x BC(x)^2",
    expected="exhausted",
)
@claim(family=spaces.choice(["softmax", "leverage"]), a=_COLUMNS, b=_COLUMNS, plan=_PLANS)
def adaptive_queries(family: str, a: Any, b: Any, plan: Any) -> Any:
    """With two queries to choose from, choosing the second after the first answer leaves at least the
    overlap of repeating the better one. This step extends Lemma 2.5's lower bound to adaptive tests."""
    assume(
        tuple(a) < tuple(b) and len(set(plan)) > 1
    )  # A plan that never changes its query attains the bound.
    first, second = _answers(family, a), _answers(family, b)
    overlaps = [overlap(p, q) for p, q in zip(first, second)]
    joint = overlap(_transcripts(first, plan), _transcripts(second, plan))
    return any(joint >= single * single for single in overlaps)


@entry(
    "testing-theorems-3.1-4.1-adaptivity-is-useless",
    source="ours",
    formula=r"e(\text{adaptive}) \ge \min_s e_2(p_s, q_s)",
    neighbour_of="testing-theorems-3.1-4.1-adaptive",
    certificate=lambda a, b, plan: certificate(
        "all(test_error(transcripts(A), transcripts(B), 1) < test_error(leverage(A, s), leverage(B, s), 2)"
        " for s in queries)",
        A=Leverage(a).A,
        B=Leverage(b).A,
        queries=_SQUARES,
        plan=plan,
        ask="lambda X, k: leverage(X, queries[plan[k]])",
        transcripts="lambda X: [ask(X, 0)[i] * y for i in range(2) for y in ask(X, 1 + i)]",
    ),
)
@claim(a=_COLUMNS, b=_COLUMNS, plan=_PLANS)
def adaptivity_is_useless(a: Any, b: Any, plan: Any) -> Any:
    """With two queries to choose from, no adaptive plan errs less often than repeating one of them."""
    first, second = _answers("leverage", a), _answers("leverage", b)
    adaptive = least_error(_transcripts(first, plan), _transcripts(second, plan), 1)
    return any(adaptive >= least_error(p, q, 2) for p, q in zip(first, second))
