"""Lemmas: entropy and divergences"""

from typing import Any

import numpy as np

import exactattn as ea
from proofs_check import claim
from proofs_check.claims import entry
from proofs_check.claims.lemmas._shared import (
    POSITIVE_WEIGHTS,
    STANDARD,
    WEIGHTS,
)


@entry("gibbs", source=STANDARD, formula=r"\mathrm{KL}(p\|q) \ge 0", expected="proved")
@claim(p=WEIGHTS, q=POSITIVE_WEIGHTS)
def gibbs(p: Any, q: Any) -> Any:
    """The Kullback–Leibler divergence is not negative."""
    return ea.kl_divergence(p, q) >= 0


@entry("gibbs-bounded", source="ours", neighbour_of="gibbs")
@claim(p=WEIGHTS, q=POSITIVE_WEIGHTS)
def gibbs_bounded(p: Any, q: Any) -> Any:
    """No multiple of the total variation bounds it from above, here 10."""
    return ea.kl_divergence(p, q) <= 10 * ea.total_variation(p, q)


@entry("entropy-log-n", source=STANDARD, formula=r"H(p) \le \log n", expected="proved")
@claim(p=WEIGHTS)
def entropy_log_n(p: Any) -> Any:
    """The entropy is at most log n."""
    return ea.entropy(p) <= np.log(p.size)


@entry("entropy-log-n-strict", source="ours", neighbour_of="entropy-log-n")
@claim(p=WEIGHTS)
def entropy_log_n_strict(p: Any) -> Any:
    """Equal weights reach the bound."""
    return ea.entropy(p) < np.log(p.size)


@entry("hellinger-below-tv", source=STANDARD, formula=r"H^2(p, q) \le \mathrm{TV}(p, q)", expected="proved")
@claim(p=WEIGHTS, q=WEIGHTS)
def hellinger_below_tv(p: Any, q: Any) -> Any:
    """The squared Hellinger distance is at most the total variation."""
    return ea.hellinger_squared(p, q) <= ea.total_variation(p, q)


@entry("hellinger-below-tv-less", source="ours", neighbour_of="hellinger-below-tv")
@claim(p=WEIGHTS, q=WEIGHTS)
def hellinger_below_tv_less(p: Any, q: Any) -> Any:
    """0.99 is too little, for nearly disjoint supports."""
    return ea.hellinger_squared(p, q) <= 0.99 * ea.total_variation(p, q)


@entry(
    "tv-below-hellinger", source=STANDARD, formula=r"\mathrm{TV}(p, q)^2 \le 2H^2(p, q)", expected="proved"
)
@claim(p=WEIGHTS, q=WEIGHTS)
def tv_below_hellinger(p: Any, q: Any) -> Any:
    """Le Cam's inequality."""
    return ea.total_variation(p, q) ** 2 <= 2 * ea.hellinger_squared(p, q)


@entry("tv-below-hellinger-less", source="ours", neighbour_of="tv-below-hellinger")
@claim(p=WEIGHTS, q=WEIGHTS)
def tv_below_hellinger_less(p: Any, q: Any) -> Any:
    """1.9 is too little."""
    return ea.total_variation(p, q) ** 2 <= 1.9 * ea.hellinger_squared(p, q)


@entry("pinsker", source=STANDARD, formula=r"2\,\mathrm{TV}(p, q)^2 \le \mathrm{KL}(p\|q)", expected="proved")
@claim(p=WEIGHTS, q=POSITIVE_WEIGHTS)
def pinsker(p: Any, q: Any) -> Any:
    """Pinsker's inequality."""
    return 2 * ea.total_variation(p, q) ** 2 <= ea.kl_divergence(p, q)


@entry("pinsker-more", source="ours", neighbour_of="pinsker")
@claim(p=WEIGHTS, q=POSITIVE_WEIGHTS)
def pinsker_more(p: Any, q: Any) -> Any:
    """2.01 is too much, near two equal weights."""
    return 2.01 * ea.total_variation(p, q) ** 2 <= ea.kl_divergence(p, q)
