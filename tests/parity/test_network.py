import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactattn.errors import InputError, LimitError
from exactattn.parity import (
    Network,
    Task,
    attended_positions,
    certify,
    construct,
    construct_uniform,
    minimum_margin,
)
from exactattn.parity.backprop import float_margins, float_weights

seeds = st.integers(0, 10**6)


def perturbed(task, seed, ratio):
    """A construction with noise in every table: near enough for the certificate to have a chance."""
    random, exact = np.random.default_rng(seed), construct(task, ratio=ratio)
    scores = 3 * exact.scores + random.integers(-1, 2, exact.scores.shape)
    query, value = (
        table + random.integers(-2, 3, table.shape) * Fraction(1, 20)
        for table in (exact.query_weights, exact.value_weights)
    )
    return Network(scores, query, value, exact.readout, base=ratio)


def every_margin(network, task):
    return [
        f * (2 * answer - 1)
        for x in product((0, 1), repeat=task.bits)
        for f, answer in zip(network(task.sequence(x)), task.answers(x))
    ]


@pytest.mark.parametrize(
    ("size", "direct", "chain"),
    [(4, "107/131", "113/143"), (6, "499/583", "127/161"), (12, "1129/1153", "169/215")],
)
def test_margins_over_all_inputs_of_twelve_bits(size, direct, chain):
    for cot, expected in ((False, direct), (True, chain)):
        task = Task.random(12, size, cot=cot)
        network = construct(task)
        worst = minimum_margin(network, task)
        assert worst.value == Fraction(expected) == abs(network(task.sequence(worst.input))[worst.step - 1])


@pytest.mark.parametrize(("cot", "expected"), [(False, 0.955630), (True, 0.928303)])
def test_margins_with_rational_weights(cot, expected):
    task = Task.random(12, 4, cot=cot)
    margin = minimum_margin(construct(task, score=6), task).value
    assert float(margin) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("cot", [True, False])
def test_free_generation_is_right(cot):
    task = Task(5, [4, 1, 5], cot=cot)
    network = construct(task)
    assert all(network.generate(x) == task.answers(x) for x in product((0, 1), repeat=5))
    assert network.neurons == (3 if cot else 4)


def test_generation_decides_signs_that_floats_cannot():
    # f = ReLU(weight on the first key) − ReLU(1/2), and that weight is 1/2 + O(score).
    for score, answer in (("1e-100", 1), (0, 0), ("-1e-100", 0), (10**300, 1)):
        network = Network([[score, score, 0, 0]] * 2, [[0, "1/2"]] * 2, [[1, 0]] * 2 + [[0, 0]] * 2, [1, -1])
        assert network.generate("0") == (answer,)


def test_uniform_attention_represents_parity():
    task = Task(5, [4, 1, 5], cot=False)
    network = construct_uniform(task)
    assert set(every_margin(network, task)) == {1}
    assert network.attention("101100") == ((Fraction(1, 6),) * 6,)
    assert not certify(network, task).certified


@settings(max_examples=15)
@given(seeds, st.booleans(), st.booleans())
def test_shared_evaluations_lose_no_input(seed, cot, noisy):
    task = Task.random(4, 3, cot=cot, seed=seed)
    network = perturbed(task, seed, 2) if noisy else construct(task, ratio=2 + seed % 9)
    assert minimum_margin(network, task).value == min(every_margin(network, task))


@settings(max_examples=15)
@given(seeds, st.booleans())
def test_the_trainer_evaluates_like_attend(seed, cot):
    random = np.random.default_rng(seed)
    network = Network(*(3 * random.standard_normal(shape) for shape in [(4, 10), (4, 3), (10, 3), 3]))
    task = Task.random(3, 2, cot=cot, seed=seed)
    samples = task.sample(3, seed=seed)
    for x, margins in zip(samples.inputs, float_margins(float_weights(network), samples)):
        exact, balls = network(task.sequence(x)), network(task.sequence(x), digits=20)
        assert all(f in ball if hasattr(ball, "radius") else f == ball for f, ball in zip(exact, balls))
        signs = [2 * answer - 1 for answer in task.answers(x)]
        assert margins == pytest.approx([y * float(f) for y, f in zip(signs, exact)], abs=1e-12)


