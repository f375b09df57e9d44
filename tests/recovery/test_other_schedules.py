import random
from fractions import Fraction as F

import pytest

import exactattn as ea


def low_rank(dim, ranks, base="e", seed=0, biases=False):
    draws = random.Random(seed)

    def block(rows, columns):
        return [[draws.randint(-2, 2) for _ in range(columns)] for _ in range(rows)]

    heads = [(ea.LowRank(block(dim, r), block(r, dim)), *block(1 + biases, dim)) for r in ranks]
    return ea.Attention(heads, base)


@pytest.mark.parametrize(("dim", "heads"), [(1, 3), (2, 1), (3, 4), (5, 2), (3, 8)])
@pytest.mark.parametrize("precision", ["exact", 180])
def test_anchored_asks_one_query_more_than_there_are_parameters(dim, heads, precision):
    hidden = ea.Attention.random(dim, heads, seed=2)
    oracle = hidden.oracle(precision)
    result = ea.recover(oracle, dim, heads, method="anchored")
    assert (result.queries, result.confirmations) == (heads * (dim * dim + dim) + 1, 4)
    assert oracle.queries == result.queries + 4 == len(ea.schedule(dim, heads, method="anchored"))
    assert result.guarantee == ("exact" if precision == "exact" else "enclosed")
    assert ea.parameter_distance(result.model, hidden) <= result.error < 1e-70


def test_anchored_with_biases():
    hidden = ea.Attention(low_rank(3, [3, 3], biases=True).heads, constant=2)
    result = ea.recover(hidden.oracle(), 3, 2, method="anchored", biases=True)
    assert result.model == hidden and result.queries == 2 * (9 + 6) + 1


@pytest.mark.parametrize("precision", ["exact", 180])
@pytest.mark.parametrize("weight", [11, 10**4, 10**9])
def test_anchored_refuses_a_model_past_its_bound(weight, precision):
    hidden = ea.Attention([([[1, 0], [2, weight]], [1, 2]), ([[0, 1], [1, 1]], [1, 2])])
    with pytest.raises(ea.RecoveryError, match="max_weight"):
        ea.recover(hidden.oracle(precision), 2, 2, method="anchored", max_weight=10)
    assert ea.recover(hidden.oracle(), 2, 2, method="anchored", max_weight=weight).model == hidden


@pytest.mark.parametrize(
    ("dim", "ranks", "base"),
    [(64, [2, 2, 2], "e"), (2, [1], "e"), (5, [2, 1], "e"), (2, [1, 1], 2), (5, [2, 1], 2), (2, [2, 2], "e")],
)
def test_low_rank_is_exact_within_its_query_budget(dim, ranks, base):
    hidden, rank = low_rank(dim, ranks, base), max(ranks)
    oracle = hidden.oracle()
    result = ea.recover(oracle, dim, len(ranks), rank=rank)
    assert result.model == hidden and oracle.queries <= 12 * len(ranks) * rank * dim


def test_low_rank_with_biases_and_a_zero_head():
    hidden = ea.Attention([*low_rank(5, [1], biases=True).heads, ([[0] * 5] * 5, [1] * 5)], constant=1)
    assert ea.recover(hidden.oracle(), 5, 2, rank=1, biases=True).model == hidden


def test_low_rank_from_digits_is_enclosed_only_at_the_declared_rank():
    hidden = low_rank(6, [2, 2])
    for rank, guarantee in [(2, "enclosed"), (3, "estimated")]:
        result = ea.recover(hidden.oracle(100), 6, 2, rank=rank)
        assert result.guarantee == guarantee
        assert ea.parameter_distance(result.model, hidden) <= result.error < F(1, 10**50)


@pytest.mark.parametrize(("base", "precision"), [("e", "exact"), ("e", 100), (2, "exact")])
@pytest.mark.parametrize("seed", range(3))
def test_a_rank_declared_too_low_is_an_error(base, precision, seed):
    with pytest.raises(ea.RecoveryError, match="rank=1"):
        ea.recover(low_rank(4, [1, 2], base, seed).oracle(precision), 4, 2, rank=1, seed=seed)


@pytest.mark.parametrize("b", [[0, 0, 0, 0], [2, 4, -2, 6], [1, 0, 0, 0]])
def test_low_rank_with_biases_is_enclosed_even_when_b_lies_in_the_span_of_W(b):
    hidden = ea.Attention([(ea.LowRank([[1], [2], [-1], [3]], [[1, -1, 2, 1]]), [1, 2, 0, 1], b)], constant=1)
    result = ea.recover(hidden.oracle(50), 4, 1, rank=1, biases=True)
    assert result.guarantee == "enclosed"
    assert ea.parameter_distance(result.model, hidden) <= result.error < 1e-35


@pytest.mark.parametrize("precision", ["exact", 50])
def test_a_bias_does_not_cover_for_a_rank_declared_too_low(precision):
    with pytest.raises(ea.RecoveryError, match="rank=1"):
        ea.recover(low_rank(4, [2]).oracle(precision), 4, 1, rank=1, biases=True)
