"""The attention weights of the library's other models, in the form that `head_entropy` reads."""

from __future__ import annotations

from typing import Any

from exactattn._limits import describe, whole
from exactattn.arrays import Array, inner, softmax
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.models.transformer import Transformer
from exactattn.numbers import scalar_rows

MAX_ROWS = 256  # exact weights share a denominator with a term for each key, so the work is cubic


def attention_rows(model: Attention | Transformer, tokens: Any) -> tuple[tuple[Array, ...], ...]:
    """Each head's exact causal attention: row i holds softmax_j(x_jᵀ(W x_i + b)) over j ≤ i.

    The last row is the one that the model's output uses.

    >>> attention_rows(Attention([([[1]], [1])], base=2), [[2], [1]])
    (((1,), (Fraction(2, 3), Fraction(1, 3))),)
    """
    if not isinstance(model, Attention | Transformer):
        raise InputError(f"model must be an Attention or a Transformer, not {describe(model)}")
    xs = scalar_rows(tokens, "tokens")
    whole(len(xs), "the number of tokens", most=MAX_ROWS)
    if len(xs[0]) != model.dim:
        raise InputError(f"the tokens have {len(xs[0])} entries, but the model has dimension {model.dim}")

    def row(head: Any, i: int) -> Array:
        biases = getattr(head, "b", [0] * model.dim)
        query = [inner(weights, xs[i]) + bias for weights, bias in zip(head.W, biases)]
        return softmax([inner(x, query) for x in xs[: i + 1]], base=model.base)

    return tuple(tuple(row(head, i) for i in range(len(xs))) for head in model.heads)
