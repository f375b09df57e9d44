"""Recovery: the decoder

2H samples of R(m) = Σ c_h r_h / (m + r_h) determine it as P/Q, with Q monic of degree H and deg P < H. The
roots of Q are the −r_h, and the residues are the c_h r_h.
"""

import math
from fractions import Fraction
from itertools import combinations
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from exactattn.numbers import to_fmpq, to_fraction
from exactattn.recovery.interpolate.rational_decoder import RationalArithmetic
from proofs_check import assume, claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    PAPER,
    POSITIVE,
    Vector,
    determinant,
    distinct,
    ours,
    pole_sum,
    reals,
    response,
)

_MOST_HEADS = 4


def _system(c: Vector, r: Vector) -> list[list[Any]]:
    """The matrix of P(m) − R(m)(Q(m) − m^H) = R(m)·m^H, in the coefficients of P and then of Q, rising."""
    powers = [[m**j for j in range(len(r))] for m in range(1, 2 * len(r) + 1)]
    return [row + [-pole_sum(c, r, m) * power for power in row] for m, row in enumerate(powers, 1)]


def _cleared_rows(c: Vector, r: Vector) -> list[list[Any]]:
    """The system with row m multiplied by Π(m + r_h), which leaves polynomials."""
    rows = []
    for m in range(1, 2 * len(r) + 1):
        others = [math.prod(m + r_g for g, r_g in enumerate(r) if g != h) for h in range(len(r))]
        Q, P = others[0] * (m + r[0]), sum(c_h * r_h * rest for c_h, r_h, rest in zip(c, r, others))
        rows.append([factor * m**j for factor in (Q, -P) for j in range(len(r))])
    return rows


def _has_determinant(c: Vector, r: Vector, cleared: Any) -> Any:
    """Whether the system's determinant times Π(m + r_h) is `cleared`."""
    rows, system = ea.array(_cleared_rows(c, r)), ea.array(_system(c, r))
    # A row holds values at m. Passing to coefficients divides the determinant by V's, and leaves few terms.
    V = ea.array([[m**j for j in range(len(rows))] for m in range(1, len(rows) + 1)])
    return all([rows == rows[:, :1] * system, ea.det(V) * determinant(ea.inverse(V) @ rows) == cleared])


def _shape(c: Vector, r: Vector) -> Any:
    return math.prod([*c, *r, *((a - b) ** 2 for a, b in combinations(r, 2))])


def _constant(heads: int) -> int:
    """K_H = (−1)^(H(H−1)/2) · 1!·2!⋯(2H−1)!."""
    return int((-1) ** math.comb(heads, 2) * math.prod(map(math.factorial, range(2 * heads))))


@entry(
    "lemma-4.2",
    source=f"{PAPER}, Lemma 4.2; the determinant and its constant are ours",
    formula=r"\det = (-1)^{H(H-1)/2} \prod_{k<2H} k! \cdot "
    r"\frac{\prod_h c_h r_h \prod_{h<g} (r_h - r_g)^2}{\prod_{m,h} (m + r_h)}",
    expected="proved",
    # The verifier expands in pure Python, so the certificate stops at H = 2.
)
@claim(c=reals(_MOST_HEADS), r=spaces.vectors(_MOST_HEADS, POSITIVE))
def interpolation_determinant(c: Vector, r: Vector) -> Any:
    """For H = 1, …, 4 the linear system that R(1), …, R(2H) impose on P/Q has this determinant. So it has
    one solution exactly when the r_h are distinct and no c_h is zero."""
    return all(
        _has_determinant(c[:H], r[:H], _constant(H) * _shape(c[:H], r[:H])) for H in range(1, len(r) + 1)
    )


@entry(
    "lemma-4.2-constant-one",
    source=ours("Lemma 4.2"),
    formula=r"\det = \frac{\prod_h c_h r_h \prod_{h<g} (r_h - r_g)^2}{\prod_{m,h} (m + r_h)}",
    neighbour_of="lemma-4.2",
)
@claim(c=reals(2), r=spaces.vectors(2, POSITIVE))
def constant_one(c: Vector, r: Vector) -> Any:
    """The constant in the determinant is 1 for two heads, as it is for one."""
    return _has_determinant(c, r, _shape(c, r))


