"""How many digits a model's recovery needs, and why."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations
from typing import Any

from flint import arb, arb_mat

from exactattn._limits import describe
from exactattn._progress import progress_bar
from exactattn.errors import InputError, RecoveryError
from exactattn.models.attention import Attention
from exactattn.numbers import Ball, as_typed, rational, refine, to_fmpq, vector
from exactattn.recovery import schedule
from exactattn.recovery.interpolate.directions import Directions, draw
from exactattn.recovery.interpolate.probes import batches
from exactattn.recovery.problem import Problem
from exactattn.studies.stability import canonical_form, measure, recover_known

MAX_SEARCHED_DIGITS = 8192
_CONDITION_DIGITS = 4
_DIPS = 2  # Rounding is luck, so fewer digits are tried this far below the point that bisection finds.


@dataclass(frozen=True)
class PrecisionReport:
    """What `digits_needed` finds. Condition numbers are enclosed, and in the ∞-norm.

    Attributes:
        error: The error to be reached.
        digits: The fewest digits at which the recovery's own bound is within `error`.
        observed_digits: The fewest at which it succeeds and its true error is within `error`.
        separation: The least, over pairs of heads, of the largest entry of the difference in W or b.
            None with fewer than two heads.
        system_condition: Of the worst probe's interpolation system (Lemma 4.2). None without heads.
        u_condition: Of the basis u_i.
        q_condition: Of the basis q_j.
    """

    error: Fraction
    digits: int
    observed_digits: int
    separation: Fraction | None
    system_condition: Ball | None
    u_condition: Ball
    q_condition: Ball


def digits_needed(
    model: Attention, error: Any = "1e-6", *, seed: int = 0, progress: bool | None = None
) -> PrecisionReport:
    """The least precision at which the paper's method reaches `error` on this model, from real runs.

    The counts hold for this seed's directions, and come from bisection over the number of digits.

    >>> close = Attention([([[1]], [1]), ([["1.00001"]], [1])])
    >>> report = digits_needed(close, error="1e-6")
    >>> report.separation, report.digits > 16
    (Fraction(1, 100000), True)
    """
    hidden, target = canonical_form(model), rational(as_typed(error), "error")
    if target <= 0:
        raise InputError(f"error must be positive, not {describe(error)}")
    with progress_bar(None, "searching", unit="recoveries", show=progress) as bar:

        @cache
        def errors(digits: int) -> tuple[Fraction | None, Fraction | None]:
            bar.update()
            return measure(hidden, digits, hidden.oracle(digits), seed)[1:3]

        def reaches(which: int) -> Callable[[int], bool]:
            return lambda digits: (found := errors(digits)[which]) is not None and found <= target

        certified, observed = _least(reaches(1)), _least(reaches(0))

    result = recover_known(hidden, hidden.oracle(certified), seed)
    assert result is not None
    problem = schedule(
        hidden.dim, len(hidden.heads), precision=certified, biases=hidden._has_biases, seed=seed
    )._problem
    directions = draw(problem, result.attempts - 1)
    ones = [directions.denominator] * problem.biases
    return PrecisionReport(
        error=target,
        digits=certified,
        observed_digits=min(observed, certified),
        separation=separation(hidden),
        system_condition=_worst(lambda: _systems(hidden, problem, directions)) if hidden.heads else None,
        u_condition=_worst(lambda: [arb_mat(directions.us)]),
        q_condition=_worst(lambda: [arb_mat([q + ones for q in directions.qs])]),
    )


def separation(model: Attention) -> Fraction | None:
    entries = [[entry for row in (*head.W, head.b) for entry in row] for head in model.heads]
    return min((max(abs(x - y) for x, y in zip(a, b)) for a, b in combinations(entries, 2)), default=None)


def close_pair(delta: Any, *, dim: int = 3, seed: int = 0) -> Attention:
    """Two Gaussian heads, of which the second's W is moved to exactly `delta` from the first's."""
    first, second = Attention.gaussian(dim, 2, seed).heads
    step = rational(as_typed(delta), "delta") / max(abs(entry) for row in second.W for entry in row)
    W = [[w + step * e for w, e in zip(*rows)] for rows in zip(first.W, second.W)]
    return Attention([first, (W, second.v)])


def digits_against_separation(
    separations: Iterable[Any], error: Any = "1e-6", *, seed: int = 0, progress: bool | None = None
) -> list[PrecisionReport]:
    """`digits_needed` for a pair of heads in dimension 3 at each separation."""
    deltas, reports = vector(separations, "separations"), []
    with progress_bar(len(deltas), "sweeping", unit="models", show=progress) as bar:
        for delta in deltas:
            reports.append(digits_needed(close_pair(delta, seed=seed), error, seed=seed, progress=False))
            bar.update()
    return reports


def _least(enough: Callable[[int], bool]) -> int:
    low, high = 1, 16
    while not enough(high):
        if high >= MAX_SEARCHED_DIGITS:
            raise RecoveryError(f"{MAX_SEARCHED_DIGITS:,} digits, the limit of this search, are not enough")
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    while fewer := [digits for digits in range(max(2, high - 1 - _DIPS), high) if enough(digits)]:
        high = fewer[0]
    return high


def _systems(model: Attention, problem: Problem, directions: Directions) -> Iterator[arb_mat]:
    """Each probe's matrix for P(m) − R(m)·(Q(m) − m^H) = R(m)·m^H, from the model's true poles."""
    heads, log_base = problem.heads, 1 if isinstance(model.base, str) else arb(to_fmpq(model.base)).log()
    for batch in batches(problem, directions):
        for logits, values in map(model._scorer.reader(batch.q), batch.us):
            ratios = [(arb(to_fmpq(logit)) * log_base).exp() for logit in logits]
            rows = []
            for m in range(1, 2 * heads + 1):
                response = sum((r * to_fmpq(c) / (r + m) for c, r in zip(values, ratios)), arb(0))
                rows.append([scale * m**k for scale in (arb(1), -response) for k in range(heads)])
            yield arb_mat(rows)


def _worst(matrices: Callable[[], Iterable[arb_mat]]) -> Ball:
    """The largest condition number among matrices that are built anew at each working precision."""

    def condition(matrix: arb_mat) -> arb:
        try:
            return _norm(matrix.tolist()) * _norm(matrix.inv().tolist())
        except ZeroDivisionError:
            return arb.nan()

    return refine(lambda _: reduce(arb.max, map(condition, matrices())), _CONDITION_DIGITS)


def _norm(rows: Sequence[Sequence[arb]]) -> arb:
    return reduce(arb.max, (sum(map(abs, row), arb(0)) for row in rows))
