from fractions import Fraction as F
from itertools import islice, product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import in_fractions

import exactattn as ea

A, B, C, ZERO = [[1, 2], [0, -1]], [[0, 1], [1, 1]], [[1, 2], [0, 0]], [[0, 0], [0, 0]]
AWKWARD = {
    "repeated": [(A, [1, 2]), (A, [3, 1]), (B, [1, 0])],
    "cancelling": [(A, [1, 2]), (A, [-1, -2]), (B, [1, 0])],
    "equal values": [(A, [1, 2]), (B, [1, 2]), (C, [1, 2])],
    "zero W": [(ZERO, [1, 2]), (B, [0, 1])],
    "values sum to zero": [(A, [1, 2]), (C, [-1, -2])],
    "zero value": [(A, [0, 0]), (B, [0, 1])],
    "empty": [],
}


@pytest.mark.parametrize("base", ["e", 2])
@pytest.mark.parametrize(("dim", "heads"), [*product(range(1, 5), range(1, 5)), (8, 4)])
def test_recovery_is_exact_in_the_stated_number_of_queries(dim, heads, base):
    hidden = ea.Attention.random(dim, heads, seed=1, base=base)
    oracle = hidden.oracle()
    result = ea.recover(oracle, dim=dim, heads=heads)
    assert result.model == hidden.canonical()
    assert (result.guarantee, result.error, result.attempts) == ("exact", 0, 1)
    assert result.confirmations == (4 if dim == 1 else 0)
    assert oracle.queries - result.confirmations == result.queries == 4 * heads * dim**2 - 2 * heads + 1
    assert result.max_length == 2 * heads + 1
    assert oracle.max_length == result.max_length or result.confirmations


@pytest.mark.parametrize(("base", "method"), [("e", "interpolate"), ("e", "anchored"), (2, "interpolate")])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_models_under_a_bound(name, base, method):
    hidden = ea.Attention(AWKWARD[name], base, dim=2)
    result = ea.recover(hidden.oracle(), dim=2, max_heads=4, method=method)
    assert result.model == hidden.canonical() and result.guarantee == "exact"


pairs = st.lists(st.integers(-1, 1), min_size=2, max_size=2)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(st.lists(pairs, min_size=2, max_size=2), pairs, pairs), max_size=3),
    st.sampled_from(["e", 2, F(2, 3)]),
    st.booleans(),
    st.integers(0, 1000),
)
def test_models_full_of_coincidences(heads, base, biases, seed):
    hidden = ea.Attention([head[: 2 + biases] for head in heads], base, constant=int(biases), dim=2)
    assert ea.recover(hidden.oracle(), 2, max_heads=3, biases=biases, seed=seed).model == hidden.canonical()


def test_an_unlucky_draw_is_redrawn_and_counted():
    u = next(islice(ea.schedule(2, 2, base=2), 1, None))
    u = [a - b for a, b in zip(u[0], u[1])]
    hidden = ea.Attention([(A, [u[1], -u[0]]), (B, [1, 1])], base=2)  # the first u cannot see the first head
    oracle = hidden.oracle()
    result = ea.recover(oracle, dim=2, heads=2)
    assert result.model == hidden and result.attempts == 2
    assert result.queries == oracle.queries > 29


def test_poles_that_merge_outside_the_first_column_are_split():
    q = list(ea.schedule(2, 2, base=2))[13][-1]
    hidden = ea.Attention([(ZERO, [1, 2]), ([[q[1], -q[0]]] * 2, [3, 1])], base=2)
    result = ea.recover(hidden.oracle(), dim=2, heads=2)
    assert result.model == hidden and result.attempts == 1


@pytest.mark.parametrize("method", ["interpolate", "anchored"])
@pytest.mark.parametrize(
    "heads",
    [
        [([[F(3**200, 7**113 + 1)]], [F(1, 11**150)]), ([[2]], [1])],
        [([[1]], [1]), ([[1 + F(1, 10**40)]], [-1])],
        [([[1]], [F(1, 10**300)]), ([[2]], [10**300])],
    ],
    ids=["long denominators", "close heads", "faint head"],
)
def test_precision_rises_as_far_as_needed(heads, method):
    hidden = ea.Attention([([[W[0][0], 1], [0, 2]], [v[0], v[0]]) for W, v in heads])
    assert ea.recover(hidden.oracle(), 2, max_heads=3, method=method).model == hidden


