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

ROUNDS, TASKS = 3, 400


def canonical_form_keeps_the_output(seed: int) -> bool:
    model = ea.Attention.random(2, 3, seed)
    canonical, tokens = model.canonical(), list(product(range(-1, 2), repeat=2))
    return all(canonical(X) == model(X) for X in product(tokens, repeat=3))


def search(jobs: int) -> None:
    started = time.perf_counter()
    assert all(sweep(canonical_form_keeps_the_output, range(TASKS), jobs=jobs, progress=False))
    print(TASKS / (time.perf_counter() - started))


def throughput(jobs: int) -> float:
    """Tasks a second, in a new interpreter, so that no worker or cache is left from an earlier round."""
    return float(subprocess.check_output([sys.executable, __file__, str(jobs)]))


if __name__ == "__main__" and len(sys.argv) > 1:
    search(int(sys.argv[1]))
elif __name__ == "__main__":
    rounds = [(throughput(1), throughput(2)) for _ in range(ROUNDS)]
    for one, two in rounds:
        print(f"one process {one:.1f} tasks/s, two {two:.1f}: {two / one:.2f} times")
    print(f"median {statistics.median(two / one for one, two in rounds):.2f} times")
