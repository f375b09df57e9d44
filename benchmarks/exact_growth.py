"""What ten times the size costs in time and memory, for softmax, two commands, and reading a store."""

import contextlib
import gc
import io
import random
import tempfile
import time
import tracemalloc
from fractions import Fraction
from pathlib import Path

import exactattn as ea
from exactattn.cli import run
from exactattn.sweeps import sweep

SIZES, SEEDS, REPEATS = (500, 5000), range(6), 2


def numbers(draws, rows, columns):
    return [[Fraction(draws.randrange(-(10**8), 10**8), 10**8) for _ in range(columns)] for _ in range(rows)]


def exact_softmax(draws, size, _):
    (scores,) = numbers(draws, 1, size)
    return lambda: ea.softmax(scores)


def ball_softmax(draws, size, _):
    scores = [ea.Ball(score, "1e-9") for score in numbers(draws, 1, size)[0]]
    return lambda: ea.softmax(scores)


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()):
        assert run(list(map(str, arguments))) == 0


def eval_command(draws, size, folder):
    ea.save(ea.Softmax(numbers(draws, size, 2)), folder / "a.json")
    (folder / "x.csv").write_text("1,2\n")
    return lambda: command("eval", folder / "a.json", folder / "x.csv", "--json")


def discriminate_command(draws, size, folder):
    A, M = (ea.array(numbers(draws, size, 2)) for _ in range(2))
    ea.save(ea.Softmax(A), folder / "a.json")
    ea.save(ea.Softmax(A + M / 10), folder / "b.json")
    return lambda: command("discriminate", folder / "a.json", folder / "b.json", "--energy", 1)


def long_output(task):
    seed, size = task
    return ea.Attention.random(4, 2, seed)(numbers(random.Random(seed), size, 4))


def stored_output(draws, size, folder):
    tasks = [(draws.randrange(1000), size)]
    list(sweep(long_output, tasks, store=folder))
    return lambda: list(sweep(long_output, tasks, store=folder))


def cost(prepare, seed, size):
    """The least CPU time, and the peak of Python's own allocations."""
    with tempfile.TemporaryDirectory() as folder:
        work, seconds = prepare(random.Random(seed), size, Path(folder)), []
        for _ in range(REPEATS):
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
        if seed != SEEDS[0]:  # Tracing is slow, and memory hardly depends on the seed.
            return min(seconds), None
        gc.collect()  # This empties the free lists, which would hide part of a small case.
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return min(seconds), peak


if __name__ == "__main__":
    for prepare in exact_softmax, ball_softmax, eval_command, discriminate_command, stored_output:
        pairs = [[cost(prepare, seed, size) for size in SIZES] for seed in SEEDS]
        ratios = sorted(large[0] / small[0] for small, large in pairs)
        print(
            f"{prepare.__name__}: {max(large[0] for _, large in pairs):.3f} s at {SIZES[1]:,}; "
            f"time grows {ratios[len(ratios) // 2]:.1f} times (worst {ratios[-1]:.1f}), "
            f"memory {pairs[0][1][1] / pairs[0][0][1]:.1f} times",
            flush=True,
        )
