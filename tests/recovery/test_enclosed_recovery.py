import math
import random
from decimal import Decimal
from fractions import Fraction as F

import flint
import mpmath
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from reference import in_mpmath

import exactattn as ea
from exactattn.numbers import to_arb, to_fmpq, workprec
from exactattn.oracles import Tokens
from exactattn.recovery.agreement import is_compatible
from exactattn.recovery.interpolate.fast_decoder import tight_poles


@pytest.mark.parametrize("method", ["interpolate", "anchored"])
@settings(max_examples=60)
@given(dim=st.integers(1, 3), heads=st.integers(1, 3), digits=st.integers(6, 60), seed=st.integers(0, 10**6))
@example(dim=1, heads=2, digits=6, seed=47)  # Rounding hides a head, which is no fault of the oracle's.
@example(dim=2, heads=3, digits=17, seed=113451)
def test_the_bound_holds_when_every_answer_is_as_wrong_as_allowed(method, dim, heads, digits, seed):
    hidden, signs = ea.Attention.gaussian(dim, heads, seed), random.Random(seed)
    close = hidden.oracle(digits + 30)
    error = F(10, 10**digits) * F(999, 1000)
    try:
        result = ea.recover(
            lambda X: close(X) * (1 + signs.choice((-error, error))),
            dim,
            heads,
            precision=digits,
            method=method,
        )
    except ea.RecoveryError as refusal:
        assert digits < 60 and "too few digits" in str(refusal)
    else:
        assert result.guarantee == "enclosed" and ea.parameter_distance(result.model, hidden) <= result.error


def test_eight_heads_at_180_digits():
    hidden = ea.Attention.gaussian(8, 8)
    result = ea.recover(hidden.oracle(180), 8, 8)
    assert ea.parameter_distance(result.model, hidden) <= result.error < F(1, 10**100)
    assert (result.queries, result.attempts) == (4 * 8 * 64 - 15, 1)


@pytest.mark.parametrize("base", ["e", 2, "1/3"])
@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: mpmath.nstr(x, 60),
        lambda x: Decimal(mpmath.nstr(x, 60)),
        lambda x: to_arb(x, 300),
    ],
    ids=["mpf", "str", "Decimal", "arb"],
)
def test_answers_of_every_inexact_type(convert, base):
    hidden = ea.Attention(ea.Attention.random(2, 2).heads, base)
    before = flint.ctx.prec
    result = ea.recover(lambda X: convert(in_mpmath(hidden, X, 80)), 2, 2, precision=60, base=base, confirm=3)
    assert ea.parameter_distance(result.model, hidden) <= result.error < 1e-35
    assert flint.ctx.prec == before


def test_fewer_heads_than_the_bound_is_only_an_estimate():
    pair = ea.Attention([([[1]], [1]), ([[1 + F(1, 10**80)]], [1])])
    result = ea.recover(pair.oracle(40), 1, max_heads=2)
    assert len(result.model.heads) == 1 and result.guarantee == "estimated"
    assert ea.recover(pair.oracle(400), 1, max_heads=2).guarantee == "enclosed"


def test_floats_by_interpolation_are_only_an_estimate():
    hidden = ea.Attention.gaussian(2, 1)
    result = ea.recover(hidden.oracle("float64"), 2, 1, method="interpolate")
    assert result.guarantee == "estimated" and ea.parameter_distance(result.model, hidden) < 1e-9


@pytest.mark.parametrize("base", ["e", 2])
def test_noise_costs_the_other_baselines_and_keeps_the_bound(base):
    hidden = ea.Attention(ea.Attention.random(3, 2).heads, base)
    oracle = hidden.oracle("exact" if base == "e" else 80).noisy("1e-30")
    result = ea.recover(oracle, 3, 2)
    assert result.queries == oracle.queries == 4 * 2 * 9 - 2 * 2 + 2 * 3 - 1
    assert (
        result.guarantee == "enclosed"
        and 0 < ea.parameter_distance(result.model, hidden) <= result.error < 1e-15
    )


@pytest.mark.parametrize("scale", [F(1, 1000), 1000])
def test_weights_far_from_unit_size(scale):
    heads = [([[scale * x for x in row] for row in W], v) for W, v in ea.Attention.gaussian(3, 3).heads]
    hidden = ea.Attention(heads)
    result = ea.recover(hidden.oracle(100), 3, 3)
    assert ea.parameter_distance(result.model, hidden) <= result.error < 1e-10


def test_cancelling_heads_in_a_rational_base():
    hidden = ea.Attention([([[1]], [1]), ([[1]], [-1])], base=2)
    assert ea.recover(hidden.oracle(50), 1, max_heads=2).model == hidden.canonical()


def test_confirming_at_the_digit_limit():
    model, tokens = ea.Attention([([[0]], [1])]), Tokens.of([[1], [3]])
    problem = ea.schedule(1, 1, precision=100_000)._problem
    assert is_compatible(model, F(0), problem, tokens, F(2))
    assert not is_compatible(model, F(0), problem, tokens, 2 + F(1, 2**330_000))


@settings(max_examples=150)
@given(st.integers(1, 6), st.integers(0, 10**6), st.sampled_from([0.01, 1, 4]), st.integers(-40, 60))
def test_the_fast_decoder_encloses_the_poles_under_the_worst_errors(heads, seed, spread, baseline_bits):
    """Errors of alternating sign are the worst, and the bound is within a small factor of their effect."""
    draws = random.Random(seed)
    ratios = sorted(F(math.exp(draws.gauss(0, spread))) for _ in range(heads))
    values = [F(draws.gauss(0, 1)) for _ in ratios]
    error, shift = F(draws.choice((-1, 1)), 2**400), F(draws.choice((-1, 1)), 2 ** (400 - baseline_bits))

    def ball(centre, offset):
        return to_arb(centre + offset * F(999, 1000), 500) + flint.arb(0, to_fmpq(abs(offset)))

    with workprec(440):
        exact = [5 + sum(c * r / (m + r) for r, c in zip(ratios, values)) for m in range(1, 2 * heads + 1)]
        [found] = tight_poles([[ball(y, error * (-1) ** m) for m, y in enumerate(exact)]], ball(F(5), shift))
    assume(found)
    with workprec(1000):
        for (ratio, value), r, c in zip(found, ratios, values, strict=True):
            assert ratio.contains(to_arb(r, 1000)) and value.contains(to_arb(c, 1000))
        if baseline_bits < -20:
            assert max(abs(x.mid() - to_fmpq(r)) / x.rad() for (x, _), r in zip(found, ratios)) > 0.05


def test_spread_out_logits_keep_their_digits_beyond_the_first_column():
    hidden = ea.Attention.random(12, 8, seed=3)
    result = ea.recover(hidden.oracle(180), 12, 8)
    assert ea.parameter_distance(result.model, hidden) <= result.error < F(1, 10**120)


@pytest.mark.parametrize("equal_values", [False, True])
def test_bridges_that_are_only_checked_still_show_any_wrong_answer(equal_values):
    first, second = ea.Attention.random(10, 2).heads
    hidden = ea.Attention([first, (second.W, first.v if equal_values else second.v)])
    plan = ea.schedule(10, 2, precision=60)
    answers = list(map(hidden.oracle(60), plan))
    result = plan.solve(answers)
    assert ea.parameter_distance(result.model, hidden) <= result.error < 1e-40
    for index in range(len(answers) - 4, len(answers)):
        with pytest.raises(ea.RecoveryError):
            plan.solve([*answers[:index], answers[index] + F(1, 10**45), *answers[index + 1 :]])
