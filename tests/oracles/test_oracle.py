import copy
import pickle
import random
from fractions import Fraction as F

import flint
import mpmath
import numpy as np
import pytest
import sympy

import exactattn as ea
from exactattn.oracles import Tokens


def test_tokens_act_as_rows_of_fractions():
    tokens = Tokens.of([["1/2", 1], [2, 3], [2, 3]])
    assert len(tokens) == 3 and len(tokens.runs) == 2 and tokens[-1][0] == 2 and tokens[1:] == [(2, 3)] * 2
    assert tokens == [[F(1, 2), 1], [2, 3], [2, 3]] == pickle.loads(pickle.dumps(tokens))
    assert np.array_equal(np.asarray(tokens, dtype=float), [[0.5, 1], [2, 3], [2, 3]])
    assert sympy.Matrix(tokens) == sympy.Matrix([[F(1, 2), 1], [2, 3], [2, 3]])
    with pytest.raises(IndexError):
        tokens[3]


def test_tokens_from_floats_are_exact_and_do_not_alias_the_array():
    array = np.array([[0.1, 2.0]])
    tokens = Tokens.of(array)
    array[0, 0] = np.asarray(tokens)[0, 1] = 7
    assert tokens == [[F(0.1), 2]]


def test_counting_and_recording():
    oracle = ea.Oracle(len, record=True)
    oracle([[1], [2], [3]])
    oracle([[4]])
    assert (oracle.queries, oracle.max_length) == (2, 3)
    assert oracle.transcript == [([[1], [2], [3]], 3), ([[4]], 1)]


def test_rounding_happens_once():
    above_a_tie = 1 + F(1, 2**24) + F(1, 2**60)  # through binary64 it would round down
    exact = ea.Oracle(lambda _: above_a_tie)
    assert exact.rounded("float32")([[0]]) == np.float32(1 + 2**-23)
    assert ea.Oracle(lambda _: ea.exp(1)).rounded("float64")([[0]]) == 2.718281828459045
    assert 0 < abs(ea.Oracle(lambda _: F(1, 3)).rounded(10)([[0]]) * 3 - 1) < F(1, 10**9)


def test_noise_is_bounded_seeded_and_declared():
    def errors(seed):
        noisy = ea.Oracle(lambda _: 5).noisy("1e-6", seed=seed)
        assert noisy.noise == F(1, 10**6)
        return [noisy([[0]]) - 5 for _ in range(100)]

    assert errors(1) == errors(1) != errors(2)
    assert F(9, 10**7) < max(map(abs, errors(1))) <= F(1, 10**6)


def test_signs():
    signs = ea.Attention([([[1]], [1])]).oracle().signs()
    assert [signs([[x]]) for x in (-1, 0, 1)] == [False, False, True]


def test_mpmath_reads_tokens():
    tokens = Tokens.of([["1/2", 1], [2, 3], [2, 3]])
    assert mpmath.matrix(tokens) * mpmath.matrix(tokens[0]) == mpmath.matrix([1.25, 4, 4])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda oracle: pickle.loads(pickle.dumps(oracle))])
def test_a_copied_oracle_answers_alike_and_counts_apart(clone):
    model, X = ea.Attention.random(2, 2), [[1, 2], [0, 1]]
    exact = model.oracle(record=True)
    derived = [exact.rounded(9), exact.noisy("1e-9", seed=1), exact.signs()]
    for oracle in (exact, model.oracle(40), model.oracle("float32"), *derived):
        oracle(X)
        twin, asked = clone(oracle), exact.queries
        answer = twin(X)
        assert (twin.queries, oracle.queries, exact.queries) == (2, 1, asked)
        assert answer == oracle(X)


def test_derived_oracles_take_answers_from_flint_and_sympy():
    in_balls = ea.Oracle(lambda _: flint.arb(1) / 3, precision=15)
    assert in_balls.signs()([[1]]) is True
    assert abs(in_balls.noisy("1e-9")([[1]]) - F(1, 3)) < "2e-9"
    assert ea.Oracle(lambda _: sympy.E).rounded("float64")([[1]]) == np.e


@pytest.mark.parametrize("rows", [[[1, 2], [3, 4], [3, 4]], np.array([[1.0, 2], [3, 4], [3, 4]])])
def test_tokens_act_as_arrays(rows):
    X = ea.Oracle(lambda tokens: tokens)(rows)
    assert isinstance(X, ea.Array) and isinstance(X[0], ea.Array)
    assert (2 * X[0], X[0] + X[1], X @ X[-1]) == ((2, 4), (4, 6), (11, 25, 25))
    assert (X.shape, X[1, 0], X[:, 1], X.T[0], X[:-1].shape) == ((3, 2), 3, (2, 4, 4), (1, 3, 3), (2, 2))
    assert (2 * X).tolist() == [[2, 4], [6, 8], [6, 8]] and X.sum(axis=0) == (7, 10)
    assert hash(X) == hash(ea.array(rows)) == hash(((1, 2), (3, 4), (3, 4)))
    with pytest.raises(TypeError, match="ambiguous"):
        X[0] + tuple(X[1])


@pytest.mark.parametrize("seed", range(40))
def test_answers_have_their_digits_at_every_scale(seed):
    draws = random.Random(seed)
    logits, values = (F(10) ** draws.randint(*span) for span in ((-30, 5), (-60, 60)))
    heads = ea.Attention.random(2, 3, seed).heads
    model = ea.Attention([(logits * head.W, values * head.v) for head in heads], constant=draws.randint(0, 1))
    oracle, (*keys, query) = model.oracle(40), ([draws.randint(-9, 9), F(1, 7)] for _ in range(3))
    runs = Tokens.of([*keys, query]).runs
    for repeats in (1, 2, 1000):
        tokens = Tokens([*runs[:-1], (runs[-1][0], repeats)])
        exact = ea.Ball(model(tokens), digits=150)
        assert abs(exact - oracle(tokens)).upper <= abs(exact).upper / 10**39
