"""Recovery at 180 digits with eight heads: its proved bound, and its time against plain mpmath's decoders.

Usage: python benchmarks/recovery_speed.py [--largest] [--seeds N]
"""

import argparse
import random
import resource
import signal
import statistics
import time
from functools import partial

import mpmath
from mpmath_baseline import decode

import exactattn as ea

DIGITS, HEADS = 180, 8
KINDS = {"Gaussian": ea.Attention.gaussian, "random": ea.Attention.random}
SAMPLED_PROBES = 64  # The baseline would take minutes for all of them.
TURN_SECONDS = 0.025


def timed(work):
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def sampled_responses(hidden, queries, seed):
    """R(1), …, R(2H) of some probes, and the number of all probes."""
    oracle, starts, sample = hidden.oracle(DIGITS), range(1, len(queries), 2 * HEADS), []
    for first in random.Random(seed).sample(starts, SAMPLED_PROBES):
        probe = queries[first : first + 2 * HEADS]
        level = oracle([probe[0][-1]])
        sample.append([mpmath.mpmathify(oracle(tokens) - level) for tokens in probe])
    return sample, len(starts)


def in_turns(work, sample):
    """The result and seconds of `work`, and the baseline's mean seconds for a probe.

    A virtual machine's speed can halve from one second to the next. So a timer keeps interrupting the work to
    decode one probe, and both sides meet the same speeds.
    """
    turns, interrupted = [], []

    def turn():
        responses = sample[len(turns) % len(sample)]
        pairs, seconds = timed(partial(decode, responses))
        assert abs(sum(c / (1 + mpmath.exp(-s)) for s, c in pairs) - responses[0]) < 1e-100
        turns.append(seconds)
        signal.setitimer(signal.ITIMER_REAL, TURN_SECONDS)

    signal.signal(signal.SIGALRM, lambda *_: interrupted.append(timed(turn)[1]))
    signal.setitimer(signal.ITIMER_REAL, TURN_SECONDS)
    result, seconds = timed(work)
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    return result, seconds - sum(interrupted), statistics.mean(turns)


def measure(hidden, seed, *, with_baseline):
    dim, oracle, comparison = hidden.dim, hidden.oracle(DIGITS), ""
    recover = partial(ea.recover, oracle, dim=dim, heads=HEADS, seed=seed, progress=False)
    if with_baseline:
        queries = list(ea.schedule(dim, HEADS, precision=DIGITS, seed=seed))
        sample, probes = sampled_responses(hidden, queries, seed)
        result, seconds, slow = in_turns(recover, sample)
        _, asking, slow_then = in_turns(lambda: list(map(hidden.oracle(DIGITS), queries)), sample)
        comparison = f"; mpmath {slow * probes:.0f} s, {slow * probes / seconds:.0f} times ours"
        comparison += f"; learner over oracle {(seconds / slow) / (asking / slow_then) - 1:.1f}"
    else:
        result, seconds = timed(recover)
    error = ea.parameter_distance(result.model, hidden)
    assert result.guarantee == "enclosed" and error <= result.error
    assert oracle.queries == 4 * HEADS * dim**2 - 2 * HEADS + 1
    return f"{seconds:.2f} s, bound {float(result.error):.1e}, error {float(error):.1e}{comparison}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true", help="d = 128, without the baseline")
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    assert mpmath.libmp.BACKEND == "gmpy", "the baseline must run on gmpy2"
    mpmath.mp.dps = DIGITS
    dim = 128 if options.largest else 32
    for seed in range(options.seeds):
        for kind, draw in KINDS.items():
            figures = measure(draw(dim, HEADS, seed), seed, with_baseline=not options.largest)
            print(f"({dim},{HEADS}) {kind} {seed}: {figures}", flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
