"""With default settings, a wrong declaration ends in a refusal or in a guarantee that still holds."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

import exactattn as ea
from exactattn.recovery.signs import normalised

LINE = ea.Attention([([[1]], [2], [1])])
PLANE = ea.Attention([([[1, 0], [2, -1]], [1, 2], [1, 0]), ([[0, 1], [-1, 1]], [3, -1], [0, 2])])


def by_recover(oracle, dim, **options):
    return ea.recover(oracle, dim, **options)


def by_schedule(oracle, dim, **options):
    plan = ea.schedule(dim, **options)
    return plan.solve(map(oracle, plan))


@pytest.mark.parametrize("run", [by_recover, by_schedule])
@pytest.mark.parametrize(
    ("hidden", "method", "base", "precision"),
    [
        (LINE, "interpolate", "e", "exact"),
        (LINE, "interpolate", 2, "exact"),
        (LINE, "interpolate", "e", 40),
        (PLANE, "anchored", "e", "exact"),
        (PLANE, "anchored", "e", 100),
    ],
)
def test_an_undeclared_bias_is_refused(hidden, method, base, precision, run):
    oracle = ea.Attention(hidden.heads, base).oracle(precision)
    options = {"heads": len(hidden.heads), "method": method, "base": base, "precision": precision}
    for seed in range(4):
        with pytest.raises(ea.RecoveryError, match="biases=True"):
            run(oracle, hidden.dim, seed=seed, **options)


@pytest.mark.parametrize("bias", ["1", "1e-3", "1e-5"])
def test_an_undeclared_bias_does_not_pass_for_another_w_from_signs(bias):
    oracle = ea.Attention([([[1]], [2], [bias])]).oracle(5).signs()
    with pytest.raises(ea.RecoveryError, match="biases"):
        ea.recover_from_signs(oracle, 1, 1, tolerance="1e-9")


def test_a_typed_tolerance_or_noise_is_the_decimal():
    hidden = ea.Attention([([[1]], [2])])
    assert hidden.oracle().noisy(0.1).noise == F(1, 10)
    result = ea.recover_from_signs(hidden.oracle().signs(), 1, 1, tolerance=1e-3)
    assert ea.parameter_distance(result.model, normalised(hidden)) <= result.error <= F(1, 1000)
    problem = ea.schedule(1, 1, method="anchored", max_weight=0.3)._problem
    assert problem.max_weight == F(3, 10)


@pytest.mark.parametrize("biases", [False, True])
@pytest.mark.parametrize(("dim", "method"), [(1, "interpolate"), (1, "anchored"), (2, "anchored")])
def test_answers_that_are_worse_than_declared_never_give_a_wrong_bound(dim, method, biases):
    refusals = 0
    for missing in range(1, 13):
        hidden, draws = ea.Attention.gaussian(dim, 2, missing), random.Random(missing)
        close = hidden.oracle(120)

        def worse(tokens, close=close, draws=draws, missing=missing):
            return close(tokens) * (1 + F(draws.randint(-999, 999), 1009 * 10 ** (79 - missing)))

        try:
            result = ea.recover(worse, dim, 2, precision=80, method=method, biases=biases)
        except ea.RecoveryError:
            refusals += 1
        else:
            assert ea.parameter_distance(result.model, hidden) <= result.error
    assert refusals >= 9


@pytest.mark.parametrize(
    "shorten", [lambda x: repr(float(x)), lambda x: F(float(x)), lambda x: F(round(x * 10**24), 10**24)]
)
def test_short_answers_are_refused_even_without_confirming_queries(shorten):
    hidden = ea.Attention([([[1]], [2], ["1/2"])])
    plan = ea.schedule(1, 1, method="anchored", biases=True, precision=30, confirm=0)
    with pytest.raises(ea.RecoveryError, match="less accurate than the 30 declared"):
        plan.solve(shorten(hidden.oracle(60)(tokens)) for tokens in plan)


def test_answers_that_are_short_because_they_are_exact_are_accepted():
    hidden = ea.Attention([([[0]], [3])])
    plan = ea.schedule(1, 1, precision=50, confirm=0)
    answers = list(map(hidden, plan))
    assert all(answer == float(answer) for answer in answers)
    assert ea.parameter_distance(plan.solve(answers).model, hidden) < 1e-40


@pytest.mark.parametrize(
    ("dim", "options", "asked", "planned"),
    [
        (2, {"heads": 2}, 0, 0),
        (2, {"max_heads": 2}, 0, 4),
        (2, {"max_heads": 3}, 4, 4),
        (1, {"heads": 2}, 4, 4),
        (2, {"heads": 2, "method": "anchored"}, 4, 4),
        (1, {"max_heads": 3, "confirm": 0}, 0, 0),
        (2, {"heads": 2, "confirm": 7}, 7, 7),
    ],
)
def test_confirming_queries_are_asked_only_where_no_answer_is_spare(dim, options, asked, planned):
    hidden = ea.Attention.random(dim, 2)
    oracle, plan = hidden.oracle(), ea.schedule(dim, **options)
    result, solved = ea.recover(oracle, dim, **options), plan.solve(map(hidden, plan))
    assert (result.confirmations, oracle.queries) == (asked, result.queries + asked)
    assert (solved.confirmations, len(plan), len(list(plan))) == (planned, *[result.queries + planned] * 2)
    assert (solved.model, solved.queries, solved.max_length) == (hidden, result.queries, result.max_length)
    assert plan.max_length == max(map(len, plan))


def test_answers_without_the_confirming_ones_are_told_how_to_solve():
    with pytest.raises(ea.InputError, match="confirm=0"):
        ea.schedule(1, 1).solve([1, 2, 3])


@pytest.mark.parametrize(("precision", "error"), [("exact", 0), (30, 1e-20)])
def test_a_generous_bound_on_the_heads_costs_no_digits(precision, error):
    hidden = ea.Attention.random(2, 2)
    result = ea.recover(hidden.oracle(precision), 2, max_heads=64)
    assert ea.parameter_distance(result.model, hidden) <= result.error <= error
    assert result.attempts == 1


def layer(kind, exp):
    """One head that departs from softmax attention in one way."""

    def answer(tokens):
        X = [list(token) for token in tokens]
        last = X[-1][0]
        if kind == "norm":
            X = [[entry / (sum(map(abs, x)) + F(1, 10**6)) for entry in x] for x in X]
        logits = [x[0] * X[-1][1] - x[1] * X[-1][0] / 2 + x[1] * X[-1][1] for x in X]
        if kind == "positions":
            logits = [logit * (len(X) - i) for i, logit in enumerate(logits)]
        top = max(*logits, 0) if kind == "sink" else max(logits)
        terms = [exp(logit - top) for logit in logits]
        weights = {
            "sink": lambda: [term / (sum(terms) + exp(-top)) for term in terms],
            "sigmoid": lambda: [exp(min(logit, 0)) / (1 + exp(-abs(logit))) for logit in logits],
            "linear": lambda: logits,
        }.get(kind, lambda: [term / sum(terms) for term in terms])()
        output = sum(weight * (x[0] + 3 * x[1]) for weight, x in zip(weights, X))
        return {"residual": output + last, "activation": max(output, 0 * output)}.get(kind, output)

    return answer


CAUSES = {
    "sink": "sink",
    "sigmoid": "sigmoid",
    "linear": "linear attention",
    "positions": "rotary",
    "norm": "norm in front",
    "residual": "residual",
    "activation": "activation",
}


@pytest.mark.parametrize("kind", CAUSES)
def test_a_layer_of_another_kind_is_named(kind):
    with pytest.raises(ea.RecoveryError, match=CAUSES[kind]):
        ea.recover(layer(kind, ea.exp), 2, max_heads=2)
    with pytest.raises(ea.RecoveryError, match=CAUSES[kind]):
        ea.recover(lambda X: float(layer(kind, math.exp)(X)), 2, 1, precision="float64")


def test_dropout_is_named():
    draws, honest = np.random.default_rng(0), ea.Attention.gaussian(10, 2).oracle("float64")
    with pytest.raises(ea.RecoveryError, match="dropout"):
        ea.recover(lambda X: honest(X) * draws.uniform(0.5, 1.5), 10, 2, precision="float64")


def test_a_transformer_is_not_advised_to_pass_biases():
    with pytest.raises(ea.RecoveryError, match="it has biases") as refusal:
        ea.recover_transformer(ea.Attention.random(3, 2).oracle(), 3, 1, heads_only=True)
    assert "biases=True" not in str(refusal.value)
