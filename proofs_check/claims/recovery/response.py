"""Recovery: heads are poles

Along directions (u, q), head h has the ratio r_h = exp(uᵀW_h q) and the value c_h = uᵀv_h. The response
R(m) is a rational function of the number of repeats m, with a pole at each −r_h.
"""

from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    PAPER,
    POSITIVE,
    REAL,
    Vector,
    logit,
    ours,
    pole_sum,
    probe,
    reals,
    response,
    value,
)


def _pairs(model: Attention, u: Vector, q: Vector) -> tuple[list[Any], list[Any]]:
    return [value(u, h.v) for h in model.heads], [ea.exp(logit(u, h.W, q)) for h in model.heads]


@entry(
    "lemma-4.1",
    source=f"{PAPER}, Lemma 4.1",
    formula=r"R(m) = F([q + tu, q \times m]) - F([q]) = \sum_h \frac{c_h r_h}{m + r_h}",
    expected="proved",
    deep={"model": spaces.attention(3, 4, REAL), "u": reals(3), "q": reals(3)},
)
@claim(model=spaces.attention(2, 2, REAL), u=reals(2), q=reals(2), t=REAL)
def poles(model: Attention, u: Vector, q: Vector, t: Any) -> Any:
    """For m = 1, …, 2H the symbolic model's response is a sum with one pole a head, where
    r_h = exp(t·uᵀW_h q) and c_h = t·uᵀv_h."""
    step = ea.scale(t, u)
    samples = range(1, 2 * len(model.heads) + 1)
    return all(response(model, step, q, m) == pole_sum(*_pairs(model, step, q), m) for m in samples)


@entry(
    "lemma-4.1-no-baseline",
    source=ours("Lemma 4.1"),
    formula=r"F([q + u, q \times m]) = \sum_h \frac{c_h r_h}{m + r_h}",
    neighbour_of="lemma-4.1",
)
@claim(model=spaces.attention(1, 1, REAL), u=reals(1), q=reals(1))
def no_baseline(model: Attention, u: Vector, q: Vector) -> Any:
    """The output itself is that sum, without subtracting F([q])."""
    return model(probe(u, q, 1)) == pole_sum(*_pairs(model, u, q), 1)


def _kernel_response(first: Vector, own: Vector, c: Vector, level: Vector, m: Any) -> Any:
    """A head weighs q + u by `first` and each q by `own`; their values are level + c and level."""
    outputs = [(k * (y + c_h) + m * k_0 * y) / (k + m * k_0) for k, k_0, c_h, y in zip(first, own, c, level)]
    return sum(outputs) - sum(level)


def _kernel_spaces(heads: int) -> dict[str, Any]:
    weights = spaces.vectors(heads, POSITIVE)
    return {"first": weights, "own": weights, "c": reals(heads), "level": reals(heads), "m": POSITIVE}


@entry(
    "lemma-4.1-kernel",
    source=ours("Lemma 4.1"),
    formula=r"R(m) = \sum_h \frac{c_h r_h}{m + r_h}, \quad r_h = \frac{k_h(q + u, q)}{k_h(q, q)}",
    expected="proved",
)
@claim(**_kernel_spaces(3))
def any_kernel(first: Vector, own: Vector, c: Vector, level: Vector, m: Any) -> Any:
    """Lemma 4.1 holds for every m and any positive kernel, with r_h the ratio of its two values (H = 3)."""
    return _kernel_response(first, own, c, level, m) == pole_sum(c, [a / b for a, b in zip(first, own)], m)


@entry(
    "lemma-4.1-kernel-unscaled",
    source=ours("Lemma 4.1"),
    formula=r"R(m) = \sum_h \frac{c_h r_h}{m + r_h}, \quad r_h = k_h(q + u, q)",
    neighbour_of="lemma-4.1-kernel",
)
@claim(**_kernel_spaces(1))
def unscaled_kernel(first: Vector, own: Vector, c: Vector, level: Vector, m: Any) -> Any:
    """r_h is the kernel's value at q + u alone."""
    return _kernel_response(first, own, c, level, m) == pole_sum(c, first, m)
