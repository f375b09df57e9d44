"""The learner's working model, in float64: its outputs, their derivatives, and their likely errors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactattn._watch import outside_claims
from exactattn.models.attention import Attention
from exactattn.models.head import LowRank
from exactattn.recovery.isolate.black_box import Array


@dataclass(frozen=True)
class Estimate:
    """W_h is left[h] @ right[h], or left[h] itself if `right` is None. Inputs are n × length × dim."""

    left: Array
    right: Array | None
    values: Array
    biases: Array
    constant: float

    @classmethod
    def empty(cls, dim: int, constant: float) -> Estimate:
        return cls(np.zeros((0, dim, dim)), None, np.zeros((0, dim)), np.zeros((0, dim)), constant)

    @cached_property
    def live(self) -> Array:
        """Which heads have logits; the rest, at most one, average the tokens."""
        return np.asarray(self.left.any(axis=(1, 2)) | self.biases.any(axis=1))

    def normals(self, queries: Array) -> Array:
        """W_h q + b_h, as n × heads × dim."""
        inner = queries.T if self.right is None else self.right @ queries.T
        return np.asarray((self.left @ inner).transpose(2, 0, 1) + self.biases)

    def _attend(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Logits, weights and values, each n × heads × length."""
        logits = self.normals(inputs[:, -1]) @ inputs.mT
        terms = np.exp(logits - logits.max(axis=2, keepdims=True))
        return logits, terms / terms.sum(axis=2, keepdims=True), self.values @ inputs.mT

    def __call__(self, inputs: Array) -> Array:
        _, weights, values = self._attend(inputs)
        return np.asarray((weights * values).sum(axis=(1, 2)) + self.constant)

    def gradients(self, inputs: Array) -> tuple[Array, Array]:
        """∂F/∂b_h and ∂F/∂v_h, each n × heads × dim. ∂F/∂W_h is the former times qᵀ."""
        _, weights, values = self._attend(inputs)
        centred = values - (weights * values).sum(axis=2, keepdims=True)
        return (weights * centred) @ inputs, weights @ inputs

    def wobble(self, inputs: Array, relative: float) -> Array:
        """About how far each output moves if every parameter moves by this share of its typical size."""
        root = math.sqrt(inputs.shape[2])
        lengths = np.linalg.norm(inputs, axis=2)
        longest = lengths.max(axis=1, keepdims=True) / root
        # `right` has orthonormal rows, so `left` has the norm of W.
        normals = lengths[:, -1:] / root * np.linalg.norm(self.left, axis=(1, 2))
        shift = relative * longest * (normals + np.linalg.norm(self.biases, axis=1))
        logits = np.sort(self._attend(inputs)[0], axis=2)
        lead = logits[..., -1] - logits[..., -2]
        swing = np.minimum(1, shift * np.exp(-np.maximum(lead - shift, 0)))
        moves = longest * np.linalg.norm(self.values, axis=1) * (relative + swing)
        return np.asarray(moves.sum(axis=1) + relative * abs(self.constant))

    @outside_claims()
    def exact(self) -> Attention:
        """The same numbers, as a model in canonical form."""
        weights = self.left if self.right is None else map(LowRank, self.left, self.right)
        heads = list(zip(weights, self.values, self.biases))
        return Attention(heads, constant=self.constant, dim=self.values.shape[1]).canonical()
