"""`isolate`: from a declared problem to a confirmed estimate."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from exactattn._limits import MAX_PARAMETERS, whole
from exactattn._options import option
from exactattn._progress import progress_bar
from exactattn.errors import InputError, RecoveryError
from exactattn.models.attention import Attention
from exactattn.models.head import LowRank
from exactattn.numbers import to_fmpq
from exactattn.numbers.ball import sharpen
from exactattn.oracles import Oracle
from exactattn.oracles.formats import round_ball
from exactattn.recovery.agreement import is_compatible
from exactattn.recovery.confirmation import Confirmer
from exactattn.recovery.diagnosis import explain
from exactattn.recovery.failures import Contradiction
from exactattn.recovery.isolate.attempts import Attempts
from exactattn.recovery.isolate.black_box import BlackBox
from exactattn.recovery.isolate.weights import is_sketched
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery

_ESTIMATE_SLACK = 100  # how far an estimated error may lie below the true one


def isolate(oracle: Oracle, problem: Problem, progress: bool | None) -> Recovery[Attention]:
    """Recover attention from float answers."""
    _check_limits(problem)
    counter, precision, noise = Oracle(oracle), str(problem.precision), float(problem.noise)
    cap = math.inf if problem.max_token is None else float(min(problem.max_token, Fraction(10**30)))
    with progress_bar(None, "recovering", unit="queries", show=progress) as bar:
        box = BlackBox(counter, dim=problem.dim, precision=precision, noise=noise, cap=cap, count=bar.update)
        attempts = Attempts(box, problem, np.random.default_rng([problem.seed, 0x150]))
        # Overflow in a bad attempt ends in a failed check, and the oracle's own is reported as such.
        with np.errstate(all="ignore"):
            estimate, spread = attempts.run()
    model, error = estimate.exact(), Fraction(spread)
    if problem.count_known and len(model.heads) != problem.heads:
        raise RecoveryError(
            f"the answers show {len(model.heads)} heads, not {problem.heads}; if heads may repeat, cancel "
            f"or be too faint to see, pass {option('max_heads', problem.heads)} instead of heads"
        )
    if not isinstance(problem.base, str):
        model, error = _rebased(model, error, problem.base)

    confirming = Confirmer(Oracle(oracle), problem)(len(model.heads))
    for number, (tokens, answer) in enumerate(confirming, 1):
        if not is_compatible(model, _ESTIMATE_SLACK * error, problem, tokens, answer):
            failure = Contradiction(f"the model found fails confirming query {number}")
            raise explain(failure, problem, attempts.count)
    counts = counter.queries, counter.max_length, attempts.count
    return Recovery(model, *counts, "estimated", error, len(confirming), "isolate")


def _check_limits(problem: Problem) -> None:
    dim, rank = problem.dim, problem.rank
    whole(dim * (2 * rank if rank and is_sketched(dim, rank) else dim), "a head's size", most=MAX_PARAMETERS)
    if problem.max_token is not None and problem.max_token < Fraction(1, 10**6):
        raise InputError(f"{option('max_token')} must be at least 1e-6")
    if problem.noise > 10**30:
        raise InputError('method "isolate" takes a noise of at most 1e30')


def _rebased(model: Attention, error: Fraction, base: Fraction) -> tuple[Attention, Fraction]:
    """Softmax in base b is softmax in base e with the logits multiplied by ln b."""
    factor = round_ball(sharpen(lambda _: 1 / arb(to_fmpq(base)).log(), 53), 53)

    def scaled(rows: Any) -> list[list[Fraction]]:
        return [[factor * entry for entry in row] for row in rows]

    heads = [
        (LowRank(scaled(h.factors[0]), h.factors[1]) if h.factors else scaled(h.W), h.v, *scaled([h.b]))
        for h in model.heads
    ]
    rebased = Attention(heads, base, constant=model.constant, dim=model.dim).canonical()
    return rebased, error * max(Fraction(1), abs(factor))
