"""`recover` and `schedule`."""

from typing import Any

from exactattn.errors import InputError, RecoveryError
from exactattn.models.attention import Attention
from exactattn.oracles import Oracle
from exactattn.recovery.interpolate.directions import draw
from exactattn.recovery.interpolate.learner import interpolate
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.isolate import isolate
from exactattn.recovery.laws import BrokenLaw, examine
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery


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
    confirm: int | None = None,
    progress: bool | None = None,
) -> Recovery[Attention]:
    """Recover an attention model's canonical form from its outputs alone.

    The guarantee assumes at most the declared number of heads, chosen independently of the seed.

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
        confirm: How many further queries to hold the result against, counted apart. The default is 4
            where no spare answer would show a wrong declaration: for "anchored", in dimension 1, and when
            fewer heads than `max_heads` are found, or none. Otherwise it is 0.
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
        confirm=confirm,
    )
    return learn(declared, problem, progress)


def learn(oracle: Oracle, problem: Problem, progress: bool | None) -> Recovery[Attention]:
    """Run the problem's method. If that fails, a few more queries look for a cause that can be named."""
    try:
        return (isolate if problem.method == "isolate" else interpolate)(oracle, problem, progress)
    except BrokenLaw:
        raise
    except RecoveryError:
        examine(oracle, problem)
        raise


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
    confirm: int | None = None,
) -> Schedule:
    """The queries that `recover` asks on its first attempt, to be answered elsewhere; same arguments.

    Any confirming queries come last. Under `max_heads` there are some by default, whatever is found later.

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
        confirm=confirm,
    )
    return Schedule(problem, draw(problem, 0))