def test_values_too_long_to_guess_modulo_a_prime_are_found_over_the_rationals():
    hidden = ea.Attention([(A, [F(3**300, 7**200), 1]), (B, [1, F(1, 2**255 - 19)])], base="3/2")
    assert ea.recover(hidden.oracle(), 2, 2).model == hidden


def test_huge_weights_in_base_e():
    hidden = ea.Attention([([[10**12, 1], [2, 3]], [1, 2]), (B, [1, 0])])
    assert ea.recover(hidden.oracle(), 2, 2).model == hidden


def test_any_callable_serves():
    hidden = ea.Attention.random(2, 2, base=3)
    assert ea.recover(lambda X: str(in_fractions(hidden, X)), 2, 2, base=3).model == hidden

    def in_sympy(X):
        xs = [sympy.Rational(token[0]) for token in X]
        weights = [sympy.exp(x * xs[-1] / 3) for x in xs]
        return 5 * sum(w * x for w, x in zip(weights, xs)) / sum(weights)

    assert ea.recover(in_sympy, 1, 1).model == ea.Attention([([["1/3"]], [5])])


@pytest.mark.parametrize("base", ["e", 2])
def test_biases(base):
    hidden = ea.Attention([(A, [1, 2], [1, 0]), (A, [3, 1], [0, 2])], base, constant="5/7")
    result = ea.recover(hidden.oracle(), 2, 2, biases=True)
    assert result.model == hidden and result.queries == 2 * 2 * (2 * 4 + 2 * 2 - 1) + 1


def test_the_schedule_comes_first_and_is_what_recover_asks():
    hidden, plan = ea.Attention.random(3, 2), ea.schedule(dim=3, heads=2, seed=4)
    oracle = hidden.oracle(record=True)
    ea.recover(oracle, 3, 2, seed=4)
    assert [tokens for tokens, _ in oracle.transcript] == list(plan) != list(ea.schedule(3, 2, seed=5))
    answers = [hidden(tokens) for tokens in plan]
    assert plan.solve(answers).model == hidden
    for wrong in (answers[:-1], iter(answers[:-1]), [*answers, 0], iter([*answers, 0])):
        with pytest.raises(ea.InputError, match="69 queries"):
            plan.solve(wrong)


def test_a_large_schedule_is_not_built_to_be_counted():
    plan = ea.schedule(128, 8, precision=180)
    assert len(plan) == 524_273 and len(next(iter(plan))) == 1


TINY = F(1, 10**1000)
LONG_ENTRIES = {
    "beside a short rational": [([[F(1, 3) + TINY]], [1])],
    "a faint head": [([[1]], [1]), ([[2]], [TINY])],
    "close heads": [([[1]], [1]), ([[1 + TINY]], [1])],
    "close heads that nearly cancel": [([[1]], [1]), ([[1 + TINY]], [-1])],
    "a cluster": [([[1 + F(k, 10**200)]], [1]) for k in range(3)],
}


@pytest.mark.parametrize("heads", LONG_ENTRIES.values(), ids=LONG_ENTRIES)
def test_a_tiny_miss_raises_the_precision(heads):
    hidden = ea.Attention(heads)
    result = ea.recover(hidden.oracle(), 1, len(heads))
    assert (result.model, result.attempts) == (hidden, 1)


@pytest.mark.parametrize("method", ["interpolate", "anchored"])
@pytest.mark.parametrize("seed", range(4))
def test_a_pole_that_is_hit_exactly(method, seed):
    hidden = ea.Attention([(ZERO, [-1, -1])])
    result = ea.recover(hidden.oracle(), 2, 1, method=method, seed=seed)
    assert (result.model, result.attempts) == (hidden, 1)
