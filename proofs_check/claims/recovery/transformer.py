"""Recovery: the one-layer ReLU Transformer

T(X) = wᵀReLU(y(X)) has no biases. Reading its heads off the odd part is the paper's; the route from there to
an equivalent Transformer, and the hypotheses in the form checked here, are ours.
"""

import random
from typing import Any

import exactattn as ea
from exactattn.models.transformer import Transformer
from exactattn.recovery.transformer import recover_transformer
from proofs_check import assume, claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import PAPER, REAL, SIGNS, ours, value

SOURCE, BESIDE = f"{PAPER}, Theorem 5.3", ours("Theorem 5.3")
_SQUARE = spaces.matrices(2, 2, REAL)


def _negated(X: Any) -> list[Any]:
    return [[-entry for entry in token] for token in X]


@entry(
    "theorem-5.3-negation",
    source=SOURCE,
    formula=r"y(-X) = -y(X), \quad w^\top y(X) = F_{(W_h,\, V_h w)}(X)",
    expected="proved",
)
@claim(W1=_SQUARE, V1=_SQUARE, W2=_SQUARE, V2=_SQUARE, w=spaces.vectors(2, REAL), X=spaces.tokens(2, 2, REAL))
def negation(W1: Any, V1: Any, W2: Any, V2: Any, w: Any, X: Any) -> Any:
    """For all Transformers with two heads and two units in dimension 2, negating both tokens negates what
    the units receive, and wᵀy is attention with the values V_h w."""
    model = Transformer([(W1, V1), (W2, V2)], w)
    y = model.hidden(X)
    negates = all(a == -b for a, b in zip(model.hidden(_negated(X)), y))
    return negates and value(w, y) == model.odd_part()(X)


@entry(
    "theorem-5.3-relu",
    source=SOURCE,
    formula=r"w^\top \mathrm{ReLU}(y) - w^\top \mathrm{ReLU}(-y) = w^\top y",
    expected="proved",
)
@claim(w=spaces.vectors(3, REAL), y=spaces.vectors(3, REAL))
def relu_difference(w: Any, y: Any) -> Any:
    """For all w and y of three entries, the ReLU drops out of the difference."""
    return value(w, [ea.relu(x) for x in y]) - value(w, [ea.relu(-x) for x in y]) == value(w, y)


@entry(
    "theorem-5.3-hidden-bias",
    source=BESIDE,
    formula=r"\mathrm{ReLU}(y + b) - \mathrm{ReLU}(-y + b) = y",
    neighbour_of=["theorem-5.3-relu", "theorem-5.3-negation"],
)
@claim(y=SIGNS, b=SIGNS)
def hidden_bias(y: int, b: int) -> Any:
    """The ReLU also drops out when a hidden unit has a bias."""
    return ea.relu(y + b) - ea.relu(b - y) == y


@entry(
    "theorem-5.3",
    source=SOURCE,
    formula=r"T(X) - T(-X) = F_{(W_h,\, V_h w)}(X): \quad 2\,(4Hd^2 - 2H + 1) \text{ queries}",
    expected="exhausted",
    deep={"d": spaces.integers(1, 5), "H": spaces.integers(1, 4), "seed": spaces.integers(0, 4)},
)
@claim(d=spaces.integers(1, 3), H=spaces.integers(1, 2), seed=spaces.integers(0, 1))
def twice_the_queries(d: int, H: int, seed: int) -> Any:
    """The heads (W_h, V_h w) of a random Transformer with four units are recovered exactly from twice the
    queries of Algorithm 1, of the same length."""
    hidden = Transformer.random(d, H, 4, seed)
    odd, oracle = hidden.odd_part(), hidden.oracle()
    assume(len(odd.canonical().heads) == H)
    result = recover_transformer(
        lambda X: oracle(X), d, H, heads_only=True, seed=seed, confirm=0, progress=False
    )
    cost = 2 * (4 * H * d * d - 2 * H + 1), 2 * H + 1
    return (
        result.model == odd
        and (oracle.queries, oracle.max_length) == (result.queries, result.max_length) == cost
    )


def _one_unit(w: Any) -> Transformer:
    return Transformer([([[1]], [[w]])], [w])


@entry(
    "theorem-5.3-odd-part-suffices",
    source=BESIDE,
    formula=r"T(X) - T(-X) = T'(X) - T'(-X) \text{ for all } X \implies T = T'",
    neighbour_of="theorem-5.3",
)
@claim(w=SIGNS, X=spaces.tokens(1, 1, SIGNS))
def odd_part_suffices(w: int, X: Any) -> Any:
    """The odd part determines the Transformer."""
    a, b = _one_unit(1), _one_unit(w)
    assume(a.odd_part() == b.odd_part())
    return a(X) == b(X)


