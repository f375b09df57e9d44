"""Break the library on purpose, and see that the catalogue notices."""

import random
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

import pytest
from flint import arb

import exactattn as ea
from exactattn import parity
from exactattn.arrays import attention as blocks
from exactattn.arrays import weights
from exactattn.discrimination import queries
from exactattn.expressions import dual
from exactattn.models import attention, equivalence
from exactattn.models.attention import Attention
from exactattn.models.scoring import Scorer
from exactattn.models.transformer import Transformer
from exactattn.oracles import Oracle, Tokens
from exactattn.recovery.interpolate import attempt, directions, learner, plan, rational_decoder, table
from exactattn.recovery.interpolate.probes import Role
from proofs_check import ClaimError, catalogue, check, spaces
from proofs_check.claims.discrimination import samples
from proofs_check.claims.parity import gradients
from proofs_check.claims.recovery import genericity, identifiability, matching, signs, transformer

CLAIMS = {listed.name: listed.claim for listed in catalogue.entries()}


@pytest.fixture
def wrap(monkeypatch):
    """Replace owner.name by `change(original, *arguments)`."""

    def install(owner, name, change):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **named: change(original, *given, **named))

    # A remembered softmax must neither hide a fault nor carry one into other tests.
    weights._remembered.cache_clear()
    yield install
    weights._remembered.cache_clear()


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
    wrap(weights, "_power", lambda power, base, exponent: power(base, 2 * exponent))
    assert_refuted("attention-definition")


def test_a_softmax_that_leaks_weight(wrap):
    wrap(blocks, "softmax", lambda softmax, rows, base: softmax([[*z, 0] for z in rows], base)[:, :-1])
    assert_refuted("attention-definition")


def test_a_kernel_that_is_not_the_exponential(wrap):
    wrap(weights, "_power", lambda _, base, exponent: 1 + exponent * exponent)
    assert_refuted("lemma-4.3", "attention-definition")


def test_a_fast_evaluator_that_forgets_repeats(wrap, monkeypatch):
    def once_each(evaluate, scorer, tokens, *rest):
        return evaluate(scorer, Tokens((token, 1) for token, _ in tokens.runs), *rest)

    monkeypatch.setattr(Attention, "_small", property(lambda _: lambda _: None))
    wrap(attention, "exact_output", once_each)
    assert_refuted("attention-definition", "appendix-b-complete")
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
        dual,
        "_quotient",
        lambda _, a, b: dual.Dual(a.level, a.value / b.value, a.slope / b.value),
    )
    assert_refuted("anchored-jacobian")


def test_a_wrong_derivative_of_softmax(wrap):
    wrap(weights, "_split", lambda split, *given: [split(*given)[0], 2 * split(*given)[1]])
    assert_refuted("proposition-3.1-taylor")


def test_a_decoder_whose_logits_are_off_by_one(wrap):
    def shifted(decode, *given):
        return [[pole._replace(logit=pole.logit + 1) for pole in poles] for poles in decode(*given)]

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
    assert_refuted("theorem-5.1", "theorem-5.1-count", "theorem-5.1-bound", "theorem-5.1-base-two")
    assert_refuted("anchored-count")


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


def test_attention_that_always_gives_zero(wrap):
    wrap(Attention, "__call__", lambda *_: Fraction(0))
    assert_refuted("proposition-3.1")


def test_attention_that_sees_only_two_tokens(wrap):
    wrap(Attention, "__call__", lambda call, model, X: call(model, list(X)[:2]))
    assert_refuted("proposition-3.1")


def test_taylor_coefficients_that_are_wrong_from_the_third_power_on(wrap):
    def doubled(taylor, s, length):
        return [term if n < 3 else 2 * term for n, term in enumerate(taylor(s, length))]

    wrap(identifiability, "_taylor", doubled)
    assert_refuted("proposition-3.1-taylor")


