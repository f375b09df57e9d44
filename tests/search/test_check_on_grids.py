"""`check` with arrays against `check` that runs the claim on every instance."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import exactattn as ea
from proofs_check import ClaimError, assume, check, claim, spaces
from proofs_check.checker.documents import verify
from proofs_check.checker.limits import Malformed
from proofs_check.engine import chunks, evidence, sieving
from proofs_check.stating.space_kinds import integer_by_rank

PAIRS = spaces.vectors(2, spaces.integers(-1, 2))
SHARES = spaces.vectors(2, spaces.rationals(0, 1, 2))
TERMS = [
    lambda x, y: ea.softmax(x) @ y,
    lambda x, y: ea.softmax(x + y)[0],
    lambda x, y: (x * y).sum() / 3,
    lambda x, y: max(x[0], y[1]) - 0.1 * x[1],
    lambda x, y: abs(ea.softmax(x) - ea.softmax(y)).max(),
    lambda x, y: y[0] if x[0] > x[1] else y[1] ** 2,
    lambda x, y: y[0] / (x[0] - 2),
    lambda x, y: ea.tanh(x[0]) * y[1],
    lambda x, y: np.sort(np.concatenate([x, y]))[1] + sorted([*x, y[0]], reverse=True)[0],
    lambda x, y: ea.log(ea.softmax(x)[0] / ea.softmax(y)[1]),
    lambda x, y: x[0] % 2 + 2 ** x[1],
    lambda x, y: ea.attend([x], [x, y], [[1], [0]])[0][0],
]


def outcome(statement, **options):
    try:
        result = check(statement, **options)
    except ClaimError as error:
        return str(error)
    return result.verdict, result.instances, result.discarded, result.undecided, result.witness


@pytest.fixture
def both_ways(monkeypatch):
    def compare(statement, **options):
        sifted, sift = [], chunks.Searcher._sifted
        with monkeypatch.context() as patch:
            patch.setattr(chunks.Searcher, "_sifted", lambda *a: sifted.append(sift(*a)) or sifted[-1])
            found = outcome(statement, **options)
            patch.setattr(chunks, "_FEWEST_FOR_ARRAYS", math.inf)
            assert found == outcome(statement, **options)
        return found, bool(sifted) and all(sifted)

    monkeypatch.setattr(evidence, "MOST_CHECKED_INSTANCES", 0)
    monkeypatch.setattr(chunks, "_CHUNK_IN_ARRAYS", 50)
    return compare


@pytest.mark.parametrize("seed", range(30))
def test_verdict_counts_and_witness_are_those_of_enumeration(seed, both_ways):
    draws = random.Random(seed)
    a, b, c, d = (draws.choice(TERMS) for _ in range(4))
    margin = Fraction(draws.choice([0, 1, 2, 4, 20]), 2)

    @claim(x=PAIRS, y=SHARES)
    def random_claim(x, y):
        assume(a(x, y) <= b(x, y) + Fraction(1, 7))
        return c(x, y) <= d(x, y) + margin

    _, used_arrays = both_ways(random_claim)
    assert used_arrays


def test_models_permutations_and_choices_lie_on_the_grid(both_ways):
    @claim(
        model=spaces.attention(1, 1, spaces.integers(0, 2)),
        order=spaces.permutations(3),
        c=spaces.choice([3, 1]),
    )
    def bounded(model, order, c):
        return model([[k] for k in order]) * c < 11

    (verdict, *_), used_arrays = both_ways(bounded)
    assert verdict == "refuted" and used_arrays


def test_a_budget_ends_both_ways_at_the_same_instance(both_ways):
    (verdict, instances, *_), used_arrays = both_ways(
        claim(x=PAIRS, y=PAIRS)(lambda x, y: x @ y <= 8), budget=133
    )
    assert (verdict, instances, used_arrays) == ("undecided", 133, True)


def test_a_claim_that_says_otherwise_than_its_statement_is_run_on_every_instance(both_ways, monkeypatch):
    wrong = chunks.trace(claim(x=PAIRS, y=PAIRS)(lambda x, y: x @ y <= 100))
    monkeypatch.setattr(chunks, "sieve_of", lambda _, leaves: sieving.sieve_of(wrong, leaves))
    (verdict, instances, *_), used_arrays = both_ways(claim(x=PAIRS, y=PAIRS)(lambda x, y: x @ y != 0))
    assert (verdict, instances, used_arrays) == ("refuted", 1, False)


def test_a_late_witness_on_a_long_axis():
    result = check(claim(n=spaces.integers(-10, 1_500_000))(lambda n: n * n != 1_400_000**2))
    assert (result.witness, result.instances, result.checked) == ({"n": 1_400_000}, 1_400_011, True)


def test_arrays_raise_the_default_budget_only_where_they_settle_the_instances(monkeypatch):
    monkeypatch.setattr(chunks, "_MOST_ENUMERATED", 100)
    monkeypatch.setattr(chunks, "_ENUMERATED_OF_TOO_MANY", 10)
    quick = claim(x=PAIRS, y=PAIRS)(lambda x, y: ea.softmax(x) @ y <= y.max())
    assert outcome(quick)[:2] == ("exhausted", 256)
    assert outcome(quick, budget=100)[:2] == ("undecided", 100)
    left_to_algebra = claim(x=PAIRS, y=PAIRS)(lambda x, y: ea.sin(x @ y) ** 2 + ea.cos(x @ y) ** 2 == 1)
    assert "past the budget of 100;" in check(left_to_algebra).reason


def test_sorting_on_a_grid_is_one_statement_with_the_right_witness():
    scores = spaces.vectors(7, spaces.integers(0, 3))
    result = check(claim(z=scores)(lambda z: np.median(z) + sorted(z, reverse=True)[1] < 5))
    # Four entries must be at least 2, and two of them 3.
    assert (result.witness, result.checked) == ({"z": (3, 3, 2, 2, 0, 0, 0)}, True)


NINETY = Fraction(90)


@pytest.mark.parametrize(
    ("function", "least"),
    [
        (lambda x: x >= 0 and sorted([x, NINETY])[0] is not NINETY, 91),
        (lambda x: x < 90 or not isinstance(sorted([x, 1, Fraction(1)], reverse=True)[1], int), 90),
    ],
)
def test_sorted_keeps_constants_and_the_order_of_equal_ones(function, least):
    assert check(claim(x=spaces.integers(0, 99))(function)).witness == {"x": least}


def test_sorted_refuses_on_symbols_what_it_refuses_on_numbers(both_ways):
    both_ways(claim(x=spaces.integers(0, 99))(lambda x: x < 90 or sorted([x, -x], reverse=x / 2)[0] == x))


def test_a_long_sort_is_not_written_out():
    result = check(claim(x=spaces.integers(0, 99))(lambda x: np.median(x + np.arange(300)) > 149))
    assert (result.verdict, result.formula) == ("exhausted", None)


def test_a_large_grid_has_a_certificate_that_is_not_yet_checked():
    scores = spaces.vectors(3, spaces.integers(-3, 3))
    result = check(claim(x=scores, y=scores)(lambda x, y: ea.softmax(x) @ y <= y.max()))
    assert (result.verdict, result.instances, result.checked) == ("exhausted", 7**6, False)
    assert result.certificate.document["example"]


def test_the_checker_refuses_too_many_members_before_it_tries_one():
    statement = {"format": 2, "for": dict.fromkeys("xy", "integers(0, 5999)"), "facts": ["x + y > 0"]}
    with pytest.raises(Malformed, match="more members than the limit"):
        verify(statement | {"example": {"x": "1", "y": "1"}})


@pytest.mark.parametrize("low, high", [(0, 9), (3, 9), (-9, -2), (-3, 8), (-8, 3), (-4, 4)])
def test_integers_have_the_same_ranks_in_arrays(low, high):
    ranks = np.arange(high - low + 1)
    assert sieving._integers_by_rank(low, high, ranks).tolist() == [
        integer_by_rank(low, high, k) for k in ranks
    ]
