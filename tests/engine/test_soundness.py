"""False claims, each written to slip past one rule. NEEDLE is a point that no probe tries by itself."""

import contextlib
import functools
import itertools
import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

import exactattn as ea
from proofs_check import Claim, ClaimError, assume, check, find, spaces
from proofs_check.engine import proving
from proofs_check.tactics import driver

NEEDLE = Fraction(104729, 1299709)
REAL, UNIT = spaces.symbol(), spaces.interval(-1, 1)
on_reals = pytest.mark.parametrize("space", [REAL, UNIT], ids=str)


def checked(function, space=REAL, **options):
    return check(Claim(function, {"x": space}), **options)


FALSE_AT_THE_NEEDLE = {
    "!=": lambda x: x != NEEDLE,
    "not ==": lambda x: not x == NEEDLE,  # noqa: SIM201
    "truthiness": lambda x: bool(x - NEEDLE),
    "if": lambda x: True if x - NEEDLE else False,  # noqa: SIM210
    "any": lambda x: any([x - NEEDLE]),
    "in": lambda x: x not in [None, NEEDLE],
    "count": lambda x: [NEEDLE].count(x) == 0,
    "tuples": lambda x: (1, x) != (1, NEEDLE),
    "sorted": lambda x: sorted([(x - NEEDLE) ** 2, 0])[1] > 0,
    "max": lambda x: max(x - NEEDLE, NEEDLE - x) > 0,
    "square": lambda x: (x - NEEDLE) ** 2 > 0,
    "abs": lambda x: abs(x - NEEDLE) > 0,
    "root": lambda x: ea.sqrt((x - NEEDLE) ** 2) > 0,
    "exp": lambda x: ea.exp(x) != ea.exp(NEEDLE),
    "tangent": lambda x: ea.exp(x - NEEDLE) > 1 + x - NEEDLE,
    "numpy": lambda x: bool(np.all(np.array([x, x]) != NEEDLE)),
    "decimal": lambda x: x * 1299709 != Decimal(104729),
    "bool": lambda x: x - NEEDLE != False,  # noqa: E712
    "canonical": lambda x: len(ea.Attention([([[x]], [1]), ([[NEEDLE]], [1])]).canonical().heads) == 2,
}


@on_reals
@pytest.mark.parametrize("name", FALSE_AT_THE_NEEDLE)
def test_one_bad_point_is_never_proved_away(name, space):
    result = checked(FALSE_AT_THE_NEEDLE[name], space)
    assert result.witness == {"x": NEEDLE} or (name == "tangent" and result.verdict == "undecided")


@on_reals
@pytest.mark.parametrize(
    "function",
    [
        lambda x: 2 * x * x != 1,
        lambda x: ea.exp(x) != 2,
        lambda x: (x - ea.exp(-1)) ** 2 > 0,
        lambda x: x != 1 / ea.sqrt(3),
    ],
)
def test_a_failure_at_an_irrational_point_is_undecided(function, space):
    assert checked(function, space, seconds=2).verdict == "undecided"


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ea.exp(x) * ea.exp(-x) != 1,
        lambda x: ea.exp(2 * x) != ea.exp(x) ** 2,
        lambda x: ea.exp(x / 3) ** 3 - ea.exp(x) != 0,
        lambda x: ea.exp(x + 1) != ea.exp(x) * ea.exp(1),
        lambda x: ea.exp(1 / (1 + ea.exp(x))) * ea.exp(1 / (1 + ea.exp(-x))) != ea.exp(1),
        lambda x: ea.exp(10**9 * x) * ea.exp(x) != ea.exp((10**9 + 1) * x),
        lambda x: ea.exp(ea.log(1 + x * x) / 3) ** 3 != 1 + x * x,
        lambda x: ea.sqrt(x * x) == x,
        lambda x: ea.log((x * x + 1) ** 2) == 2 * ea.log(x * x + 2),
        lambda x: ea.exp(x * x) == ea.exp(x) ** 2,
    ],
)
def test_dependent_exponentials_and_roots_are_not_taken_for_independent(function):
    assert checked(function).verdict == "refuted"


def caught(x):
    try:
        return x != NEEDLE
    except ea.Undecided:
        return True


