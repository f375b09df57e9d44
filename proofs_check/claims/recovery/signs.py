"""Recovery: membership queries

The oracle tells only whether F(X) > 0. The paper states that this determines the W_h, and the v_h up to one
positive factor. The route, by stretching a probe until its output changes sign, is ours.
"""

from fractions import Fraction
from itertools import product
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from exactattn.recovery.signs import normalised, recover_from_signs
from proofs_check import assume, claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.recovery._shared import PAPER, POSITIVE, REAL, logit, ours, probe, response, value

SOURCE, BESIDE = f"{PAPER}, membership queries", ours("membership queries")
_VECTOR = spaces.vectors(2, REAL)
_TWO_HEADS = spaces.attention(dim=1, heads=2, entries=spaces.integers(-2, 2))


def _scaled(model: Attention, factors: Any) -> Attention:
    return Attention([(head.W, ea.scale(c, head.v)) for head, c in zip(model.heads, factors)], model.base)


def _value_sum(model: Attention) -> list[Any]:
    return [sum(column) for column in zip(*(head.v for head in model.heads))]


@entry(
    "membership-stretch",
    source=BESIDE,
    formula=r"F([\lambda q + u/\lambda, \lambda q \times m]) = \lambda\, q^\top \Sigma v + R(m)/\lambda",
    expected="proved",
)
@claim(model=spaces.attention(dim=2, heads=2, entries=REAL), u=_VECTOR, q=_VECTOR, t=POSITIVE)
def stretch(model: Attention, u: Any, q: Any, t: Any) -> Any:
    """For all two-head models of dimension 2 and m ≤ 2, stretching q by λ = t and u by 1/λ keeps a probe's
    logits, so its output changes sign at λ² = −R(m)/qᵀΣv."""
    short, long, alone = ea.scale(1 / t, u), ea.scale(t, q), value(q, _value_sum(model))
    return all(model(probe(short, long, m)) == t * alone + response(model, u, q, m) / t for m in (1, 2))


@entry(
    "membership-stretch-with-bias",
    source=BESIDE,
    formula=r"b \ne 0: \quad F([\lambda q + u/\lambda, \lambda q]) = \lambda\, q v + R(1)/\lambda",
    neighbour_of="membership-stretch",
)
@claim(b=spaces.integers(0, 2), t=spaces.integers(1, 3))
def stretch_with_bias(b: int, t: int) -> Any:
    """The same holds for a head with a query bias."""
    model = Attention([([[1]], [1], [b])])
    return model(probe([1 / t], [t], 1)) == t + response(model, [1], [1], 1) / t


@entry(
    "membership-common-factor",
    source=SOURCE,
    formula=r"F_{(W_h,\, c v_h)} = c\, F_{(W_h,\, v_h)}",
    expected="proved",
)
@claim(model=spaces.attention(dim=2, heads=2, entries=REAL), X=spaces.tokens(2, 3, REAL), c=POSITIVE)
def common_factor(model: Attention, X: Any, c: Any) -> Any:
    """Multiplying every v_h by c > 0 multiplies the output by c, so no sign reveals c."""
    return _scaled(model, [c, c])(X) == c * model(X)


@entry(
    "membership-factor-for-each-head",
    source=BESIDE,
    formula=r"c_h > 0: \quad F_{(W_h,\, c_h v_h)}(X) > 0 \iff F_{(W_h,\, v_h)}(X) > 0",
    neighbour_of="membership-common-factor",
)
@claim(model=_TWO_HEADS, X=spaces.tokens(1, 1, spaces.integers(-1, 1)), c=spaces.integers(1, 2))
def factor_for_each_head(model: Attention, X: Any, c: int) -> Any:
    """Each v_h may have a positive factor of its own without changing any sign."""
    return (_scaled(model, [1, c])(X) > 0) == (model(X) > 0)


def _crosses(model: Attention, u: Any, q: Any, m: int) -> Any:
    assume(value(u, _value_sum(model)) < 0 < value(q, _value_sum(model)))
    return response(model, u, q, m) < 0


def _is_short(model: Attention, u: Any, q: Any) -> Any:
    terms = [(abs(value(u, head.v)), abs(logit(u, head.W, q))) for head in model.heads]
    drift = sum(c * s for c, s in terms)
    return all(s <= 1 for _, s in terms) and 2 * drift < abs(value(u, _value_sum(model)))


