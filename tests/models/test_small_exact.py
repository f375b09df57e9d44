"""The integer fast path against the definition of attention."""

from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactattn as ea
from exactattn.models.small_exact import SmallEvaluator


def fast(model, X):
    return SmallEvaluator(model.heads, model.dim, model.base, model.constant)(X)


def by_definition(model, X):
    total = model.constant
    for head in model.heads:
        query = [sum(w * q for w, q in zip(row, X[-1])) + b for row, b in zip(head.W, head.b)]
        weights = [ea.exp(sum(a * b for a, b in zip(x, query))) for x in X]
        total += sum(p * sum(a * b for a, b in zip(x, head.v)) for p, x in zip(weights, X)) / sum(weights)
    return total


vectors = st.lists(st.integers(-1, 1) | st.fractions(-1, 1, max_denominator=2), min_size=2, max_size=2)
heads = st.tuples(st.tuples(vectors, vectors), vectors, vectors)


@given(st.lists(heads, min_size=1, max_size=3), st.lists(vectors, min_size=1, max_size=4), st.integers(0, 1))
def test_it_agrees_with_the_definition(heads, X, constant):
    model = ea.Attention(heads, constant=constant)
    got, expected = fast(model, X), by_definition(model, X)
    assert type(got) is type(expected) and got == expected


@pytest.mark.parametrize("dim", [1, 3, 8])
@pytest.mark.parametrize("make", [ea.Attention.random, ea.Attention.gaussian])
def test_other_dimensions_with_biases_and_fractional_tokens(make, dim):
    for seed in range(5):
        integers = np.random.default_rng(seed).integers(-3, 4, (5, dim)).tolist()
        model = ea.Attention([(W, v, integers[0]) for W, v in make(dim, 2, seed).heads], constant="1/3")
        for X in integers, [[F(entry, 3) for entry in row] for row in integers[:2]] + integers[2:]:
            assert fast(model, X) == by_definition(model, X)


def test_heads_that_add_up_to_a_rational():
    # The weights are σ(1), σ(−1) in one head and σ(−1), σ(1) in the other, so the outputs add up to 2 + 1.
    output = fast(ea.Attention([([[1]], [1]), ([[-1]], [1])]), [[2], [1]])
    assert type(output) is F and output == 3


@pytest.mark.parametrize(
    "X", [[], [[True]], [[0.5]], [["1"]], [[1, 2]], [1], [[2**5000]], [[F(np.int64(1), np.int64(2))]]]
)
def test_anything_else_is_left_to_the_general_path(X):
    assert fast(ea.Attention([([[1]], [1])]), X) is None