def test_a_canonical_form_that_does_nothing_beyond_the_line(wrap):
    wrap(Attention, "canonical", lambda form, model: form(model) if model.dim == 1 else model)
    assert_refuted("proposition-3.1", "proposition-3.1-plane")


def test_a_canonical_form_that_merges_w_with_its_transpose(wrap):
    def merging(form, model):
        heads = [(min(list(map(tuple, head.W)), list(zip(*head.W))), head.v) for head in model.heads]
        return form(Attention(heads, dim=model.dim))

    wrap(Attention, "canonical", merging)
    assert_refuted("proposition-3.1", "proposition-3.1-plane")


def test_a_canonical_form_that_merges_heads_of_different_biases(wrap):
    def merging(form, model):
        first = {head.W: head.b for head in reversed(model.heads)}
        heads = [(head.W, head.v, first[head.W]) for head in model.heads]
        return form(Attention(heads, constant=model.constant))

    wrap(Attention, "canonical", merging)
    assert_refuted("lengths-with-biases")


def test_a_canonical_form_that_drops_the_constant(wrap):
    wrap(Attention, "canonical", lambda form, model: form(Attention(model.heads)))
    assert_refuted("lengths-with-biases")


@pytest.mark.parametrize("name", ["match_row", "match_column"])
def test_matching_in_base_e_that_never_adds_logits(monkeypatch, name):
    match = getattr(matching, name)

    def by_values_alone(arithmetic, anchor, *others):
        if not arithmetic.is_exact:  # So wide a logit passes every test of additivity.
            anchor = [pole._replace(logit=arb(0, 10**100)) for pole in anchor]
        return match(arithmetic, anchor, *others)

    monkeypatch.setattr(attempt, "MAX_DECODING_BITS", 2048)
    monkeypatch.setattr(matching, name, by_values_alone)
    monkeypatch.setattr(table.LogitTable, f"_{name}", staticmethod(by_values_alone))
    small = CLAIMS["theorem-5.1"].over(d=spaces.choice([2]), H=spaces.choice([3]))
    assert check(small.over(values=spaces.choice(["random"]))).verdict == "exhausted"
    for values in ("equal", "opposite"):
        with pytest.raises(ClaimError, match="RecoveryError"):
            check(small.over(values=spaces.choice([values])))
    with pytest.raises(ClaimError, match="more than one way"):
        check(CLAIMS["lemma-4.3-library"])


@pytest.mark.parametrize("kind", ["false match", "zero residue", "singular basis"])
def test_a_list_of_bad_events_that_lacks_a_kind(wrap, kind):
    wrap(genericity, "bad_events", lambda events, *draw: (e for e in events(*draw) if e.kind != kind))
    assert_refuted("appendix-b-complete", "appendix-b-needed")


def test_a_list_of_bad_events_without_equal_poles(wrap):
    """In the plane the false matches imply them, so the list stays complete."""
    wrap(
        genericity, "bad_events", lambda events, *draw: (e for e in events(*draw) if e.kind != "equal poles")
    )
    assert_refuted("appendix-b-needed")


def test_a_noisy_oracle_that_adds_no_noise(wrap):
    wrap(Oracle, "_noisy_answer", lambda answer, oracle, bound, *rest: answer(oracle, 0 * bound, *rest))
    assert_refuted("theorem-5.2-noisy-oracle")


def test_a_noisy_recovery_whose_bound_is_too_small(wrap):
    def boastful(recover, *given, **named):
        result = recover(*given, **named)
        return replace(result, error=result.error / 10**6)

    wrap(ea, "recover", boastful)
    assert_refuted("theorem-5.2")


def test_transformers_that_are_always_equivalent(wrap):
    wrap(Transformer, "equivalent", lambda *_: True)
    assert_refuted("theorem-5.3-equivalent")


