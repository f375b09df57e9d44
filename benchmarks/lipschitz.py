"""The ½-Lipschitz bound on all 729 pairs from {−1, 0, 1}³: the engine against plain sympy."""

import itertools
import runpy
import time
from pathlib import Path

import sympy
from sympy.core.cache import clear_cache

from exactattn.arrays.weights import _remembered
from proofs_check import check

GALLERY = Path(__file__).parents[1] / "examples" / "gallery"


def sympy_softmax(z):
    total = sum(sympy.exp(score) for score in z)
    return [sympy.exp(score) / total for score in z]


def sympy_distance(x, y):
    return sympy.Max(*(sympy.Abs(a - b) for a, b in zip(x, y)))


def sympy_decides(x, y):
    try:
        answer = sympy_distance(sympy_softmax(x), sympy_softmax(y)) <= sympy_distance(x, y) / 2
    except (TypeError, ValueError):  # Max refuses numbers that it cannot compare.
        return False
    assert answer is not sympy.false
    return answer is sympy.true


def timed(work):
    """The answer and the least of three CPU times, each from empty caches."""
    times = []
    for _ in range(3):
        clear_cache()
        _remembered.cache_clear()
        start = time.process_time()
        answer = work()
        times.append(time.process_time() - start)
    return answer, min(times)


def main():
    lemma = runpy.run_path(str(GALLERY / "softmax_is_half_lipschitz.py"))["softmax_is_half_lipschitz"]
    result, ours = timed(lambda: check(lemma, progress=False))
    grid = list(itertools.product(map(sympy.Integer, (-1, 0, 1)), repeat=3))
    decided, theirs = timed(lambda: sum(sympy_decides(x, y) for x in grid for y in grid))
    print(f"engine: {result.verdict}, {result.instances - result.undecided} of 729 decided, {ours:.2f} s")
    print(f"sympy {sympy.__version__}: {decided} of 729 decided, {theirs:.2f} s")
    print(f"ratio: {theirs / ours:.0f}")


if __name__ == "__main__":
    main()
