"""From a probe's samples to moments.

With n samples of R(m) = Σ c·r/(m + r), finite differences give μ_k = Σ w·(r − 1)^k for k < n, where
w = (n − 1)!·c·r/((r + 1)…(r + n)). That leaves Prony's problem: a Hankel system half the size of the
interpolation system, then the roots of one polynomial.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

from flint import arb, arb_mat, fmpz_mat


@lru_cache(maxsize=4)
def difference_rows(samples: int) -> list[list[int]]:
    """The matrix that takes R(1), …, R(n) to the moments."""
    weights = [(-1) ** m * math.comb(samples - 1, m) for m in range(samples)]
    return [[w * (-m - 2) ** k for m, w in enumerate(weights)] for k in range(samples)]


def moments_of(outputs: Sequence[arb], baseline: arb) -> list[arb]:
    """The moments of R(m) = outputs[m − 1] − baseline, at flint's current precision."""
    samples = len(outputs)
    moments = (arb_mat(1, samples, outputs) * differences(samples)).entries()
    # A constant cancels from every moment but the last, so the baseline's error touches only that one.
    moments[-1] -= baseline * math.factorial(samples - 1)
    return moments


def first_moment(outputs: Sequence[arb]) -> arb:
    """μ_0 alone, from two or more samples. The baseline cancels from it."""
    return (arb_mat(1, len(outputs), outputs) * _first_differences(len(outputs)))[0, 0]


@lru_cache(maxsize=16)
def _first_differences(samples: int) -> arb_mat:
    return arb_mat(fmpz_mat(samples, 1, difference_rows(samples)[0]))


@lru_cache(maxsize=16)
def differences(samples: int) -> arb_mat:
    """The same matrix for samples in a row."""
    return arb_mat(fmpz_mat(difference_rows(samples)).transpose())
