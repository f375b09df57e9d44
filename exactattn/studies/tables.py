"""The recovery paper's experiments, run again on Gaussian models with orthonormal directions."""

import math
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from exactattn._limits import whole
from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.models.distance import parameter_distance
from exactattn.recovery import Schedule, schedule
from exactattn.studies.best_effort import estimate, orthonormal_directions
from exactattn.sweeps import sweep

Size = tuple[int, int]  # (d, H)
DIGITS = 180
# A recovery succeeds if it finds every head with all entries within this error.
THRESHOLDS: dict[int | str, Fraction] = {DIGITS: Fraction(1, 10**100), "binary64": Fraction(1, 100)}
DIGIT_SIZES: tuple[Size, ...] = ((3, 2), (3, 4), (3, 8), (8, 4), (16, 8), (32, 8), (64, 8), (128, 8))
# Successes in 100 runs, from summaries of Kim, Kim and Guo (arXiv 2608.03294). At 180 digits all succeed.
PUBLISHED_BINARY64: dict[Size, int] = {(3, 2): 99, (3, 4): 1, (3, 8): 0, (8, 4): 0}
_QUERY_BUDGET = 1_000_000  # for one row, unless every seed is asked for
_DIGITS_IN_BINARY64 = 16  # declares a relative error of 1e-15, which covers one rounding


class Trial(NamedTuple):
    error: Fraction | None  # the true one; None if no model with all its heads came out
    bound: Fraction | None  # None if the rigorous recovery refused
    queries: int


class Row(NamedTuple):
    """One size at one precision. In binary64, `successes` counts estimated, best-effort results."""

    precision: int | str
    dim: int
    heads: int
    runs: int
    successes: int
    certified: int  # runs whose rigorous bound is also within the threshold
    published_percent: int
    queries: int
    worst_error: Fraction | None  # among the successes


def trial(task: tuple[int | str, int, int, int]) -> Trial:
    precision, dim, heads, seed = task
    hidden, directions = Attention.gaussian(dim, heads, seed), orthonormal_directions(dim, seed)
    digits = DIGITS if precision == DIGITS else _DIGITS_IN_BINARY64
    problem = schedule(dim, heads, precision=digits, confirm=0)._problem
    plan = Schedule(problem, directions)
    oracle = hidden.oracle(DIGITS) if precision == DIGITS else hidden.oracle().rounded("float64")
    answers: Iterable[Any] = map(oracle, plan) if precision == DIGITS else list(map(oracle, plan))
    model: Attention | None
    try:
        result = plan.solve(answers)
        model, bound = result.model, result.error
    except RecoveryError:
        model, bound = None, None
    if precision != DIGITS:
        model = estimate(answers, problem, directions)
    error = math.inf if model is None else parameter_distance(model, hidden)
    return Trial(None if error == math.inf else Fraction(error), bound, oracle.queries)


def paper_tables(
    *,
    seeds: int = 100,
    max_dim: int = 128,
    every_seed: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    store: str | Path | None = None,
    progress: bool | None = None,
) -> list[Row]:
    """Both tables, up to dimension `max_dim`.

    A row stops short of `seeds` runs once it has had a million queries, unless `every_seed` is set.
    """
    seeds, max_dim = whole(seeds, "seeds", least=1, most=10_000), whole(max_dim, "max_dim", least=3)
    settings: list[tuple[int | str, Size]] = [("binary64", size) for size in PUBLISHED_BINARY64]
    settings += [(DIGITS, size) for size in DIGIT_SIZES]
    runs = {
        (precision, dim, heads): seeds
        if every_seed
        else min(seeds, -(-_QUERY_BUDGET // (4 * heads * dim * dim)))
        for precision, (dim, heads) in settings
        if dim <= max_dim
    }
    tasks = [(*setting, seed) for setting, count in runs.items() for seed in range(count)]
    trials = iter(list(sweep(trial, tasks, jobs=jobs, scheduler=scheduler, store=store, progress=progress)))
    return [_row(*setting, [next(trials) for _ in range(count)]) for setting, count in runs.items()]


def _row(precision: int | str, dim: int, heads: int, trials: list[Trial]) -> Row:
    def within(errors: Iterable[Fraction | None]) -> list[Fraction]:
        return [error for error in errors if error is not None and error < THRESHOLDS[precision]]

    good = within(trial.error for trial in trials)
    return Row(
        precision,
        dim,
        heads,
        runs=len(trials),
        successes=len(good),
        certified=len(within(trial.bound for trial in trials)),
        published_percent=100 if precision == DIGITS else PUBLISHED_BINARY64[dim, heads],
        queries=max(trial.queries for trial in trials),
        worst_error=max(good, default=None),
    )
