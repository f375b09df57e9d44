"""Hypothesis tests: corrections

Places where the anonymous conference submission of Gu, Song and Yin (arXiv 2405.06003) needs a further
hypothesis or has a slip; later versions may differ. Each amended statement stands beside the literal one.
"""

from fractions import Fraction
from typing import Any

from exactattn.arrays import softmax
from exactattn.discrimination import distinguishable, hellinger_squared, local_variance, samples_needed
from exactattn.models.leverage import Leverage
from exactattn.models.softmax_model import Softmax
from exactattn.numbers import exp, log
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import PAPER, column, half_scores, moved, normalised, variance

_POSITIVE = spaces.symbol(positive=True)
_SMALL = spaces.choice([Fraction(1, 10), Fraction(1, 1000)])
_QUERIES = spaces.vectors(2, spaces.integers(1, 2))


def _zero_row_distance(eps: Any, s: Any) -> Any:
    return hellinger_squared(Leverage([1, 0])(s), Leverage([1, eps])(s))


@entry(
    "testing-zero-rows",
    source=f"{PAPER}, Theorem 4.3, amended",
    formula=r"H^2 = \frac{\epsilon^2}{2}\left(\operatorname{Var}_p(w) + "
    r"\sum_{a_i = 0}\frac{m_i^\top G^{-1}m_i}{d\,s_i^2}\right) + O(\epsilon^3)",
    expected="exhausted",
)
@claim(eps=_SMALL, s=_QUERIES)
def zero_rows(eps: Any, s: Any) -> Any:
    """For A = (1, 0) and M = (0, 1), the zero row's term s₁²/s₂² gives H² to within ε³."""
    return abs(_zero_row_distance(eps, s) - eps**2 * s[0] ** 2 / s[1] ** 2 / 2) <= eps**3


@entry(
    "testing-zero-rows-dropped",
    source=f"{PAPER}, Theorem 4.3, leaving out the rows where w is 0/0",
    formula=r"H^2 \le \frac{\epsilon^2}{2}\operatorname{Var}_p(w) + \epsilon^3",
    neighbour_of="testing-zero-rows",
)
@claim(eps=_SMALL, s=_QUERIES)
def zero_rows_dropped(eps: Any, s: Any) -> Any:
    """For the same A and M, the variance over the other rows, which is 0, gives H² to within ε³."""
    spread = variance(Leverage([1, 0])(s), half_scores(column(1, 0), column(0, 1), s))
    return _zero_row_distance(eps, s) <= eps**2 * spread / 2 + eps**3


_FLAT_A, _FLAT_M = ((1, 0), (1, 0), (0, 1)), ((0, 0), (0, 1), (0, 0))


@entry("testing-flat-direction", source="ours", formula=r"w = 0 \text{ for every } s", expected="proved")
@claim(s=spaces.vectors(3, _POSITIVE))
def flat_direction(s: Any) -> Any:
    """If A has the rows e₁, e₁, e₂ and M the rows 0, e₂, 0, then w vanishes at every query, so ν = 0."""
    return half_scores(_FLAT_A, _FLAT_M, s) == [0, 0, 0]


@entry(
    "testing-flat-direction-quartic",
    source="ours",
    formula=r"\left|H^2 - \frac{\epsilon^4}{32}\right| \le \frac{\epsilon^6}{16}",
    expected="exhausted",
)
@claim(eps=spaces.choice([Fraction(1, 2), Fraction(1, 4), Fraction(1, 1000)]))
def flat_direction_quartic(eps: Any) -> Any:
    """Yet at s = (1, 1, 1) these models differ in the fourth order, so m* has the order ε⁻⁴."""
    p, q = Leverage(_FLAT_A)([1] * 3), Leverage(moved(_FLAT_A, _FLAT_M, eps))([1] * 3)
    return abs(hellinger_squared(p, q) - eps**4 / 32) <= eps**6 / 16


