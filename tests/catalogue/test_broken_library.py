"""Break the library on purpose, and see that the catalogue notices."""

import random
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

import pytest

from exactattn.models import attention, blocks, derivatives, equivalence
from exactattn.models.attention import Attention
from exactattn.models.scoring import Scorer
from exactattn.oracles import Tokens
from exactattn.recovery.interpolate import attempt, directions, learner, plan, rational_decoder, table
from exactattn.recovery.interpolate.probes import Role
from proofs_check import ClaimError, catalogue, check, spaces

GROUPS = [group for group in catalogue.groups() if group.startswith("recovery-")]
CLAIMS = {listed.name: listed.claim for listed in catalogue.entries(*GROUPS)}


@pytest.fixture
def wrap(monkeypatch):
    """Replace owner.name by `change(original, *arguments)`."""

    def install(owner, name, change):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **named: change(original, *given, **named))

    # A remembered softmax must neither hide a fault nor carry one into other tests.
    blocks._remembered.cache_clear()
    yield install
    blocks._remembered.cache_clear()


def assert_refuted(*names):
    for name in names:
        result = check(CLAIMS[name])
        assert result.verdict == "refuted", result


@contextmanager
def losing_the_proofs(*names):
    """A fault that only symbols meet has no rational witness: the proof fails, and nothing is refuted."""

    def proved():
        return [name for name in names if check(CLAIMS[name], budget=1).verdict == "proved"]

    assert proved() == list(names)
    yield
    assert proved() == []


def test_a_softmax_at_the_wrong_temperature(wrap):
    with losing_the_proofs("proposition-3.1-probe"):
        wrap(blocks, "_power", lambda power, base, exponent: power(base, 2 * exponent))
    assert_refuted("attention-definition")


def test_a_softmax_that_leaks_weight(wrap):
    with losing_the_proofs("lemma-4.1", "length-two-mirror"):
        wrap(blocks, "softmax", lambda softmax, z, base: softmax([*z, 0], base=base)[:-1])


def test_a_kernel_that_is_not_the_exponential(wrap):
    wrap(blocks, "_power", lambda _, base, exponent: 1 + exponent * exponent)
    assert_refuted("lemma-4.3", "attention-definition")


def test_a_fast_evaluator_that_forgets_repeats(wrap):
    def once_each(evaluate, scorer, tokens, *rest):
        return evaluate(scorer, Tokens((token, 1) for token, _ in tokens.runs), *rest)

    wrap(attention, "exact_output", once_each)
    assert_refuted("attention-definition", "proposition-3.1-grid", "appendix-b-complete")
    with pytest.raises(ClaimError, match="RecoveryError"):
        check(CLAIMS["theorem-5.1"])


def test_a_fast_evaluator_that_transposes_w(wrap):
    def transposed(_, model, *rest):
        flipped = Attention([(list(zip(*head.W)), head.v) for head in model.heads], dim=model.dim)
        return attention.exact_output(Scorer(flipped.heads), Tokens.of(*rest), model.base, model.constant)

    wrap(Attention, "__call__", transposed)
    assert_refuted("attention-definition")
    with pytest.raises(ClaimError, match="RecoveryError"):
        check(CLAIMS["theorem-5.1"])


def test_the_grid_evaluates_and_does_not_lean_on_canonical_forms(wrap):
    wrap(attention, "exact_output", lambda *_: Fraction(0))
    assert_refuted("proposition-3.1-grid", "proposition-3.1-plane", "length-two")


def test_a_canonical_form_that_merges_nothing(wrap):
    wrap(Attention, "canonical", lambda _, model: model)
    assert_refuted("canonical-form-grid", "proposition-3.1-grid")


def test_a_canonical_form_that_loses_a_head(wrap):
    wrap(Attention, "canonical", lambda form, model: Attention(form(model).heads[1:], dim=model.dim))
    assert_refuted("canonical-form-grid")


def test_an_equivalence_test_that_calls_mirror_images_different(wrap):
    wrap(equivalence, "_odd_part", lambda _, model: model.canonical())
    wrap(equivalence, "_input", lambda build, a, b, x, q, length: build(a, b, x, q, 3))
    assert_refuted("length-two")


def test_a_wrong_derivative(wrap):
    wrap(
        derivatives,
        "_quotient",
        lambda _, a, b: derivatives.Dual(a.level, a.value / b.value, a.slope / b.value),
    )
    assert_refuted("proposition-3.1-taylor", "anchored-jacobian")


def test_a_decoder_whose_logits_are_off_by_one(wrap):
    def shifted(decode, *given):
        return [pole._replace(logit=pole.logit + 1) for pole in decode(*given)]

    wrap(rational_decoder.RationalArithmetic, "decode", shifted)
    assert_refuted("lemma-4.2-decoder", "appendix-b-complete")


def test_matching_that_trusts_the_order_of_the_poles(monkeypatch):
    monkeypatch.setattr(
        table.LogitTable, "_match_row", lambda _, arithmetic, anchor, cell, bridge: list(cell)
    )
    assert_refuted("appendix-b-complete")


def test_a_schedule_with_one_query_too_many(wrap):
    def padded(batches, problem, drawn):
        listed = list(batches(problem, drawn))
        return [
            *listed,
            listed[0]._replace(role=Role.CHECK, us=listed[0].us[:1], samples=1, asks_baseline=False),
        ]

    wrap(plan, "batches", padded)
    assert_refuted("theorem-5.1", "theorem-5.1-bound", "theorem-5.1-base-two", "anchored-count")


def test_a_schedule_without_its_bridges(wrap):
    wrap(plan, "batches", lambda batches, *given: (b for b in batches(*given) if b.role is Role.CELL))
    with pytest.raises(ClaimError):
        check(CLAIMS["theorem-5.1"].over(d=spaces.choice([2])))


def test_a_learner_that_asks_in_secret(wrap):
    wrap(learner, "ask", lambda ask, oracle, tokens: (oracle._function(tokens), ask(oracle, tokens))[1])
    assert_refuted("theorem-5.1", "anchored-count")


def test_queries_that_are_not_fixed_in_advance(wrap):
    seeds = random.Random(0)
    wrap(learner, "draw", lambda draw, problem, n: draw(replace(problem, seed=seeds.randrange(10**9)), n))
    assert_refuted("theorem-5.1", "anchored-count")


def test_directions_of_equal_length(wrap, monkeypatch):
    def equal_lengths(rows, *given):
        (x, y), _ = rows(*given)
        return [[x, y], [-y, x]]

    monkeypatch.setattr(attempt, "MAX_DECODING_BITS", 2048)  # No precision breaks an exact tie.
    wrap(directions, "_orthogonal_rows", equal_lengths)
    with pytest.raises(ClaimError, match="RecoveryError"):
        check(CLAIMS["orthonormal-twins-recovered"])
