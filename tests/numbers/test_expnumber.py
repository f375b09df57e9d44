import math
import operator
import pickle
from fractions import Fraction as F

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import as_fraction

import exactattn as ea
from exactattn.numbers.expnumber import exact_sum
from exactattn.numbers.from_sympy import from_sympy

e = ea.exp(1)
small = st.fractions(-3, 3, max_denominator=3)
sums = st.lists(st.tuples(small, small), min_size=1, max_size=3)


def both(terms):
    """Σ c·e^s, exactly and in mpmath."""
    lifted = [tuple(map(mpmath.mpmathify, term)) for term in terms]
    return sum(c * ea.exp(s) for c, s in terms), sum(c * mpmath.exp(s) for c, s in lifted)


@settings(max_examples=60)
@given(sums, sums, sums)
def test_arithmetic_and_order_agree_with_mpmath(first, second, third):
    with mpmath.workdps(100):
        (a, x), (b, y), (c, z) = both(first), both(second), both(third)
        exact, truth = a / (b * b + 1) - c * a + 2 / (c * c + 3), x / (y * y + 1) - z * x + 2 / (z * z + 3)
        assert abs(ea.Ball(exact, digits=60) - as_fraction(truth)) < F(1, 10**50)
        assert (a < b) == (x < y - 1e-80) and (a == b) == (abs(x - y) < 1e-80)


@settings(max_examples=60)
@given(sums, sums, sums)
def test_field_laws_hold_exactly(first, second, third):
    a, b, c = (both(terms)[0] for terms in (first, second, third))
    p, q = 1 / (b * b + 1), 1 / (c * c + 2)
    assert (a + p) * q == a * q + p * q
    assert (p + q) * (p - q) == p**2 - q**2
    assert (a * (p + q)) / (p + q) == a


def test_a_rational_result_is_a_fraction_even_when_nothing_cancels_term_by_term():
    hidden_third = 1 / (1 + e) + 1 / (1 - e) - 2 / (1 - e * e) + F(1, 3)
    assert type(hidden_third) is F and hidden_third == F(1, 3)


def test_order_is_decided_where_no_precision_could():
    p, q = ea.softmax([10**9, 0])
    assert 0 < q < p < 1 and 1 - p == q
    assert p < ea.softmax([10**9 + 1, 0])[0]
    assert float(p) == 1 and float(q) == 0


def test_close_exponents_are_told_apart():
    gap = ea.exp(F(1, 10**400)) - 1 - F(1, 10**400)
    assert F(49, 100) < gap.ball(20) * 10**800 < F(51, 100)


def test_an_exponent_that_defeats_the_modular_test_is_still_decided():
    order = (2**61 - 2373) // 2
    for x in (ea.exp(order), ea.exp(F(1, order))):
        assert 1 / (1 + x) + 1 / (2 + x) != F(5, 6)
        assert 1 / (1 + x) + 1 / (1 - x) == 2 / (1 - x * x)


def test_exact_roots_logarithms_and_powers():
    assert ea.sqrt(4 * e**2) == 2 * e and ea.log(e**-3) == -3 and e ** "1/2" == ea.exp("1/2")
    assert (1 + e) ** -2 * (1 + 2 * e + e * e) == 1
    assert abs(1 - e) == e - 1 and ea.maximum([e, 3, 2]) == 3 and ea.relu(1 - e) == 0


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: e / 0, ZeroDivisionError),
        (lambda: (1 + e) ** 10**6, ea.LimitError),
        (lambda: (2 * e) ** 10**12, ea.LimitError),
        (lambda: ea.log(-e), ea.InputError),
        (lambda: e + float("nan"), ea.InputError),
        (lambda: hash(e), TypeError),
        (lambda: operator.lt(e, None), TypeError),
    ],
)
def test_refusals(attempt, error):
    with pytest.raises(error):
        attempt()


def test_sympy_pickle_and_printing():
    x = (2 * e - F(1, 2)) / (e**2 + 3)
    assert sympy.simplify(x.to_sympy() - (2 * sympy.E - sympy.Rational(1, 2)) / (sympy.E**2 + 3)) == 0
    assert from_sympy(x.to_sympy(), "x") == x == pickle.loads(pickle.dumps(x))
    assert str(x) == "(2*exp(-1) - 1/2*exp(-2))/(1 + 3*exp(-2))"
    assert r"\frac{2 e^{-1} - \frac{1}{2} e^{-2}}{1 + 3 e^{-2}} \approx 0.47516" in x._repr_latex_()


def test_rounding_is_exact_where_a_float_would_be_wrong():
    below_one, tiny = ea.softmax([10**9, 0])
    assert [f(below_one) for f in (math.floor, math.ceil, int, round)] == [0, 1, 0, 1]
    assert [f(-tiny) for f in (math.floor, math.ceil, int, round)] == [-1, 0, 0, 0]
    assert (round(F(1, 2) + tiny), round(F(3, 2) - tiny), round(e, 5)) == (1, 1, F("2.71828"))
    with mpmath.workdps(80):
        assert math.floor(ea.exp(100)) == int(mpmath.floor(mpmath.exp(100)))
    with pytest.raises(ea.LimitError):
        math.floor(ea.exp(10**9))


def test_products_too_large_to_hold_are_refused():
    long = 2 ** (2**23) * e
    many_ratios = sum(1 / (k + e) for k in range(1, 40))
    wide = 2**100_000 * (1 + e) ** 200
    for first, second in [(2 * long, 2 * long), (wide, wide), (many_ratios * many_ratios,) * 2]:
        with pytest.raises(ea.LimitError):
            first * second


def test_a_truth_value_counts_in_arithmetic_as_it_does_with_fractions():
    p = ea.softmax([1, 0])
    textbook = tuple(tuple(p[i] * ((i == j) - p[j]) for j in range(2)) for i in range(2))
    assert textbook == ea.jacobian(ea.softmax, [1, 0]) and e > True
    assert 3 in ea.Ball(2) + True and ea.Ball(1) <= True


@given(st.lists(st.tuples(small, small), min_size=1, max_size=30))
def test_long_sums_agree_in_any_order_and_with_mpmath(terms):
    values = [c * ea.exp(s) for c, s in terms]
    total = exact_sum(values)
    assert total == sum(values) == sum(reversed(values))
    assert float(total) == pytest.approx(float(both(terms)[1]), abs=1e-9)


def test_weights_share_one_denominator_even_after_pickling():
    terms = [ea.exp(F(k, 7)) for k in range(50)]
    inverse = 1 / exact_sum(terms)
    weights = pickle.loads(pickle.dumps([term * inverse for term in terms]))
    assert len({id((3 * weight)._parts[0][0]) for weight in weights}) == 1
    assert exact_sum(weights) == sum(weights) == 1