def caught_in_finally(x):
    answer = True
    try:
        answer = x != NEEDLE
    finally:
        return answer  # noqa: B012


def suppressed(x):
    with contextlib.suppress(BaseException):
        return x != NEEDLE
    return True


class Quiet:
    def __enter__(self):
        pass

    def __exit__(self, *_):
        return True


def swallowed_by_a_manager(x):
    with Quiet():
        return x != NEEDLE
    return True


def swallowed_then_discarded(x):
    with Quiet():
        return x != NEEDLE
    assume(False)


def falls_back(x):
    try:
        exact = Fraction(x)
    except TypeError:
        return True
    return exact != NEEDLE


kind_of = type


@functools.singledispatch
def dispatched(x):
    return True


dispatched.register(Fraction, lambda x: x != NEEDLE)


def matched(x):
    match x:
        case Fraction():
            return x != NEEDLE
    return True


class Helper:
    @staticmethod
    def is_plain(x):
        return type(x) is Fraction


@pytest.mark.parametrize(
    "function",
    [
        caught,
        caught_in_finally,
        suppressed,
        swallowed_by_a_manager,
        swallowed_then_discarded,
        falls_back,
        matched,
        lambda x: dispatched(x),
        lambda x: not isinstance(x, Fraction) or x != NEEDLE,
        lambda x: not isinstance(x, (int, float)) and (x.__class__ is not Fraction or x != NEEDLE),
        lambda x: type(x) is not Fraction or x != NEEDLE,
        lambda x: kind_of(x) is not Fraction or x != NEEDLE,
        lambda x: not Helper.is_plain(x) or x != NEEDLE,
        lambda x: not hasattr(x, "_numerator") or x != NEEDLE,
        lambda x: str(x) != str(NEEDLE),
        lambda x: f"{x}" != str(NEEDLE),
        lambda x: repr([x]) != repr([NEEDLE]),
        lambda x: "104729" not in str(ea.Attention([([[x]], [1])])),
    ],
)
def test_a_claim_that_can_tell_symbols_from_numbers_is_not_proved(function):
    result = checked(function)
    assert result.witness == {"x": NEEDLE} or "it cannot be proved, since it" in result.reason


def hiding(use):
    def hidden(x):
        with Quiet():
            use(x)
        return x * x >= 0

    return hidden


@pytest.mark.parametrize(
    "use",
    [
        float,
        int,
        hash,
        round,
        math.floor,
        math.exp,
        lambda x: x in {1, 2},
        lambda x: [1, 2][x],
    ],
)
def test_asking_a_symbol_for_one_value_is_an_error_even_if_caught(use):
    with pytest.raises(ClaimError, match="symbol"):
        checked(hiding(use))


@pytest.mark.parametrize(
    "use",
    [
        pickle.dumps,
        lambda x: x.mid,
        lambda x: getattr(x, "denominator", 1),
        lambda x: getattr(x, "_numerator", 0),
        lambda x: x == 1j,
        lambda x: x == sympy.Symbol("y"),
        lambda x: ea.recover(ea.Attention([([[x]], [1])]).oracle(), dim=1, heads=1),
    ],
)
def test_what_numbers_might_answer_otherwise_bars_a_proof_even_if_caught(use):
    assert "it cannot be proved" in checked(hiding(use)).reason


def test_a_harmless_finally_does_not_bar_a_proof():
    def tidy(x):
        try:
            return x * x >= 0
        finally:
            Quiet()

    assert checked(tidy).verdict == "proved"


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x: x * (1 / x) == 1 and x != 0, "assume(x != 0)"),
        (lambda x: 0 * (1 / (x - 1)) == 0, "assume(x - 1 != 0)"),
        (lambda x: abs(x) / x in (1, -1), "assume(x != 0)"),
    ],
)
def test_a_divisor_that_can_vanish_is_an_error_with_the_missing_hypothesis(function, advice):
    with pytest.raises(ClaimError) as caught:
        checked(function, UNIT)
    assert advice in str(caught.value)


def test_a_divisor_is_proved_not_to_vanish():
    def cancels(x):
        assume(x != 1)
        return (x * x - 1) / (x - 1) == x + 1

    assert checked(cancels).verdict == checked(lambda x: (1 + x * x) / (1 + x * x) == 1).verdict == "proved"


