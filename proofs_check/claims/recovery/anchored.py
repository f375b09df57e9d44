"""Recovery: the anchored schedule

Ours, not the paper's. All directions lie beside one anchor, so no pole needs matching. The first column takes
2H samples a direction; elsewhere the values c_h are known, and H samples fix the H poles.
"""

import math
from itertools import combinations, permutations
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import assume, claim, spaces
from proofs_check.certificates import transcript_certificate
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    POSITIVE,
    Run,
    Vector,
    determinant,
    pole_sum,
    reals,
    recorded_run,
)

_SIZES = {"d": spaces.integers(1, 4), "H": spaces.integers(1, 4)}
_DEEP = {"d": spaces.integers(1, 8), "H": spaces.integers(1, 6)}
_MOST_HEADS = 4


def _run(d: int, H: int, precision: str | int = "exact") -> Run:
    return recorded_run(Attention.random(d, H), heads=H, method="anchored", precision=precision)


def _transcript(d: int, H: int, fact: str) -> Any:
    run = _run(d, H)
    return transcript_certificate(run.result, run.oracle.transcript, fact, d=d, H=H)


@entry(
    "anchored-count",
    source="ours",
    formula=r"H(d^2 + d) + 1 \text{ queries}",
    expected="exhausted",
    deep=_DEEP,
    certificate=lambda: _transcript(2, 2, "len(queries) == H * (d**2 + d) + 1"),
)
@claim(**_SIZES, precision=spaces.choice(["exact", 180]))
def count(d: int, H: int, precision: str | int) -> Any:
    """The anchored method asks H(d² + d) + 1 queries, all listed before any answer. It recovers a random
    model exactly from exact answers, and from 180 digits within a bound below 10⁻³⁰."""
    run = _run(d, H, precision)
    error = ea.parameter_distance(run.result.model, run.hidden)
    enclosed = (
        run.result.guarantee == "enclosed" and error <= run.result.error and run.result.error * 10**30 < 1
    )
    recovered = run.is_exact if precision == "exact" else enclosed
    return recovered and run.followed_plan and run.oracle.queries == H * (d * d + d) + 1


@entry(
    "anchored-count-parameters",
    source="ours",
    formula=r"H(d^2 + d) \text{ queries}",
    neighbour_of="anchored-count",
    certificate=lambda d, H: _transcript(d, H, "len(queries) > H * (d**2 + d)"),
)
@claim(**_SIZES)
def one_query_a_parameter(d: int, H: int) -> Any:
    """The anchored method asks no more queries than the model has parameters."""
    return _run(d, H).oracle.queries <= H * (d * d + d)


def _jacobian(c: Vector, r: Vector) -> Any:
    """∂R(m)/∂r_h for m = 1, …, H, by differentiating the response itself."""
    return ea.jacobian(lambda poles: [pole_sum(c, poles, m) for m in range(1, len(r) + 1)], r)


def _borchardt(c: Vector, r: Vector) -> bool:
    samples = range(1, len(r) + 1)
    gaps = math.prod((n - m) * (b - a) for (m, a), (n, b) in combinations(zip(samples, r), 2))
    cauchy = gaps / math.prod(m + r_h for m in samples for r_h in r)
    permanent = sum(1 / math.prod(m + r_h for m, r_h in zip(samples, order)) for order in permutations(r))
    jacobian = _jacobian(c, r)
    return bool(
        jacobian == tuple(tuple(c_h * m / (m + r_h) ** 2 for c_h, r_h in zip(c, r)) for m in samples)
        and determinant(ea.transpose(jacobian)) == math.prod([*samples, *c]) * cauchy * permanent
        and permanent > 0
    )


@entry(
    "anchored-jacobian",
    source="ours, by Borchardt's identity",
    formula=r"\det \frac{c_h m}{(m + r_h)^2} = H! \prod_h c_h \cdot "
    r"\frac{\prod_{h<g} (g - h)(r_g - r_h)}{\prod_{m,h} (m + r_h)} \cdot \mathrm{per} \frac{1}{m + r_h}",
    expected="proved",
)
@claim(c=reals(_MOST_HEADS), r=spaces.vectors(_MOST_HEADS, POSITIVE))
def jacobian(c: Vector, r: Vector) -> Any:
    """For H = 1, …, 4 the Jacobian of R(1), …, R(H) in the r_h has a Cauchy determinant times a positive
    permanent as its determinant. So it is non-singular if the r_h are distinct and no c_h is zero."""
    return all(_borchardt(c[:H], r[:H]) for H in range(1, len(r) + 1))


@entry(
    "anchored-jacobian-equal-poles",
    source="ours",
    formula=r"c_h \ne 0 \Rightarrow \det \frac{c_h m}{(m + r_h)^2} \ne 0",
    neighbour_of="anchored-jacobian",
)
@claim(c=spaces.vectors(2), r=spaces.vectors(2, spaces.rationals(1, 3, 1)))
def equal_poles(c: Vector, r: Vector) -> Any:
    """The Jacobian is non-singular even if two r_h coincide."""
    assume(all(c_h != 0 for c_h in c))
    return determinant(_jacobian(c, r)) != 0
