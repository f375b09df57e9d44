"""`recover_from_signs`: the usual schedule, with each answer enclosed by bisection."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from flint import fmpq

from exactattn._limits import describe, whole
from exactattn._options import option
from exactattn._progress import progress_bar
from exactattn.errors import InputError, LimitError, RecoveryError
from exactattn.models.attention import Attention
from exactattn.numbers import as_typed, rational
from exactattn.numbers.convert import midpoint
from exactattn.oracles import Oracle, Tokens
from exactattn.oracles.formats import FLOAT_TYPES
from exactattn.recovery.answers import Answer
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.attempt import Finding, SpareQueries
from exactattn.recovery.interpolate.ball_decoder import BallArithmetic
from exactattn.recovery.interpolate.directions import Directions, Row, draw
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery
from exactattn.recovery.signs.thresholds import GUARD_BITS, IsPositive, Outputs, ValueSum, sign_reader

MAX_HEADS = 16
MAX_TOLERANCE_DIGITS = 1000
_MOST_ATTEMPTS = 3
_MOST_HALVINGS = 128
_MODEST_LOGIT = 8
_MARGIN_BITS = 12  # for probes that are worse than the first, and so that a wrong declaration shows


def recover_from_signs(
    oracle: Any,
    dim: int,
    heads: int | None = None,
    *,
    max_heads: int | None = None,
    tolerance: Any = "1e-20",
    base: Any = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Recovery[Attention]:
    """Recover an attention model without biases from the signs of its outputs alone.

    Signs fix the v_h only up to one positive factor, so they come back scaled to make the largest entry
    of Σ_h v_h equal to 1 in size. Every entry of W_h and of the scaled v_h is within `error` ≤ `tolerance`
    of the truth. That takes about 4Hd²·log₂(1/tolerance) queries, and needs Σ_h v_h ≠ 0.

    Args:
        oracle: Tells whether F(X) > 0, without error: a truth value, or a number of which only the
            sign is read.
        dim: The number of entries in a token.
        heads: The number of heads in the canonical form.
        max_heads: A bound on that number, in place of `heads`. Finding fewer is "estimated".
        tolerance: The largest error allowed in any entry.
        base: "e" or a rational; by default the oracle's own, else "e".
        seed: Fixes the directions.
        progress: Whether to draw a progress bar; by default, only on a terminal.

    Raises:
        RecoveryError: With the hypothesis that fails.

    >>> hidden = Attention([([["1/3"]], [5])])
    >>> result = recover_from_signs(hidden.oracle().signs(), dim=1, heads=1, tolerance="1e-9")
    >>> [(round(float(h.W[0][0]), 8), round(float(h.v[0]), 8)) for h in result.model.heads], result.guarantee
    ([(0.33333333, 1.0)], 'enclosed')
    """
    declared = oracle if isinstance(oracle, Oracle) else Oracle(oracle)
    if declared.noise or declared.precision in FLOAT_TYPES:
        raise InputError(
            "bisection needs every sign to be right, so the oracle may have neither noise nor "
            "floating-point arithmetic; use an exact one, or one with a number of digits"
        )
    problem = Problem.read(
        dim=dim,
        heads=heads,
        max_heads=max_heads,
        precision=20,  # any inexact kind: each round of bisection sets its own
        base=declared.base if base is None else base,
        method="interpolate",
        seed=seed,
        rank=None,
        biases=False,
        noise=0,
        max_weight=None,
        confirm=None,
        offers_biases=False,
    )
    name = "heads" if problem.count_known else "max_heads"
    whole(problem.heads, name, least=1, most=MAX_HEADS)
    target, counter = _read_tolerance(tolerance), Oracle(oracle)
    read = sign_reader(counter)
    with progress_bar(None, "bisecting", unit="queries", show=progress) as bar:

        def is_positive(tokens: Tokens) -> bool:
            bar.update()
            return read(tokens)

        try:
            (model, guarantee, error), attempts = _learn(is_positive, problem, target)
        except Contradiction as failure:
            raise RecoveryError(
                f"the oracle is not what was declared, since {failure}: it has more heads than "
                f"{name}={problem.heads}, it has biases, some of its signs are wrong, or it is not attention"
            ) from None
    return Recovery(model, counter.queries, counter.max_length, attempts, guarantee, error, method="signs")


def normalised(model: Attention) -> Attention:
    """The canonical form, scaled as `recover_from_signs` returns it: the largest entry of Σv has size 1.

    >>> normalised(Attention([([[0]], [-6]), ([[1]], [2])]))
    Attention([([[0]], ["-3/2"]), ([[1]], ["1/2"])])
    """
    if not isinstance(model, Attention):
        raise InputError(f"only an Attention model can be normalised, not {describe(model)}")
    size = max((abs(sum(column)) for column in zip(*(head.v for head in model.heads))), default=0)
    if not size:
        raise InputError("the heads' values add up to zero, so Σv cannot be scaled to size 1")
    heads = [head._with_values([entry / size for entry in head.v]) for head in model.heads]
    return Attention(heads, model.base, constant=model.constant / size).canonical()


def _read_tolerance(tolerance: Any) -> Fraction:
    value = rational(as_typed(tolerance), "tolerance")
    if value <= 0:
        raise InputError(f"tolerance must be positive, not {describe(tolerance)}")
    if value * 10**MAX_TOLERANCE_DIGITS < 1:
        raise LimitError(f"tolerance is below the limit of 1e-{MAX_TOLERANCE_DIGITS}")
    return value


def _learn(is_positive: IsPositive, problem: Problem, tolerance: Fraction) -> tuple[Finding, int]:
    value_sum = ValueSum(is_positive, problem.dim)
    for attempts in range(1, _MOST_ATTEMPTS + 1):
        redrawn = replace(problem, seed=_MOST_ATTEMPTS * problem.seed + attempts)
        attempt = _Attempt(is_positive, value_sum, redrawn, tolerance)
        loss = attempt.choose_scale()
        try:
            return attempt.finish(loss), attempts
        except (Unlucky, Unresolved) as failure:
            cause = failure
    raise RecoveryError(
        f"{_MOST_ATTEMPTS} draws of directions failed, since {cause}. Try another seed or a smaller "
        f"tolerance; if that fails too, the oracle is not attention with at most {problem.heads} heads"
    )


class _Attempt:
    """One draw of directions, with u halved as often as the model needs."""

    def __init__(
        self, is_positive: IsPositive, value_sum: ValueSum, problem: Problem, tolerance: Fraction
    ) -> None:
        self._is_positive, self._value_sum = is_positive, value_sum
        self._problem, self._tolerance = problem, tolerance
        self._wanted_bits = _bits_in(1 / tolerance)
        self._unscaled = _tilted(draw(problem, 0), value_sum)
        self._halve(0)

    def _halve(self, least: int) -> None:
        """Halve u at least `least` times in all, and until every R(m) is negative.

        That must happen, since R(m) tends to uᵀΣv/(m + 1).
        """
        for halvings in range(least, _MOST_HALVINGS + 1):
            self._halvings, self._directions = halvings, _halved(self._unscaled, halvings)
            self._outputs = Outputs(self._is_positive, self._value_sum, fmpq(1, 1 << (halvings // 2 + 16)))
            if all(map(self._outputs.has_crossing, Schedule(self._problem, self._directions)._probes())):
                return
        raise Contradiction(f"R(m) and uᵀΣv differ in sign even when u is halved {_MOST_HALVINGS} times")

    @property
    def _most_bits(self) -> int:
        """Enough to tell apart heads that differ by the tolerance."""
        return 2 * self._problem.heads * (max(self._wanted_bits, 48) + self._halvings + _MARGIN_BITS)

    def choose_scale(self) -> int:
        """Bisect the first probe alone until it shows the heads. Returns the bits that decoding loses."""
        best: tuple[int, int, int] | None = None  # heads seen, minus the halvings, loss
        while True:
            logits, loss = self._scout()
            largest = max(map(abs, logits), default=Fraction(0))
            if largest > _MODEST_LOGIT and self._halvings < _MOST_HALVINGS:
                self._halve(min(self._halvings + _bits_in(largest), _MOST_HALVINGS))
                continue
            if len(logits) == self._problem.heads:
                return loss
            best = max(best or (0, 0, 0), (len(logits), -self._halvings, loss))
            # A head whose logit is huge is saturated, and shows only for a shorter u.
            if self._halvings >= _MOST_HALVINGS // 4:
                break
            self._halve(2 * self._halvings + 8)
        if self._problem.count_known or not best[0]:
            raise RecoveryError(
                f"the signs show {best[0]} of the {self._problem.heads} heads. The heads must be canonical: "
                f"if they may repeat or cancel, pass {option('max_heads')}; "
                "if they are very close, a smaller tolerance"
            )
        self._halve(-best[1])
        return best[2]

    def _scout(self) -> tuple[list[Fraction], int]:
        """The first probe's logits in base e, and the bits lost on the way to them."""
        heads = self._problem.heads
        probe = list(islice(Schedule(self._problem, self._directions), 2 * heads + 1))
        logits: list[Fraction] = []
        bits, loss = 16 + 8 * heads + self._halvings, 0
        while True:
            baseline, *outputs = (self._outputs.enclose(tokens, bits) for tokens in probe)
            arithmetic = BallArithmetic("e", bits + GUARD_BITS, Fraction(0), Fraction(0))
            try:
                with arithmetic.scope():
                    [poles] = arithmetic.decode([outputs], baseline)
            except Unresolved:
                poles = []
            if len(poles) > len(logits):
                logits = [midpoint(pole.logit) for pole in poles]
                radius = max(midpoint(part.rad()) for pole in poles for part in (pole.logit, pole.value))
                loss = _bits_in(radius * 2**bits) + self._halvings
            if len(logits) == heads or bits >= self._most_bits:
                return logits, loss
            bits = min(bits + bits // 4, self._most_bits)

    def finish(self, loss: int) -> Finding:
        """Narrow every bracket until the model's own error bound meets the tolerance."""
        bits = self._wanted_bits + loss + _MARGIN_BITS
        most = bits + self._most_bits
        while True:
            digits = math.ceil((bits + GUARD_BITS // 2) * math.log10(2))
            plan = Schedule(replace(self._problem, precision=digits), self._directions)
            outputs = (self._outputs.enclose(tokens, bits) for tokens in plan._probes())
            try:
                finding = plan._attempt(outputs, SpareQueries(partial(self._confirming, bits)))
                if finding.error <= self._tolerance:
                    return finding
                cause: RecoveryError = Unresolved("the error bound stays above the tolerance")
                more = _bits_in(finding.error / self._tolerance) + 1
            except (Unlucky, Unresolved) as failure:
                cause, more = failure, max(_MARGIN_BITS, bits // 4)
            if bits >= most:
                raise cause
            bits = min(bits + more, most)

    def _confirming(self, bits: int, heads_found: int) -> list[tuple[Tokens, Answer]]:
        """Outputs in fresh directions. Signs give them only for inputs that have the shape of a probe."""
        fresh: list[Tokens] = []
        for number in range(self._problem.confirmations(heads_found)):
            problem = replace(self._problem, seed=(self._problem.seed + 1) << (32 + number))
            directions = _halved(_tilted(draw(problem, 0), self._value_sum), self._halvings)
            fresh += islice(Schedule(problem, directions), 1 + number % 2, 2 + number % 2)
        return [(x, self._outputs.enclose(x, bits)) for x in fresh if self._outputs.has_crossing(x)]


def _halved(directions: Directions, times: int) -> Directions:
    """With every u halved so many times."""
    qs = [[entry << times for entry in row] for row in directions.qs]
    return Directions(directions.us, qs, directions.denominator << times)


def _tilted(directions: Directions, value_sum: ValueSum) -> Directions:
    """Orthogonal rows, turned and leant so that uᵀΣv < 0 < qᵀΣv by a wide margin; sums keep that."""
    estimate = [midpoint(entry) for entry in value_sum.entries(8 + len(directions.us).bit_length())]
    length = math.isqrt(math.ceil(sum(entry * entry for entry in estimate)))
    lean = [int(entry * directions.denominator / (2 * length)) for entry in estimate]

    def towards(row: Row, side: int) -> Row:
        turn = 1 if sum(a * b for a, b in zip(row, lean)) >= 0 else -1
        return [side * (turn * a + b) for a, b in zip(row, lean)]

    us, qs = [towards(u, -1) for u in directions.us], [towards(q, 1) for q in directions.qs]
    return Directions(us, qs, directions.denominator << 1)


def _bits_in(value: Fraction) -> int:
    """The least n ≥ 0 with value ≤ 2^n."""
    return max(math.ceil(value) - 1, 0).bit_length()