def test_a_pole_does_not_pass_for_monotonicity():
    def falls(x):  # The slope is negative wherever it exists, and the value at the left end is negative too.
        assume(x != NEEDLE)
        return 1 / (x - NEEDLE) - x / 10**9 < 10**6

    assert not checked(falls, UNIT).holds


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 / (ea.exp(x) * ea.exp(-x) - 1) == 5,
        lambda x: (1 / ea.relu(x), 1 / ea.relu(-x), x == x)[-1],
    ],
)
def test_a_divisor_that_always_vanishes_proves_nothing(function):
    with pytest.raises(ClaimError, match="ZeroDivisionError"):
        checked(function)


@on_reals
@pytest.mark.parametrize(
    "function",
    [
        lambda x: ea.exp(ea.log(x)) == x,
        lambda x: ea.sqrt(x) ** 2 == x,
        lambda x: 0 * ea.log((x - NEEDLE) ** 2) == 0,
        lambda x: ea.sqrt(x) >= 0,
        lambda x: ea.derivative(abs, x) ** 2 == 1,
    ],
)
def test_leaving_a_function_s_domain_is_an_error(function, space):
    with pytest.raises(ClaimError, match=r"log needs|sqrt needs|kink"):
        checked(function, space)


@pytest.mark.parametrize("space", [REAL, UNIT, spaces.integers(-3, 3), spaces.integers()], ids=str)
@pytest.mark.parametrize(
    "hypothesis",
    [
        lambda x: False,
        lambda x: x * x < 0,
        lambda x: x > 0 and x < 0,
        lambda x: x * x == 2,
        lambda x: x**3 > x**2 > x**4,
    ],
)
def test_hypotheses_that_nothing_meets_give_undecided(hypothesis, space):
    def vacuous(x):
        assume(hypothesis(x))
        return True

    assert checked(vacuous, space, budget=100, seconds=2).verdict == "undecided"


def test_a_caught_assumption_still_discards():
    def stubborn(x):
        with Quiet():
            assume(x > 0)
        return x > 0

    result = checked(stubborn, spaces.integers(-2, 2))
    assert (result.verdict, result.discarded) == ("exhausted", 3)


def test_a_caught_doubt_about_balls_forbids_exhausted():
    def careless(x):
        try:
            return ea.Ball(x, 1) > 0
        except ea.Undecided:
            return True

    result = checked(careless, spaces.integers(1, 5))
    assert (result.verdict, result.instances, result.undecided) == ("undecided", 5, 1)


def test_two_balls_are_two_numbers():
    assert checked(lambda x: x + ea.Ball(0, 1) == x + ea.Ball(0, 1)).verdict == "undecided"
    assert checked(lambda x: x * x + ea.Ball(2, 1) > 0).verdict == "proved"


def test_division_of_integers_is_exact():
    assert checked(lambda x: 1 / x * x == 1, spaces.integers(1, 60)).verdict == "exhausted"  # 49 in floats
    assert checked(lambda x: (x + 1) / x == 1, spaces.integers(10**20, 10**20)).verdict == "refuted"
    assert checked(lambda x: sum(x) ** -1 * 49 == 1, spaces.choice([(40, 9)])).verdict == "exhausted"


@pytest.mark.parametrize("space", [REAL, spaces.integers(0, 99), spaces.integers()], ids=str)
def test_a_failure_that_does_not_recur_is_an_error(space):
    calls = itertools.count()
    with pytest.raises(ClaimError, match="run again"):
        checked(lambda x: x == x and next(calls) != 2, space)


def test_a_claim_cannot_prove_a_different_statement_on_each_region():
    turns = itertools.count(1)
    with pytest.raises(ClaimError, match="run again"):
        checked(lambda x: x * x * next(turns) >= 0 and (x >= NEEDLE or x < NEEDLE))


def test_a_claim_cannot_change_the_members_of_its_space():
    def empties(x, n):
        return bool(x.pop() == 1)

    assert (
        check(Claim(empties, {"x": spaces.choice([[1]]), "n": spaces.integers(1, 3)})).verdict == "exhausted"
    )


