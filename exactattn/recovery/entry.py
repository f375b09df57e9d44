"""`recover` and `schedule`."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import arb

from exactattn._limits import MAX_LENGTH, whole
from exactattn.errors import InputError, RecoveryError
from exactattn.models.attention import Attention
from exactattn.models.head import LowRank
from exactattn.numbers import to_fmpq
from exactattn.numbers.ball import sharpen
from exactattn.oracles import Oracle
from exactattn.oracles.formats import round_ball
from exactattn.recovery.agreement import confirming_inputs, is_compatible
from exactattn.recovery.answers import ask, read_answer
from exactattn.recovery.diagnosis import explain
from exactattn.recovery.failures import Contradiction
from exactattn.recovery.interpolate.directions import draw
from exactattn.recovery.interpolate.learner import interpolate
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.isolate import isolate
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery

_ESTIMATE_SLACK = 100  # how far an estimated error may lie below the true one


def recover(
    oracle: Any,
    dim: int,
    heads: int | None = None,
    *,
    max_heads: int | None = None,
    precision: str | int | None = None,
    method: str | None = None,
    base: Any = None,
    seed: int = 0,
    rank: int | None = None,
    biases: bool = False,
    noise: Any = None,
    max_weight: Any = None,
    max_token: Any = None,
    confirm: int = 0,
    progress: bool | None = None,
) -> Recovery[Attention]:
    """Recover an attention model's canonical form from its outputs alone.

    The guarantee assumes at most the declared number of heads, chosen independently of the seed.
    Exact recovery in a rational base draws short integer directions, which a head can escape by chance.
    So when it finds fewer than `max_heads`, it is wrong for rare seeds; `confirm` guards against that.

    Args:
        oracle: Any function from tokens to a number. An `Oracle` also supplies the defaults for
            `precision`, `base` and `noise`.
        dim: The number of entries in a token.
        heads: The number of heads in the canonical form.
        max_heads: A bound on that number, in place of `heads`.
        precision: Of the answers: "exact" (the default), a number of digits, "float64" or "float32".
        method: "interpolate" (the default), "anchored", or "isolate" (the default for floats).
        base: "e" (the default) or a rational.
        seed: Fixes the queries.
        rank: A bound on each W's rank, which saves queries.
        biases: Whether the model may have query biases and a constant.
        noise: A bound on each answer's absolute error.
        max_weight: A bound on the entries of W and b. "anchored" relies on it; the default is 1000.
        max_token: A cap on every entry of every token, for "isolate", whose tokens are otherwise long.
        confirm: How many further queries to hold the result against, counted apart.
        progress: Whether to draw a progress bar; by default, only on a terminal.

    Raises:
        RecoveryError: With the cause, and what to change.

    >>> hidden = Attention.random(dim=3, heads=2, seed=0)
    >>> result = recover(hidden.oracle(), dim=3, heads=2)
    >>> result.model == hidden.canonical(), result.queries, result.guarantee
    (True, 69, 'exact')
    """
    declared = oracle if isinstance(oracle, Oracle) else Oracle(oracle)
    problem = Problem.read(
        dim=dim,
        heads=heads,
        max_heads=max_heads,
        precision=declared.precision if precision is None else precision,
        base=declared.base if base is None else base,
        method=method,
        seed=seed,
        rank=rank,
        biases=biases,
        noise=declared.noise if noise is None else noise,
        max_weight=max_weight,
        max_token=max_token,
    )
    confirm = whole(confirm, "confirm", most=MAX_LENGTH)
    run = _by_isolation if problem.method == "isolate" else interpolate
    result = run(Oracle(oracle), problem, progress)
    return replace(result, confirmations=_confirm(Oracle(oracle), problem, result, confirm))


def schedule(
    dim: int,
    heads: int | None = None,
    *,
    max_heads: int | None = None,
    precision: str | int = "exact",
    method: str = "interpolate",
    base: Any = "e",
    seed: int = 0,
    rank: int | None = None,
    biases: bool = False,
    noise: Any = 0,
    max_weight: Any = None,
) -> Schedule:
    """The queries that `recover` asks on its first attempt, to be answered elsewhere; same arguments.

    >>> hidden, plan = Attention.random(dim=3, heads=2, seed=0), schedule(dim=3, heads=2)
    >>> len(plan), plan.solve(hidden(tokens) for tokens in plan).model == hidden
    (69, True)
    """
    if method == "isolate":
        raise InputError('method "isolate" chooses each query from earlier answers, so it has no schedule')
    problem = Problem.read(
        dim=dim,
        heads=heads,
        max_heads=max_heads,
        precision=precision,
        base=base,
        method=method or "interpolate",
        seed=seed,
        rank=rank,
        biases=biases,
        noise=noise,
        max_weight=max_weight,
    )
    return Schedule(problem, draw(problem, 0))


def _by_isolation(oracle: Oracle, problem: Problem, progress: bool | None) -> Recovery[Attention]:
    result = isolate(
        oracle,
        dim=problem.dim,
        max_heads=problem.heads,
        precision=str(problem.precision),
        rank=problem.rank,
        biases=problem.biases,
        noise=problem.noise,
        max_token=problem.max_token,
        seed=problem.seed,
        progress=progress,
    )
    found = len(result.model.heads)
    if problem.count_known and found != problem.heads:
        raise RecoveryError(
            f"the answers show {found} heads, not {problem.heads}; if heads may repeat, cancel or be too "
            f"faint to see, pass max_heads={problem.heads} instead of heads"
        )
    return result if isinstance(problem.base, str) else _rebased(result, problem.base)


def _rebased(result: Recovery[Attention], base: Fraction) -> Recovery[Attention]:
    """Softmax in base b is softmax in base e with the logits multiplied by ln b."""
    factor = round_ball(sharpen(lambda _: 1 / arb(to_fmpq(base)).log(), 53), 53)

    def scaled(rows: Any) -> list[list[Fraction]]:
        return [[factor * entry for entry in row] for row in rows]

    heads = [
        (LowRank(scaled(h.factors[0]), h.factors[1]) if h.factors else scaled(h.W), h.v, *scaled([h.b]))
        for h in result.model.heads
    ]
    model = Attention(heads, base, constant=result.model.constant, dim=result.model.dim).canonical()
    return replace(result, model=model, error=result.error * max(Fraction(1), abs(factor)))


def _confirm(oracle: Oracle, problem: Problem, result: Recovery[Attention], count: int) -> int:
    error = result.error * (_ESTIMATE_SLACK if result.guarantee == "estimated" else 1)
    for tokens in confirming_inputs(problem, count):
        answer = read_answer(ask(oracle, tokens), problem, result.queries + oracle.queries)
        if not is_compatible(result.model, error, problem, tokens, answer):
            failure = Contradiction(f"the model found fails confirming query {oracle.queries}")
            raise explain(failure, problem, result.attempts)
    return oracle.queries
