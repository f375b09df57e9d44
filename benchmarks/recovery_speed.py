"""Recovery at 180 digits with eight heads: its proved bound, and its time against plain mpmath's decoders.

Usage: python benchmarks/recovery_speed.py [--largest] [--seeds N]
"""

import argparse
import resource
import time
from itertools import islice

import mpmath
from mpmath_baseline import decode

import exactattn as ea

DIGITS, HEADS = 180, 8
KINDS = {"Gaussian": ea.Attention.gaussian, "random": ea.Attention.random}
BASELINE_STRIDE = 32  # the baseline decodes one probe in this many, since all of them take minutes


def ours(hidden, seed):
    """Seconds for the whole run with its oracle, the proved bound and the true error."""
    dim, oracle = hidden.dim, hidden.oracle(DIGITS)
    start = time.process_time()
    result = ea.recover(oracle, dim=dim, heads=HEADS, seed=seed, progress=False)
    seconds = time.process_time() - start
    error = ea.parameter_distance(result.model, hidden)
    assert result.guarantee == "enclosed" and error <= result.error
    assert oracle.queries == 4 * HEADS * dim**2 - 2 * HEADS + 1
    return seconds, float(result.error), float(error)


def oracle_seconds(hidden, queries):
    oracle, start = hidden.oracle(DIGITS), time.process_time()
    for tokens in queries:
        oracle(tokens)
    return time.process_time() - start


def baseline_seconds(hidden, queries):
    """Seconds that mpmath's decoders alone would take for all the probes. The oracle's time is left out."""
    oracle, starts, times = hidden.oracle(DIGITS), range(1, len(queries), 2 * HEADS), []
    with mpmath.workdps(DIGITS):
        for first in islice(starts, 0, None, BASELINE_STRIDE):
            probe = queries[first : first + 2 * HEADS]
            level = oracle([probe[0][-1]])
            responses = [mpmath.mpmathify(oracle(tokens) - level) for tokens in probe]
            start = time.process_time()
            pairs = decode(responses)
            times.append(time.process_time() - start)
            assert abs(sum(c / (1 + mpmath.exp(-s)) for s, c in pairs) - responses[0]) < 1e-100
    return sum(times) / len(times) * len(starts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true", help="d = 128, without the baseline")
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    assert mpmath.libmp.BACKEND == "gmpy", "the baseline must run on gmpy2"
    dim = 128 if options.largest else 32
    for seed in range(options.seeds):
        for kind, draw in KINDS.items():
            hidden = draw(dim, HEADS, seed)
            seconds, bound, error = ours(hidden, seed)
            line = f"({dim},{HEADS}) {kind} {seed}: {seconds:.2f} s, bound {bound:.1e}, error {error:.1e}"
            if not options.largest:
                queries = list(ea.schedule(dim, HEADS, precision=DIGITS, seed=seed))
                asking, slow = oracle_seconds(hidden, queries), baseline_seconds(hidden, queries)
                line += f"; mpmath {slow:.0f} s, {slow / seconds:.0f} times ours"
                line += f"; learner over oracle {seconds / asking - 1:.1f}"
            print(line, flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