def _flat_certificate(eps: Fraction) -> Any:
    B = moved(_FLAT_A, _FLAT_M, eps)
    return certificate(
        "leverage(plus(t), [u, v, w]) == leverage(plus(-t), [u, v, w])",  # even in t, so the score is zero
        "test_error(p, q, m - 1) > 1/3 >= test_error(p, q, m)",
        symbols=["t", "u", "v", "w"],
        plus="lambda t: [[1, 0], [1, t], [0, 1]]",
        eps=eps,
        m=samples_needed(Leverage(_FLAT_A)([1] * 3), Leverage(B)([1] * 3)).upper,
        p="leverage(plus(0), [1, 1, 1])",
        q="leverage(plus(eps), [1, 1, 1])",
    )


@entry(
    "testing-flat-direction-indistinguishable",
    source=f"{PAPER}, Theorems 4.3 and 4.4, read at ν = 0",
    formula=r"\nu = 0 \Rightarrow m^* = \infty",
    neighbour_of=["testing-flat-direction", "testing-flat-direction-quartic"],
    certificate=_flat_certificate,
)
@claim(eps=spaces.choice([Fraction(1, 2)]))
def flat_direction_indistinguishable(eps: Any) -> Any:
    """If ν = 0, no query tells A from A + εM."""
    a, b = Leverage(_FLAT_A), Leverage(moved(_FLAT_A, _FLAT_M, eps))
    return local_variance(a, _FLAT_M, bounds=(1, 4), progress=False).lower > 0 or not distinguishable(a, b)


_THIN = column(1, Fraction(1, 100))


@entry(
    "testing-range-of-nu",
    source=f"{PAPER}, Theorem 4.3, amended",
    formula=r"\nu = \frac{10^8 r}{(10^4 + r)^2}, \quad r = \min(C/c, 10^4)",
    expected="exhausted",
)
@claim(ratio=spaces.choice([4, 100, 10**4, 10**8]))
def range_of_nu(ratio: int) -> Any:
    """For A = (1, 1/100) and M = (0, 1), ν depends on the limits: it is 25000000/6255001 at C/c = 4,
    and reaches 2500 at C/c = 10⁴."""
    nu, r = local_variance(Leverage(_THIN), [0, 1], bounds=(1, ratio), progress=False), min(ratio, 10**4)
    return nu.converged and nu.lower <= Fraction(10**8 * r, (10**4 + r) ** 2) <= nu.upper


@entry(
    "testing-range-of-nu-immaterial",
    source=f"{PAPER}, Theorem 4.3, whose supremum has no stated range",
    formula=r"\sup_s \operatorname{Var}_p(w) = \sup_{c \le s_i^2 \le C} \operatorname{Var}_p(w)",
    neighbour_of="testing-range-of-nu",
)
@claim(first=spaces.choice([2, 100]))
def range_of_nu_immaterial(first: int) -> Any:
    """For the same A and M, no query has a larger variance than the best one with c = 1 and C = 4."""
    s = [Fraction(first), Fraction(1)]
    return variance(Leverage(_THIN)(s), half_scores(_THIN, column(0, 1), s)) <= Fraction(25000000, 6255001)


def _one_row_distance(n: int, factor: Any) -> Any:
    """H² when one of n equal weights is multiplied by `factor`; the other outcomes are merged."""
    return hellinger_squared(normalised([1, n - 1]), [factor / (factor + n - 1), (n - 1) / (factor + n - 1)])


@entry(
    "testing-one-row",
    source=f"{PAPER}, Section 3.3, amended",
    formula=r"H^2 \le \frac{(e^{\epsilon E/2} - 1)^2}{n}",
    expected="exhausted",
)
@claim(n=spaces.choice([2, 10, 1000, 10**6]), shift=spaces.integers(-14, 14))
def one_row(n: int, shift: Any) -> Any:
    """Moving one row of A = 0 by ε gives H² = O(ε²E²/n) while εE, the shift of its logit, stays bounded."""
    return _one_row_distance(n, exp(shift)) <= (exp(abs(shift) / Fraction(2)) - 1) ** 2 / n


