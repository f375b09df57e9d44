from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from recording import recording, symbols

import exactattn as ea
from exactattn.expressions.evaluation import evaluate

small = st.fractions(-3, 3, max_denominator=4)


def rows(n, m, entries=small):
    return st.lists(st.lists(entries, min_size=m, max_size=m), min_size=n, max_size=n)


@pytest.mark.parametrize("mask", [None, "causal", "explicit"])
def test_attend_agrees_with_pytorch(mask):
    torch = pytest.importorskip("torch")
    draws = np.random.default_rng(0)
    for queries, keys in [(1, 1), (4, 4), (2, 5), (5, 3)]:
        Q, K, V = (draws.standard_normal(shape) for shape in [(queries, 3), (keys, 3), (keys, 2)])
        allowed = draws.random((queries, keys)) < 0.5
        allowed[np.arange(queries), draws.integers(keys, size=queries)] = True
        expected = torch.nn.functional.scaled_dot_product_attention(
            *map(torch.from_numpy, (Q, K, V)),
            attn_mask=torch.from_numpy(allowed) if mask == "explicit" else None,
            is_causal=mask == "causal",
            scale=1.0,
        )
        found = ea.attend(Q, K, V, allowed if mask == "explicit" else mask)
        np.testing.assert_allclose(np.array(found, dtype=float), expected.numpy(), rtol=0, atol=1e-14)


@st.composite
def models_and_tokens(draw):
    base = draw(st.sampled_from(["e", 2, Fraction(3, 2)]))
    entries, dim = small if base == "e" else st.integers(-2, 2), draw(st.integers(1, 3))
    heads = draw(st.lists(st.tuples(rows(dim, dim, entries), rows(2, dim, entries)), max_size=3))
    model = ea.Attention([(W, v, b) for W, (v, b) in heads], base, constant=draw(small), dim=dim)
    distinct = draw(rows(3, dim, entries))
    return model, draw(st.lists(st.sampled_from(distinct), min_size=1, max_size=5))


def by_blocks(model, X):
    total = model.constant
    for head in model.heads:
        queries = [ea.add(ea.matmul(head.W, x), head.b) for x in X]
        total += ea.attend(queries, X, [[ea.dot(x, head.v)] for x in X], base=model.base)[-1][0]
    return total


@settings(max_examples=60)
@given(models_and_tokens())
def test_the_fast_paths_of_attention_agree_with_the_blocks(case):
    model, X = case
    exact = by_blocks(model, X)
    assert model(X) == model.oracle()(X) == exact
    assert exact in model.evaluate(X, digits=30)
    assert abs(model.oracle(precision=20)(X) - exact) <= abs(exact) / 10**19


@settings(max_examples=15)
@given(rows(3, 2))
def test_balls_and_symbols_give_what_rationals_give(X):
    exact = ea.attend(X, X, X, "causal")
    wide = [[ea.Ball(x, "1/1000") for x in row] for row in X]
    assert all(
        y in ball for a, b in zip(exact, ea.attend(wide, wide, wide, "causal")) for y, ball in zip(a, b)
    )

    with recording():
        tokens = symbols("X", 3, 2)
        traced = ea.attend(tokens, tokens, tokens, "causal")
    assert exact == evaluate(traced._node(), {"X": X})


def test_a_second_layer_encloses_the_truth():
    def layer(x):
        return [sum(mp.exp(a * b) * a for a in x) / sum(mp.exp(a * b) for a in x) for b in x]

    mp = mpmath.mp.clone()
    mp.dps = 60
    Y = ea.attend(*[[[1], [-2], [3]]] * 3)
    for (ball,), value in zip(ea.attend(Y, Y, Y), layer(layer([1, -2, 3]))):
        assert value in ball and ball.radius < 1e-28


def test_kinks_of_overlapping_balls_are_enclosed():
    ball = ea.Ball.between(-1, 2)
    assert all(x in ea.relu(ball) for x in (0, 2)) and -1 not in ea.relu(ball)
    assert all(x in abs(ball) for x in (0, 2))
    assert all(x in ea.norm([ball, 1], "inf") for x in (1, 2))
    assert 0 in ea.norm([ball, ball])


