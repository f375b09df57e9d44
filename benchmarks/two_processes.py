"""Throughput of a sweep on two processes, against one. Run it on an otherwise idle machine.

The times are wall-clock, and those for two processes include starting the workers.
"""

import statistics
import subprocess
import sys
import time
from itertools import product

import exactattn as ea
from exactattn.sweeps import sweep

ROUNDS, TASKS = 6, 800


def canonical_form_keeps_the_output(seed: int) -> bool:
    model = ea.Attention.random(2, 3, seed)
    canonical, tokens = model.canonical(), list(product(range(-1, 2), repeat=2))
    return all(canonical(X) == model(X) for X in product(tokens, repeat=3))


def search(jobs: int, first_seed: int) -> None:
    started, seeds = time.perf_counter(), range(first_seed, first_seed + TASKS)
    results = sweep(canonical_form_keeps_the_output, seeds, jobs=jobs, progress=False)
    assert next(results)
    until_first = time.perf_counter() - started
    assert all(results)
    print(time.perf_counter() - started, until_first)


def seconds(jobs: int, first_seed: int) -> list[float]:
    """In all, and until the first result. A new interpreter has no worker or cache from an earlier round."""
    command = [sys.executable, __file__, str(jobs), str(first_seed)]
    return list(map(float, subprocess.check_output(command).split()))


if __name__ == "__main__" and len(sys.argv) > 1:
    search(*map(int, sys.argv[1:]))
elif __name__ == "__main__":
    ratios = []
    for first_seed in range(0, ROUNDS * TASKS, TASKS):
        (one, _), (two, start) = seconds(1, first_seed), seconds(2, first_seed)
        ratios.append(one / two)
        print(
            f"one process {one:.1f} s, two {two:.1f} s (first result at {start:.1f}): {one / two:.2f} times"
        )
    print(f"median {statistics.median(ratios):.2f} times, worst {min(ratios):.2f}")
