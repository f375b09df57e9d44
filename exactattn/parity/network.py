"""The causal one-layer network, and its exact evaluator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import describe, whole
from exactattn.arrays import Array, attend, inner, softmax
from exactattn.arrays.bases import Base, read_base
from exactattn.errors import InputError
from exactattn.numbers import Ball, enclose, matrix, relu, vector
from exactattn.parity.task import Task, check_task, read_bits

Table = NDArray[Any]  # of float64 or of exact rationals; either way the entries count as exact

_QUICK_DIGITS = 20


def token(position: int, bit: int) -> int:
    """The index, in a network's tables, of `bit` at `position` (counted from 1)."""
    return 2 * (position - 1) + bit


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Network:
    """f = Σ_r h_r ReLU(U_r·q + V_r·z), where z is the causal softmax average of the embeddings seen by q.

    A token is a bit at a position, with index 2(position − 1) + bit. The queries are the tokens after the
    n input positions, indexed from 0. Only products with the embeddings e and q are stored:

        scores[query, token] = qᵀAe      query_weights[query, r] = U_r·q
        readout[r] = h_r                 value_weights[token, r] = V_r·e

    Floats count at their binary value. With one input bit, weight 3/4 on it, and f = ReLU(mean bit):

    >>> net = Network([[1, 1, 0, 0]] * 2, [[0], [0]], [[0], [1], [0], [1]], [1], base=3)
    >>> net.attention("10"), net("10")
    (((Fraction(3, 4), Fraction(1, 4)),), (Fraction(3, 4),))
    """

    scores: Table
    query_weights: Table
    value_weights: Table
    readout: Table
    base: Base

    def __init__(
        self, scores: Any, query_weights: Any, value_weights: Any, readout: Any, *, base: Any = "e"
    ) -> None:
        vars(self).update(
            scores=_table(scores, "scores", 2),
            query_weights=_table(query_weights, "query_weights", 2),
            value_weights=_table(value_weights, "value_weights", 2),
            readout=_table(readout, "readout", 1),
            base=read_base(base),
        )
        queries, tokens = self.scores.shape
        if queries % 2 or tokens % 2 or tokens <= queries:
            raise InputError(
                f"scores is {queries}×{tokens}; for n bits and k steps it must be 2k×2(n + k), with n ≥ 1"
            )
        for name, rows in (("query_weights", queries), ("value_weights", tokens)):
            if (shape := getattr(self, name).shape) != (rows, self.neurons):
                raise InputError(
                    f"{name} is {shape[0]}×{shape[1]}, but scores and readout call for {rows}×{self.neurons}"
                )

    @property
    def steps(self) -> int:
        """The most answers that it can predict."""
        return len(self.scores) // 2

    @property
    def bits(self) -> int:
        return len(self.value_weights) // 2 - self.steps

    @property
    def neurons(self) -> int:
        return len(self.readout)

    def __call__(self, sequence: Any, *, digits: int | None = None) -> tuple[Any, ...]:
        """f at each position after the input: exact, or as balls computed with `digits` digits."""
        tokens = self._tokens(sequence)
        digits = None if digits is None else whole(digits, "digits", least=1)
        return tuple(self._output(tokens[:end], digits) for end in range(self.bits + 1, len(tokens) + 1))

    def attention(self, sequence: Any) -> tuple[Array, ...]:
        """The exact attention weights of each position after the input, over the positions up to itself."""
        tokens = self._tokens(sequence)
        return tuple(
            softmax(vector(self.scores[tokens[end - 1] - 2 * self.bits, tokens[:end]]), base=self.base)
            for end in range(self.bits + 1, len(tokens) + 1)
        )

    def generate(self, x: Any) -> tuple[int, ...]:
        """The network's own answers to the input `x`, each fed back to it: 1 where f > 0, exactly."""
        sequence = [*read_bits(x, "the input"), 0]
        if len(sequence) != self.bits + 1:
            raise InputError(f"the input has {len(sequence) - 1} bits, but the network reads {self.bits}")
        for _ in range(self.steps):
            sequence.append(int(self._is_positive(self._tokens(sequence))))
        return tuple(sequence[self.bits + 1 :])

    def _is_positive(self, tokens: Sequence[int]) -> bool:
        if self.base == "e":  # Sums of exponentials are slow, and only near-ties need them.
            ball = enclose(self._output(tokens, _QUICK_DIGITS))
            if ball.lower > 0 or ball.upper <= 0:
                return ball.lower > 0
        return bool(self._output(tokens, None) > 0)

    def _tokens(self, sequence: Any) -> list[int]:
        bits = read_bits(sequence, "the sequence")
        if not self.bits < len(bits) <= self.bits + self.steps:
            raise InputError(
                f"the sequence has {len(bits)} bits; this network reads {self.bits} input bits and then "
                f"from 1 to {self.steps} more, as Task.sequence gives them"
            )
        return [token(position, bit) for position, bit in enumerate(bits, start=1)]

    def _output(self, tokens: Sequence[int], digits: int | None) -> Any:
        """f at the last of `tokens`."""
        query = tokens[-1] - 2 * self.bits
        scores = vector(self.scores[query, tokens])
        # Digits count after the point here, as a score's absolute error is its weight's relative error.
        spare = int(max(map(abs, scores))).bit_length() // 3
        keys = [[score if digits is None else Ball(score, digits=digits + spare)] for score in scores]
        (mixed,) = attend([[1]], keys, self.value_weights[tokens], base=self.base)
        hidden = [relu(own + seen) for own, seen in zip(vector(self.query_weights[query]), mixed)]
        return inner(vector(self.readout), hidden)

    def _tables(self) -> tuple[Table, Table, Table, Table]:
        return self.scores, self.query_weights, self.value_weights, self.readout

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return self.base == other.base and all(map(np.array_equal, self._tables(), other._tables()))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Network, base=self.base), self._tables()  # the constructor makes them read-only

    def __repr__(self) -> str:
        return f"Network(bits={self.bits}, steps={self.steps}, neurons={self.neurons}, base={self.base})"


def check_network(network: Network) -> None:
    if not isinstance(network, Network):
        raise InputError(f"network must be a Network, not {describe(network)}")


def check_fit(network: Network, task: Task) -> None:
    """Refuse a network that cannot be run on the task."""
    check_network(network)
    check_task(task)
    if network.bits != task.bits:
        raise InputError(f"the network reads {network.bits} input bits, but the task has {task.bits}")
    if network.steps < task.steps:
        raise InputError(f"the task has {task.steps} steps, but the network has only {network.steps}")


def zeros(*shape: int) -> Table:
    """A table of exact zeros."""
    return np.full(shape, Fraction(0), dtype=object)


def _table(values: Any, name: str, axes: int) -> Table:
    floats = isinstance(values, np.ndarray) and values.dtype == np.float64 and values.ndim == axes
    if floats and values.size and np.isfinite(values).all():
        table = np.array(values)
    else:
        table = np.array(matrix(values, name) if axes == 2 else vector(values, name), dtype=object)
    table.flags.writeable = False
    return table
