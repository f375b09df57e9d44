"""Attention as ordinary floating-point code computes it: every operation in one format."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn.arrays.bases import Base
from exactattn.errors import InputError
from exactattn.models.head import Head
from exactattn.oracles.formats import FLOAT_TYPES
from exactattn.oracles.tokens import Tokens


def float_array(entries: Any, dtype: Any) -> NDArray[Any]:
    """Rationals rounded to `dtype`, or an error if one is too large for it."""
    try:
        with np.errstate(over="raise"):
            return np.asarray(entries, dtype=dtype)
    except (OverflowError, FloatingPointError):
        raise InputError(f"an entry is too large for {np.dtype(dtype).name}") from None


def float_weights(head: Head) -> NDArray[np.float64]:
    """W with each exact entry rounded once."""
    if not head.factors:
        return float_array(head.W, np.float64)
    left, right = head._integer_factors
    numerators, denominator = left.times(right)
    try:
        return np.array([int(entry) / denominator for entry in numerators.entries()]).reshape(len(head.v), -1)
    except OverflowError:
        raise InputError("an entry is too large for float64") from None


class FloatEvaluator:
    """Keeps W q + b for the latest query token, since recovery asks one many times in a row."""

    def __init__(
        self, heads: Sequence[Head], dim: int, base: Base, constant: Fraction, precision: str
    ) -> None:
        self._dtype = dtype = FLOAT_TYPES[precision]
        self._factors = [
            [float_array(factor, dtype) for factor in head.factors or (head.W,)] for head in heads
        ]
        if len({tuple(factor.shape for factor in factors) for factors in self._factors}) == 1:
            self._factors = [[np.stack(alike) for alike in zip(*self._factors)]]  # all heads in one product
        self._biases = float_array([head.b for head in heads], dtype).reshape(-1, dim)
        self._values = float_array([head.v for head in heads], dtype).reshape(-1, dim)
        self._constant = float_array(constant, dtype)[()]
        self._log_base = dtype(1 if isinstance(base, str) else math.log(base))
        self._latest = b"", self._values

    def __call__(self, tokens: Tokens) -> Any:
        X = float_array(tokens, self._dtype)
        with np.errstate(all="ignore"):
            scores = X @ self._readers(X[-1]).T
            logits, values = scores[:, : len(self._values)], scores[:, len(self._values) :]
            weights = np.exp(logits - logits.max(axis=0))
            # Head by head, and not by BLAS, whose order of summation differs between processors.
            return (weights / weights.sum(axis=0) * values).sum(axis=0).sum() + self._constant

    def _readers(self, query: NDArray[Any]) -> NDArray[Any]:
        """The rows that give a token's logit in each head, then those that give its values."""
        key, readers = self._latest
        if key != query.tobytes():
            images = [self._biases[:0]]
            for factors in self._factors:
                image = query[:, None]
                for factor in reversed(factors):
                    image = factor @ image
                images.append(image.reshape(-1, len(query)))
            readers = np.concatenate([self._log_base * (np.concatenate(images) + self._biases), self._values])
            self._latest = query.tobytes(), readers
        return readers
