"""Exact evaluation and exact equality in base e, beside sympy."""

import random
import statistics
import time

import sympy

import exactattn as ea

DIM, HEADS, LENGTH, CASES = 3, 2, 3, 20
ROUNDS, INPUTS = 15, 10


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


def fresh_cases(draws, inputs):
    """Models that neither side has seen, each with this many inputs."""
    models = [ea.Attention.random(DIM, HEADS, draws.randrange(2**32)) for _ in range(CASES)]
    return [
        (model, [[draws.randint(-2, 2) for _ in range(DIM)] for _ in range(LENGTH)])
        for model in models
        for _ in range(inputs)
    ]


def compare_evaluation(draws, inputs):
    rounds = []
    for _ in range(ROUNDS):
        cases = fresh_cases(draws, inputs)
        ours, values = timed(ea.Attention.__call__, cases)
        theirs, formulas = timed(in_sympy, [(plain(model), X) for model, X in cases])
        assert all(abs(float(x) - float(y)) < 1e-9 for x, y in zip(values, formulas))
        rounds.append((ours, theirs, theirs / ours))
    ours, theirs, ratio = map(statistics.median, zip(*rounds))
    print(
        f"evaluation, {inputs} input(s) a model: {ours * 1e3:.3f} ms, sympy {theirs * 1e3:.1f} ms, "
        f"{ratio:.0f} times faster (worst round {min(each[2] for each in rounds):.0f})"
    )


def compare_equality(draws):
    cases = [(model, split_first_head(model), X) for model, X in fresh_cases(draws, 1)]
    ours, equal = timed(lambda a, b, X: a(X) == b(X), cases)
    theirs, zero = timed(
        lambda a, b, X: sympy.simplify(in_sympy(plain(a), X) - in_sympy(plain(b), X)) == 0, cases
    )
    print(f"equality: {ours * 1e3:.3f} ms, sympy {theirs * 1e3:.1f} ms, {theirs / ours:.0f} times faster")
    print(f"equalities shown, of {CASES}: {sum(equal)} by us, {sum(zero)} by sympy")


if __name__ == "__main__":
    in_sympy(plain(ea.Attention.random(DIM, HEADS)), [[1] * DIM]).simplify()  # sympy's imports do not count
    draws = random.Random(0)
    compare_evaluation(draws, 1)
    compare_evaluation(draws, INPUTS)
    compare_equality(draws)
