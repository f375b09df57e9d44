"""How many samples tell two distributions apart."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb

from exactattn.discrimination.central_limit import NormalApproximation
from exactattn.discrimination.distances import bhattacharyya_distance
from exactattn.discrimination.enumeration import MAX_TYPES, best_threshold, exact_error, likely_types
from exactattn.discrimination.pair import Pair
from exactattn.discrimination.spectrum import Spectrum, affordable_sides
from exactattn.errors import InputError, LimitError
from exactattn.numbers import as_typed, rational, to_arb, to_text, workprec
from exactattn.numbers.convert import height_bits

MAX_SAMPLES = 10**300
_CLOSEST_LEVEL = Fraction(1, 10**100)
_FEW_TYPES = 2000
_BUSY_SPECTRUM = 500  # live nodes; a finer grid would have eight times as many
_OVERFULL_SPECTRUM = 10_000

Verdict = Callable[[int], bool | None]  # whether m samples suffice; None if that cannot be told


@dataclass(frozen=True)
class SampleCount:
    """The least sufficient number of samples lies in [lower, upper]; both are `math.inf` if none is."""

    lower: int | float
    upper: int | float
    success: Fraction

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    def __str__(self) -> str:
        if self.lower == math.inf:
            return "no number of samples"
        if self.exact:
            return f"exactly {self.lower:,} sample{'s' * (self.lower != 1)}"
        return f"between {self.lower:,} and {self.upper:,} samples"

    def _repr_latex_(self) -> str:
        if self.exact:
            return r"$m^* = \infty$" if self.lower == math.inf else f"$m^* = {self.lower}$"
        return rf"${self.lower} \le m^* \le {self.upper}$"


def samples_needed(p: Any, q: Any, *, success: Any = "2/3") -> SampleCount:
    """The least m at which some test, randomised if need be, is right with chance `success` under both.

    The answer is exact, ties included, while m samples have at most 10⁶ types, and often beyond.
    Otherwise it is a rigorous bracket. Here one sample errs with probability exactly 1/3:

    >>> print(samples_needed(["2/3", "1/3"], ["1/3", "2/3"]))
    exactly 1 sample
    >>> print(samples_needed(["2/3", "1/3"], ["1/3", "2/3"], success="0.66666666666666666667"))
    exactly 3 samples
    """
    level = read_success(success)
    return SampleCount(*count_samples(Pair.read(p, q), level), level)


def read_success(success: Any) -> Fraction:
    level = rational(as_typed(success), "success")
    if not 0 <= level <= 1:
        raise InputError(f"success is a probability, between 0 and 1; got {to_text(level)}")
    if 0 < min(1 - level, level - Fraction(1, 2)) < _CLOSEST_LEVEL:
        raise LimitError("success is past the limit of 10^-100 on its distance from 1/2 and from 1")
    return level


def count_samples(pair: Pair, success: Fraction) -> tuple[int | float, int | float]:
    error = 1 - success
    if 2 * error >= 1:  # A coin does as well.
        return 0, 0
    if not pair.classes:
        return 1, 1
    if pair.identical or not error:
        return math.inf, math.inf
    lower, upper = hellinger_bracket(partial(bhattacharyya_distance, pair), error)
    if upper > _FEW_TYPES and not pair.only_p + pair.only_q:
        normal = NormalApproximation(pair, 2 * _bits(error, upper))
        lower, upper = _narrow(lower, upper, partial(_by_bounds, normal, error), 10**9)
    depth, live_nodes = -math.log(min(error, Fraction(1, 2) - error)), 0
    for side in affordable_sides(pair, upper):
        width = Fraction(upper - lower, lower)
        if (
            width <= (1e-4 if lower > MAX_TYPES else 0)
            or live_nodes > (_BUSY_SPECTRUM if width < 0.02 else _OVERFULL_SPECTRUM)
            or likely_types(pair, upper, _bits(error, upper)) <= max(_FEW_TYPES, side * side // 20)
        ):
            break
        spectrum = Spectrum(pair, lower, upper, side, depth)
        lower, upper = _narrow(lower, upper, partial(_by_bounds, spectrum, error), 8 * side * side)
        live_nodes = spectrum.live_nodes
    return _narrow(lower, upper, partial(_by_enumeration, pair, error), math.inf)


def hellinger_bracket(distance: Callable[[int], arb], error: Fraction) -> tuple[int, int]:
    """−ln(4δ(1−δ))/(2b) ≤ m* ≤ ⌈−ln(2δ)/b⌉ for the error δ, where `distance(bits)` encloses b."""
    bits = 64 + 2 * height_bits(error)
    b = distance(64)
    with workprec(bits):
        low = -to_arb(4 * error * (1 - error), bits).log() / (2 * b)
        high = -to_arb(2 * error, bits).log() / b
        if not high < MAX_SAMPLES:
            raise LimitError("the distributions are so close that the count may pass the limit of 10^300")
    with workprec(1100):
        return max(1, int(low.lower().ceil().fmpz())), int(high.upper().ceil().fmpz())


def adaptive_floor(hellinger: Fraction, success: Fraction) -> int | float:
    """The fewest samples that could succeed, even adaptively, if no query has H² above `hellinger`."""
    if 2 * success <= 1:
        return 0
    if hellinger == 1:
        return 1
    if not hellinger or success == 1:
        return math.inf

    def distance(bits: int) -> arb:
        with workprec(bits + 128):
            return -to_arb(-hellinger, bits + 128).log1p()

    return hellinger_bracket(distance, 1 - success)[0]


def _narrow(lower: int, upper: int, verdict: Verdict, resolution: float) -> tuple[int, int]:
    """Move both ends inward as far as verdicts allow, or to a relative step of 1/resolution.

    The least error never grows with m, so one verdict speaks for all counts on one side of it.
    """
    verdicts: dict[int, bool | None] = {}

    def known(samples: int) -> bool | None:
        if samples not in verdicts:
            verdicts[samples] = verdict(samples)
        return verdicts[samples]

    def worth_splitting(low: int, high: int) -> bool:
        open_counts = [m for m, answer in verdicts.items() if answer is None] or [0]
        return (high - low) * resolution > low and 8 * (high - low) > max(open_counts) - min(open_counts)

    def first(holds: Callable[[int], bool], low: int, high: int) -> tuple[int, int]:
        while low < high and (resolution == math.inf or worth_splitting(low, high)):
            middle = math.isqrt(low * high) if high > 4 * low else (low + high) // 2
            low, high = (low, middle) if holds(middle) else (middle + 1, high)
        return low, high

    new_lower = first(lambda m: known(m) is not False, lower, upper)[0]
    if resolution == math.inf:  # Enumeration is costly, and fails only at an unresolved tie or past its size.
        decided = next((m for m in (new_lower, new_lower + 1) if m < upper and known(m)), upper)
        return new_lower, decided
    return new_lower, first(lambda m: known(m) is True, lower, upper)[1]


def _by_bounds(method: Spectrum | NormalApproximation, error: Fraction, samples: int) -> bool | None:
    return _compare(*method.least_error(samples), error, method.bits)


def _bits(error: Fraction, samples: int) -> int:
    """Enough to tell the error from its value at the next count, unless that is nearly a tie."""
    return 24 + samples.bit_length() + int(1 / min(error, Fraction(1, 2) - error)).bit_length()


def _by_enumeration(pair: Pair, error: Fraction, samples: int) -> bool | None:
    def in_balls(bits: int) -> bool | None:
        if likely_types(pair, samples, bits) > MAX_TYPES:
            return None
        test = best_threshold(pair, samples, bits, prune=True)
        with workprec(2 * bits):
            return _compare(test.floor, test.errors[0].max(test.errors[1]), error, 2 * bits)

    bits = _bits(error, samples)
    if (verdict := in_balls(bits)) is not None:
        return verdict
    with suppress(LimitError):
        if (exact := exact_error(pair, samples)) is not None:
            return bool(exact <= error)
    return in_balls(4 * bits + 2 * height_bits(error))


def _compare(low: arb, high: arb, error: Fraction, bits: int) -> bool | None:
    target = to_arb(error, bits)
    if low > target:
        return False
    return True if high <= target else None
