import math
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest

import exactattn as ea

HIDDEN = ea.Attention.random(2, 3, base=2)
KINDS = [("e", "exact", "interpolate"), ("e", 80, "interpolate"), (2, "exact", "interpolate")]
KINDS += [("e", "exact", "anchored"), ("e", 120, "anchored")]


@pytest.mark.parametrize(("base", "precision", "method"), KINDS)
@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("declared", [0, 1, 2])
def test_too_few_heads_declared(declared, dim, base, precision, method):
    oracle = ea.Attention.random(dim, 3, base=base).oracle(precision)
    with pytest.raises(ea.RecoveryError, match=f"more heads than heads={declared}"):
        ea.recover(oracle, dim, declared, method=method)


@pytest.mark.parametrize(("base", "precision", "method"), KINDS)
def test_too_many_heads_declared(base, precision, method):
    with pytest.raises(ea.RecoveryError, match="max_heads"):
        ea.recover(ea.Attention(HIDDEN.heads, base).oracle(precision), 2, 4, method=method)


@pytest.mark.parametrize(("base", "precision", "method"), KINDS[:4])
def test_any_one_wrong_answer_is_noticed(base, precision, method):
    hidden, plan = (
        ea.Attention.random(2, 2, base=base),
        ea.schedule(2, 2, base=base, precision=precision, method=method),
    )
    answers = list(map(hidden.oracle(precision), plan))
    for index in range(len(answers)):
        with pytest.raises(ea.RecoveryError):
            plan.solve([*answers[:index], answers[index] + F(1, 10**20), *answers[index + 1 :]])


def test_an_error_that_vanishes_modulo_the_guessing_prime_is_noticed():
    plan = ea.schedule(2, 3, base=2)
    answers = list(map(HIDDEN, plan))
    with pytest.raises(ea.RecoveryError, match="a probe"):
        plan.solve([*answers[:-1], answers[-1] + (2**255 - 19)])


@pytest.mark.parametrize("count", [{"heads": 2}, {"max_heads": 2}])
@pytest.mark.parametrize(("base", "precision", "method"), KINDS)
@pytest.mark.parametrize(
    "function",
    [lambda X: 1, len, lambda X: X[0][0] ** 2, lambda X: max(x[0] for x in X), lambda X: X[-1][0]],
    ids=["constant", "length", "square", "hard maximum", "last token"],
)
def test_an_oracle_that_is_not_attention(function, base, precision, method, count):
    with pytest.raises(ea.RecoveryError, match="not attention"):
        ea.recover(function, 2, base=base, precision=precision, method=method, **count)


@pytest.mark.parametrize(
    ("answer", "precision", "cause"),
    [
        (float("nan"), 10, "not a finite number"),
        (mpmath.nan, 50, "not a finite number"),
        (None, "exact", "None"),
        ([1, 2], "exact", "not a rational"),
        (0.5, "exact", "declare precision"),
        (np.float32(0.5), "exact", "declare precision"),
        (mpmath.mpf(1), "exact", "declare precision"),
        (0.5, 180, "at most 16 digits"),
    ],
)
def test_unusable_answers(answer, precision, cause):
    with pytest.raises(ea.RecoveryError, match=cause):
        ea.recover(lambda _: answer, 2, 2, precision=precision)


def test_too_few_digits():
    with pytest.raises(ea.RecoveryError, match="too few digits"):
        ea.recover(ea.Attention.gaussian(3, 8).oracle(20), 3, 8)


def test_overstated_digits():
    with pytest.raises(ea.RecoveryError, match="less accurate"):
        ea.recover(ea.Attention.gaussian(3, 2).oracle(30), 3, 2, precision=100)


def test_the_wrong_base():
    with pytest.raises(ea.RecoveryError, match="base 3"):
        ea.recover(HIDDEN.oracle(), 2, 3, base=3)
    with pytest.raises(ea.RecoveryError, match="base"):
        ea.recover(HIDDEN, 2, 3)
    with pytest.raises(ea.RecoveryError, match="integer W"):
        ea.recover(ea.Attention([([["1/7"]], [1])], base=2).oracle(), 1, 1)


