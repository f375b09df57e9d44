import pickle
from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactattn as ea


def matrices(n, d):
    return st.lists(st.lists(st.integers(-2, 2), min_size=d, max_size=d), min_size=n, max_size=n)


def test_softmax_by_hand():
    e = ea.exp(1)
    assert ea.Softmax([[1, 0], [0, 0]])([1, 7]) == (e / (e + 1), 1 / (e + 1))


def test_a_flat_sequence_is_one_column():
    assert ((1,), (F(1, 2),)) == ea.Softmax([1, "1/2"]).A
    assert ea.Leverage(np.array([1, 2]))([1, 1]) == (F(1, 5), F(4, 5))


def test_rows_are_divided_by_s():
    assert ea.Leverage([1, 1])([1, -2]) == (F(4, 5), F(1, 5))


@settings(max_examples=30)
@given(matrices(4, 2), st.lists(st.integers(1, 5), min_size=4, max_size=4))
def test_leverage_matches_the_projection(rows, s):
    scaled = sympy.diag(*s).inv() * sympy.Matrix(rows)
    assume(scaled.rank() == 2)
    expected = [F(str(x / 2)) for x in (scaled * (scaled.T * scaled).inv() * scaled.T).diagonal()]
    model = ea.Leverage(rows)
    assert list(model(s)) == list(model(squares=[x * x for x in s])) == expected
    assert all(x in ball for x, ball in zip(expected, model([ea.Ball(x) for x in s])))


def test_rank_is_exact_at_multiples_of_the_screening_prime():
    assert ea.Leverage([[1, 0], [0, 2**61 - 1]])([1, 1]) == (F(1, 2), F(1, 2))


def test_models_are_values():
    for model in (ea.Softmax([[1, "1/3"], [0, 2]]), ea.Leverage([[1, "1/3"], [0, 2]])):
        assert (
            pickle.loads(pickle.dumps(model))
            == model
            == eval(repr(model), {type(model).__name__: type(model)})
        )
        assert r"\frac{1}{3}" in model._repr_latex_()
        with pytest.raises(AttributeError):
            model.A = ()
    assert ea.Softmax([1, 2]) != ea.Leverage([1, 2])
    weights = ea.Softmax([1, 2])([1])
    assert pickle.loads(pickle.dumps(weights)).logits == (1, 2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ea.Leverage([[1, 2], [2, 4], [2, 4]]), "rank 1"),
        (lambda: ea.Leverage([[1, 2]]), "rank"),
        (lambda: ea.Leverage([0, 0]), "rank 0"),
        (lambda: ea.Softmax([]), "empty"),
        (lambda: ea.Softmax([[1, 2], [3]]), "ragged"),
        (lambda: ea.Softmax([1, 0])([1, 2]), "2 entries"),
        (lambda: ea.Softmax([[1, 0], [0, 1]])([3, 4], energy="4.99"), "outside the energy"),
        (lambda: ea.Softmax([1, 0])([0], energy=-1), "negative"),
        (lambda: ea.Leverage([1, 1])([1]), "2 rows"),
        (lambda: ea.Leverage([1, 1])([1, 0]), r"s\[1\] is zero"),
        (lambda: ea.Leverage([1, 1])(squares=[1, -1]), "negative"),
        (lambda: ea.Leverage([1, 1])([1, 3], bounds=(1, 4)), r"s\[1\]² = 9"),
        (lambda: ea.Leverage([1, 1])([1, 1], bounds=(0, 4)), "0 < c"),
        (lambda: ea.Leverage([1, 1])([1, 1], squares=[1, 1]), "once"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ea.InputError, match=cause):
        call()


def test_queries_on_the_limit_are_allowed():
    assert sum(ea.Softmax([[1, 0], [0, 1]])([3, 4], energy=5)) == 1
    assert ea.Leverage([1, 2])([1, 2], bounds=(1, 4)) == (F(1, 2), F(1, 2))


def squared_minors(rows):
    squares = [round(np.linalg.det(np.array(subset))) ** 2 for subset in combinations(rows, len(rows[0]))]
    return [F(square, sum(squares)) for square in squares] if any(squares) else None


@settings(max_examples=150)
@given(st.sampled_from([(4, 2), (5, 2), (6, 3)]).flatmap(lambda shape: matrices(*shape)), st.data())
def test_separation_agrees_with_cauchy_binet(rows, data):
    # Entrywise signs keep many minors, so that both answers are common.
    n, d = len(rows), len(rows[0])
    other = (
        np.array(rows)
        * np.array(data.draw(st.lists(st.sampled_from([1, -1]), min_size=n, max_size=n)))[:, None]
    )
    for i, j in data.draw(st.lists(st.tuples(st.integers(0, n - 1), st.integers(0, d - 1)), max_size=2)):
        other[i, j] *= -1
    other = (other @ np.triu(np.full((d, d), 2))).tolist()
    first, second = squared_minors(rows), squared_minors(other)
    assume(first and second)
    assert ea.distinguishable(ea.Leverage(rows), ea.Leverage(other)) == (first != second)


def test_a_cycle_of_signs_that_equal_weights_miss():
    # Both have A'A proportional to I and equal row norms, and their reduced forms agree up to signs.
    a = ea.Leverage([[1, 0], [0, 1], [1, 1], [1, -1], [1, 2], [1, -2]])
    b = ea.Leverage([[1, 0], [0, 1], [1, 1], [1, -1], [1, -2], [1, 2]])
    assert a([1] * 6) == b([1] * 6) and a([1, 1, 2, 1, 1, 1]) != b([1, 1, 2, 1, 1, 1])
    assert ea.distinguishable(a, b) and not ea.distinguishable(a, b, bounds=(3, 3))


def test_softmax_separation():
    a = ea.Softmax([[1, 0], [0, 1]])
    assert not ea.distinguishable(a, ea.Softmax([[3, -1], [2, 0]]))
    assert ea.distinguishable(a, ea.Softmax([[1, "1e-500"], [0, 1]]), energy="1e-500")
    assert not ea.distinguishable(a, ea.Softmax([[9, 0], [0, 1]]), energy=0)


def test_bounds_are_read_as_typed():
    assert ea.Leverage([[1], [1]])(squares=["0.1", "0.3"], bounds=(0.1, 0.3)) == ("3/4", "1/4")