@given(rows(2, 3, st.integers(-9, 9)), rows(3, 2, st.integers(-9, 9)))
def test_linear_algebra_agrees_with_numpy(A, B):
    a, b = np.array(A), np.array(B)
    for found, expected in [
        (ea.matmul(A, B), a @ b),
        (ea.matmul(A[0], B), a[0] @ b),
        (ea.matmul(b, B[0]), b @ b[0]),
        (ea.matmul(A[0], A[1]), ea.dot(a[0], a[1])),
        (ea.add(A, ea.transpose(B)), a + b.T),
        (ea.subtract(A[0], ea.scale(3, A[1])), a[0] - 3 * a[1]),
    ]:
        assert np.array_equal(found, expected)
    for x, p in [(a, 1), (a, np.inf), (a, "fro"), (a, 2), (a, None), (a[0], 1), (a[0], 2), (a[0], np.inf)]:
        assert float(ea.norm(x, p)) == pytest.approx(np.linalg.norm(x, p), rel=1e-14)


def test_the_largest_entry_is_found_however_close_the_next():
    close = [ea.exp(1), 2, -ea.exp(1) - ea.exp(-(10**6)), ea.exp(1)]
    assert ea.norm(close, "inf") == -close[2]


FUNCTIONS = [
    lambda t, m: m.exp(t * t) / (1 + m.exp(-t)),
    lambda t, m: m.log(1 + t**2) * m.sqrt(5 + t) - 3 / (t - 7) ** 2,
    lambda t, m: 2**t + (t + 4) ** Fraction(1, 3) + (t + 4) ** t + abs(t - 9) ** Fraction(3, 2),
]


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("f", FUNCTIONS)
def test_derivatives_agree_with_mpmath(f, order):
    with mpmath.workdps(60):
        expected = mpmath.diff(lambda t: f(t, mpmath), mpmath.mpf(1) / 2, order)
    assert abs(ea.derivative(lambda t: f(t, ea), "1/2", order=order) - expected) < Fraction(1, 10**25)


def test_derivatives_stay_exact():
    p = ea.softmax([1, 0, "1/2"])
    expected = tuple(tuple(a * (int(i == j) - b) for j, b in enumerate(p)) for i, a in enumerate(p))
    assert ea.jacobian(ea.softmax, [1, 0, "1/2"]) == expected
    assert ea.derivative(lambda t: [[t * t, 5]], 3) == ((6, 0),)
    assert 1 in ea.derivative(ea.exp, ea.Ball(0, "1/10"))
    x = sympy.Symbol("x", real=True)
    assert sympy.simplify(ea.derivative(lambda t: t * ea.exp(t), x) - (1 + x) * sympy.exp(x)) == 0


def test_nested_derivatives_keep_their_variables_apart():
    assert ea.derivative(lambda x: x * ea.derivative(lambda y: x + y, 1), 1) == 1
    assert ea.derivative(lambda x: ea.derivative(lambda y: x, 1), 1) == 0


def test_relu_has_a_derivative_away_from_its_kink():
    assert [ea.derivative(ea.relu, x) for x in (-1, 2)] == [0, 1]
    assert ea.derivative(lambda t: ea.relu(t * t), 0) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ea.attend([[1], [1]], [[1]], [[1]], [[True], [False]]), r"mask\[1\] hides every key"),
        (lambda: ea.attend([[1]], [[1]], [[1]], [[-np.inf]]), "additive"),
        (lambda: ea.attend([[1]], [[1]], [[1]], "casual"), "causal"),
        (lambda: ea.attend([[1, 2]], [[1]], [[1]]), "rows of Q"),
        (lambda: ea.dot([1], [1, 2]), "x has 1 entries"),
        (lambda: ea.matmul([[1, 2]], [[1, 2]]), "a 1×2 matrix by a 1×2 matrix"),
        (lambda: ea.add([1, 2], [[1, 2]]), "vector of length 2"),
        (lambda: ea.norm([]), "empty"),
        (lambda: ea.norm([1], 0), "p must be"),
        (lambda: ea.norm([1], True), "p must be"),
        (lambda: ea.norm([[1]], 3), "fro"),
        (lambda: ea.derivative(ea.relu, 0), "kink"),
        (lambda: ea.derivative(lambda t: t if t > 0 else 0, 0), "kink"),
        (lambda: ea.derivative(lambda t: ea.relu(t**3), 0, order=3), "kink"),
        (lambda: ea.derivative(ea.sqrt, 0), "no derivative"),
        (lambda: ea.derivative(float, 1), "lose the derivative"),
        (lambda: ea.derivative(lambda t: 0.1**t, 1), "round this base"),
        (lambda: ea.derivative(3, 1), "must be a function"),
        (lambda: ea.gradient(ea.softmax, [1, 2]), "use jacobian"),
        (lambda: ea.jacobian(sum, [1, 2]), "use gradient"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ea.InputError, match=message):
        call()


def test_a_truth_value_counts_as_zero_or_one_in_a_derivative():
    assert [ea.derivative(lambda t, i=i: t * (i == 1), 5) for i in range(2)] == [0, 1]
