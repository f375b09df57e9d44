"""From a layer's four projections to heads."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import MAX_DIM, whole
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.models.head import LowRank
from exactattn.numbers import from_fmpq_mat, matrix, to_fmpq, to_fmpq_mat, vector
from exactattn.numbers.integer_form import IntegerForm


class Linear(NamedTuple):
    """x ↦ weight · x + bias."""

    weight: NDArray[np.floating]
    bias: NDArray[np.floating] | None

    @classmethod
    def of(cls, weight: Any, bias: Any) -> Linear:
        """From float64 tensors."""
        return cls(weight.detach().numpy(), None if bias is None else bias.detach().numpy())

    def thirds(self) -> list[Linear]:
        """The query, key and value maps, which a fused projection stacks in that order."""
        if self.weight.ndim != 2 or len(self.weight) != 3 * self.weight.shape[1]:
            raise InputError(f"the fused projection has shape {self.weight.shape}, which is not 3d×d")
        if self.bias is not None and self.bias.shape != (len(self.weight),):
            raise InputError(f"the fused bias has shape {self.bias.shape}, not ({len(self.weight)},)")
        biases = [None] * 3 if self.bias is None else np.split(self.bias, 3)
        return [Linear(weight, bias) for weight, bias in zip(np.split(self.weight, 3), biases)]


@dataclass(frozen=True)
class Projections:
    """One self-attention layer. Logits are multiplied by `scale`, the binary64 number that it uses."""

    query: Linear
    key: Linear
    value: Linear
    output: Linear
    heads: int
    scale: float

    def __post_init__(self) -> None:
        if self.query.weight.ndim != 2:
            raise InputError(f"the query weight has shape {self.query.weight.shape}, and is not a matrix")
        inner, dim = self.query.weight.shape
        whole(dim, "the dimension", least=1, most=MAX_DIM)
        if not inner or inner % self.heads:
            raise InputError(f"{self.heads} heads cannot share the {inner} rows of the query weight")
        for name in ("query", "key", "value", "output"):
            weight, bias = getattr(self, name)
            shape = (dim, inner) if name == "output" else (inner, dim)
            if weight.shape != shape:
                raise InputError(f"the {name} weight has shape {weight.shape}, not {shape}")
            if bias is not None and bias.shape != shape[:1]:
                raise InputError(f"the {name} bias has shape {bias.shape}, not {shape[:1]}")
            if not all(np.isfinite(part).all() for part in (weight, bias) if part is not None):
                raise InputError(f"the {name} projection holds a value that is not finite")

    def attention(self, readout: Any) -> Attention:
        """The layer's last output token times the read-out w, in exact arithmetic.

        W_h = scale·K_hᵀQ_h, b_h = scale·K_hᵀ(query bias)_h and v_h = V_hᵀO_hᵀw. The key bias adds the same
        to every logit and so cancels; the value and output biases add a constant.
        """
        inner, dim = self.query.weight.shape
        w = read_readout(readout, dim)
        mixed = _apply(self.output.weight.T, w)
        constant = sum(
            _apply(bias[None], row)[0]
            for bias, row in ((self.value.bias, mixed), (self.output.bias, w))
            if bias is not None
        )
        width, heads = inner // self.heads, []
        for start in range(0, inner, width):
            rows = slice(start, start + width)
            left = from_fmpq_mat(
                to_fmpq_mat(matrix(self.key.weight[rows].T, "key")) * to_fmpq(Fraction(self.scale))
            )
            b = None if self.query.bias is None else _apply(left, vector(self.query.bias[rows], "query bias"))
            heads.append(
                (
                    LowRank(left, matrix(self.query.weight[rows], "query")),
                    _apply(self.value.weight[rows].T, mixed[rows]),
                    b,
                )
            )
        return Attention(heads, constant=constant, dim=dim)


def _apply(rows: Any, column: tuple[Fraction, ...]) -> tuple[Fraction, ...]:
    product = IntegerForm.of(matrix(rows, "a weight")).times(IntegerForm.column(column))
    return tuple(row[0] for row in from_fmpq_mat(product.rational()))


def read_readout(readout: Any, dim: int) -> tuple[Fraction, ...]:
    if not hasattr(readout, "__len__") or getattr(readout, "ndim", None) == 0:
        index = whole(readout, "readout (a coordinate, or a vector)")
        if index >= dim:
            raise InputError(f"readout is {index}, but the output has coordinates 0 to {dim - 1}")
        return tuple(Fraction(i == index) for i in range(dim))
    weights = vector(readout, "readout")
    if len(weights) != dim:
        raise InputError(f"readout has {len(weights)} entries, but the output has {dim}")
    return weights
