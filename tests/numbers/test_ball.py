import math
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F

import flint
import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from reference import as_fraction

import exactattn as ea

small = st.fractions(-9, 9, max_denominator=20)
offsets = st.fractions(-1, 1, max_denominator=8)


@given(small, small, offsets, offsets, st.integers(0, 5))
def test_arithmetic_encloses_every_point(a, b, s, t, power):
    first, second, x, y = ea.Ball(a, "1/2", digits=5), ea.Ball(b, "1/3", digits=5), a + s / 2, b + t / 3
    for operation in (operator.add, operator.sub, operator.mul):
        assert operation(x, y) in operation(first, second)
        assert operation(x, y) in operation(x, second)
    assert x**power in first**power and abs(x) in abs(first) and -x in -first
    assert max(x, y) in ea.maximum([first, second]) and min(x, y) in ea.minimum([first, second])
    assert max(x, 0) in ea.Ball(ea.relu(first))
    if abs(b) > 1:
        assert x / y in first / second


@pytest.mark.parametrize("name", ["exp", "log", "sqrt"])
@given(x=st.fractions("1/100", 50, max_denominator=100))
def test_functions_agree_with_mpmath(name, x):
    with mpmath.workdps(120):
        truth = as_fraction(getattr(mpmath, name)(mpmath.mpmathify(x)))
    ball = getattr(ea.Ball(x, digits=40), name)()
    assert ball.lower - F(1, 10**90) <= truth <= ball.upper + F(1, 10**90)
    assert ball.radius < (1 + abs(truth)) / 10**38


def test_the_variance_of_equal_values_is_a_finite_ball_around_zero():
    values = [ea.Ball("1/3"), ea.Ball("1/3")]
    mean = sum(values) / 2
    variance = sum((value - mean) ** 2 for value in values) / 2
    assert 0 in variance and variance.upper < 1e-50 and variance >= 0
    assert 0 in variance.sqrt()


def test_a_comparison_answers_only_what_holds_throughout():
    wide = ea.Ball.between(1, 2)
    assert wide < 3 and wide > 0 and wide != 3 and not wide >= 3 and not operator.eq(wide, 3)
    assert ea.Ball(2) == 2 and ea.Ball(2) <= 2 and not ea.Ball(0)
    for unsettled in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
        with pytest.raises(ea.Undecided):
            unsettled(wide, F(3, 2))
    with pytest.raises(ea.Undecided):
        bool(wide - F(3, 2))


def test_membership_is_exact_at_the_ends():
    ball, hair = ea.Ball("1/3", digits=5), F(1, 3**500)
    assert ball.lower in ball and ball.upper in ball
    assert ball.upper + hair not in ball and ball.lower - hair not in ball
    assert ball.mid - ball.radius == ball.lower
    assert ea.exp(1) in ea.Ball("2.718", "0.001") and ea.exp(1) not in ea.Ball("2.718", "0.0001")


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: 1 / ea.Ball(0), ZeroDivisionError),
        (lambda: 1 / ea.Ball(0, 1), ea.Undecided),
        (lambda: ea.Ball(-1).log(), ea.InputError),
        (lambda: ea.Ball(0, 1).log(), ea.Undecided),
        (lambda: ea.Ball(-1).sqrt(), ea.InputError),
        (lambda: ea.Ball(0, 1).sqrt(), ea.Undecided),
        (lambda: ea.Ball(10**100).exp(), ea.Undecided),
        (lambda: ea.Ball(10**12).exp().upper, ea.LimitError),
        (lambda: ea.Ball(1, -1), ea.InputError),
        (lambda: ea.Ball.between(2, 1), ea.InputError),
        (lambda: ea.Ball(1, digits=10**9), ea.LimitError),
        (lambda: sympy.Symbol("x") * ea.Ball("1/3"), ea.InputError),
        (lambda: hash(ea.Ball(1)), TypeError),
    ],
)
def test_what_cannot_be_enclosed_is_refused(attempt, error):
    with pytest.raises(error):
        attempt()


