import math
from collections import Counter
from fractions import Fraction as F
from itertools import product
from statistics import NormalDist

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactattn as ea
from exactattn.discrimination import LikelihoodRatioTest, Sampler, decision
from exactattn.discrimination.central_limit import NormalApproximation
from exactattn.discrimination.enumeration import best_threshold
from exactattn.discrimination.pair import Pair
from exactattn.discrimination.sampling import Cuts
from exactattn.discrimination.spectrum import SMOOTHING, Spectrum
from exactattn.numbers import to_arb

HALF = F(1, 2)
distributions = (
    st.lists(st.integers(0, 5), min_size=3, max_size=3).filter(any).map(lambda w: [F(x, sum(w)) for x in w])
)


def least_error(p, q, m):
    """By duality, over whole sequences: the Bayes risk is piecewise linear, so it peaks at a kink."""
    weights = [
        (math.prod(p[i] for i in run), math.prod(q[i] for i in run))
        for run in product(range(len(p)), repeat=m)
    ]
    priors = {F(y) / (x + y) for x, y in weights if x + y}
    return max(sum(min(prior * x, (1 - prior) * y) for x, y in weights) for prior in priors)


def bracket(p, q, **options):
    count = ea.samples_needed(p, q, **options)
    return count.lower, count.upper


@settings(max_examples=50)
@given(distributions, distributions, st.integers(1, 4))
def test_exact_at_ties_and_just_past_them(p, q, m):
    error = least_error(p, q, m)
    assume(0 < error < HALF)
    first = next(k for k in range(m + 1) if least_error(p, q, k) <= error)
    assert bracket(p, q, success=1 - error) == (first, first)
    lower, upper = bracket(p, q, success=1 - error + F(1, 10**60))
    assert m < lower == upper
    test = LikelihoodRatioTest(p, q, samples=m)
    assert test.error_p == test.error_q == error


def test_a_tie_between_irrational_probabilities():
    # One shared outcome with masses x and y gives the error 1/(1/x + 1/y), here exactly 1/8.
    x, y = ea.exp(-1), 1 / (8 - ea.exp(1))
    p, q = [1 - x, x, 0], [0, y, 1 - y]
    assert bracket(p, q, success="7/8") == (1, 1)
    assert bracket(p, q, success=F(7, 8) + F(1, 10**90)) == (2, 2)


def test_trivial_answers():
    p, q = [HALF, HALF], [1, 0]
    assert bracket(p, p) == bracket(p, q, success=1) == (math.inf, math.inf)
    assert bracket(p, p, success=HALF) == bracket(p, q, success=0) == (0, 0)
    assert bracket(q, [0, 1], success=1) == (1, 1)
    assert bracket(ea.Softmax([1, 0])([1]), ea.Softmax([3, 2])([1])) == (math.inf, math.inf)
    assert bracket(ea.Softmax([10**9, 0, 1])([1]), ea.Softmax([0, 10**9, 3])([1])) == (1, 1)


