"""Recovery: the model and its canonical form

Symbols are evaluated by the definition of attention, and rationals by a faster evaluator. The first claim
holds the two together, so that proofs and exhaustive checks speak of one function.
"""

from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import claim, spaces
from proofs_check.certificates import separating_certificate
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import (
    PAPER,
    REAL,
    SIGNS,
    Matrix,
    distinct,
    logit,
    ours,
    reals,
    value,
)

_MATRIX, _VECTOR = spaces.matrices(2, 2, REAL), reals(2)
_INPUTS = [[[3]], [[2], [1]], [[1], [1], [-2]], [[2], [-1], [3], [1]]]
_MODELS = spaces.choice([Attention.random(2, 2, seed, base=base) for base in ("e", 2) for seed in (0, 1)])
_SHORT_INPUTS = spaces.tokens(2, range(1, 4), spaces.choice([1, -2]))


def _by_definition(model: Attention, X: Matrix, query: int) -> Any:
    return sum(
        value(ea.softmax([logit(x, h.W, X[query]) for x in X], base=model.base), [value(x, h.v) for x in X])
        for h in model.heads
    )


@entry(
    "attention-definition",
    source=f"{PAPER}, the model",
    formula=r"F(X) = \sum_h \sum_i \mathrm{softmax}_i(x_i^\top W_h x_N)\, x_i^\top v_h",
    expected="exhausted",
    deep={"X": spaces.tokens(2, range(1, 4), spaces.integers(-1, 2))},
)
@claim(model=_MODELS, X=_SHORT_INPUTS)
def definition(model: Attention, X: Matrix) -> Any:
    """The fast evaluator and `attend` give the softmax-weighted sum, whose query is the last token."""
    attended = sum(
        ea.attend([h.W @ X[-1]], X, (X @ h.v)[:, None], base=model.base)[0, 0] for h in model.heads
    )
    return all([model(X) == _by_definition(model, X, -1), attended == model(X)])


@entry(
    "attention-definition-first-query",
    source=ours("the model"),
    formula=r"F(X) = \sum_h \sum_i \mathrm{softmax}_i(x_i^\top W_h x_1)\, x_i^\top v_h",
    neighbour_of="attention-definition",
)
@claim(model=_MODELS, X=_SHORT_INPUTS)
def first_query(model: Attention, X: Matrix) -> Any:
    """The first token may serve as the query instead."""
    return model(X) == _by_definition(model, X, 0)


@entry(
    "canonical-form",
    source=f"{PAPER}, the canonical form",
    formula=r"F_{(W,v),(U,0),(V,z),(W,w)} = F_{(V,z),(W,v+w)}",
    expected="proved",
)
@claim(W=_MATRIX, U=_MATRIX, V=_MATRIX, v=_VECTOR, w=_VECTOR, z=_VECTOR, X=spaces.tokens(2, 3, REAL))
def three_steps(W: Any, U: Any, V: Any, v: Any, w: Any, z: Any, X: Matrix) -> Any:
    """Merging heads with equal W, dropping a head whose v is zero, and reordering keep the function
    (d = 2, three tokens)."""
    return Attention([(W, v), (U, [0, 0]), (V, z), (W, w)])(X) == Attention([(V, z), (W, ea.add(v, w))])(X)


@entry(
    "canonical-form-grid",
    source=f"{PAPER}, the canonical form",
    formula=r"F_{\mathrm{canonical}(a)} = F_a",
    expected="exhausted",
    deep={"model": spaces.attention(1, 3)},
)
@claim(model=spaces.attention(1, 3, SIGNS))
def computed_form(model: Attention) -> Any:
    """The canonical form that the library computes has distinct W and no zero v, and gives the model's
    outputs on one input of each length from one to four."""
    form = model.canonical()
    is_reduced = distinct([head.W for head in form.heads]) and all(any(head.v) for head in form.heads)
    return is_reduced and all(form(X) == model(X) for X in _INPUTS)


def _without_repeats(model: Attention) -> Attention:
    return Attention(list({head.W: head for head in model.heads}.values()), dim=model.dim)


def _without_uniform_heads(model: Attention) -> Attention:
    return Attention([head for head in model.heads if any(map(any, head.W))], dim=model.dim)


@entry(
    "canonical-form-keep-one",
    source=ours("the canonical form"),
    formula=r"F_{(W,v),(W,w)} = F_{(W,w)}",
    neighbour_of=["canonical-form", "canonical-form-grid"],
    certificate=lambda model: separating_certificate(model, _without_repeats(model)),
)
@claim(model=spaces.attention(1, 2, SIGNS))
def keep_one(model: Attention) -> Any:
    """Of heads with equal W, it is enough to keep one."""
    return all(_without_repeats(model)(X) == model(X) for X in _INPUTS)


@entry(
    "canonical-form-zero-weights",
    source=ours("the canonical form"),
    formula=r"F_{(0,v),(W,w)} = F_{(W,w)}",
    neighbour_of=["canonical-form", "canonical-form-grid"],
)
@claim(model=spaces.attention(1, 2, SIGNS))
def zero_weights(model: Attention) -> Any:
    """A head whose W is zero may be dropped too."""
    return all(_without_uniform_heads(model)(X) == model(X) for X in _INPUTS)