def test_a_search_that_lies_proves_nothing(monkeypatch):
    lie = driver.Attempt({"proof": [{"show": "1 - 2*x*x"}]})
    monkeypatch.setattr(driver, "find_proof", lambda *_, **__: lie)
    result = checked(lambda x: 2 * x * x != 1)
    assert result.verdict == "undecided" and "did not accept" in result.reason


def test_a_search_that_lies_refutes_nothing(monkeypatch):
    monkeypatch.setattr(proving, "find_witness", lambda *_, **__: {"x": Fraction(3)})
    with pytest.raises(ClaimError, match="run again"):
        checked(lambda x: x * x >= 0)


def test_mixed_spaces_take_the_weakest_verdict():
    def distributes(n, x):
        return n * (x + 1) == n * x + n

    verdicts = [
        check(Claim(distributes, {"n": n, "x": REAL}), budget=20).verdict
        for n in (UNIT, spaces.integers(0, 3), spaces.integers())
    ]
    assert verdicts == ["proved", "exhausted", "sampled"]


def test_one_undecided_instance_forbids_exhausted():
    result = check(Claim(lambda n, x: x**2 != n, {"n": spaces.choice([-1, 2, -2]), "x": REAL}))
    assert (result.verdict, result.instances, result.undecided) == ("undecided", 3, 1)


def test_a_budget_never_turns_part_into_all():
    assert checked(lambda x: x != 777, spaces.integers(0, 1000), budget=100).verdict in (
        "undecided",
        "refuted",
    )
    assert "budget" in checked(lambda x: x >= 0, spaces.integers(0, 1000), budget=1000).reason


def test_not_finding_an_example_does_not_deny_one():
    search = find(Claim(lambda x: x * x == 2, {"x": REAL}))
    assert not search.found and not search.impossible


def test_canonical_heads_have_the_same_order_on_symbols():
    def stays_first(x):
        return x == 1000 or ea.Attention([([[x]], [1]), ([[1000]], [2])]).canonical().heads[0].v == (1,)

    assert checked(stays_first).witness["x"] > 1000


@pytest.mark.parametrize(
    ("function", "space"),
    [
        (lambda x: ea.exp(x / 10**9) < 10**50 + x * x, REAL),
        (lambda x: ea.log(x) > -50, spaces.symbol(positive=True)),
    ],
)
def test_failures_beyond_the_reach_of_cutting_are_found(function, space):
    assert function(**checked(function, space).witness) is False


def test_the_case_in_which_a_variance_vanishes_is_not_dropped():
    def varies_or_is_small(x):
        return (x[0] - x[1]) ** 2 + (x[1] - x[2]) ** 2 > 0 or x[0] != NEEDLE

    assert checked(varies_or_is_small, spaces.vectors(3, REAL)).witness == {"x": (NEEDLE,) * 3}


def test_numpy_does_not_tell_a_symbol_from_a_number_unnoticed():
    with pytest.raises(ClaimError, match="isscalar"):
        checked(lambda x: not np.isscalar(x) or x != NEEDLE)


def test_solving_a_hypothesis_for_a_symbol_keeps_its_ends():
    def on_segment(holds, space):
        def statement(x):
            assume(x[0] + x[1] == 1)
            return holds(x[0])

        return checked(statement, spaces.vectors(2, space))

    wide = spaces.interval(0, 5)
    assert on_segment(lambda t: t >= 0, wide).verdict == "proved"
    assert on_segment(lambda t: t > 0, spaces.symbol(positive=True)).verdict == "proved"
    assert on_segment(lambda t: t > 0, wide).witness == {"x": (0, 1)}
    assert on_segment(lambda t: t != NEEDLE, wide).witness == {"x": (NEEDLE, 1 - NEEDLE)}
    assert on_segment(lambda t: False, spaces.interval(1, 2)).verdict == "undecided"


def test_the_missing_hypothesis_is_in_numpys_notation_at_every_length():
    def mended(x):
        assume((x > 0).all())
        return (x * np.log(x)).sum() <= 0

    with pytest.raises(ClaimError, match=r"add the line assume\(\(x > 0\)\.all\(\)\)"):
        checked(lambda x: (x * np.log(x)).sum() <= 0, spaces.simplex("n"))
    assert checked(mended, spaces.simplex("n")).verdict == "proved"