@pytest.mark.parametrize(("base", "precision", "method"), KINDS)
def test_confirming_queries_are_counted_apart_and_catch_what_the_schedule_cannot(base, precision, method):
    honest = ea.Attention(HIDDEN.heads, base).oracle(precision)
    result = ea.recover(honest, 2, 3, method=method, confirm=5)
    assert result.confirmations == 5 and result.queries + 5 == honest.queries and result.max_length == 7

    def differs_on_long_inputs(tokens):
        return honest(tokens) + F(len(tokens) > 7, 10**9)

    options = {"base": base, "precision": precision, "method": method}
    assert ea.recover(differs_on_long_inputs, 2, 3, confirm=0, **options).model == result.model
    with pytest.raises(ea.RecoveryError, match="confirming query"):
        ea.recover(differs_on_long_inputs, 2, 3, confirm=5, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either heads"),
        ({"heads": 1, "max_heads": 2}, "either heads"),
        ({"heads": 1.5}, "whole number"),
        ({"heads": 10**6}, "limit"),
        ({"heads": 64, "dim": 4096}, "limit"),
        ({"heads": 1, "precision": 10**9}, "limit"),
        ({"heads": 1, "method": "guess"}, "method"),
        ({"heads": 1, "method": "isolate"}, "float64"),
        ({"heads": 1, "method": "anchored", "base": 2}, "integers"),
        ({"heads": 1, "noise": -1}, "noise"),
        ({"heads": 1, "max_weight": 0}, "max_weight"),
    ],
)
def test_bad_arguments_are_refused_before_any_query(options, cause):
    oracle = HIDDEN.oracle()
    with pytest.raises(ea.InputError, match=cause):
        ea.recover(oracle, **{"dim": 2, **options})
    assert oracle.queries == 0


def test_irrational_entries_are_named_without_a_redraw():
    inner = ea.Attention([([[0]], [1])]).oracle()
    with pytest.raises(ea.RecoveryError, match="irrational"):
        ea.recover(lambda X: inner(X) * ea.exp(1), 1, 1)
    assert inner.queries < 40  # one schedule of 7, and the search for a broken law


@pytest.mark.parametrize("argument", [{"max_weight": "1e5000"}, {"biases": np.ones(2)}])
def test_unusable_arguments_are_named(argument):
    with pytest.raises(ea.InputError, match=next(iter(argument))):
        ea.recover(HIDDEN.oracle(), 2, 3, **argument)


def test_under_a_bound_no_u_is_orthogonal_to_a_short_vector():
    hidden = ea.Attention([([[0, 0], [0, 0]], [0, 1]), ([[1, -1], [-1, 1]], [1, 0])], base=2)
    assert ea.recover(hidden.oracle(), 2, max_heads=2, seed=15475).model == hidden
    for seed in range(300):
        for x, q in list(ea.schedule(2, max_heads=1, base=2, seed=seed))[1:5:2]:
            assert max(abs(x[0] - q[0]), abs(x[1] - q[1])) > 12 * math.gcd(int(x[0] - q[0]), int(x[1] - q[1]))


def test_confirming_catches_heads_that_were_chosen_to_escape_the_seed():
    queries = list(ea.schedule(2, max_heads=2, base=2))
    (u, q), (w, _) = (([a - b for a, b in zip(*queries[k])], queries[k][1]) for k in (1, 5))
    W = [[u[1] * q[1], -u[1] * q[0]], [-u[0] * q[1], u[0] * q[0]]]  # unseen by the first u and the first q
    hidden = ea.Attention([([[0, 0], [0, 0]], [1, 1]), (W, [w[1], -w[0]])], base=2)
    assert len(ea.recover(hidden.oracle(), 2, max_heads=2, confirm=0).model.heads) == 1
    result = ea.recover(hidden.oracle(), 2, max_heads=2)
    assert (result.model, result.attempts) == (hidden, 2)
