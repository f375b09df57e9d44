"""Hypothesis tests: two slips of notation

In the anonymous conference submission of Gu, Song and Yin (arXiv 2405.06003); neither affects a result.
"""

from fractions import Fraction
from typing import Any

from exactattn.models.leverage import Leverage
from exactattn.models.softmax_model import Softmax
from proofs_check import assume, claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.discrimination._shared import PAPER

_SHAPES = {"n": spaces.integers(1, 4), "d": spaces.integers(1, 3)}


def _powers(n: int, d: int) -> list[list[int]]:
    return [[(i + 1) ** j for j in range(d)] for i in range(n)]


def _outcomes(n: int, d: int) -> tuple[int, int]:
    assume(d <= n)
    return len(Softmax(_powers(n, d))([1] * d)), len(Leverage(_powers(n, d))([1] * n))


@entry(
    "testing-shapes",
    source=f"{PAPER}, Definitions 2.8 and 2.11, amended",
    formula=r"A \in \mathbb{R}^{n \times d}: "
    r"\quad x \in \mathbb{R}^d,\ s \in \mathbb{R}^n,\ p \in \mathbb{R}^n",
    expected="exhausted",
)
@claim(**_SHAPES)
def shapes(n: int, d: int) -> Any:
    """With an n×d matrix, a softmax query has d entries, a leverage query n, and both give n outcomes."""
    return _outcomes(n, d) == (n, n)


@entry(
    "testing-shapes-swapped",
    source=f"{PAPER}, Definitions 2.8 and 2.11, with n and d swapped",
    formula=r"A \in \mathbb{R}^{n \times d}: \quad p \in \mathbb{R}^d",
    neighbour_of="testing-shapes",
    certificate=lambda n, d: certificate(
        "len(softmax(matvec(A, x))) == len(leverage(A, s)) == len(A) != len(A[0])",
        A=_powers(n, d),
        x=[1] * d,
        s=[1] * n,
    ),
)
@claim(**_SHAPES)
def shapes_swapped(n: int, d: int) -> Any:
    """With an n×d matrix, both models give d outcomes."""
    return _outcomes(n, d) == (d, d)


_QUERY = spaces.vectors(2, spaces.choice([1, Fraction(3, 2), 2, 4]))


def _gram(s: Any) -> Any:
    """A_sᵀA_s for A = (1, 1), whose δ is 2."""
    return sum(1 / Fraction(entry) ** 2 for entry in s)


@entry(
    "testing-squared-limits",
    source=f"{PAPER}, proof of Theorem 4.2, amended",
    formula=r"s_i^2 \le C \Rightarrow A_s^\top A_s \succeq \frac{\delta}{C}I",
    expected="exhausted",
)
@claim(s=_QUERY)
def squared_limits(s: Any) -> Any:
    """For A = (1, 1) and C = 4, a limit on s_i² keeps the scaled Gram matrix above δ/C."""
    assume(all(x * x <= 4 for x in s))
    return _gram(s) >= Fraction(2, 4)


@entry(
    "testing-squared-limits-unsquared",
    source=f"{PAPER}, proof of Theorem 4.2, as printed",
    formula=r"s_i \le C \Rightarrow A_s^\top A_s \succeq \frac{\delta}{C}I",
    neighbour_of="testing-squared-limits",
)
@claim(s=_QUERY)
def unsquared_limits(s: Any) -> Any:
    """A limit on s_i itself does the same."""
    return _gram(s) >= Fraction(2, 4)