# Where the values nearly cancel, a long u gives R(m) the wrong sign.
_VALUES = [(1, 0), (1, 1), (2, -1), (-1, 2), (10, -9), (-9, 10)]
_CANCELLING = spaces.choice(
    [Attention([([[V]], [v]), ([[W]], [w])]) for V, W in product(range(-2, 3), repeat=2) for v, w in _VALUES]
)


@entry(
    "membership-short-direction",
    source=BESIDE,
    formula=r"u^\top \Sigma v < 0,\ \sum_h |c_h|\,|s_h| < \tfrac{1}{2} |u^\top \Sigma v|,\ |s_h| \le 1"
    r" \implies R(m) < 0",
    expected="exhausted",
    deep={"m": spaces.integers(1, 4)},
)
@claim(
    model=_CANCELLING, u=spaces.choice([Fraction(-1, 2**k) for k in (0, 1, 2, 4, 8)]), m=spaces.integers(1, 2)
)
def short_direction(model: Attention, u: Any, m: int) -> Any:
    """With s_h = uᵀW_h q and c_h = uᵀv_h, R(m) has the sign of uᵀΣv once u is short enough. So halving u
    gives every probe a sign change to bisect."""
    assume(_is_short(model, [u], [1]))
    return _crosses(model, [u], [1], m)


@entry(
    "membership-any-direction",
    source=BESIDE,
    formula=r"u^\top \Sigma v < 0 < q^\top \Sigma v \implies R(1) < 0",
    neighbour_of="membership-short-direction",
)
@claim(model=_TWO_HEADS)
def any_direction(model: Attention) -> Any:
    """R(1) has the sign of uᵀΣv at u = −1 and q = 1, however large the logits are."""
    return _crosses(model, [-1], [1], 1)


def _recovered(hidden: Attention, tolerance: Fraction) -> tuple[Any, int]:
    """The result, through a plain function that gives only truth values, and the count kept outside it."""
    values = hidden.oracle(5)
    result = recover_from_signs(
        lambda X: values(X) > 0, hidden.dim, len(hidden.heads), tolerance=tolerance, progress=False
    )
    return result, values.queries


@entry(
    "membership",
    source=f"{SOURCE}; the route is ours",
    formula=r"\|\hat W_h - W_h\|_\infty \le \varepsilon,\ \|\hat v_h - v_h / \|\Sigma v\|_\infty\|_\infty"
    r" \le \varepsilon \text{ in } O(H d^2 \log(1/\varepsilon)) \text{ queries}",
    expected="exhausted",
    deep={"size": spaces.choice([(1, 1), (2, 2), (3, 2), (2, 3)]), "seed": spaces.integers(0, 4)},
)
@claim(size=spaces.choice([(1, 1), (2, 2)]), seed=spaces.choice([0]))
def membership(size: tuple[int, int], seed: int) -> Any:
    """Signs alone give a random model's W_h, and its v_h up to a common positive factor, to within 2⁻⁴⁰ and
    to within 2⁻⁸⁰. Each further bit costs about one query for each of the 4Hd² − 2H + d − 1 bisections,
    and for the four that confirm the result when d = 1."""
    (d, H), hidden = size, Attention.random(*size, seed)
    assume(any(_value_sum(hidden)))
    counts = []
    for tolerance in (Fraction(1, 2**40), Fraction(1, 2**80)):
        result, queries = _recovered(hidden, tolerance)
        within = ea.parameter_distance(result.model, normalised(hidden)) <= result.error <= tolerance
        if not (within and result.guarantee == "enclosed" and result.queries == queries):
            return False
        counts.append(queries)
    return counts[1] - counts[0] <= 44 * (4 * H * d * d - 2 * H + d - 1 + 4 * (d == 1))


@entry(
    "membership-exact-values",
    source=BESIDE,
    formula=r"\|\hat v - v\|_\infty \le \varepsilon",
    neighbour_of="membership",
    certificate=lambda v: certificate(
        "attention(b, [[x], [y]]) == v * attention(a, [[x], [y]])",
        "v > 1",
        symbols=["x", "y"],
        a=Attention([([[1]], [1])]),
        b=Attention([([[1]], [v])]),
        v=v,
    ),
)
@claim(v=spaces.integers(1, 3))
def exact_values(v: int) -> Any:
    """Signs give the v_h themselves."""
    hidden, tolerance = Attention([([[1]], [v])]), Fraction(1, 1000)
    return ea.parameter_distance(_recovered(hidden, tolerance)[0].model, hidden) <= tolerance
