import math
import operator
import random
import types
from fractions import Fraction

import numpy as np
import pytest

import exactattn as ea
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.floats import reading
from exactattn.expressions.nodes import PI, name, node, number
from exactattn.expressions.running import RunningClaim
from exactattn.expressions.symbols import Symbol
from exactattn.numbers import pi, scalar
from exactattn.numbers.claim_numbers import FractionInClaims, Integer, Rational, fresh, with_literals

ROOT_TWO, LOG_TWO = node("sqrt", number(2)), node("log", number(2))


@pytest.mark.parametrize(
    "value, expected",
    [
        (0.0, number(0)),
        (-0.3, number(Fraction(-3, 10))),
        (1.2345678e-20, number(Fraction(12345678, 10**27))),
        (1e30, number(10**30)),
        (2.0**-200, number(Fraction(1, 2**200))),
        (4095 / 4093, number(Fraction(4095, 4093))),
        (math.tanh(20), number(1)),
        (-math.pi, node("neg", PI)),
        (math.e, node("exp", number(1))),
        (1 / math.sqrt(8), node("/", ROOT_TWO, number(4))),
        (8**-0.5, node("/", ROOT_TWO, number(4))),
        (math.log2(math.e), node("/", number(1), LOG_TWO)),
        (math.log(8), node("*", number(3), LOG_TWO)),
    ],
)
def test_a_float_is_read_as_the_simple_number_that_it_stands_for(value, expected):
    assert reading(value) is expected


@pytest.mark.parametrize(
    "value", [math.log(3), 0.1 + 0.2, 1 / 4099, 0.123456789, math.sqrt(4099), 1.7976931348e308]
)
def test_any_other_float_is_an_unknown_near_it(value):
    doubt = max(1, Fraction(value)) / Fraction(10**13)
    assert reading(value).value == (Fraction(value) - doubt, Fraction(value) + doubt, repr(value))


def test_every_multiple_of_a_root_is_found_within_four_ulp_and_not_beyond():
    draws = random.Random(0)
    for _ in range(100):
        ratio = Fraction(draws.randint(1, 4096), draws.randint(1, 4096))
        exact = ratio * ea.sqrt(draws.choice([2, 3, 30, 4093, 4094])) * ea.log(2) ** draws.randint(-1, 1)
        value = float(exact)
        near = value + draws.randint(-3, 3) * math.ulp(value)
        assert abs(evaluate(reading(near), {}) / exact - 1) < Fraction(1, 10**25)
        assert reading(value + 6 * math.ulp(value)) is not reading(near)


def test_floats_are_read_only_inside_a_claim():
    with RunningClaim():
        assert scalar(0.1) == Fraction(1, 10) and ea.exp(1) * 0.1 == ea.exp(1) / 10 and math.e == ea.exp(1)
        assert Fraction(0.1) != Fraction(1, 10) and scalar(np.float32(0.1)) == Fraction(13421773, 2**27)
        assert (ea.exp(1) / ea.exp(1)) / 10 == 0.1 and pi == math.pi
    assert scalar(0.1) == Fraction(0.1)
    with RunningClaim(members={"x": [np.array([0.1])]}):
        assert scalar(0.1) == Fraction(0.1)


def test_an_unread_float_leaves_a_margin_but_settles_no_tie():
    with RunningClaim() as run:
        assert abs(ea.exp(3) - math.exp(3)) < 1e-9
        for tie in (lambda: ea.exp(3) <= math.exp(3), lambda: math.log(3) != ea.log(3)):
            with pytest.raises(ea.Undecided):
                tie()
    assert list(run.unread) == [math.exp(3), math.log(3)]


def test_a_traced_claim_gets_symbols_in_place_of_balls():
    with RunningClaim(traced=True):
        assert ea.sqrt(2).node is scalar(math.sqrt(2)).node is ROOT_TWO
        assert ea.exp(ea.exp(1)).node is node("exp", node("exp", number(1)))
        assert (pi / 2).node is node("/", PI, number(2))
        assert (Integer(2) ** Fraction(1, 3)).node is node("**", number(2), number(Fraction(1, 3)))
        assert (ea.exp(1) - math.log(3)).node.args[1].op == "about"
        base = Fraction(10**20 + 1, 10**20)
        assert (Rational(base) ** Symbol(name("t"))).node is node("**", number(base), name("t"))
        assert FractionInClaims(1, Symbol(name("n"))).node is node("/", number(1), name("n"))


OPERATIONS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "gt", "ge", "eq", "ne"]


@pytest.mark.parametrize("operation", [getattr(operator, name) for name in OPERATIONS])
def test_the_claims_own_types_are_closed_and_agree_with_fractions(operation):
    others = [(3, 3), (True, 1), (np.int64(3), 3), (Fraction(3, 10), "3/10"), (0.3, "3/10"), (Integer(7), 7)]
    with RunningClaim():
        for mine in (Integer(-3), Rational(3, 10)):
            for other, meant in others:
                results = [(operation(mine, other), operation(Fraction(mine), Fraction(meant)))]
                if type(other) in (int, Integer) or (type(mine) is Rational and type(other) is not np.int64):
                    results.append((operation(other, mine), operation(Fraction(meant), Fraction(mine))))
                for result, expected in results:
                    assert result == expected and type(result) in (Integer, Rational, bool)


def test_powers_of_the_claims_own_types_do_not_round():
    with RunningClaim():
        assert type(2 ** Integer(70)) is Integer and Integer(2) ** -2 == Fraction(1, 4)
        assert 2 ** Rational(121, 2) + 1 > 2 ** Rational(121, 2)
        assert Fraction(4, 9) ** Rational(1, 2) == Rational(4, 9) ** 0.5 == Fraction(2, 3)
        assert type(Integer(2) ** 0.5) is ea.Ball and pow(Integer(2), 10, 1000) == 24
        assert Integer(5) < math.inf and Rational(1, 2) > -math.inf


def test_a_float_written_on_the_left_of_an_integer_is_read():
    def tenths(n):
        return [
            0.1 * n <= 0.3,
            (lambda: 10**27 * (n + 997) == 1e30)(),
            operator.eq(0.1, Fraction(1, 10)),
            0.5 * 3.0,
        ]

    marked = types.FunctionType(with_literals(tenths.__code__), globals())
    with RunningClaim():
        assert marked(Integer(3)) == [True, True, True, 1.5]


def test_the_claims_own_types_pass_for_the_plain_ones():
    values = [3, Fraction(1, 3), (4, {"a": Fraction(2)}), "text", True]
    copy = fresh(values)
    assert copy == values and repr(copy) == repr(values) and hash(copy[1]) == hash(values[1])
    assert [type(x) for x in (copy[0], copy[1], copy[2][1]["a"])] == [Integer, Rational, Rational]
    assert [0] * copy[0] == [0, 0, 0] and type(scalar(copy[1])) is Fraction
    assert isinstance(Fraction(1), FractionInClaims) and type(FractionInClaims("1/2")) is Rational
