"""Parity with and without chain of thought

The theorems of Wen, Zhang, Lin and Zhang are asymptotic, and no small instance settles them. These are
our finite stand-ins, on our reconstruction of their network.
"""

from fractions import Fraction
from itertools import accumulate, combinations, permutations, product
from operator import xor
from typing import Any

from exactattn import parity
from exactattn.numbers import log
from exactattn.parity import Network, Task
from proofs_check import assume, claim, spaces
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


# Out of order, so that a chain must follow the secret's own order.
_SHUFFLED = [(5, (4, 1)), (5, (5, 3, 1, 4, 2)), (6, (6, 2, 3)), (6, (6, 4, 2, 5, 3, 1))]


def _parities(x: Any, secret: Any, cot: bool) -> list[int]:
    running = list(accumulate((x[position - 1] for position in secret), xor))
    return running if cot else running[-1:]


@entry(
    "parity-construction",
    source=f"{PAPER}, Theorem 1; the construction is ours",
    formula=r"\min_{x \in \{0,1\}^n} y\,f(x) \ge \frac{3}{4}",
    expected="exhausted",
    deep={"task": _tasks([])},
)
@claim(task=spaces.choice([*_every_secret(4), *_SHUFFLED]), cot=spaces.choice([False, True]))
def construction(task: Any, cot: bool) -> Any:
    """Weighing secret positions 8n times as much as others, or 8(n + k) times with a chain of thought,
    takes k + 1 neurons or 3. For these secrets among n ≤ 6 bits, the network generates the XOR of every
    input with a margin of at least 3/4, and `minimum_margin` gives the same figure."""
    (n, secret), problem = task, Task(*task, cot=cot)
    network, margins = parity.construct(problem), []
    for x in product((0, 1), repeat=n):
        answers = _parities(x, secret, cot)
        if list(network.generate(x)) != answers:
            return False
        outputs = network([*x, 0, *answers[:-1]])
        margins += [(2 * answer - 1) * f for answer, f in zip(answers, outputs, strict=True)]
    is_small = network.neurons == (3 if cot else len(secret) + 1)
    return is_small and parity.minimum_margin(network, problem).value == min(margins) >= Fraction(3, 4)


@entry(
    "parity-construction-margin",
    source=f"{PAPER}, Theorem 1; the construction is ours",
    formula=r"\min_{x \in \{0,1\}^n} y\,f(x) \ge \frac{3}{4}",
    expected="exhausted",
    deep={"task": _tasks(range(1, 13))},
)
@claim(task=spaces.choice([*_every_secret(5), (12, (1, 2, 3, 4))]), cot=spaces.choice([False, True]))
def construction_margin(task: Any, cot: bool) -> Any:
    """By `minimum_margin`, that margin holds for every secret among n ≤ 5 bits, and also at n = 12."""
    problem = Task(*task, cot=cot)
    return parity.minimum_margin(parity.construct(problem), problem).value >= Fraction(3, 4)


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
    neighbour_of=["parity-construction", "parity-construction-margin", "parity-construction-uniform"],
    certificate=_weak_focus_certificate,
)
@claim(task=_tasks([]))
def half_ratio(task: Any) -> Any:
    """Weighing secret positions only 4n times as much as others keeps the direct margin of 3/4."""
    return _weakly_focused(task)[2].value >= Fraction(3, 4)


_RUNS = {"shape": spaces.choice([(12, 4)]), "seed": spaces.integers(0, 2)}


def _trained(shape: Any, seed: int) -> parity.Run:
    return parity.train(Task.random(*shape, seed=seed), seed=seed, progress=False)


@entry(
    "parity-three-steps",
    source=f"ours, standing in for {PAPER}, Theorem 3",
    formula=r"\forall x:\ y\,f(x) > 0,\quad p_{t,S_t}(x) > 0.99",
    expected="exhausted",
    deep={"shape": spaces.choice([(12, 4), (32, 8)]), "seed": spaces.integers(0, 19)},
)
@claim(**_RUNS)
def three_steps(shape: Any, seed: int) -> bool:
    """For these (n, k) and seeds, three steps of SGD with a chain of thought end in a network that is
    certified right on all inputs, and whose attention shows the secret."""
    run = _trained(shape, seed)
    return run.certified and run.attended == run.task.secret


def _two_steps_certificate(shape: Any, seed: int) -> Any:
    run = _trained(shape, seed)
    return _low_margin(run.networks[2], run.task, parity.certify(run.networks[2], run.task).counterexample, 0)


@entry(
    "parity-three-steps-less-one",
    source="ours",
    formula=r"\text{after two steps, } \forall x:\ y\,f(x) > 0",
    neighbour_of="parity-three-steps",
    certificate=_two_steps_certificate,
)
@claim(**_RUNS)
def two_steps(shape: Any, seed: int) -> bool:
    """In the same runs the third step is not needed: after the second, with over 99% of the attention on
    the secret, no input is answered wrongly."""
    run = _trained(shape, seed)
    second = parity.certify(run.networks[2], run.task)
    assume(run.certified and second.stray < Fraction(1, 100))
    return second.counterexample is None


_REORDERED = spaces.choice([(n, S, T) for n, S in _every_secret(4) for T in permutations(S) if T != S])


def _contradict(orders: Any, *, cot: bool) -> bool:
    """Whether the two orders ask for different answers after the same bits."""
    n, *secrets = orders
    a, b = (Task(n, secret, cot=cot) for secret in secrets)
    return any(
        list(a.sequence(x)[: n + 1 + t]) == list(b.sequence(x)[: n + 1 + t])
        and a.answers(x)[t] != b.answers(x)[t]
        for x in product((0, 1), repeat=n)
        for t in range(a.steps)
    )


@entry(
    "parity-varying-order",
    source=f"{PAPER}, on a secret whose order varies",
    formula=r"S \ne S' \implies \exists x, t:\ y_{<t} = y'_{<t},\ y_t \ne y'_t",
    expected="exhausted",
)
@claim(orders=_REORDERED)
def varying_order(orders: Any) -> bool:
    """Two orders of one secret set give chains that ask for different answers after the same bits. So if
    the order varies between samples, no model is right at every step."""
    return _contradict(orders, cot=True)


@entry(
    "parity-varying-order-without-chain",
    source="ours",
    formula=r"\text{direct task: } S \ne S' \implies \exists x:\ y \ne y'",
    neighbour_of="parity-varying-order",
    certificate=lambda orders: certificate(
        "S != T and all(y(x, S) == y(x, T) for x in inputs)",
        S=orders[1],
        T=orders[2],
        inputs=list(product((0, 1), repeat=orders[0])),
        y="lambda x, secret: -prod(1 - 2*x[j - 1] for j in secret)",
    ),
)
@claim(orders=_REORDERED)
def varying_order_without_chain(orders: Any) -> bool:
    """Two orders contradict each other without a chain of thought too."""
    return _contradict(orders, cot=False)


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