_SMALL = {"c": spaces.vectors(2), "r": spaces.vectors(2, spaces.rationals(1, 3, 1))}


@entry(
    "lemma-4.2-equal-poles",
    source=ours("Lemma 4.2"),
    formula=r"c_h \ne 0 \Rightarrow \det \ne 0",
    neighbour_of="lemma-4.2",
)
@claim(**_SMALL)
def equal_poles(c: Vector, r: Vector) -> Any:
    """The system has one solution even if two r_h coincide."""
    assume(all(c_h != 0 for c_h in c))
    return determinant(_system(c, r)) != 0


@entry(
    "lemma-4.2-zero-value",
    source=ours("Lemma 4.2"),
    formula=r"r_h \ne r_g \Rightarrow \det \ne 0",
    neighbour_of="lemma-4.2",
)
@claim(**_SMALL)
def zero_value(c: Vector, r: Vector) -> Any:
    """The system has one solution even if some c_h is zero."""
    assume(distinct(r) and any(c_h != 0 for c_h in c))
    return determinant(_system(c, r)) != 0


def _line_model(logits: Vector, values: Vector) -> Attention:
    """At u = q = 1 its ratios are 2^logit."""
    return Attention([([[s]], [c]) for s, c in zip(logits, values)], base=2)


def _outputs(model: Attention, samples: int) -> list[Fraction]:
    return [response(model, [1], [1], m) for m in range(1, samples + 1)]


def _logit_sets(reach: int) -> Any:
    logits = range(-reach, reach + 1)
    return spaces.choice([s for H in range(1, _MOST_HEADS + 1) for s in combinations(logits, H)])


@entry(
    "lemma-4.2-decoder",
    source=f"{PAPER}, Lemma 4.2",
    formula=r"R(1), \ldots, R(2H) \mapsto \{(u^\top W_h q,\; u^\top v_h)\}",
    expected="exhausted",
    deep={"logits": _logit_sets(4)},
)
@claim(logits=_logit_sets(2), values=spaces.vectors(_MOST_HEADS, spaces.choice([1, -2])))
def decoder(logits: Vector, values: Vector) -> Any:
    """From 2H answers in base 2, the library's decoder returns every head's logit and value (H ≤ 4)."""
    answers = _outputs(_line_model(logits, values), 2 * len(logits))
    [found] = RationalArithmetic(Fraction(2)).decode([list(map(to_fmpq, answers))], to_fmpq(Fraction(0)))
    return sorted((to_fraction(p.logit), to_fraction(p.value)) for p in found) == sorted(zip(logits, values))


def _look_alikes(logits: Vector) -> tuple[Attention, Attention]:
    """Two models of H heads whose responses differ by a multiple of Π_{j<2H}(m − j) / Π_h(m + r_h)."""
    r, H = [Fraction(2) ** s for s in logits], len(logits) // 2
    c = [math.prod(j + x for j in range(1, 2 * H)) / (x * math.prod(y - x for y in r if y != x)) for x in r]
    return _line_model(logits[:H], c[:H]), _line_model(logits[H:], [-x for x in c[H:]])


@entry(
    "lemma-4.2-one-sample-fewer",
    source=ours("Lemma 4.2"),
    formula=r"R_a(m) = R_b(m) \text{ for } m < 2H \Rightarrow R_a = R_b",
    neighbour_of=["lemma-4.2", "lemma-4.2-decoder"],
)
@claim(logits=spaces.vectors(4, spaces.integers(0, 3)))
def one_sample_fewer(logits: Vector) -> Any:
    """2H − 1 samples determine the response of H heads with distinct poles and non-zero values."""
    assume(distinct(logits))
    first, second = (_outputs(model, len(logits)) for model in _look_alikes(logits))
    return first[:-1] != second[:-1] or first[-1] == second[-1]
