"""A training run: a blind learner, watched and then certified by someone who knows the secret."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactattn._limits import describe, whole
from exactattn._progress import progress_bar
from exactattn.attention_entropy.head_entropies import row_entropies
from exactattn.errors import InputError, LimitError
from exactattn.parity.backprop import Weights, passes
from exactattn.parity.certificate import Certificate, attended_positions, certify
from exactattn.parity.learners import Shape, constant_rates, three_steps
from exactattn.parity.network import Network
from exactattn.parity.task import MAX_SAMPLE_BITS, Samples, SampleSource, Task, check_task, random_stream

METHODS = ("three-steps", "sgd")
TEST_INPUTS = 1024
DEFAULT_BUDGET = 500_000
MAX_EMBEDDING_DIM = 2**16
MAX_NEURONS = 2048
MAX_STEP_PRODUCTS = 2**38  # batch × steps × tokens × neurons: a minute or two of arithmetic
_GROWTH = 1.15  # of the sample count, from one test of "sgd" to the next


class Checkpoint(NamedTuple):
    """Floating-point estimates from fresh inputs, after `samples` training samples."""

    samples: int
    accuracy: float  # the share of inputs on which every step is right
    loss: float  # for one step
    focus: float  # the mean attention on the step's secret positions
    entropy: float  # the mean normalized entropy of a row of attention
    changes: tuple[float, ...]  # the most that an entry of A's, U's and V's table moved since the last test


@dataclass(frozen=True, repr=False)
class Run:
    """The outcome of `train`.

    `networks` holds the start and the result of each step for "three-steps", and the start and the end for
    "sgd". `history` holds estimates along the way, and `certificate` what is proved of the last network.
    """

    task: Task
    method: str
    networks: tuple[Network, ...]
    history: tuple[Checkpoint, ...]
    certificate: Certificate

    @property
    def network(self) -> Network:
        return self.networks[-1]

    @property
    def samples(self) -> int:
        """How many samples the learner drew."""
        return self.history[-1].samples

    @property
    def accuracy(self) -> float:
        """An estimate: the share of 1,024 fresh inputs on which every step is right."""
        return self.history[-1].accuracy

    @property
    def certified(self) -> bool:
        return self.certificate.certified

    @property
    def attended(self) -> tuple[int, ...]:
        """The secret as read off the attention scores."""
        return attended_positions(self.network, count=None if self.task.cot else len(self.task.secret))

    def __repr__(self) -> str:
        return f"Run(samples={self.samples}, certified={self.certified}, attended={self.attended})"


def train(
    task: Task,
    *,
    method: str = "three-steps",
    seed: int = 0,
    batch: int | None = None,
    budget: int | None = None,
    dim: int | None = None,
    neurons: int | None = None,
    progress: bool | None = None,
) -> Run:
    """Train a network on random embeddings of dimension `dim` in binary64, then certify it rigorously.

    "three-steps" is the schedule of the paper's Theorem 3, with our rates. "sgd" keeps constant rates
    until 1,024 fresh inputs are all right or `budget` samples are spent; use it to compare the two forms
    of the task, which start from the same network. The learner sees samples, n and k, but not the secret.

    >>> run = train(Task(12, [9, 2, 5, 11]))
    >>> run
    Run(samples=6144, certified=True, attended=(9, 2, 5, 11))
    """
    shape, batch, budget = settings(task, method, batch, budget, dim, neurons)
    source = SampleSource(task, random_stream(seed, "training"))
    tests = SampleSource(task, random_stream(seed, "testing"))
    learner = three_steps if method == "three-steps" else constant_rates
    stages = learner(source, shape, batch, random_stream(seed, "weights"))
    if method == "sgd":
        stages = _now_and_then(stages, source, budget - batch)
    kept: list[Weights] = []
    history: list[Checkpoint] = []
    with progress_bar(budget, "training", unit="samples", show=progress) as bar:
        for weights in stages:
            before = kept[-1] if kept else weights
            history.append(_checkpoint(weights, before, task, tests(TEST_INPUTS), source.drawn))
            bar.update(source.drawn - bar.n)
            kept = [*(kept[:1] if method == "sgd" else kept), weights]
            if method == "sgd" and history[-1].accuracy == 1:
                break
    networks = tuple(Network(*weights) for weights in kept)
    return Run(task, method, networks, tuple(history), certify(networks[-1], task))


def settings(
    task: Task, method: str, batch: int | None, budget: int | None, dim: int | None, neurons: int | None
) -> tuple[Shape, int, int]:
    """The network's shape, the batch size and the most samples to draw, checked and with defaults."""
    check_task(task)
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f'method must be "three-steps" or "sgd", not {describe(method)}')
    size, short = len(task.secret), method == "three-steps"
    if batch is None:
        batch = 256 * max(8, size) if short else 128
    batch = whole(batch, "batch", least=1, most=MAX_SAMPLE_BITS // task.bits)
    if short and budget is not None:
        raise InputError('"three-steps" draws three batches and takes no budget; set batch, or use "sgd"')
    budget = 3 * batch if short else whole(DEFAULT_BUDGET if budget is None else budget, "budget")
    if budget < batch:
        raise InputError(f"a budget of {budget} samples is less than one batch of {batch}")
    if neurons is None:
        neurons = 256 if short else 64
    neurons = whole(neurons, "neurons", least=2, most=MAX_NEURONS)
    if neurons % 2:
        raise InputError(f"neurons must be even, half of each sign, not {neurons}")
    if dim is None:  # Each step's signal spills into the others through the embeddings' overlaps of 1/√dim.
        dim = min(1024 * size, MAX_EMBEDDING_DIM) if short and size > 8 else 4096
    products = batch * task.steps * 2 * (task.bits + task.steps) * neurons
    if products > MAX_STEP_PRODUCTS:
        raise LimitError(
            f"one step would take {products:,} products, past the limit of {MAX_STEP_PRODUCTS:,}; "
            "lower the secret size, the batch or the neurons"
        )
    return Shape(task.bits, size, whole(dim, "dim", least=1, most=MAX_EMBEDDING_DIM), neurons), batch, budget


def _now_and_then(stages: Iterator[Weights], source: SampleSource, last_start: int) -> Iterator[Weights]:
    """The stages at which the sample count has grown enough, up to the last that the budget allows."""
    due = 0.0
    for weights in stages:
        if source.drawn > last_start:
            yield weights
            return
        if source.drawn >= due:
            due = _GROWTH * source.drawn
            yield weights


def _checkpoint(weights: Weights, before: Weights, task: Task, tests: Samples, drawn: int) -> Checkpoint:
    secret = np.array(task.secret).reshape(task.steps, -1) - 1
    steps = np.arange(task.steps)
    margins, focus, entropy = [], [], []
    for run in passes(weights, tests):
        margins.append((run.signs * run.outputs).reshape(-1, task.steps))
        rows = (run.attention[:, ::2] + run.attention[:, 1::2]).reshape(len(margins[-1]), task.steps, -1)
        focus.append(rows[:, steps[:, None], secret].sum(axis=2))
        entropy.append(row_entropies(rows, task.bits + 1 + steps))
    margin = np.concatenate(margins)
    return Checkpoint(
        samples=drawn,
        accuracy=float((margin > 0).all(axis=1).mean()),
        loss=float(np.maximum(0, 1 - margin).mean()),
        focus=float(np.concatenate(focus).mean()),
        entropy=float(np.concatenate(entropy).mean()),
        changes=tuple(float(abs(new - old).max()) for new, old in zip(weights[:3], before)),
    )