def test_a_coin_against_the_sum_of_binomial_terms():
    def error(m):  # The majority vote is optimal between mirrored coins.
        return F(sum(math.comb(m, k) * 51**k * 49 ** (m - k) for k in range(m // 2 + 1)), 100**m)

    lower, upper = bracket(["0.51", "0.49"], ["0.49", "0.51"])
    assert lower == upper and error(lower) <= F(1, 3) < error(lower - 2)


def test_one_shared_outcome_has_a_closed_form_at_any_size():
    rare = F(1, 10**12)
    expected = math.ceil(math.log(2) / -math.log1p(-1e-12))
    assert bracket([1, 0], [1 - rare, rare]) == (expected, expected)


@pytest.mark.parametrize("success", ["0.500001", "0.51", "2/3", "0.999999999"])
def test_large_counts_bracket_the_gaussian_limit(success):
    p, q = [HALF, F(1, 4), F(1, 4)], [HALF + F(1, 10**9), F(1, 4), F(1, 4) - F(1, 10**9)]
    lower, upper = bracket(p, q, success=success)
    limit = NormalDist().inv_cdf(float(F(success))) ** 2 / 2 / float(ea.hellinger_squared(p, q))
    assert lower * (1 - 1e-7) <= limit <= upper * (1 + 1e-7) and upper <= 1.02 * lower


def test_rare_outcomes_bracket_the_poisson_limit():
    # With means μ and 2μ the best test says q on two events or more, and at random on one.
    def error(mean):
        (p0, p1), (q0, q1) = ((math.exp(-x), x * math.exp(-x)) for x in (mean, 2 * mean))
        return ((1 - p0 - p1) * q1 + q0 * p1 + p1 * q1) / (p1 + q1)

    rare = F(1, 10**9)
    coins = [rare, 1 - rare], [2 * rare, 1 - 2 * rare]
    lower, upper = bracket(*coins)
    assert lower == upper and error((lower + 9) / 1e9) < 1 / 3 < error((lower - 9) / 1e9)
    # The Fourier bounds must agree, though the log-likelihood ratio is far from Gaussian.
    low, high = Spectrum(Pair.read(*coins), lower, lower, 64, 2).least_error(lower)
    assert low < 1 / 3 < high < low + 0.003


def test_pruned_types_are_accounted_for():
    pair = Pair.read(["0.01", "0.97", "0.02"], ["0.03", "0.96", "0.01"])
    whole, pruned = best_threshold(pair, 60, 100, exact=True), best_threshold(pair, 60, 12, prune=True)
    error = to_arb(whole.errors[0], 100)
    assert pruned.floor < error < pruned.errors[0].max(pruned.errors[1]).upper() < pruned.floor + 0.002


@settings(max_examples=25)
@given(distributions, distributions, st.sampled_from([1, F(1, 5), F(1, 1000)]), st.integers(1, 40))
def test_fourier_bounds_enclose_the_enumerated_error(p, other, step, m):
    pair = Pair.read(p, [x + step * (y - x) for x, y in zip(p, other)])
    assume(pair.classes and not pair.identical)
    error = best_threshold(pair, m, 100, exact=True).errors[0]
    low, high = Spectrum(pair, m, m, 24, -math.log(error)).least_error(m)
    assert not low > to_arb(error, 100) and not high < to_arb(error, 100)
    assert high - low < 0.05


@settings(max_examples=60)
@given(distributions, distributions, st.sampled_from([F(1, 3), F(1, 100), F(1, 10**9)]), st.integers(1, 30))
def test_normal_bounds_enclose_the_enumerated_error(p, other, step, m):
    pair = Pair.read(p, [x + step * (y - x) for x, y in zip(p, other)])
    assume(not pair.identical and not pair.only_q)
    error = to_arb(best_threshold(pair, m, 100, exact=True).errors[0], 200)
    low, high = NormalApproximation(pair, 200).least_error(m)
    assert low < error < high


def test_the_blurred_test_has_the_errors_it_reports(monkeypatch):
    monkeypatch.setattr(decision, "MAX_TYPES", 0)
    p, q, m = [0.25, 0.75], [0.375, 0.625], 40
    test = LikelihoodRatioTest(p, q, samples=m)
    errors = [0, 0]
    for k in range(m + 1):
        P, Q = (math.comb(m, k) * r[0] ** k * r[1] ** (m - k) for r in (p, q))
        says_q = min(1, max(0, 0.5 - (math.log(P / Q) + test._odds) / (2 * SMOOTHING)))
        errors = [errors[0] + P * says_q, errors[1] + Q * (1 - says_q)]
    assert not test.optimal and errors[0] in test.error_p and errors[1] in test.error_q
    assert test.error_p.radius < 0.01 and errors[0] == pytest.approx(errors[1], abs=0.01)


@pytest.mark.parametrize(
    ("p", "q", "samples", "optimal"),
    [
        (["1/2", "1/2"], ["1/4", "3/4"], 2, True),
        ([0, "1/4", "3/4"], ["1/8", "1/4", "5/8"], 3, True),
        (ea.Softmax([1, 0, 2])([1]), ea.Softmax([0, 1, 2])([1]), 5, True),
        (ea.Softmax(range(30))(["1/30"]), ea.Softmax(range(30))(["1/15"]), 10, False),
    ],
)
def test_simulated_error_rates_agree(p, q, samples, optimal):
    test, trials = LikelihoodRatioTest(p, q, samples=samples), 2500
    assert test.optimal == optimal
    for truth, name, error in ((p, "p", float(test.error_p)), (q, "q", float(test.error_q))):
        draw = Sampler(truth, seed=5)
        wrong = sum(
            test.decide([draw() for _ in range(samples)], seed=k).decision != name for k in range(trials)
        )
        assert abs(wrong / trials - error) < 3.5 * math.sqrt(error * (1 - error) / trials)


def test_run_test_draws_the_least_number_of_samples():
    p, q = [1, 0], ["25/26", "1/26"]
    oracle = Sampler(p, seed=0)
    result = ea.run_test(p, q, oracle, seed=0)
    assert result.samples == oracle.draws == 18 and result.counts == (18, 0)
    assert result.error_p == result.error_q == 1 / (1 + F(26, 25) ** 18)


def test_sampling_is_seeded_and_follows_the_distribution():
    first, second = (Sampler(["1/6", 0, "1/2", "1/3"], seed=3) for _ in range(2))
    draws = [first() for _ in range(6000)]
    assert draws == [second() for _ in range(6000)]
    counts = Counter(draws)
    assert counts[1] == 0 and [counts[i] for i in (0, 2, 3)] == pytest.approx([1000, 3000, 2000], abs=120)


def test_sampling_reads_more_bits_next_to_a_cut():
    class Bits:
        def __init__(self, *words):
            self.words = iter(words)

        def getrandbits(self, _):
            return next(self.words)

    third, cuts = 2**64 // 3, Cuts(lambda bits: [to_arb("1/3", bits)])
    assert cuts.draw(Bits(third, third, third - 1)) == 0
    assert cuts.draw(Bits(third, third, third + 1)) == 1


P, Q = [HALF, HALF, 0, 0], [0, HALF, HALF, 0]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ea.samples_needed(P, Q, success=95), "between 0 and 1"),
        (lambda: ea.samples_needed(P, Q, success=1 - F(1, 10**101)), "limit"),
        (lambda: ea.samples_needed(*(ea.Softmax([z, 0])([1]) for z in (10**9, 10**9 + 1))), r"10\^300"),
        (lambda: ea.samples_needed([ea.Ball("1/3"), ea.Ball("2/3")], [1, 0]), "exact probabilities"),
        (lambda: ea.run_test(P, P, lambda: 0, seed=0), "no number of samples"),
        (lambda: ea.run_test(P, Q, lambda: 4, seed=0), "from 0 to 3"),
        (lambda: ea.run_test(P, Q, lambda: 3, seed=0), "zero under both"),
        (lambda: ea.run_test(P, Q, lambda: 0.5, seed=0), "whole number"),
        (lambda: ea.run_test(P, Q, [0], seed=0), "must be a function"),
        (lambda: ea.run_test(P, Q, lambda: 0, samples=10**10, seed=0), "limit"),
        (lambda: ea.run_test(P, Q, lambda: 0, samples=2, success="0.9", seed=0), "not both"),
        (lambda: LikelihoodRatioTest(P, Q, samples=2).decide([0, 2], seed=0), "neither"),
        (lambda: LikelihoodRatioTest(P, Q, samples=2).decide([0], seed=0), "takes 2"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ea.InputError, match=cause):
        call()


@pytest.mark.parametrize("p", [[0.9, 0.1], [0.8, 0.2], [0.6, 0.4]])
def test_typed_floats_mean_their_decimals(p):
    """One sample is right with probability exactly p[0]."""
    count = ea.samples_needed(p, p[::-1], success=p[0])
    assert (count.lower, count.upper) == (1, 1)


def test_floats_that_sum_to_one_only_in_binary_keep_their_binary_values():
    assert ea.total_variation([2**-40, 1 - 2**-40], [0, 1]) * 2**40 == 1
