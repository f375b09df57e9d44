import pickle
import random
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import exactattn as ea
from exactattn.expressions.dual import Dual
from exactattn.numbers import FUNCTIONS, pi, power, rational
from exactattn.numbers.convert import to_mpq

REFERENCE = {
    "exp": mpmath.exp,
    "log": mpmath.log,
    "sqrt": mpmath.sqrt,
    "abs": abs,
    "relu": lambda x: max(x, mpmath.mpf(0)),
    "sin": mpmath.sin,
    "cos": mpmath.cos,
    "tanh": mpmath.tanh,
    "sigmoid": mpmath.sigmoid,
    "erf": mpmath.erf,
    "gelu": lambda x: x * mpmath.ncdf(x),
    "xlogx": lambda x: x * mpmath.log(x) if x else x,
}
NAMES = sorted(FUNCTIONS)


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(90):
        yield


def real(x):
    return mpmath.mpf(x.numerator) / x.denominator


def points(name, count=25):
    draws = random.Random(name)
    drawn = [Fraction(draws.randint(-60, 60) or 1, draws.randint(1, 17)) for _ in range(count)]
    return [abs(x) for x in drawn] if FUNCTIONS[name].domain else drawn


def agrees(value, expected, digits=28):
    ball, expected = ea.Ball(value, digits=40), rational(+expected)
    return max(ball.upper - expected, expected - ball.lower) <= abs(expected) / 10**digits


@pytest.mark.parametrize("name", NAMES)
def test_every_column_of_a_row_agrees_with_mpmath(name):
    row, reference = FUNCTIONS[name], REFERENCE[name]
    t = sympy.Symbol("t", real=True)
    formula = row(t)
    for x in points(name):
        expected = reference(real(x))
        assert agrees(row(x), expected)
        assert agrees(row(x * ea.exp("1/7")), reference(real(x) * mpmath.exp(mpmath.mpf(1) / 7)))
        assert row.estimate(np.array([float(x)]))[0] == pytest.approx(float(expected), rel=1e-11, abs=0)
        assert float(formula.subs(t, sympy.Rational(x))) == pytest.approx(float(expected), rel=1e-11)
        slope = ea.Ball(row(Dual(0, x, Fraction(1))).slope)
        assert abs(slope - rational(mpmath.diff(reference, real(x)))) < (1 + abs(slope.mid)) / 10**25


@pytest.mark.parametrize("name", NAMES)
def test_the_image_of_a_wide_ball_holds_every_value(name):
    xs = points(name, 40)
    for a, b in zip(xs[::2], xs[1::2]):
        low, high = sorted([a / 4, b / 4])
        image = ea.Ball(FUNCTIONS[name](ea.Ball.between(low, high)))
        for k in range(1, 40):
            assert rational(REFERENCE[name](real(low + (high - low) * k / 40))) in image


@pytest.mark.parametrize("name, low, high", [("gelu", "-1", "-1/2"), ("xlogx", "0", "1")])
def test_a_valley_is_enclosed_closely_down_to_its_floor(name, low, high):
    floor = REFERENCE[name](
        mpmath.findroot(lambda x: mpmath.diff(REFERENCE[name], x), real(rational(high)) / 2)
    )
    image = FUNCTIONS[name](ea.Ball.between(low, high))
    assert 0 <= rational(floor) - image.lower < Fraction(1, 10**4)


def test_exact_values_stay_exact():
    f, e = FUNCTIONS, ea.exp(1)
    assert [f[name](0) for name in ("sin", "cos", "erf", "gelu", "xlogx", "tanh")] == [0, 1, 0, 0, 0, 0]
    assert f["tanh"](1) == (e**2 - 1) / (e**2 + 1)
    assert f["xlogx"](1 / e) == -1 / e
    assert f["relu"](1 - e) == 0 and f["abs"](1 - e) == e - 1


def test_tiny_values_keep_their_digits():
    assert agrees(FUNCTIONS["gelu"](-40), -40 * mpmath.ncdf(-40))
    assert float(ea.log(-FUNCTIONS["gelu"](-(10**50)))) == -5e99
    assert agrees(FUNCTIONS["gelu"](-1001), -1001 * mpmath.ncdf(-1001))
    assert FUNCTIONS["xlogx"](1 - ea.exp(-(10**9))) < 0


@pytest.mark.parametrize("name", ["log", "sqrt", "xlogx"])
def test_leaving_the_domain_is_an_error_and_perhaps_leaving_it_is_undecided(name):
    for outside in (-1, -ea.exp(1), ea.Ball(-2, 1)):
        with pytest.raises(ea.InputError, match=f"{name} needs"):
            FUNCTIONS[name](outside)
    with pytest.raises(ea.Undecided):
        FUNCTIONS[name](ea.Ball(0, 1))


@pytest.mark.parametrize("name", ["abs", "relu", "sqrt", "xlogx"])
def test_no_derivative_is_made_up_at_zero(name):
    with pytest.raises(ea.InputError, match=r"kink|no derivative"):
        FUNCTIONS[name](Dual(0, Fraction(0), Fraction(1)))


def test_pi_follows_the_working_digits():
    with ea.working_digits(80):
        assert agrees(pi / 4, mpmath.pi / 4, 38) and (2 * pi).radius < Fraction(1, 10**79)
        assert abs(FUNCTIONS["sin"](pi)) < Fraction(1, 10**79)
    assert (pi * ea.Ball(1, digits=70)).radius < Fraction(1, 10**69)
    assert pi == pi and 3 < pi < Fraction(22, 7) and round(pi, 2) == Fraction(157, 50)
    assert pi * sympy.Symbol("t") == sympy.pi * sympy.Symbol("t")
    assert f"{pi:.40f}" == mpmath.nstr(+mpmath.pi, 41)
    assert pickle.loads(pickle.dumps(pi)) is pi


def test_real_powers_of_every_kind_of_number():
    third = mpmath.mpf(1) / 3
    kinds = [(Fraction(1, 3), third), (ea.exp(1) + 1, mpmath.e + 1), (pi, mpmath.pi), (ea.Ball("1/3"), third)]
    for base, real_base in kinds:
        for exponent, real_exponent in kinds:
            assert agrees(power(base, exponent), real_base**real_exponent, 27)
        slope = power(base, Dual(0, Fraction(1, 3), Fraction(1))).slope
        assert agrees(slope, real_base**third * mpmath.log(real_base), 27)
    assert power("27/8", "-2/3") == Fraction(4, 9) and power(-2, 3) == -8 and power(0, "1/3") == 0
    assert 0 in ea.Ball(0) ** pi and -8 in (-2) ** ea.Ball(3)


def test_powers_that_have_no_value_or_would_round_are_refused():
    for base, exponent in [(-8, "1/3"), (0, -1), (-1, pi), (2, 10**12)]:
        with pytest.raises(ea.InputError):
            power(base, exponent)
    with pytest.raises(ea.Undecided):
        power(-1, ea.Ball(2, "1/10"))
    if sys.version_info < (3, 12):  # Later versions of Fraction may ask the exponent first.
        with pytest.raises(ea.InputError, match="round"):
            Fraction(1, 3) ** ea.exp(1)


def test_an_interrupt_during_a_conversion_stays_an_interrupt():
    def interrupt(frame, *_):
        if frame.f_code.co_name == "numerator":
            raise KeyboardInterrupt

    third, outer = Fraction(1, 3), sys.gettrace()
    with pytest.raises(KeyboardInterrupt):
        sys.settrace(interrupt)
        try:
            to_mpq(third)
        finally:
            sys.settrace(outer)