def test_a_tiny_ball_has_usable_ends():
    tiny = ea.exp(-(10**12)).ball(20)
    assert tiny > 0 and 0 not in tiny
    assert tiny.lower >= 0 and 0 < tiny.upper < F(1, 10**1000)


def test_a_pickled_ball_still_encloses():
    ball = ea.log(3)
    copy = pickle.loads(pickle.dumps(ball))
    assert ball in copy and copy.radius < 2 * ball.radius


def test_global_precision_survives_calls_from_threads():
    before = flint.ctx.prec, mpmath.mp.prec
    with ThreadPoolExecutor(4) as pool:
        balls = list(pool.map(lambda digits: (digits, ea.Ball(2, digits=digits).log()), [5, 300] * 100))
    assert all(ball.radius < F(1, 10**digits) for digits, ball in balls)
    assert (flint.ctx.prec, mpmath.mp.prec) == before


def test_a_logarithm_near_one_keeps_its_relative_accuracy():
    assert 1 - F(1, 10**25) < ea.log(1 + F(1, 3**400)) * 3**400 < 1 + F(1, 10**25)
    assert ea.log(ea.softmax([10**9, 0])[0]) < 0


@pytest.mark.parametrize("compare", [operator.eq, operator.ne, operator.lt, operator.ge])
def test_overlap_is_undecided_whatever_the_size_or_the_type(compare):
    huge = ea.exp(10**9)
    for ball, other in [(huge.ball() - huge.ball(), 0), (ea.Ball("1/3"), flint.arb(1) / 3)]:
        with pytest.raises(ea.Undecided):
            compare(ball, other)


def test_containment_of_balls_follows_the_endpoints():
    third, square = flint.arb(1) / 3, ea.Ball(0, 1) ** 2
    assert third in ea.Ball("1/3", digits=5) and third not in ea.Ball("1/3", digits=50)
    assert square.lower == 0 and ea.Ball(0, "1e-20") not in square and ea.Ball("1/2", "1/4") in square


def test_rounding_answers_only_for_the_whole_ball():
    ball = ea.Ball("-2.7", "0.01")
    assert [f(ball) for f in (math.floor, math.ceil, int, round)] == [-3, -2, -2, -3]
    assert (round(ball, 1), round(ea.Ball("2.5")), round(ea.Ball("3.5"))) == (F("-2.7"), 2, 4)
    assert int(ea.Ball(0, "1/2")) == 0
    for rounding in (math.floor, math.ceil, int, lambda x: round(x / 2)):
        with pytest.raises(ea.Undecided):
            rounding(3 * ea.Ball("1/3"))


@given(small, st.fractions(0, 5), st.integers(1, 40))
def test_pickling_keeps_the_ends(mid, radius, digits):
    for ball in ea.Ball(mid, radius, digits=digits), ea.Ball(mid, radius / 1000, digits=digits).exp():
        copy = pickle.loads(pickle.dumps(ball))
        assert (copy.lower, copy.upper) == (ball.lower, ball.upper)


def test_fractional_powers_reach_zero():
    root = abs(ea.Ball(0, 8)) ** F(1, 3)
    assert root.lower == 0 and 2 <= root.upper < F(201, 100)
    assert ea.Ball(0) ** F(2, 3) == 0
    assert F(1, 4) in ea.Ball(8) ** F(-2, 3)


@pytest.mark.parametrize(
    ("ball", "power", "error"),
    [
        (ea.Ball(0), F(-1, 3), ZeroDivisionError),
        (abs(ea.Ball(0, 1)), F(-1, 3), ea.Undecided),
        (ea.Ball(0, 1), F(1, 3), ea.Undecided),
        (ea.Ball(-8), F(1, 3), ea.InputError),
    ],
)
def test_fractional_powers_outside_their_domain(ball, power, error):
    with pytest.raises(error):
        ball**power
