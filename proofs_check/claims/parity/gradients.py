"""Parity: exact population gradients

What gradient descent can see of the secret, on one-hot embeddings and over all inputs. These statements
are ours. They stand in for Theorems 2 and 3 of Wen, Zhang, Lin and Zhang, which no small instance settles.
"""

from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb
from typing import Any

from exactattn.parity import Network, Task, gradient_signal, population_gradient, symmetric_start
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry

FOR_THE_GAP = "ours, standing in for Wen, Zhang, Lin and Zhang, Theorem 2"
FOR_LEARNING = "ours, standing in for Wen, Zhang, Lin and Zhang, Theorem 3"


def _tasks(bits: Any, sizes: Any, *larger: tuple[int, tuple[int, ...]]) -> Any:
    """Pairs (n, secret), with every ordered secret."""
    every = [(n, secret) for n in bits for k in sizes for secret in permutations(range(1, n + 1), k)]
    return spaces.choice([*every, *larger])


def _first_gradient(task: Any, *, cot: bool) -> Any:
    problem = Task(*task, cot=cot)
    return population_gradient(symmetric_start(problem.bits, problem.steps), problem)


def _positions_moved(gradient: Any) -> set[int]:
    return {token // 2 + 1 for token, row in enumerate(gradient.value_weights) if any(row)}


def _correlation_certificate(task: Any, fact: str) -> Any:
    """At the start, an active neuron's V-gradient at a 1 in position j is −h·E[y xⱼ]/(n + 1)."""
    n, secret = task
    return certificate(
        fact,
        inputs=list(product((0, 1), repeat=n)),
        S=secret,
        y="lambda x: -prod(1 - 2*x[j - 1] for j in S)",
        correlation="lambda j: sum(y(x) * x[j - 1] for x in inputs) / len(inputs)",
    )


@entry(
    "parity-first-gradient",
    source=FOR_LEARNING,
    formula=r"\nabla_A L = \nabla_U L = 0,\quad \nabla_{V e_j} L \ne 0 \iff j \in S",
    expected="exhausted",
    deep={"task": _tasks([3, 4, 5], [1, 2, 3], (8, (7, 2, 5)))},
)
@claim(task=_tasks([2, 3, 4], [1, 2], (6, (5, 2, 3))))
def first_gradient(task: Any) -> bool:
    """With a chain of thought, the first gradient moves only V, and exactly at the secret positions."""
    gradient = _first_gradient(task, cot=True)
    return (
        not gradient.scores.any()
        and not gradient.query_weights.any()
        and _positions_moved(gradient) == set(task[1])
    )


@entry(
    "parity-first-gradient-without-chain",
    source="ours",
    formula=r"\text{direct task: } j \in S \implies \nabla_{V e_j} L \ne 0",
    neighbour_of="parity-first-gradient",
    certificate=lambda task: _correlation_certificate(task, "any(correlation(j) == 0 for j in S)"),
)
@claim(task=_tasks([2, 3], [1, 2]))
def first_gradient_without_chain(task: Any) -> bool:
    """Without a chain of thought, too, the first gradient moves V at every secret position."""
    return _positions_moved(_first_gradient(task, cot=False)) >= set(task[1])


@entry(
    "parity-flat-start",
    source=FOR_THE_GAP,
    formula=r"k \ge 2 \implies \nabla L = 0",
    expected="exhausted",
    deep={"task": _tasks([3, 4, 5, 6], [2, 3, 4], (12, (1, 5, 8, 12)))},
)
@claim(task=_tasks([2, 3, 4], [2, 3], (8, (7, 2, 5))))
def flat_start(task: Any) -> bool:
    """Without a chain of thought, every first gradient is exactly zero for a secret of two or more bits."""
    return not any(table.any() for table in _first_gradient(task, cot=False))


entry(
    "parity-flat-start-one-bit",
    source="ours",
    statement="Without a chain of thought, every first gradient is zero for a secret of one bit as well.",
    formula=r"k = 1 \implies \nabla L = 0",
    neighbour_of="parity-flat-start",
    certificate=lambda task: _correlation_certificate(task, "correlation(S[0]) != 0"),
)(flat_start.over(task=_tasks([2, 3], [1])))


def _after_one_step(problem: Task, rate: Any = Fraction(1, 10)) -> Network:
    """`rate` is η/M."""
    start = symmetric_start(problem.bits, problem.steps)
    values = -rate * start.neurons * population_gradient(start, problem).value_weights
    return Network(start.scores, start.query_weights, values, start.readout)


def _neuron_inputs(task: Any, rate: Any) -> list[tuple[Any, list[Any]]]:
    """For each input, step and neuron after one step: U_r·q, and V_r·e for the tokens that q sees."""
    problem = Task(*task)
    network = _after_one_step(problem, rate)
    found: list[tuple[Any, list[Any]]] = []
    for x in product((0, 1), repeat=problem.bits):
        tokens = [2 * position + bit for position, bit in enumerate(problem.sequence(x))]
        for i in range(problem.bits, len(tokens)):
            own, seen = network.query_weights[tokens[i] - 2 * problem.bits], tokens[: i + 1]
            found += zip(own.tolist(), network.value_weights[seen].T.tolist())
    return found


def _keeps_pattern(task: Any, rate: Any) -> bool:
    """The first step leaves A and U alone, so attention is still uniform."""
    return all((u + sum(v) / len(v) > 0) == (u > 0) for u, v in _neuron_inputs(task, rate))


_PATTERN = r"U_r \cdot q + V_r \cdot z > 0 \iff U_r \cdot q > 0"


@entry(
    "parity-relu-pattern",
    source=FOR_LEARNING,
    formula=_PATTERN,
    expected="exhausted",
    deep={"task": _tasks([3, 4, 5], [1, 2, 3])},
)
@claim(task=_tasks([2, 3], [1, 2], (4, (3, 1, 4))))
def relu_pattern(task: Any) -> Any:
    """After one step at rate η = M/10, V is no longer zero. Yet on every input, the initial U still decides
    which neurons are active, by the query's position and bit alone."""
    return _after_one_step(Task(*task)).value_weights.any() and _keeps_pattern(task, Fraction(1, 10))


@entry(
    "parity-relu-pattern-any-rate",
    source="ours",
    formula=rf"{_PATTERN} \text{{ at }} \eta = 10M",
    neighbour_of="parity-relu-pattern",
    certificate=lambda task: certificate(
        "any(u * (u + sum(v) / len(v)) < 0 for u, v in neurons)", neurons=_neuron_inputs(task, 10)
    ),
)
@claim(task=_tasks([2, 3], [1, 2]))
def relu_pattern_any_rate(task: Any) -> bool:
    """The initial U decides which neurons are active after a step a hundred times as long, too."""
    return _keeps_pattern(task, 10)


def _pulls(task: Any) -> list[tuple[int, int, Any]]:
    """For each query that occurs: its step t, its position i, and −∂L/∂score ÷ (η/M) by position and bit."""
    problem = Task(*task)
    pulls = -10 * population_gradient(_after_one_step(problem), problem).scores
    return [
        (q // 2 + 1, problem.bits + q // 2 + 1, row.reshape(-1, 2)) for q, row in enumerate(pulls) if q != 1
    ]


@entry(
    "parity-second-gradient",
    source=FOR_LEARNING,
    formula=r"-\frac{M}{\eta}\,\overline{\partial_{t,S_t} L} = \frac{i-1}{8i^3}\ (t = 1),\quad"
    r"\frac{i-1}{64i^3}\ (t > 1)",
    expected="exhausted",
    deep={"task": _tasks([3, 4, 5], [1, 2, 3], (8, (7, 2, 5)))},
)
@claim(task=_tasks([2, 3, 4], [1, 2], (6, (5, 2, 3))))
def second_gradient(task: Any) -> bool:
    """After one step at rate η = M/10, descent raises the score of the secret position Sₜ and of no other.
    At position i = n + t, its pull averaged over the key's bit is as stated; both bits agree unless t = 2."""
    for t, i, pull in _pulls(task):
        target = task[1][t - 1] - 1
        zero, one = pull[target]
        raised = {j for j, pair in enumerate(pull) if max(pair) > 0}
        if raised != {target} or min(zero, one) <= 0 or (zero == one) != (t != 2):
            return False
        if (zero + one) / 2 != Fraction(i - 1, (8 if t == 1 else 64) * i**3):
            return False
    return True


def _weaker_pull_certificate(task: Any) -> Any:
    problem = Task(*task)
    network, i = _after_one_step(problem), problem.bits + 2
    inputs = list(product((0, 1), repeat=problem.bits))
    rows = [(problem.sequence(x), 2 * problem.answers(x)[1] - 1) for x in inputs]
    return certificate(
        "pull == (i - 1) / (64 * i**3) != (i - 1) / (8 * i**3)",
        i=i,
        j=problem.secret[1] - 1,
        rows=rows,
        U=network.query_weights[2].tolist(),
        V=network.value_weights.T.tolist(),
        h=network.readout.tolist(),
        mean="lambda x, v: sum(v[2*m + x[m]] for m in range(i)) / i",
        slope="lambda x: sum(c * (v[2*j + x[j]] - mean(x, v)) / i for c, u, v in zip(h, U, V) "
        "if u + mean(x, v) > 0)",
        pull="10 * sum(y * slope(x) for x, y in rows if x[i - 1] == 0) / len(rows) / 2",
    )


@entry(
    "parity-second-gradient-equal-pulls",
    source="ours",
    formula=r"-\frac{M}{\eta}\,\overline{\partial_{t,S_t} L} = \frac{i-1}{8i^3}",
    neighbour_of="parity-second-gradient",
    certificate=_weaker_pull_certificate,
)
@claim(task=_tasks([2, 3], [2]))
def equal_pulls(task: Any) -> bool:
    """The second step of the chain is pulled to its secret position by the same formula as the first."""
    return all(sum(pull[task[1][t - 1] - 1]) / 2 == Fraction(i - 1, 8 * i**3) for t, i, pull in _pulls(task))


def _weights(bits: int) -> dict[str, Any]:
    tokens = 2 * (bits + 1)
    return {
        "scores": spaces.sampled(spaces.vectors(tokens)),
        "query": spaces.vectors(2),
        "values": spaces.matrices(tokens, 2),
    }


@entry(
    "parity-walsh-bound",
    source=FOR_THE_GAP,
    formula=r"|f| < 1 \implies \mathrm{E}_{|S| = k} \|g_S\|^2 \le"
    r"\frac{\mathrm{E}_x \|\nabla f\|^2}{\binom{n}{k}}",
    expected="sampled",
    budget=40,
    deep=_weights(6),
    deep_budget=100,
)
@claim(**_weights(4))
def walsh_bound(scores: Any, query: Any, values: Any) -> bool:
    """Without a chain of thought, the population gradient of a random secret of size k holds at most
    1/C(n, k) of the network's gradient energy, for every k."""
    network = Network([scores] * 2, [query] * 2, values, ["1/5", "-1/5"], base=2)  # so that |f| ≤ 4/5
    n, energy = network.bits, gradient_signal(network).energy
    for k in range(1, n + 1):
        gradients = [
            population_gradient(network, Task(n, S, cot=False)) for S in combinations(range(1, n + 1), k)
        ]
        mean = sum((table**2).sum() for gradient in gradients for table in gradient) / comb(n, k)
        if mean > energy / comb(n, k):
            return False
    return True


@entry(
    "parity-walsh-bound-all-subsets",
    source="ours",
    formula=r"\mathrm{E}_{|S| = 1} \|g_S\|^2 \le 2^{-n}\,\mathrm{E}_x \|\nabla f\|^2",
    neighbour_of="parity-walsh-bound",
    certificate=lambda n: certificate(
        "dot(g, g) > sum(dot(row, row) for row in grad_f) / len(inputs) / 2**n",
        n=n,
        inputs=list(product((0, 1), repeat=n)),
        grad_f="[[1, 1/(n + 1), *[b/(n + 1) for b in x], *[(1 - b)/(n + 1) for b in x]] for x in inputs]",
        g="[dot([2*x[0] - 1 for x in inputs], column) / len(inputs) for column in transpose(grad_f)]",
    ),
)
@claim(n=spaces.integers(1, 8))
def walsh_bound_all_subsets(n: int) -> Any:
    """The bound holds with 2ⁿ in place of C(n, k), for k = 1 and one active neuron with A = V = 0."""
    tokens = 2 * (n + 1)
    signal = gradient_signal(Network([[0] * tokens] * 2, [["1/2"]] * 2, [[0]] * tokens, [1]))
    return signal.by_size[1] <= signal.energy / 2**n
