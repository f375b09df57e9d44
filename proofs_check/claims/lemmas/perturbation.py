"""Lemmas: how softmax moves with its scores"""

from typing import Any

import numpy as np

import exactattn as ea
from proofs_check import claim
from proofs_check.claims import entry
from proofs_check.claims.lemmas._shared import (
    STANDARD,
    VECTOR,
    spread,
)


@entry(
    "softmax-monotone",
    source=STANDARD,
    formula=r"\langle \sigma(x) - \sigma(y), x - y\rangle \ge 0",
    expected="proved",
)
@claim(x=VECTOR, y=VECTOR)
def softmax_monotone(x: Any, y: Any) -> Any:
    """Softmax is a monotone map."""
    return (ea.softmax(x) - ea.softmax(y)) @ (x - y) >= 0


@entry("softmax-monotone-entrywise", source="ours", neighbour_of="softmax-monotone")
@claim(x=VECTOR, y=VECTOR)
def softmax_monotone_entrywise(x: Any, y: Any) -> Any:
    """It is not monotone entry by entry."""
    return ((ea.softmax(x) - ea.softmax(y)) * (x - y) >= 0).all()


@entry(
    "softmax-lipschitz",
    source=STANDARD,
    formula=r"\|\sigma(x) - \sigma(y)\|_2 \le \tfrac12 \|x - y\|_2",
    expected="proved",
)
@claim(x=VECTOR, y=VECTOR)
def softmax_lipschitz(x: Any, y: Any) -> Any:
    """Softmax is ½-Lipschitz in the Euclidean norm."""
    return np.linalg.norm(ea.softmax(x) - ea.softmax(y)) <= np.linalg.norm(x - y) / 2


@entry("softmax-lipschitz-quarter", source="ours", neighbour_of="softmax-lipschitz")
@claim(x=VECTOR, y=VECTOR)
def softmax_lipschitz_quarter(x: Any, y: Any) -> Any:
    """It is not ¼-Lipschitz."""
    return np.linalg.norm(ea.softmax(x) - ea.softmax(y)) <= np.linalg.norm(x - y) / 4


@entry(
    "softmax-tv",
    source=STANDARD,
    formula=r"\mathrm{TV}(\sigma(x), \sigma(y)) \le \tfrac14 \operatorname{range}(x - y)",
    expected="proved",
)
@claim(x=VECTOR, y=VECTOR)
def softmax_tv(x: Any, y: Any) -> Any:
    """The total variation is at most a quarter of the range of the change."""
    return ea.total_variation(ea.softmax(x), ea.softmax(y)) <= spread(x - y) / 4


@entry("softmax-tv-fifth", source="ours", neighbour_of="softmax-tv")
@claim(x=VECTOR, y=VECTOR)
def softmax_tv_fifth(x: Any, y: Any) -> Any:
    """A fifth is too little."""
    return ea.total_variation(ea.softmax(x), ea.softmax(y)) <= spread(x - y) / 5


@entry(
    "softmax-kl",
    source=STANDARD,
    formula=r"\mathrm{KL}(\sigma(x)\|\sigma(y)) \le \tfrac18 \operatorname{range}(x - y)^2",
    expected="proved",
)
@claim(x=VECTOR, y=VECTOR)
def softmax_kl(x: Any, y: Any) -> Any:
    """The divergence is at most an eighth of the squared range of the change."""
    return ea.kl_divergence(ea.softmax(x), ea.softmax(y)) <= spread(x - y) ** 2 / 8


@entry("softmax-kl-ninth", source="ours", neighbour_of="softmax-kl")
@claim(x=VECTOR, y=VECTOR)
def softmax_kl_ninth(x: Any, y: Any) -> Any:
    """A ninth is too little."""
    return ea.kl_divergence(ea.softmax(x), ea.softmax(y)) <= spread(x - y) ** 2 / 9
