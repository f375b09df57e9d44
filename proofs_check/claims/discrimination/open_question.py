"""Hypothesis tests: the linear leverage bound is tight

Gu, Song and Yin ask whether the lower bound of their Theorem 4.2, of order 1/η with η = εC/(cδ), can be
raised to order 1/η². It cannot: A = (1, 0) and B = (1, t) meet its hypothesis with ε = t² and δ = 1.
"""

import math
from fractions import Fraction
from typing import Any

from exactattn.discrimination import best_query, hellinger_squared, samples_needed
from exactattn.models.leverage import Leverage
from exactattn.numbers import log, sqrt
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import PAPER, THIRD, least_error

_SOURCE = f"{PAPER}, the open question on Theorem 4.2; the answer is ours"
_SIZES = spaces.choice([Fraction(1, 10), Fraction(1, 3), Fraction(1, 30), Fraction(1, 10**6)])
_BEST = (4, 1)  # s², for c = 1 and C = 4
_WITNESS = {
    "A": "[[1], [0]]",
    "B": "[[1], [t]]",
    "delta": "sum(a[0]**2 for a in A)",
    "eps": "sum(abs(b[0]**2 - a[0]**2) for a, b in zip(A, B))",
    "eta": "eps * 4 / delta",
    "p": "leverage(A, [4, 1])",
    "q": "leverage(B, [4, 1])",
}


def _distributions(t: Any) -> tuple[Any, Any]:
    return Leverage([1, 0])(squares=_BEST), Leverage([1, t])(squares=_BEST)


@entry(
    "testing-open-question-best-query",
    source=_SOURCE,
    formula=r"p = (1, 0), \quad q_1 = \frac{1}{1 + \epsilon s_1^2/s_2^2} \ge \frac{1}{1 + \eta}",
    expected="proved",
)
@claim(t=spaces.symbol(), squares=spaces.vectors(2, spaces.symbol(positive=True)))
def best_query_for_all_sizes(t: Any, squares: Any) -> Any:
    """A always answers 1, so adapting gains nothing; B answers 1 least often at s² = (C, c)."""
    p, q = Leverage([1, 0])(squares=squares), Leverage([1, t])(squares=squares)
    return p == (1, 0) and q[0] == 1 / (1 + t * t * squares[0] / squares[1])


@entry(
    "testing-open-question",
    source=_SOURCE,
    formula=r"\sup H^2 = 1 - \frac{1}{\sqrt{1 + \eta}}, \quad "
    r"m^* = \left\lceil \frac{\ln 2}{\ln(1 + \eta)} \right\rceil",
    expected="exhausted",
    certificate=lambda: certificate(
        "leverage(A, [u, v]) == [1, 0]",
        "leverage([[1], [x]], [u, v])[0] == 1/(1 + x**2 * u/v)",
        "hellinger2(p, q) == 1 - 1/sqrt(1 + eta)",
        "test_error(p, q, 17) > 1/3",
        "test_error(p, q, 18) <= 1/3",
        "q[0]**28 > 1/3 >= q[0]**29",
        symbols=["x", "u", "v"],
        t=Fraction(1, 10),
        **_WITNESS,
    ),
)
@claim(t=_SIZES)
def linear_bound_is_tight(t: Any) -> Any:
    """With C/c = 4, about ln 2/η samples suffice; a test without a coin needs ln 3 in place of ln 2."""
    eta, (p, q) = 4 * t * t, _distributions(t)
    best = best_query(Leverage([1, 0]), Leverage([1, t]), bounds=(1, 4), progress=False)
    ratio, count = log(2) / log(1 + eta), samples_needed(p, q)
    return (
        best.converged
        and best.lower <= 1 - 1 / sqrt(1 + eta) <= best.upper
        and count.lower == count.upper == math.ceil(ratio.lower) == math.ceil(ratio.upper)
    )


@entry(
    "testing-open-question-without-zeros",
    source=_SOURCE,
    formula=r"\left|\frac{H^2}{\eta} - \frac{3 - 2\sqrt{2}}{2}\right| \le \eta",
    expected="exhausted",
)
@claim(t=_SIZES)
def linear_without_zero_rows(t: Any) -> Any:
    """The zero row is inessential: between (1, t) and (1, √2·t), H² is linear in η = 4t² as well."""
    eta, (p, q) = 4 * t * t, (Leverage([1, low])(squares=_BEST) for low in (t, sqrt(2) * t))
    return abs(hellinger_squared(p, q) / eta - (3 - 2 * sqrt(2)) / 2) <= eta


@entry(
    "testing-open-question-quadratic",
    source=f"{PAPER}, the open question on Theorem 4.2, with a constant of 1/100",
    formula=r"m^* \ge \frac{1}{100\,\eta^2}",
    neighbour_of=[
        "testing-open-question",
        "testing-open-question-best-query",
        "testing-open-question-without-zeros",
    ],
    certificate=lambda t: certificate(
        "test_error(p, q, m) <= 1/3",
        "m < 1/eta < 1/(100 * eta**2)",
        t=t,
        m=samples_needed(*_distributions(t)).upper,
        **_WITNESS,
    ),
)
@claim(t=_SIZES)
def quadratic_bound(t: Any) -> Any:
    """Under the hypothesis of Theorem 4.2, the number of samples grows like 1/η²."""
    too_few = math.ceil(1 / (100 * (4 * t * t) ** 2)) - 1
    return least_error(*_distributions(t), too_few) > THIRD
