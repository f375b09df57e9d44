"""Parity with and without chain of thought

The theorems of Wen, Zhang, Lin and Zhang are asymptotic, and no small instance settles them. These are
our finite stand-ins, on our reconstruction of their network.
"""

from fractions import Fraction
from itertools import combinations, product
from typing import Any

from exactattn import parity
from exactattn.numbers import log
from exactattn.parity import Network, Task
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry

PAPER = "Wen, Zhang, Lin and Zhang"


def _every_secret(most_bits: int) -> list[tuple[int, tuple[int, ...]]]:
    return [
        (n, secret)
        for n in range(1, most_bits + 1)
        for k in range(1, n + 1)
        for secret in combinations(range(1, n + 1), k)
    ]


def _tasks(sizes_at_twelve: Any) -> Any:
    """Pairs (n, secret). Renaming positions changes nothing, so one secret of a size stands for all."""
    return spaces.choice(_every_secret(6) + [(12, tuple(range(1, k + 1))) for k in sizes_at_twelve])


def _low_margin(network: Network, task: Task, x: Any, bound: Any) -> Any:
    """A certificate that yf < `bound` at some step of the input `x`."""
    tokens = [2 * position + bit for position, bit in enumerate(task.sequence(x))]
    return certificate(
        "any((2*answers[t] - 1) * f(t) < bound for t in range(len(answers)))",
        bound=bound,
        answers=task.answers(x),
        scores=[
            network.scores[q - 2 * task.bits, tokens[: i + 1]].tolist()
            for i, q in enumerate(tokens)
            if i >= task.bits
        ],
        U=[network.query_weights[q - 2 * task.bits].tolist() for q in tokens[task.bits :]],
        V=network.value_weights[tokens].T.tolist(),
        h=network.readout.tolist(),
        base=network.base,
        p="[softmax(row, base) for row in scores]",
        f="lambda t: sum(c * max(0, u + dot(p[t], v[:len(p[t])])) for c, u, v in zip(h, U[t], V))",
    )


@entry(
    "parity-construction",
    source=f"{PAPER}, Theorem 1; the construction is ours",
    formula=r"\min_{x \in \{0,1\}^n} y\,f(x) \ge \frac{3}{4}",
    expected="exhausted",
    deep={"task": _tasks(range(1, 13))},
)
@claim(task=_tasks([4, 6, 12]), cot=spaces.choice([False, True]))
def construction(task: Any, cot: bool) -> Any:
    """Weighing secret positions 8n times as much as others, or 8(n + k) times with a chain of thought,
    computes parity with margin 3/4 on every input, with k + 1 neurons or with 3."""
    problem = Task(*task, cot=cot)
    network = parity.construct(problem)
    margin = parity.minimum_margin(network, problem).value
    return margin >= Fraction(3, 4) and network.neurons == (3 if cot else len(problem.secret) + 1)


@entry(
    "parity-construction-uniform",
    source=f"ours, beside {PAPER}, Theorem 1",
    formula=r"A = 0,\quad \min_x y\,f(x) = 1",
    expected="exhausted",
    deep={"task": _tasks(range(1, 13))},
)
@claim(task=_tasks([4, 6, 12]))
def uniform_construction(task: Any) -> Any:
    """With uniform attention and a V that reads only the secret bits, the margin is exactly 1."""
    problem = Task(*task, cot=False)
    network = parity.construct_uniform(problem)
    return not network.scores.any() and parity.minimum_margin(network, problem).value == 1


def _weakly_focused(task: Any) -> tuple[Network, Task, Any]:
    problem = Task(*task, cot=False)
    network = parity.construct(problem, ratio=4 * problem.bits)
    return network, problem, parity.minimum_margin(network, problem)


def _weak_focus_certificate(task: Any) -> Any:
    network, problem, worst = _weakly_focused(task)
    return _low_margin(network, problem, worst.input, Fraction(3, 4))


@entry(
    "parity-construction-half-ratio",
    source="ours",
    formula=r"R = 4n \implies \min_x y\,f(x) \ge \frac{3}{4}",
    neighbour_of=["parity-construction", "parity-construction-uniform"],
    certificate=_weak_focus_certificate,
)
@claim(task=_tasks([]))
def half_ratio(task: Any) -> Any:
    """Weighing secret positions only 4n times as much as others keeps the direct margin of 3/4."""
    return _weakly_focused(task)[2].value >= Fraction(3, 4)


