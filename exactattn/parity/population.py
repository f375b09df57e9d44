"""Gradients averaged over all inputs, in rationals, on one-hot embeddings."""

from __future__ import annotations

from fractions import Fraction
from itertools import product
from math import comb
from typing import Any, NamedTuple

import numpy as np

from exactattn._limits import whole
from exactattn.arrays.bases import integer_exponent
from exactattn.errors import InputError, LimitError
from exactattn.numbers import rational
from exactattn.numbers.convert import to_mpq
from exactattn.parity.backprop import Gradient, Weights, backward, forward, loss_gradient
from exactattn.parity.network import Network, Table, check_fit, check_network, zeros
from exactattn.parity.task import MAX_INPUT_BITS, Samples, Task, all_inputs

MAX_EXACT_PRODUCTS = 2**26  # inputs × steps × tokens × neurons
MAX_SIGNAL_PRODUCTS = 2**21  # lower, as every input's gradient is kept
MAX_SYMMETRIC_STEPS = 5


class Signal(NamedTuple):
    """`by_size[k]` is the mean of ‖g_S‖² over the secrets S of size k, and `energy` is E‖∇f‖²."""

    by_size: dict[int, Fraction]
    energy: Fraction


def symmetric_start(bits: int, steps: int) -> Network:
    """The start of three-step training with its randomness averaged out: 4^steps neurons.

    A = V = 0, and there is one neuron for each choice of U_r·q = ±1/10 on the queries that can occur and
    of the sign of h_r = ±1/M.

    >>> symmetric_start(4, 2)
    Network(bits=4, steps=2, neurons=16, base=e)
    """
    bits = whole(bits, "bits", least=1, most=MAX_INPUT_BITS)
    steps = whole(steps, "steps", least=1, most=MAX_SYMMETRIC_STEPS)
    signs = np.array(list(product((1, -1), repeat=2 * steps)), dtype=object).T
    tokens, neurons = 2 * (bits + steps), 4**steps
    # Query 1, a one just after the input, never occurs, so its signs are free to serve the readout.
    return Network(
        zeros(2 * steps, tokens),
        signs * Fraction(1, 10),
        zeros(tokens, neurons),
        signs[1] * Fraction(1, neurons),
    )


def population_gradient(network: Network, task: Task) -> Gradient:
    """The exact gradient of E Σ_steps max(0, 1 − yf) over all 2ⁿ inputs.

    The result has the tables `scores`, `query_weights` and `value_weights`, of Fractions. Scores are
    differentiated in base e, and kinks have slope 0. The attention must be rational: zero scores, or
    integer scores in a rational base. At the start, V's gradient shows the secret only with a chain:

    >>> for cot in (True, False):
    ...     values = population_gradient(symmetric_start(4, 2), Task(4, [1, 3], cot=cot)).value_weights
    ...     print(sorted({token // 2 + 1 for token, row in enumerate(values) if any(row)}))
    [1, 3]
    []
    """
    check_fit(network, task)
    weights = _exact_weights(network, task.steps, MAX_EXACT_PRODUCTS)
    gradient = loss_gradient(weights, task._label(all_inputs(task.bits)))
    return Gradient(*map(np.frompyfunc(rational, 1, 1), gradient))


def gradient_signal(network: Network) -> Signal:
    """How much the direct task's population gradient g_S says, for each size of secret, exactly.

    Where |f| < 1 on every input, g_S is a Walsh coefficient of ∇f up to sign. By Parseval's identity
    `by_size[k]` is therefore at most `energy` / C(n, k), whatever the weights.

    >>> net = Network([[1, 0, 0, 2, 0, 0]] * 2, [[0], [0]], [[1], [-1], [-2], [1], [0], [0]], ["1/4"], base=2)
    >>> signal = gradient_signal(net)
    >>> signal.by_size[1] <= signal.energy / 2
    True
    """
    check_network(network)
    weights = _exact_weights(network, 1, MAX_SIGNAL_PRODUCTS)
    slopes = np.array([_output_gradient(weights, x) for x in all_inputs(network.bits)])
    powers = (_walsh_sums(slopes) ** 2).sum(axis=1) / len(slopes) ** 2
    sizes = np.bitwise_count(np.arange(len(slopes)))
    return Signal(
        {k: rational(powers[sizes == k].sum()) / comb(network.bits, k) for k in range(1, network.bits + 1)},
        rational((slopes**2).sum()) / len(slopes),
    )


def _output_gradient(weights: Weights, x: Table) -> Table:
    """∇f at one input, as a vector."""
    run = forward(weights, Samples(x[None], np.zeros((1, 1), dtype=np.uint8)))
    if abs(run.outputs[0]) >= 1:
        raise InputError(f"the bound needs |f| < 1, which fails on {''.join(map(str, x))}; scale the readout")
    return np.concatenate([table.ravel() for table in backward(weights, run, np.ones(1, dtype=int))])


def _walsh_sums(rows: Table) -> Table:
    """Σ_x (−1)^(S·x) rows[x] for every S, by the fast Walsh–Hadamard transform."""
    if len(rows) == 1:
        return rows
    low, high = np.split(rows, 2)
    return np.concatenate([_walsh_sums(low + high), _walsh_sums(low - high)])


def _exact_weights(network: Network, steps: int, limit: int) -> Weights:
    if 2**network.bits * steps * network.value_weights.size > limit:
        raise LimitError(
            f"an exact gradient over 2^{network.bits} inputs with {network.neurons} neurons passes the "
            f"limit of {limit:,} products; use fewer bits or neurons"
        )
    base = network.base
    if isinstance(base, str) and network.scores.any():
        raise InputError("exact gradients need rational attention: use integer scores and a rational base")

    def power(score: Any) -> Any:
        if isinstance(base, str):
            return to_mpq(1)
        return to_mpq(base) ** integer_exponent(base, rational(score))

    exact = np.frompyfunc(lambda entry: to_mpq(rational(entry)), 1, 1)
    return Weights(np.frompyfunc(power, 1, 1)(network.scores), *map(exact, network._tables()[1:]))
