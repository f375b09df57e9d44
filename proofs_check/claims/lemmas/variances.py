"""Lemmas: means and variances

The quadratic form of softmax's Jacobian at p is the variance under p, so these also bound the Jacobian.
"""

from typing import Any

import numpy as np

import exactattn as ea
from proofs_check import claim
from proofs_check.claims import entry
from proofs_check.claims.lemmas._shared import (
    STANDARD,
    VECTOR,
    WEIGHTS,
    spread,
    variance,
)


@entry(
    "cauchy-schwarz", source=STANDARD, formula=r"\langle x, y\rangle^2 \le \|x\|^2 \|y\|^2", expected="proved"
)
@claim(x=VECTOR, y=VECTOR)
def cauchy_schwarz(x: Any, y: Any) -> Any:
    """The Cauchy–Schwarz inequality."""
    return (x @ y) ** 2 <= (x @ x) * (y @ y)


@entry("cauchy-schwarz-strict", source="ours", neighbour_of="cauchy-schwarz")
@claim(x=VECTOR, y=VECTOR)
def cauchy_schwarz_strict(x: Any, y: Any) -> Any:
    """It is not strict: parallel vectors give equality."""
    return (x @ y) ** 2 < (x @ x) * (y @ y)


@entry(
    "jacobian-psd",
    source=STANDARD,
    formula=r"v^\top(\operatorname{diag} p - pp^\top)v \ge 0",
    expected="proved",
)
@claim(p=WEIGHTS, v=VECTOR)
def jacobian_psd(p: Any, v: Any) -> Any:
    """The Jacobian of softmax is positive semidefinite."""
    return variance(p, v) >= 0


@entry("jacobian-psd-definite", source="ours", neighbour_of="jacobian-psd")
@claim(p=WEIGHTS, v=VECTOR)
def jacobian_psd_definite(p: Any, v: Any) -> Any:
    """It is not definite: it vanishes on constant vectors."""
    return variance(p, v) >= v @ v / 1000


@entry(
    "popoviciu",
    source=STANDARD,
    formula=r"\operatorname{Var}_p v \le (\max v - \min v)^2/4",
    expected="proved",
)
@claim(p=WEIGHTS, v=VECTOR)
def popoviciu(p: Any, v: Any) -> Any:
    """A variance is at most a quarter of the squared range."""
    return variance(p, v) <= spread(v) ** 2 / 4


@entry("popoviciu-fifth", source="ours", neighbour_of="popoviciu")
@claim(p=WEIGHTS, v=VECTOR)
def popoviciu_fifth(p: Any, v: Any) -> Any:
    """A fifth is too little."""
    return variance(p, v) <= spread(v) ** 2 / 5


@entry("jacobian-half", source=STANDARD, formula=r"\operatorname{Var}_p v \le \|v\|^2/2", expected="proved")
@claim(p=WEIGHTS, v=VECTOR)
def jacobian_half(p: Any, v: Any) -> Any:
    """The Jacobian of softmax has norm at most ½."""
    return variance(p, v) <= v @ v / 2


@entry("jacobian-half-less", source="ours", neighbour_of="jacobian-half")
@claim(p=WEIGHTS, v=VECTOR)
def jacobian_half_less(p: Any, v: Any) -> Any:
    """0.49 is too little, where two places share the weight."""
    return variance(p, v) <= 0.49 * (v @ v)


@entry(
    "softmax-above-mean",
    source=STANDARD,
    formula=r"\tfrac1n \sum z_i \le \langle \sigma(z), z\rangle",
    expected="proved",
)
@claim(z=VECTOR)
def softmax_above_mean(z: Any) -> Any:
    """Weighting the scores by their softmax does not lower their mean."""
    return z.mean() <= ea.softmax(z) @ z


@entry("softmax-above-mean-midrange", source="ours", neighbour_of="softmax-above-mean")
@claim(z=VECTOR)
def softmax_above_mean_midrange(z: Any) -> Any:
    """The weighted mean may lie below the middle of the range."""
    return (z.max() + z.min()) / 2 <= ea.softmax(z) @ z


@entry(
    "jensen-exp",
    source=STANDARD,
    formula=r"e^{\langle p, v\rangle} \le \langle p, e^v\rangle",
    expected="proved",
)
@claim(p=WEIGHTS, v=VECTOR)
def jensen_exp(p: Any, v: Any) -> Any:
    """Jensen's inequality for the exponential."""
    return np.exp(p @ v) <= p @ np.exp(v)


@entry("jensen-exp-maximum", source="ours", neighbour_of="jensen-exp")
@claim(p=WEIGHTS, v=VECTOR)
def jensen_exp_maximum(p: Any, v: Any) -> Any:
    """The mean cannot be replaced by the maximum."""
    return np.exp(v.max()) <= p @ np.exp(v)


@entry(
    "dobrushin",
    source=STANDARD,
    formula=r"\langle p - q, v\rangle \le \mathrm{TV}(p, q)(\max v - \min v)",
    expected="proved",
)
@claim(p=WEIGHTS, q=WEIGHTS, v=VECTOR)
def dobrushin(p: Any, q: Any, v: Any) -> Any:
    """Two means differ by at most the total variation times the range."""
    return (p - q) @ v <= ea.total_variation(p, q) * spread(v)


@entry("dobrushin-size", source="ours", neighbour_of="dobrushin")
@claim(p=WEIGHTS, q=WEIGHTS, v=VECTOR)
def dobrushin_size(p: Any, q: Any, v: Any) -> Any:
    """The range cannot be replaced by the largest size."""
    return (p - q) @ v <= ea.total_variation(p, q) * abs(v).max()
