"""The test between two distributions: its errors, and running it on a sampling oracle."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from flint import arb

from exactattn._limits import describe, whole
from exactattn._progress import progress_bar
from exactattn.arrays import Array, array
from exactattn.discrimination.distances import bhattacharyya_distance
from exactattn.discrimination.enumeration import (
    MAX_TYPES,
    best_threshold,
    count_types,
    likely_types,
    rational_work,
)
from exactattn.discrimination.pair import Pair, read_distributions
from exactattn.discrimination.samples import MAX_SAMPLES, count_samples, read_success
from exactattn.discrimination.sampling import Cuts, generator_for
from exactattn.discrimination.spectrum import SMOOTHING, Spectrum, affordable_sides
from exactattn.errors import InputError, LimitError
from exactattn.numbers import Ball, bits_for, to_arb
from exactattn.numbers.printing import approximation, rounded_up

MAX_DRAWS = 10**9
_CHEAP_RATIONAL_WORK = 2 * 10**6
_DEEPEST_ERROR = 60.0  # errors below e^-60 are bounded from above only
_BUSY_SPECTRUM = 3000


@dataclass(frozen=True)
class Decision:
    """What a test concluded, and how often it errs: `error_p` when p is true, `error_q` when q is."""

    decision: Literal["p", "q"]
    samples: int
    counts: Array
    error_p: Fraction | Ball
    error_q: Fraction | Ball
    optimal: bool

    def __str__(self) -> str:
        errors = f"{_shown(self.error_p)} and {_shown(self.error_q)}"
        samples = f"{self.samples:,} sample{'s' * (self.samples != 1)}"
        return f"{self.decision}, from {samples}; the errors under p and q are {errors}"


class LikelihoodRatioTest:
    """The test between p and q on a fixed number of samples that makes its larger error least.

    `error_p` is the chance of answering "q" when p is true, and `error_q` the reverse: Fractions in
    small rational cases, otherwise Balls. Up to 10⁶ types the test is `optimal`, to the working
    digits. Beyond that its threshold is slightly blurred, and the errors enclosed are the blurred test's.

    >>> test = LikelihoodRatioTest(["2/3", "1/3"], ["1/3", "2/3"], samples=3)
    >>> test.error_p, test.error_q, test.decide([0, 1, 0], seed=0).decision
    (Fraction(7, 27), Fraction(7, 27), 'p')
    """

    error_p: Fraction | Ball
    error_q: Fraction | Ball

    def __init__(self, p: Any, q: Any, *, samples: int) -> None:
        self._pair = pair = Pair.read(p, q)
        self.samples = samples = whole(samples, "samples", most=MAX_SAMPLES)
        self.optimal = True
        self._scores: tuple[int, ...] = (0,) * len(pair.classes)
        self._level, self._chance, self._odds = 0, Fraction(1, 2), 0.0
        if not samples or pair.identical:
            self.error_p = self.error_q = Fraction(1, 2)
        elif not pair.classes:
            self.error_p = self.error_q = Fraction(0)
        elif likely_types(pair, samples, bits_for(None)) <= MAX_TYPES:
            exact = rational_work(pair, samples) <= _CHEAP_RATIONAL_WORK
            prune = not exact and count_types(len(pair.classes), samples) > MAX_TYPES
            test = best_threshold(pair, samples, bits_for(None), exact=exact, prune=prune)
            self._scores, self._level, self._chance = test.scores, test.level, test.chance
            self.error_p, self.error_q = test.errors if exact else map(_probability, test.errors)
        else:
            self.optimal = False
            self._odds, errors = _finest_spectrum(pair, samples).balanced_test(samples)
            self.error_p, self.error_q = map(_probability, errors)

    def decide(self, outcomes: Iterable[int], *, seed: int) -> Decision:
        """Judge `samples` observed outcomes, numbered from 0. The seed serves only near the threshold."""
        generator, pair = generator_for("test", seed), self._pair
        counts = self._count(outcomes)
        if any(counts[i] for i in pair.only_p + pair.only_q):
            says_q = any(counts[i] for i in pair.only_q)
            if says_q and any(counts[i] for i in pair.only_p):
                raise InputError("the outcomes fit neither p nor q: each rules out one of them")
        else:
            totals = [sum(counts[i] for i in group) for group in pair.classes]
            says_q = Cuts(lambda bits: [self._chance_of_q(totals, bits)]).draw(generator) == 0
        return Decision(
            "q" if says_q else "p", self.samples, array(counts), self.error_p, self.error_q, self.optimal
        )

    def _count(self, outcomes: Iterable[int]) -> tuple[int, ...]:
        if not isinstance(outcomes, Iterable):
            raise InputError(f"outcomes must be a sequence of indices, not {describe(outcomes)}")
        p, q = self._pair.p, self._pair.q
        seen: Counter[int] = Counter()
        for total, outcome in enumerate(outcomes, start=1):
            seen[outcome if type(outcome) is int else whole(outcome, "an outcome")] += 1
            if total > self.samples:
                raise InputError(f"this test takes {self.samples:,} outcomes, and was given more")
        for index in seen:
            if not 0 <= index < len(p):
                raise InputError(f"outcomes are numbered from 0 to {len(p) - 1}; got {describe(index)}")
            if p[index] == 0 and q[index] == 0:
                raise InputError(f"outcome {index} has probability zero under both p and q")
        if seen.total() < self.samples:
            raise InputError(f"this test takes {self.samples:,} outcomes, not {seen.total():,}")
        return tuple(seen[i] for i in range(len(p)))

    def _chance_of_q(self, totals: list[int], bits: int) -> arb:
        if self.optimal:
            score = sum(total * score for total, score in zip(totals, self._scores))
            return to_arb(self._chance if score == self._level else int(score < self._level), bits)
        shares, width = self._pair.shares(bits), to_arb(SMOOTHING, bits)
        evidence = sum((total * share.log_ratio for total, share in zip(totals, shares)), arb(self._odds))
        return ((width - evidence) / (2 * width)).max(arb(0)).min(arb(1))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self._pair.p, self._pair.q, self.samples)

    def __repr__(self) -> str:
        errors = f"{_shown(self.error_p)} and {_shown(self.error_q)}"
        return f"<LikelihoodRatioTest on {self.samples:,} samples, with errors {errors}>"


def run_test(
    p: Any,
    q: Any,
    oracle: Callable[[], int],
    *,
    seed: int,
    success: Any = None,
    samples: int | None = None,
    progress: bool | None = None,
) -> Decision:
    """Draw from `oracle`, and decide whether it follows p or q.

    The oracle takes no argument and returns an outcome's index. It is called `samples` times, or else
    as often as `success` (default 2/3) needs. To repeat a test, build one `LikelihoodRatioTest`.

    >>> from exactattn.discrimination import Sampler
    >>> p, q = ["2/3", "1/3"], ["1/3", "2/3"]
    >>> print(run_test(p, q, Sampler(q, seed=1), success="0.99", seed=1))
    q, from 47 samples; the errors under p and q are 0.009003 and 0.009003
    """
    if not callable(oracle):
        raise InputError(f"the oracle must be a function that returns an outcome, not {describe(oracle)}")
    if samples is not None and success is not None:
        raise InputError("give either samples or success, not both")
    generator_for("test", seed)  # A bad seed should not cost the oracle's samples.
    p, q = read_distributions(p, q)
    if samples is None:
        needed = count_samples(Pair(p, q), read_success("2/3" if success is None else success))[1]
        if needed == math.inf:
            raise InputError("no number of samples reaches this success; pass samples= to run a test anyway")
        samples = int(needed)
    if whole(samples, "samples") > MAX_DRAWS:
        raise LimitError(f"the test needs {describe(samples)} draws, past the limit of {MAX_DRAWS:,}")
    test = LikelihoodRatioTest(p, q, samples=samples)
    with progress_bar(samples, "sampling", unit="samples", show=progress) as bar:

        def draws() -> Iterable[int]:
            for _ in range(test.samples):
                yield oracle()
                bar.update()

        return test.decide(draws(), seed=seed)


def _finest_spectrum(pair: Pair, samples: int) -> Spectrum:
    depth = min(1 + 2 * float(samples * bhattacharyya_distance(pair, 32)), _DEEPEST_ERROR)
    for side in affordable_sides(pair, samples)[1:]:
        spectrum = Spectrum(pair, samples, samples, side, depth)
        if spectrum.live_nodes > _BUSY_SPECTRUM:
            break
    return spectrum


def _shown(error: Fraction | Ball) -> str:
    if isinstance(error, Ball) and error._arb.rel_accuracy_bits() < 4:
        return f"at most {rounded_up(error.upper)}"
    return approximation(error, 4)


def _probability(ball: arb) -> Ball:
    return Ball._wrap(ball, bits_for(None), True)


def _rebuild(p: Any, q: Any, samples: int) -> LikelihoodRatioTest:
    return LikelihoodRatioTest(p, q, samples=samples)