@entry(
    "testing-one-row-unbounded",
    source=f"{PAPER}, Section 3.3, with a constant of 1000",
    formula=r"H^2 \le 1000\,\frac{\epsilon^2E^2}{n}",
    neighbour_of="testing-one-row",
)
@claim(n=spaces.choice([10, 1000, 10**6]))
def one_row_unbounded(n: int) -> Any:
    """The order ε²E²/n holds at εE = ln n as well."""
    return _one_row_distance(n, Fraction(n)) <= 1000 * log(n) ** 2 / n


_SCALES = {
    "size": spaces.choice([Fraction(1, 4), 1, 8]),
    "step": spaces.choice([Fraction(1, 2), Fraction(1, 20)]),
}


def _count_and_nu(size: Any, eps: Any) -> tuple[Any, Any]:
    """m* and ν for A = (0, 0), M = (size, −size) and E = 1, where x = 1 is a best query."""
    count = samples_needed(softmax([0, 0]), softmax([eps * size, -eps * size]))
    return count.upper, variance(softmax([0, 0]), [size, -size])


@entry(
    "testing-nu-divides",
    source=f"{PAPER}, Theorems 3.5 and 3.6",
    formula=r"\frac{1}{2} \le m^*\epsilon^2\nu \le 2",
    expected="exhausted",
)
@claim(**_SCALES)
def nu_divides(size: Any, step: Any) -> Any:
    """For A = 0, M = (size, −size) and ε = step/size, m* has the order ε⁻²/ν."""
    count, nu = _count_and_nu(size, step / size)
    return Fraction(1, 2) <= count * (step / size) ** 2 * nu <= 2


@entry(
    "testing-nu-multiplies",
    source=f"{PAPER}, Theorems 1.1 and 1.2 and the conclusion, as printed",
    formula=r"m^* \le 100\,\epsilon^{-2}\nu",
    neighbour_of="testing-nu-divides",
    certificate=lambda size, step: certificate(
        "m > 100 * nu / eps**2 - 1",
        "test_error(softmax([0, 0]), softmax([eps*size, -eps*size]), m) > 1/3",
        size=size,
        eps=step / size,
        nu="size**2",
        m=int(100 * size**4 / step**2),
    ),
)
@claim(**_SCALES)
def nu_multiplies(size: Any, step: Any) -> Any:
    """For the same models, m* has the order ε⁻²·ν."""
    count, nu = _count_and_nu(size, step / size)
    return count <= 100 * nu / (step / size) ** 2


@entry(
    "testing-theorem-4.4-family",
    source=f"{PAPER}, Theorem 4.4, amended",
    formula=r"p_{(1 + \epsilon)A}(s) = p_A(s), \quad w = 0",
    expected="proved",
)
@claim(eps=_POSITIVE, s=spaces.vectors(2, _POSITIVE))
def theorem_concerns_leverage(eps: Any, s: Any) -> Any:
    """For A = M = (1, 2), the leverage ν is 0, and the leverage models A and A + εM are the same."""
    A = column(1, 2)
    return half_scores(A, A, s) == [0, 0] and Leverage(moved(A, A, eps))(s) == Leverage(A)(s)


@entry(
    "testing-theorem-4.4-family-as-printed",
    source=f"{PAPER}, Theorem 4.4, which names softmax models",
    formula=r"\operatorname{softmax}((1 + \epsilon)Ax) = \operatorname{softmax}(Ax)",
    neighbour_of="testing-theorem-4.4-family",
    certificate=lambda eps: certificate(
        "leverage([[1 + t], [2 + 2*t]], [u, v]) == leverage([[1], [2]], [u, v])",
        "softmax([1 + eps, 2 + 2*eps]) != softmax([1, 2])",
        symbols=["t", "u", "v"],
        eps=eps,
    ),
)
@claim(eps=_SMALL)
def theorem_concerns_softmax(eps: Any) -> Any:
    """For the same A and M, the softmax models are indistinguishable too."""
    A = column(1, 2)
    return not distinguishable(Softmax(A), Softmax(moved(A, A, eps)))
