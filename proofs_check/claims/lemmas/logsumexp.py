"""Lemmas: log-sum-exp and temperature"""

from typing import Any

import numpy as np

import exactattn as ea
from proofs_check import claim
from proofs_check.claims import entry
from proofs_check.claims.lemmas._shared import (
    POSITIVE,
    STANDARD,
    VECTOR,
    WEIGHTS,
    spread,
)


@entry("lse-lower", source=STANDARD, formula=r"\max z \le \operatorname{lse} z", expected="proved")
@claim(z=VECTOR)
def lse_lower(z: Any) -> Any:
    """Log-sum-exp is at least the maximum."""
    return z.max() <= ea.logsumexp(z)


@entry("lse-lower-strict", source="ours", neighbour_of="lse-lower")
@claim(z=VECTOR)
def lse_lower_strict(z: Any) -> Any:
    """It is not strict at length 1."""
    return z.max() < ea.logsumexp(z)


@entry("lse-upper", source=STANDARD, formula=r"\operatorname{lse} z \le \max z + \log n", expected="proved")
@claim(z=VECTOR)
def lse_upper(z: Any) -> Any:
    """Log-sum-exp exceeds the maximum by at most log n."""
    return ea.logsumexp(z) <= z.max() + np.log(z.size)


@entry("lse-upper-constant", source="ours", neighbour_of="lse-upper")
@claim(z=VECTOR)
def lse_upper_constant(z: Any) -> Any:
    """The constant 2 fails from length 8."""
    return ea.logsumexp(z) <= z.max() + 2


@entry(
    "lse-midconvex",
    source=STANDARD,
    formula=r"\operatorname{lse}\tfrac{x + y}2 \le \tfrac12(\operatorname{lse} x + \operatorname{lse} y)",
    expected="proved",
)
@claim(x=VECTOR, y=VECTOR)
def lse_midconvex(x: Any, y: Any) -> Any:
    """Log-sum-exp is convex."""
    return 2 * ea.logsumexp((x + y) / 2) <= ea.logsumexp(x) + ea.logsumexp(y)


@entry("lse-midconvex-scaled", source="ours", neighbour_of="lse-midconvex")
@claim(x=VECTOR, y=VECTOR)
def lse_midconvex_scaled(x: Any, y: Any) -> Any:
    """It is not homogeneous, so the halves cannot be pulled out."""
    return 2 * ea.logsumexp((x + y) / 2) <= ea.logsumexp(x + y)


@entry(
    "lse-lipschitz",
    source=STANDARD,
    formula=r"\operatorname{lse} x - \operatorname{lse} y \le \max(x - y)",
    expected="proved",
)
@claim(x=VECTOR, y=VECTOR)
def lse_lipschitz(x: Any, y: Any) -> Any:
    """Log-sum-exp rises by at most the largest rise of a score."""
    return ea.logsumexp(x) - ea.logsumexp(y) <= (x - y).max()


@entry("lse-lipschitz-mean", source="ours", neighbour_of="lse-lipschitz")
@claim(x=VECTOR, y=VECTOR)
def lse_lipschitz_mean(x: Any, y: Any) -> Any:
    """The mean rise is not enough."""
    return ea.logsumexp(x) - ea.logsumexp(y) <= (x - y).mean()


@entry(
    "gibbs-variational",
    source=STANDARD,
    formula=r"\langle p, v\rangle + H(p) \le \operatorname{lse} v",
    expected="proved",
)
@claim(p=WEIGHTS, v=VECTOR)
def gibbs_variational(p: Any, v: Any) -> Any:
    """The Gibbs variational principle."""
    return p @ v + ea.entropy(p) <= ea.logsumexp(v)


@entry("gibbs-variational-more", source="ours", neighbour_of="gibbs-variational")
@claim(p=WEIGHTS, v=VECTOR)
def gibbs_variational_more(p: Any, v: Any) -> Any:
    """It fails with 1% more entropy."""
    return p @ v + 1.01 * ea.entropy(p) <= ea.logsumexp(v)


@entry(
    "hardmax-gap",
    source=STANDARD,
    formula=r"\max z - \langle \sigma(z), z\rangle \le \log n",
    expected="proved",
)
@claim(z=VECTOR)
def hardmax_gap(z: Any) -> Any:
    """The softmax mean of the scores is within log n of their maximum."""
    return z.max() - ea.softmax(z) @ z <= np.log(z.size)


@entry("hardmax-gap-constant", source="ours", neighbour_of="hardmax-gap")
@claim(z=VECTOR)
def hardmax_gap_constant(z: Any) -> Any:
    """The constant 1 fails from length 9."""
    return z.max() - ea.softmax(z) @ z <= 1


@entry("dispersion", source=STANDARD, formula=r"\sigma(z)_i \le e^{\max z - \min z}/n", expected="proved")
@claim(z=VECTOR)
def dispersion(z: Any) -> Any:
    """Scores of bounded range give every place a weight of order 1/n."""
    return (ea.softmax(z) <= np.exp(spread(z)) / z.size).all()


@entry("dispersion-half", source="ours", neighbour_of="dispersion")
@claim(z=VECTOR)
def dispersion_half(z: Any) -> Any:
    """Half the range is too little."""
    return (ea.softmax(z) <= np.exp(spread(z) / 2) / z.size).all()


@entry(
    "entropy-temperature", source=STANDARD, formula=r"H(\sigma((1 + b)z)) \le H(\sigma(z))", expected="proved"
)
@claim(z=VECTOR, b=POSITIVE)
def entropy_temperature(z: Any, b: Any) -> Any:
    """Sharpening the scores does not raise the entropy."""
    return ea.entropy(ea.softmax((1 + b) * z)) <= ea.entropy(ea.softmax(z))


@entry("entropy-temperature-any", source="ours", neighbour_of="entropy-temperature")
@claim(z=VECTOR, b=POSITIVE)
def entropy_temperature_any(z: Any, b: Any) -> Any:
    """A factor below 1 raises it."""
    return ea.entropy(ea.softmax(b * z)) <= ea.entropy(ea.softmax(z))
