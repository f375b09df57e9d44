import math
from fractions import Fraction as F

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactattn as ea

distributions = st.lists(st.integers(0, 6), min_size=4, max_size=4).filter(any)


def normalised(weights):
    return [F(w, sum(weights)) for w in weights]


def agrees(ball, reference, digits=30):
    return abs(mpmath.mpmathify(ball.mid) - reference) <= abs(reference) * mpmath.mpf(10) ** -digits and (
        ball.radius <= abs(ball.mid) / 10**digits
    )


def references(p, q):
    hellinger = mpmath.fsum((mpmath.sqrt(x) - mpmath.sqrt(y)) ** 2 for x, y in zip(p, q)) / 2
    return hellinger, mpmath.fsum(x * mpmath.log(x / y) if y else mpmath.inf for x, y in zip(p, q) if x)


@settings(max_examples=60)
@given(distributions, distributions, st.sampled_from([1, F(1, 10**9), F(1, 10**200)]))
def test_against_mpmath_however_close(first, second, step):
    p = normalised(first)
    q = [x + step * (y - x) for x, y in zip(p, normalised(second))]
    with mpmath.workdps(500):
        hellinger, kl = references(*([mpmath.mpmathify(x) for x in r] for r in (p, q)))
        assert agrees(ea.hellinger_squared(p, q), hellinger)
        assert ea.kl_divergence(p, q) == math.inf if kl == mpmath.inf else agrees(ea.kl_divergence(p, q), kl)
    assert ea.total_variation(p, q) == sum(abs(x - y) for x, y in zip(p, q)) / 2


@pytest.mark.parametrize("plain", [tuple, lambda weights: weights])
@pytest.mark.parametrize("step", ["1", "1e-100"])
def test_softmax_weights_with_and_without_their_logits(plain, step):
    logits = [[F(0), F(1), F(3), F(-2)], [F(step), 1 + F(step), F(3), -2 - F(step)]]
    p, q = (plain(ea.Softmax(z)([1])) for z in logits)
    with mpmath.workdps(300):
        terms = [[mpmath.exp(mpmath.mpmathify(x)) for x in z] for z in logits]
        first, second = ([t / mpmath.fsum(row) for t in row] for row in terms)
        hellinger, kl = references(first, second)
        assert agrees(ea.hellinger_squared(p, q, digits=50), hellinger, 50)
        assert agrees(ea.kl_divergence(p, q), kl)
        assert agrees(
            ea.total_variation(p, q).ball(), mpmath.fsum(abs(x - y) for x, y in zip(first, second)) / 2
        )


@pytest.mark.parametrize("plain", [tuple, lambda weights: weights])
def test_huge_logits_keep_relative_accuracy(plain):
    p, q = (plain(ea.Softmax([z, 0])([1])) for z in (10**9, 10**9 + 2))
    ratio = ea.hellinger_squared(p, q) / ea.exp(-(10**9))
    assert float(ratio) == pytest.approx((1 - math.exp(-1)) ** 2 / 2, rel=1e-14)


def test_zero_probabilities():
    p, q = [0, "1/4", "3/4"], ["1/2", "1/4", "1/4"]
    assert abs(ea.kl_divergence(p, q) - 3 * ea.log(3) / 4) < F(1, 10**29)
    assert ea.kl_divergence(q, p) == math.inf
    assert ea.kl_divergence(p, p) == 0 == ea.hellinger_squared(p, p)
    assert 1 in ea.hellinger_squared([1, 0], [0, 1])


def test_enclosed_probabilities_give_enclosures():
    p, q = ea.Leverage([1, 1])([ea.sqrt(2), 1]), ["1/2", "1/2"]
    assert F(1, 6) in ea.total_variation(p, q)
    for distance in (ea.hellinger_squared, ea.kl_divergence):
        assert abs(distance(p, q) - distance(["1/3", "2/3"], q)) < F(1, 10**25)


@pytest.mark.parametrize(
    "function", [ea.hellinger_squared, ea.total_variation, ea.kl_divergence, ea.samples_needed]
)
@pytest.mark.parametrize(
    ("p", "cause"),
    [
        (["1/2", "1/3"], "do not sum to 1 but to 0.83"),
        ([1 / 3, 2 / 3], "cannot hold 1/3"),
        ([2, -1], r"p\[1\].*negative"),
        ([1, 0, 0], "3 outcomes"),
        ([], "empty"),
        ([ea.sqrt(2), 0], "sum to 1"),
        (ea.Softmax([1, 0]), "call the model"),
    ],
)
def test_bad_distributions(function, p, cause):
    with pytest.raises(ea.InputError, match=cause):
        function(p, ["1/2", "1/2"])