@entry(
    "parity-three-steps",
    source=f"ours, standing in for {PAPER}, Theorem 3",
    formula=r"\forall x:\ y\,f(x) > 0,\quad p_{t,S_t}(x) > 0.99",
    expected="exhausted",
    deep={"shape": spaces.choice([(12, 4), (32, 8)]), "seed": spaces.integers(0, 19)},
)
@claim(shape=spaces.choice([(12, 4)]), seed=spaces.integers(0, 2))
def three_steps(shape: Any, seed: int) -> bool:
    """For these (n, k) and seeds, three steps of SGD with a chain of thought end in a network that is
    certified right on all inputs, and whose attention shows the secret."""
    task = Task.random(*shape, seed=seed)
    run = parity.train(task, seed=seed, progress=False)
    return run.certified and run.attended == task.secret


def _after_two_steps(seed: int) -> tuple[Network, Task, parity.Certificate]:
    task = Task.random(3, 2, seed=seed)
    network = parity.train(task, seed=seed, neurons=16, progress=False).networks[2]
    return network, task, parity.certify(network, task)


def _two_steps_certificate(seed: int) -> Any:
    network, task, proved = _after_two_steps(seed)
    return _low_margin(network, task, proved.counterexample, 0)


@entry(
    "parity-three-steps-less-one",
    source="ours",
    formula=r"\text{after two steps, } \forall x:\ y\,f(x) > 0",
    neighbour_of="parity-three-steps",
    certificate=_two_steps_certificate,
)
@claim(seed=spaces.integers(0, 2))
def two_steps(seed: int) -> bool:
    """After the second step, with attention locked on, no input is answered wrongly."""
    return _after_two_steps(seed)[2].counterexample is None


def _range_is_empty(n: Any) -> Any:
    return n < 2 * log(10 * n) ** 4


@entry(
    "parity-hypothesis-range",
    source=f"ours, on the hypothesis of {PAPER}, Theorem 3",
    formula=r"1 \le n \le 63847 \implies \frac{n}{\ln^4(10n)} < 2",
    expected="proved",
)
@claim(n=spaces.interval(1, 63847))
def hypothesis_range(n: Any) -> Any:
    """With natural logarithms and δ = 0.1, Theorem 3 allows no k ≥ 2 for n below 63,848."""
    return _range_is_empty(n)


@entry(
    "parity-hypothesis-range-one-more",
    source="ours",
    formula=r"n \le 63848 \implies \frac{n}{\ln^4(10n)} < 2",
    neighbour_of="parity-hypothesis-range",
    certificate=lambda n: certificate("n > 2 * log(10*n)**4", n=n),
)
@claim(n=spaces.integers(63840, 63848))
def hypothesis_range_one_more(n: int) -> Any:
    """Theorem 3 allows no k ≥ 2 at n = 63,848 either."""
    return _range_is_empty(n)


def _chance_of_success(n: int, samples: int) -> Fraction:
    """By running the learner on every list of inputs. The secret is all the positions."""
    lists = list(product(product((0, 1), repeat=n), repeat=samples))
    found = [parity.eliminate(inputs, [sum(x) % 2 for x in inputs]) for inputs in lists]
    return Fraction(found.count(tuple(range(1, n + 1))), len(lists))


@entry(
    "parity-elimination",
    source=f"classical; it escapes {PAPER}, Theorem 2, by using more memory",
    formula=r"\Pr[\text{success}] = \prod_{i<n} \left(1 - 2^{i-N}\right)",
    expected="exhausted",
    deep={"samples": spaces.integers(1, 5)},
)
@claim(n=spaces.integers(1, 3), samples=spaces.integers(1, 4))
def elimination(n: int, samples: int) -> bool:
    """Gaussian elimination finds the secret from N samples with exactly this probability."""
    return _chance_of_success(n, samples) == parity.elimination_success(n, samples)


@entry(
    "parity-elimination-no-spare-samples",
    source="ours",
    formula=r"N = n \implies \Pr[\text{success}] \ge \frac{1}{2}",
    neighbour_of="parity-elimination",
    certificate=lambda n: certificate(
        "len([X for X in lists if all(any(even(x, s) < 0 for x in X) for s in nonzero)]) < len(lists) / 2",
        lists=list(product(product((0, 1), repeat=n), repeat=n)),
        nonzero=list(product((0, 1), repeat=n))[1:],
        even="lambda x, s: prod(1 - 2*a*b for a, b in zip(x, s))",
    ),
)
@claim(n=spaces.integers(1, 3))
def no_spare_samples(n: int) -> bool:
    """As many samples as bits determine the secret at least half of the time."""
    return _chance_of_success(n, n) >= Fraction(1, 2)
