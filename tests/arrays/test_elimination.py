import math
import random
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
import sympy

import exactattn as ea
from exactattn.arrays import array
from exactattn.arrays.elimination import det, inverse, rank, solve
from exactattn.arrays.spectral import spectral_norm
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.nodes import name
from exactattn.expressions.symbols import Symbol, lift


def leibniz(A):
    def sign(order):
        return (-1) ** sum(a > b for a, b in combinations(order, 2))

    return sum(
        sign(order) * math.prod(row[j] for row, j in zip(A, order)) for order in permutations(range(len(A)))
    )


def drawn(seed, height, width, scale=None):
    draws = random.Random(seed)

    def entry():
        if scale is None or draws.random() < 0.3:
            return Fraction(draws.randint(-2, 2))
        top = ea.exp(Fraction(draws.randint(-2, 2), 2) * scale) + draws.randint(0, 1)
        return top / (1 + ea.exp(scale)) if draws.random() < 0.3 else top

    return array([[entry() for _ in range(width)] for _ in range(height)])


@pytest.mark.parametrize("scale", [None, 1, 10**9])
@pytest.mark.parametrize("seed", range(8))
def test_exact_matrices(seed, scale):
    A, b = drawn(seed, 3, 3, scale), drawn(seed + 100, 1, 3, scale)[0]
    assert det(A) == leibniz(A)
    if det(A) != 0:
        assert A @ solve(A, b) == b and inverse(A) @ A == np.eye(3, dtype=int) and rank(A) == 3
    thin = drawn(seed, 4, 2, scale) @ drawn(seed + 1, 2, 3, scale)
    minors = [
        [[row[j] for j in c] for row in r] for r in combinations(thin, 2) for c in combinations(range(3), 2)
    ]
    assert rank(thin) == rank(thin.T) == 1 + any(leibniz(minor) != 0 for minor in minors)
    with pytest.raises(ea.InputError, match="singular"):
        inverse(thin[:3])


def test_a_rank_that_no_precision_shows():
    assert rank([[1, 1], [1, 1 + ea.exp(-(10**9))]]) == 2


def test_balls_answer_only_what_holds_throughout():
    root = ea.sqrt(2)
    A = [[root, 1], [1, root]]
    assert 1 in det(A) and -1 in inverse(A)[0][1] and rank(A) == 2 and rank([[root, 1], [0, 0]]) == 1
    assert 1 in solve([[2, 0], [0, 1]], [2 * root, 0])[0] / root
    for ask in (rank, inverse):
        with pytest.raises(ea.Undecided):
            ask([[root, 1], [2, root]])


@pytest.mark.parametrize("seed", range(12))
def test_symbols_agree_with_numbers_and_fork_nothing(seed):
    numbers = drawn(seed, 3, seed % 3 + 1) @ drawn(seed + 1, seed % 3 + 1, 3)
    symbols = [[Symbol(name(f"a{i}{j}")) for j in range(3)] for i in range(3)]
    values = {f"a{i}{j}": numbers[i][j] for i in range(3) for j in range(3)}
    assert evaluate(rank(symbols).node, values) == sympy.Matrix(numbers.tolist()).rank()
    assert evaluate(det(symbols).node, values) == leibniz(numbers)
    if leibniz(numbers):
        assert evaluate(lift(inverse(symbols).tolist()), values) == inverse(numbers).tolist()


def test_derivatives_and_formulas():
    assert ea.derivative(lambda t: det([[t, 1], [2, t**2]]), 0, order=3) == 6
    assert ea.derivative(lambda t: solve([[t, 1], [1, 2]], [t, 0]), 1) == (-2, 1)  # (2t, −t)/(2t − 1)
    t = sympy.Symbol("t", real=True)
    assert det([[t, 1], [1, t]]) == t**2 - 1 and rank([[t, 1], [t**2, t]]) == 1
    assert sympy.simplify(inverse([[t, 1], [0, 2]])[0][1] + 1 / (2 * t)) == 0


def test_wrong_shapes_are_named():
    for call, cause in [
        (lambda: det([[1, 2]]), "square"),
        (lambda: rank([1, 2]), "matrix"),
        (lambda: solve([[1]], [1, 2]), "b has 2"),
        (lambda: spectral_norm([[Symbol(name("x"))]]), "numbers"),
    ]:
        with pytest.raises(ea.InputError, match=cause):
            call()


@pytest.mark.parametrize("seed", range(6))
def test_the_spectral_norm_agrees_with_numpy(seed):
    A = np.random.default_rng(seed).standard_normal((seed + 2, 5)) * 10.0 ** (20 * (seed - 3))
    norm = spectral_norm(A)
    assert float(norm) == pytest.approx(np.linalg.norm(A, 2), rel=1e-13) and norm.radius < norm.mid / 10**30


def test_the_spectral_norm_of_repeated_and_uncertain_singular_values():
    c, s = ea.exp(1), ea.exp(2)
    assert abs(spectral_norm([[c, -s], [s, c]]) ** 2 - (c**2 + s**2)) < Fraction(1, 10**27)
    assert spectral_norm([["3/5", "-4/5"], ["4/5", "3/5"]]) == 1 and spectral_norm([[0, 0]]) == 0
    wide = spectral_norm([[ea.Ball(1, 1), 0], [0, 1]])
    assert 1 in wide and 2 in wide
    with ea.working_digits(60):
        assert spectral_norm([[1, 0], [0, 1 + Fraction(1, 10**50)]]) > 1