@settings(max_examples=40)
@given(seeds, st.booleans(), st.sampled_from([2, 5, 30, 1000]))
def test_the_certificate_bounds_the_exhaustive_truth(seed, cot, ratio):
    task = Task.random(4, 2, cot=cot, seed=seed)
    network = perturbed(task, seed, ratio)
    certificate, least = certify(network, task), min(every_margin(network, task))
    stray = max(
        1 - sum(row[j - 1] for j in (task.secret[step : step + 1] if cot else task.secret))
        for x in product((0, 1), repeat=4)
        for step, row in enumerate(network.attention(task.sequence(x)))
    )
    assert certificate.margin <= least
    assert stray <= certificate.stray
    assert certificate.correct in (None, least > 0)
    if (x := certificate.counterexample) is not None:
        assert any(f * (2 * y - 1) <= 0 for f, y in zip(network(task.sequence(x)), task.answers(x)))
    # The bound and the truth both lie within λL of the margin without stray attention.
    reach = 2 * max(sum(abs(h * v) for h, v in zip(network.readout, row)) for row in network.value_weights)
    assert least - certificate.margin <= 2 * certificate.stray * reach + Fraction(1, 10**12)


def test_an_error_too_rare_to_sample_is_not_certified():
    task = Task(40, [1])
    good = construct(task)
    scores = np.zeros((2, 82))
    scores[:, :2] = 30
    scores[:, 2:80:2] = 26.4  # Zeros outweigh the secret only if nearly all 39 are there: e^3.6 ≈ 36.6.
    network = Network(scores, good.query_weights, good.value_weights, good.readout)
    assert network.generate("1" + "0" * 39) == (0,)
    assert (float_margins(float_weights(network), task.sample(5000)) > 0).all()
    assert certify(network, task).correct is None


def test_right_answers_with_spread_attention_are_correct_but_not_certified():
    task = Task(10, [3, 7])
    certificate = certify(construct(task, ratio=600), task)
    assert certificate.correct is True
    assert not certificate.certified
    assert 0 <= certificate.stray - Fraction(11, 611) < 1e-15


def test_an_output_of_zero_is_wrong():
    silent = Network(np.zeros((2, 6)), np.zeros((2, 1)), np.zeros((6, 1)), [1])
    assert certify(silent, Task(2, [1])).correct is False


def test_enormous_scores_certify():
    task = Task(6, [5, 2])
    assert certify(construct(task, score=10**300), task).certified


def test_the_secret_is_read_off_the_attention():
    assert attended_positions(construct(Task(9, [8, 2, 5]))) == (8, 2, 5)
    assert attended_positions(construct(Task(9, [8, 2, 5], cot=False)), count=3) == (2, 5, 8)


def test_networks_are_immutable_values():
    network = construct(Task(3, [2, 1]))
    copy = pickle.loads(pickle.dumps(network))
    assert copy == network != construct(Task(3, [1, 2]))
    with pytest.raises(ValueError, match="read-only"):
        copy.scores[0, 0] = 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Network([[0] * 3] * 2, [[0]] * 2, [[0]] * 3, [1]), "2k×2"),
        (lambda: Network([[0] * 4] * 2, [[0]] * 2, [[0]] * 3, [1]), "value_weights is 3×1"),
        (lambda: Network(np.full((2, 4), np.nan), [[0]] * 2, [[0]] * 4, [1]), "not a finite"),
        (lambda: construct(Task(3, [1]))("101"), "Task.sequence"),
        (lambda: construct(Task(3, [1]), ratio=1), "more than 1"),
        (lambda: construct(Task(3, [1]), ratio=2, score=2), "not both"),
        (lambda: construct_uniform(Task(3, [1])), "cot=False"),
        (lambda: certify(construct(Task(3, [1])), Task(4, [1])), "3 input bits"),
        (lambda: certify(construct(Task(3, [1])), Task(3, [1, 2])), "only 1"),
        (lambda: certify(Task(3, [1]), Task(3, [1])), "must be a Network"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_exhaustion_has_a_limit():
    task = Task(40, [1])
    with pytest.raises(LimitError, match="too many to enumerate"):
        minimum_margin(construct(task), task)
