"""Exact evaluation and exact equality in base e, beside sympy."""

import random
import time

import sympy

import exactattn as ea

DIM, HEADS, LENGTH = 3, 2, 3
SEEDS, TURNS, CASES = 6, 25, 40  # The two sides take turns, so that a change in speed meets both.
KINDS = {"random": ea.Attention.random, "Gaussian": ea.Attention.gaussian}


def plain(model):
    """The heads as lists of Fractions, so that sympy does not pay for reading our arrays."""
    return [(W.tolist(), v.tolist()) for W, v in model.heads]


def in_sympy(heads, tokens):
    X, total = sympy.Matrix(tokens), 0
    for W, v in heads:
        weights = (X * sympy.Matrix(W) * X[-1, :].T).applyfunc(sympy.exp)
        total += weights.dot(X * sympy.Matrix(v)) / sum(weights)
    return total


def split_first_head(model):
    """The same function from different parameters."""
    (W, v), *others = model.heads
    return ea.Attention([(W, [1] * DIM), (W, [entry - 1 for entry in v]), *others])


def timed(evaluate, cases):
    start = time.process_time()
    results = [evaluate(*case) for case in cases]
    return (time.process_time() - start) / len(cases), results


def fresh_cases(make, draws, inputs):
    """Models that neither side has seen, each with this many inputs."""
    models = [make(DIM, HEADS, draws.randrange(2**32)) for _ in range(CASES // inputs)]
    return [
        (model, [[draws.randint(-2, 2) for _ in range(DIM)] for _ in range(LENGTH)])
        for model in models
        for _ in range(inputs)
    ]


def evaluation_times(make, seed, inputs):
    draws, our_time, their_time = random.Random(seed), 0, 0
    for _ in range(TURNS):
        cases = fresh_cases(make, draws, inputs)
        ours, values = timed(ea.Attention.__call__, cases)
        theirs, formulas = timed(in_sympy, [(plain(model), X) for model, X in cases])
        assert all(abs(float(x) - float(y)) < 1e-9 for x, y in zip(values, formulas))
        our_time, their_time = our_time + ours / TURNS, their_time + theirs / TURNS
    return our_time, their_time


def compare_evaluation(kind, inputs):
    times = [evaluation_times(KINDS[kind], 100 * inputs + seed, inputs) for seed in range(SEEDS)]
    ours, theirs = (sum(side) / SEEDS for side in zip(*times))
    print(
        f"evaluation, {kind}, {inputs} input(s) a model: {ours * 1e6:.0f} µs, sympy {theirs * 1e3:.1f} ms, "
        f"{theirs / ours:.0f} times faster (worst seed {min(b / a for a, b in times):.0f})"
    )


def compare_equality():
    fresh = fresh_cases(ea.Attention.random, random.Random(0), 1)
    cases = [(model, split_first_head(model), X) for model, X in fresh]
    ours, equal = timed(lambda a, b, X: a(X) == b(X), cases)
    theirs, zero = timed(
        lambda a, b, X: sympy.simplify(in_sympy(plain(a), X) - in_sympy(plain(b), X)) == 0, cases
    )
    print(f"equality: {ours * 1e6:.0f} µs, sympy {theirs * 1e3:.1f} ms, {theirs / ours:.0f} times faster")
    print(f"equalities shown, of {CASES}: {sum(equal)} by us, {sum(zero)} by sympy")


if __name__ == "__main__":
    in_sympy(plain(ea.Attention.random(DIM, HEADS)), [[1] * DIM]).simplify()  # sympy's imports do not count
    for kind in KINDS:
        for inputs in (1, 10):
            compare_evaluation(kind, inputs)
    compare_equality()
