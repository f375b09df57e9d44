import decimal
from fractions import Fraction as F

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import exactattn as ea

SPECS = [".4f", ".0f", "+10.3e", ".3g", ".1%", ",.2f", ".5", "f", "*^14.2E"]


@given(st.floats(-1e6, 1e6).filter(bool), st.sampled_from(SPECS))
@example(1.1125369292536007e-308, ".5")
def test_a_ball_around_a_float_prints_as_the_float(x, spec):
    if spec != ".1%":  # A float is multiplied by 100, and so rounded, before it is printed.
        assert format(ea.Ball(x), spec) == format(x, spec)


@pytest.mark.parametrize("spec", SPECS)
def test_exact_numbers_print_as_floats_do(spec):
    for x in ea.exp(1), -ea.exp(-20), 1 / (1 + ea.exp("1/3")), ea.log(3):
        assert format(x, spec) == format(float(x), spec)


def test_digits_beyond_a_float_are_right_whatever_the_decimal_context():
    expected = f"{decimal.Context(prec=80).exp(1):.50f}"
    with decimal.localcontext(prec=3, rounding=decimal.ROUND_UP):
        assert f"{ea.exp(1):.50f}" == expected
        assert f"{ea.exp(-1000):.4e}" == "5.0760e-435"


def test_a_near_tie_is_decided_exactly():
    tiny = ea.exp(-(10**9))
    assert [f"{F(1, 4) + tiny:.1f}", f"{F(3, 4) - tiny:.1f}"] == ["0.3", "0.7"]


def test_a_wide_ball_shows_its_radius():
    ball = ea.Ball(1, "0.01")
    assert f"{ball:.1f}" == "1.0"
    mid, radius = f"{ball:.4f}".strip("[]").split(" +/- ")
    assert mid == "1.0000" and F(1, 100) <= F(radius) < F(11, 1000)


def test_without_a_precision_it_is_the_usual_text():
    assert f"{ea.exp(1)} {ea.exp(1):>8} {ea.Ball(0)}" == "exp(1)   exp(1) [0]"


def test_bad_specifications_are_refused():
    with pytest.raises(ValueError, match="Invalid format"):
        format(ea.exp(1), "zebra.4f")
    with pytest.raises(ea.LimitError):
        format(ea.exp(10**9), ".4f")
