"""Exhausting large grids: `check` with its defaults against loops written by hand on Arb."""

import itertools
import time
from fractions import Fraction

from flint import arb, fmpq

import exactattn as ea
from proofs_check import assume, check, claim, spaces

SCORES = spaces.vectors(3, spaces.integers(-5, 5))
SHARES = sorted({Fraction(top, bottom) for bottom in range(1, 6) for top in range(bottom + 1)})
SMALL = spaces.vectors(4, spaces.integers(0, 5))


@claim(x=SCORES, y=SCORES)
def lipschitz(x, y):
    return 2 * abs(ea.softmax(x) - ea.softmax(y)).max() <= abs(x - y).max()


@claim(z=SCORES, v=spaces.vectors(3, spaces.rationals(0, 1, 5)))
def variance(z, v):
    p = ea.softmax(z)
    return p @ v**2 - (p @ v) ** 2 <= (v.max() - v.min()) ** 2 / 4


@claim(x=SMALL, y=SMALL)
def leading(x, y):
    """The first token gains weight if no score has risen more than its own."""
    assume(x - y <= x[0] - y[0])
    return ea.softmax(x)[0] >= ea.softmax(y)[0]


@claim(x=SCORES, y=SCORES)
def pinsker(x, y):
    p, q = ea.softmax(x), ea.softmax(y)
    return abs(p - q).sum() ** 2 <= 2 * p @ (ea.log(p) - ea.log(q))


# The loops compute each softmax once, and know by hand which instances are ties, since no ball settles those.


def weights(length, entries):
    table = []
    for z in itertools.product(entries, repeat=length):
        terms = [arb(score).exp() for score in z]
        total = sum(terms)
        table.append((z, [term / total for term in terms]))
    return table


def is_shift(x, y):
    return len({a - b for a, b in zip(x, y)}) == 1


def lipschitz_by_hand():
    table = weights(3, range(-5, 6))
    for (x, p), (y, q) in itertools.product(table, table):
        bound = max(abs(a - b) for a, b in zip(x, y))
        assert all(2 * abs(a - b) <= bound for a, b in zip(p, q)) or x == y
    return len(table) ** 2


def variance_by_hand():
    table, entries = weights(3, range(-5, 6)), [fmpq(*x.as_integer_ratio()) for x in SHARES]
    for v in itertools.product(entries, repeat=3):
        values, squares = [arb(x) for x in v], [arb(x * x) for x in v]
        bound = arb((max(v) - min(v)) ** 2 / 4)
        for _, p in table:
            mean = sum(a * b for a, b in zip(p, values))
            assert sum(a * b for a, b in zip(p, squares)) - mean * mean <= bound or max(v) == min(v)
    return len(table) * len(entries) ** 3


def leading_by_hand():
    table = weights(4, range(6))
    for (x, p), (y, q) in itertools.product(table, table):
        if all(a - b <= x[0] - y[0] for a, b in zip(x, y)):
            assert p[0] >= q[0] or is_shift(x, y)
    return len(table) ** 2


def pinsker_by_hand():
    table = [(z, p, [a.log() for a in p]) for z, p in weights(3, range(-5, 6))]
    for (x, p, log_p), (y, q, log_q) in itertools.product(table, table):
        distance = sum(abs(a - b) for a, b in zip(p, q))
        assert distance * distance <= 2 * sum(a * (s - t) for a, s, t in zip(p, log_p, log_q)) or is_shift(
            x, y
        )
    return len(table) ** 2


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def main():
    print("| Claim | Instances | Discarded | `check` | Loop on Arb | Ratio |\n|---|---:|---:|---:|---:|---:|")
    for lemma in (lipschitz, variance, leading, pinsker):
        result, ours = timed(check, lemma)
        count, theirs = timed(globals()[f"{lemma.name}_by_hand"])
        assert (result.verdict, result.instances) == ("exhausted", count), result
        figures = f"{count:,} | {result.discarded:,} | {ours:.2f} s | {theirs:.1f} s | {theirs / ours:.0f}×"
        print(f"| `{lemma.name}` | {figures} |")


if __name__ == "__main__":
    main()