def _meets_hypotheses(model: Transformer) -> bool:
    columns = [
        [sum(head.V[i][k] for head in model.heads) for i in range(model.dim)] for k in range(model.units)
    ]
    lines = {tuple(x / next(filter(None, column)) for x in column) for column in columns if any(column)}
    canonical = len(model.odd_part().canonical().heads) == len(model.heads)
    return canonical and all(model.w) and len(lines) == model.units


def _with_first_unit_negated(model: Transformer) -> Transformer:
    heads = [(head.W, [[-row[0], *row[1:]] for row in head.V]) for head in model.heads]
    return Transformer(heads, [-model.w[0], *model.w[1:]])


@entry(
    "theorem-5.3-equivalent",
    source=f"{SOURCE}; the route is ours",
    formula=r"w_k \ne 0,\ V_h w \ne 0,\ \textstyle\sum_h V_h \text{ has no zero or parallel columns}"
    r" \implies \hat T = T",
    expected="exhausted",
    deep={"seed": spaces.integers(0, 49)},
)
@claim(size=spaces.choice([(2, 1, 3), (3, 2, 4)]), seed=spaces.integers(0, 2))
def equivalent(size: tuple[int, int, int], seed: int) -> Any:
    """Under these hypotheses, queries alone give a Transformer with the hidden one's outputs on fresh inputs,
    and its parameters up to symmetry. Negating one unit and its w_k keeps the odd part, but gives another
    function, which `equivalent` rejects. The sizes are (d, H, units)."""
    hidden = Transformer.random(*size, seed)
    assume(_meets_hypotheses(hidden))
    result = recover_transformer(lambda X: hidden(X), *size, seed=seed, progress=False)
    found, other, draws = result.model, _with_first_unit_negated(hidden), random.Random(seed)
    inputs = [[[draws.randint(-3, 3) for _ in range(hidden.dim)] for _ in range(n)] for n in (1, 2, 3, 4) * 2]
    return (
        result.guarantee == "exact"
        and all(found(X) == hidden(X) for X in inputs)
        and any(found(X) != other(X) for X in inputs)
        and found.equivalent(hidden)
        and not found.equivalent(other)
    )


def _with_silent_units(c: Any) -> Transformer:
    """ReLU(y) + ReLU(−y) = |y|, where y is c times the difference of two heads' averages."""
    return Transformer([([[0]], [[1, c, -c]]), ([[1]], [[1, -c, c]])], [1, 1, 1])


@entry(
    "theorem-5.3-single-tokens-show-every-unit",
    source=BESIDE,
    formula=r"\text{equal odd parts and } T([x]) = T'([x]) \text{ for all } x \implies T = T'",
    neighbour_of="theorem-5.3-equivalent",
)
@claim(c=SIGNS, X=spaces.tokens(1, 2, SIGNS))
def single_tokens_show_every_unit(c: int, X: Any) -> Any:
    """Transformers with the same odd part and the same outputs on single tokens are the same, even if
    Σ_h V_h has zero columns."""
    a, b = _with_silent_units(0), _with_silent_units(c)
    assume(a.odd_part() == b.odd_part() and all(a([[x]]) == b([[x]]) for x in (-1, 1)))
    return a(X) == b(X)


def _flipped(V: Any, w: Any) -> tuple[Transformer, Transformer]:
    return Transformer([([[1]], V)], w), Transformer([([[1]], _negated(V))], w)


@entry(
    "theorem-5.3-sign-symmetry",
    source=BESIDE,
    formula=r"w^\top y = 0 \implies w^\top \mathrm{ReLU}(-y) = w^\top \mathrm{ReLU}(y)",
    expected="exhausted",
)
@claim(
    V=spaces.matrices(1, 3, spaces.integers(-2, 2)),
    w=spaces.choice([(1, 1, 1), (1, 2, -1)]),
    X=spaces.tokens(1, 2, SIGNS),
)
def sign_symmetry(V: Any, w: Any, X: Any) -> Any:
    """Units may all change sign together if their weighted columns add up to zero. So only an equivalent
    Transformer can be recovered, not the hidden one's own signs."""
    assume(value(V[0], w) == 0)
    a, b = _flipped(V, w)
    return a(X) == b(X) and a.equivalent(b)


@entry(
    "theorem-5.3-free-signs",
    source=BESIDE,
    formula=r"w^\top \mathrm{ReLU}(-y) = w^\top \mathrm{ReLU}(y)",
    neighbour_of="theorem-5.3-sign-symmetry",
)
@claim(V=spaces.matrices(1, 1, SIGNS), X=spaces.tokens(1, 1, SIGNS))
def free_signs(V: Any, X: Any) -> Any:
    """Any unit may change sign, since that leaves its kink where it is."""
    a, b = _flipped(V, [1])
    return a(X) == b(X)
