import math
from fractions import Fraction

import pytest

import exactattn as ea
from proofs_check import Claim, ClaimError, best_constant, spaces

REAL, UNIT, VECTOR = spaces.symbol(), spaces.interval(0, 1), spaces.vectors("n")


def bracket(function, options=None, **domains):
    return best_constant(Claim(function, domains), "c", **(options or {}))


def test_softmax_has_the_lipschitz_constant_one_half():
    def lipschitz(x, y, c):
        return ((ea.softmax(x) - ea.softmax(y)) ** 2).sum() <= c**2 * ((x - y) ** 2).sum()

    found = bracket(lipschitz, {"seconds": None}, x=VECTOR, y=VECTOR, c=UNIT)
    assert found.proved_at == Fraction(1, 2)
    assert 0.49995 <= found.refuted_at < 0.5
    assert found.proved.verdict == "proved" and found.proved.checked and found.refuted.checked
    assert not lipschitz(**found.refuted.witness, c=found.refuted_at)


def test_popoviciu_has_the_constant_one_quarter():
    def popoviciu(p, v, c):
        return p @ v**2 - (p @ v) ** 2 <= c * (v.max() - v.min()) ** 2

    found = bracket(popoviciu, {"seconds": None}, p=spaces.simplex("n"), v=VECTOR, c=spaces.interval(0, None))
    assert (found.proved_at, found.tight, found.reason) == (Fraction(1, 4), True, "")


def test_a_greatest_constant_is_bracketed_from_below():
    found = bracket(lambda x, c: x * x - 3 * x >= c, x=REAL, c=REAL)
    assert found.proved_at == Fraction(-9, 4) < found.refuted_at
    assert found.tight


def test_the_least_temperature_over_a_finite_space_is_bracketed():
    found = bracket(
        lambda k, c: ea.softmax([c * k, 0, 0])[0] >= 0.9, k=spaces.integers(1, 5), c=spaces.interval(0, 100)
    )
    assert found.refuted_at < math.log(18) < found.proved_at
    assert (found.tight, found.proved.verdict, found.refuted.witness) == (True, "exhausted", {"k": 1})


def test_finite_and_real_arguments_mix():
    found = bracket(
        lambda k, x, c: x * (k - x) <= c, k=spaces.integers(1, 3), x=REAL, c=spaces.interval(0, 5)
    )
    assert (found.proved_at, found.refuted.witness) == (Fraction(9, 4), {"k": 3, "x": Fraction(3, 2)})


@pytest.mark.parametrize("threshold", [Fraction(22, 7), Fraction(0), Fraction(-1, 300), Fraction(10**7)])
def test_a_simple_threshold_comes_out_exactly(threshold):
    found = bracket(lambda k, c: k + c >= threshold, k=spaces.integers(0, 1), c=REAL)
    assert (found.proved_at, found.tight) == (threshold, True)


def test_both_sides_are_checked_when_the_claim_changes_many_times():
    found = bracket(lambda c: ea.sin(40 * c) > 0.5, c=UNIT)
    assert math.sin(40 * found.proved_at) > 0.5 > math.sin(40 * found.refuted_at)


def test_a_missing_side_is_named():
    always = bracket(lambda k, c: k <= c, k=spaces.integers(0, 1), c=spaces.interval(1, 2))
    assert (always.proved_at, always.refuted_at, always.refuted, always.tight) == (1, None, None, False)
    assert "has no counterexample" in str(always)
    never = bracket(lambda x, c: x <= c, x=REAL, c=UNIT)
    assert (never.proved_at, never.refuted_at) == (None, 1)
    assert "has no proof" in str(never)


def test_a_sample_is_no_proof():
    found = bracket(lambda k, c: k * k >= c, {"budget": 5}, k=spaces.integers(), c=spaces.interval(-1, 1))
    assert found.proved_at is None
    assert "only sampled" in found.reason


def test_a_wide_bracket_says_what_stayed_open():
    found = bracket(lambda c: c > ea.Ball(1, Fraction(1, 20)), {"max_digits": 30}, c=spaces.interval(0, 2))
    assert found.refuted_at <= Fraction(19, 20) and found.proved_at > Fraction(21, 20)
    assert "is wide" in str(found) and "only undecided" in found.reason


def test_running_out_of_time_is_said():
    assert "seconds ran out" in bracket(lambda x, c: x * x >= c, {"seconds": 1e-9}, x=REAL, c=REAL).reason


def test_an_error_of_the_claim_names_the_constant():
    with pytest.raises(ClaimError, match="with c = 0, "):
        bracket(lambda k, c: k / c > 0, k=spaces.integers(1, 2), c=UNIT)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("d", {}, "arguments k, c"),
        ("k", {}, "must range over an interval"),
        ("c", {"sconds": 1}, "options of check"),
    ],
)
def test_bad_requests_are_refused(name, options, message):
    with pytest.raises(ea.InputError, match=message):
        best_constant(Claim(lambda k, c: k <= c, {"k": spaces.integers(0, 1), "c": UNIT}), name, **options)