def test_a_wrong_transformer_that_is_taken_for_the_hidden_one(wrap):
    def doubled(recover, *given, **named):
        result = recover(*given, **named)
        heads = [(head.W, head.V) for head in result.model.heads]
        return replace(result, model=Transformer(heads, [2 * w for w in result.model.w]))

    wrap(transformer, "recover_transformer", doubled)
    wrap(Transformer, "equivalent", lambda _, a, b: b == Transformer.random(b.dim, len(b.heads), b.units))
    small = CLAIMS["theorem-5.3-equivalent"].over(seed=spaces.choice([0]))
    assert check(small).verdict == "refuted"


def test_a_direction_that_need_not_be_short(wrap):
    wrap(signs, "_is_short", lambda *_: True)
    assert_refuted("membership-short-direction")


def test_a_search_with_a_tenth_of_the_energy(wrap):
    wrap(queries, "read_energy", lambda read, energy: read(energy) / 10)
    assert_refuted("testing-theorems-3.5-3.6", "testing-nu-grows-with-energy", "testing-theorems-3.1-4.1")


def test_a_search_within_narrower_bounds(wrap):
    wrap(queries, "read_bounds", lambda read, bounds: read((1, 2)))
    assert_refuted("testing-theorems-4.3-4.4", "testing-theorems-4.3-4.4-samples", "testing-theorems-3.1-4.1")


def test_a_softmax_search_that_works_only_on_a_line(wrap):
    def on_a_line(search, A, *rest):
        assert len(A[0]) == 1, "only on a line"
        return search(A, *rest)

    wrap(queries, "SoftmaxSearch", on_a_line)
    with pytest.raises(ClaimError, match="only on a line"):
        check(CLAIMS["testing-theorems-3.5-3.6"])


def test_a_best_query_that_does_not_attain_its_bound(wrap):
    def shortened(search, *given, **named):
        best = search(*given, **named)
        return replace(best, query=[entry / 8 for entry in best.query])

    wrap(samples, "best_query", shortened)
    assert_refuted("testing-theorems-3.1-4.1")


def test_leverage_queries_that_count_twice(wrap):
    def squared(call, model, s=None, *, squares=None):
        return call(model, squares=[x**4 for x in s] if squares is None else [x**2 for x in squares])

    with losing_the_proofs("testing-padded-example-any-query"):
        wrap(ea.Leverage, "__call__", squared)
    assert_refuted("testing-principal-angles")


def test_a_chain_that_attends_and_is_measured_only_at_its_first_step(wrap):
    def inattentive(construct, task):
        network = construct(task)
        scores = network.scores.copy()
        scores[2:] = 0
        return parity.Network(
            scores, network.query_weights, network.value_weights, network.readout, base=network.base
        )

    def first_step(margin, network, task):
        return margin(network, parity.Task(task.bits, task.secret[:1]) if task.cot else task)

    wrap(parity, "construct", inattentive)
    wrap(parity, "minimum_margin", first_step)
    assert_refuted("parity-construction")


def test_a_margin_that_is_too_generous(wrap):
    wrap(parity, "minimum_margin", lambda margin, *given: margin(*given)._replace(value=Fraction(1)))
    assert_refuted("parity-construction")


def test_training_whose_third_step_does_nothing(wrap):
    """The two-step neighbour is refuted only by a run that the third step mends."""

    def idle(train, task, **named):
        run = train(task, **named)
        second = run.networks[2]
        return replace(run, networks=(*run.networks[:3], second), certificate=parity.certify(second, task))

    wrap(parity, "train", idle)
    assert_refuted("parity-three-steps")
    assert check(CLAIMS["parity-three-steps-less-one"]).verdict != "refuted"


def test_a_task_that_sorts_its_secret(wrap):
    wrap(
        parity.Task,
        "__init__",
        lambda build, task, n, secret, **named: build(task, n, sorted(secret), **named),
    )
    assert_refuted("parity-varying-order", "parity-construction")


def test_a_start_whose_u_is_too_small_to_fix_the_pattern(wrap):
    def faint(start, *given):
        net = start(*given)
        return parity.Network(net.scores, net.query_weights / 100, net.value_weights, net.readout)

    wrap(gradients, "symmetric_start", faint)
    assert_refuted("parity-relu-pattern")
