"""The exhaustive check of Proposition 3.1, against the same check in plain sympy.

An instance is a pair of models, which both sides build beforehand and evaluate on the same inputs. sympy
stops at the first difference, and compares canonical forms only if there is none.

Usage: python benchmarks/identifiability.py
"""

import random
import time
from collections import defaultdict
from itertools import product

import sympy

from proofs_check import catalogue
from proofs_check.claims.recovery._model_grids import INPUTS, line_models

SAMPLE, ROUNDS = 500, 3
MODELS = line_models(2, 1)


def output(heads, X):
    total = 0
    for W, v in heads:
        weights = [sympy.exp(logit) for logit in X * W * X[-1, :].T]
        total += sum(weight * value for weight, value in zip(weights, X * v)) / sum(weights)
    return total


def canonical(heads):
    merged = defaultdict(lambda: sympy.zeros(*heads[0][1].shape))
    for W, v in heads:
        merged[W] += v
    return {W: v for W, v in merged.items() if not v.is_zero_matrix}


def by_simplify(difference):
    return sympy.simplify(difference) == 0


def by_sign_first(difference):
    """`is_zero` settles most non-zero differences numerically, which spares them `simplify`."""
    known = difference.is_zero
    return by_simplify(difference) if known is None else known


def identified(a, b, inputs, is_zero):
    return not all(is_zero(output(a, X) - output(b, X)) for X in inputs) or canonical(a) == canonical(b)


def sympy_seconds(is_zero):
    """Seconds an instance, on a uniform sample of the grid. sympy's own cache stays on."""
    models = [[(sympy.ImmutableMatrix(W), sympy.Matrix(v)) for W, v in model.heads] for model in MODELS]
    pairs = random.Random(0).sample(list(product(models, repeat=2)), SAMPLE)
    inputs = [sympy.Matrix([list(token) for token in X]) for X in INPUTS[1, 3]]
    identified(*pairs[0], inputs, is_zero)  # sympy imports much on first use
    start = time.process_time()
    assert all(identified(a, b, inputs, is_zero) for a, b in pairs)
    return (time.process_time() - start) / SAMPLE


def our_seconds():
    """Seconds an instance over the whole grid, with the engine's enumeration and bookkeeping."""
    (listed,) = [e for e in catalogue.entries("recovery-identifiability") if e.name == "proposition-3.1-grid"]
    start = time.process_time()
    result = listed.check(progress=False)
    assert (result.verdict, result.instances, result.discarded) == ("exhausted", len(MODELS) ** 2, 0)
    return (time.process_time() - start) / result.instances


if __name__ == "__main__":
    ours = sorted(our_seconds() for _ in range(ROUNDS))[ROUNDS // 2]
    print(f"proofs_check: {1e3 * ours:.3f} ms an instance (median of {ROUNDS} runs)")
    for name, is_zero in [("simplify", by_simplify), ("is_zero first", by_sign_first)]:
        theirs = sympy_seconds(is_zero)
        print(f"sympy, {name}: {1e3 * theirs:.2f} ms; ours is {theirs / ours:.0f} times faster")
