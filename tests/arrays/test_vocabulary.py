"""The words of language models, held against PyTorch and transformers in float64."""

from fractions import Fraction
from importlib import import_module
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest

import exactattn as ea

torch = pytest.importorskip("torch")
draws = np.random.default_rng(1)
Q, K, V = (torch.from_numpy(draws.standard_normal(shape)) for shape in [(4, 5, 4), (2, 5, 4), (2, 5, 2)])


def assert_same(found, expected, tolerance=1e-13):
    assert found.shape == tuple(expected.shape)
    np.testing.assert_allclose(
        np.array(found, dtype=float), expected.detach().numpy(), rtol=0, atol=tolerance
    )


def modeling(family):
    pytest.importorskip("transformers")
    return import_module(f"transformers.models.{family}.modeling_{family}")


def additive(seen):
    return torch.zeros(seen.shape, dtype=torch.float64).masked_fill(~seen, -torch.inf)


def test_softmax_logsumexp_and_entropy():
    for axis in (0, 1, -1):
        weights = ea.softmax(K, axis=axis)
        assert_same(weights, K.softmax(axis))
        assert_same(ea.logsumexp(K, axis, keepdims=True), K.logsumexp(axis, keepdim=True))
        assert_same(ea.entropy(weights, axis=axis), torch.special.entr(K.softmax(axis)).sum(axis))


@pytest.mark.parametrize("name", ["exp", "relu", "sin", "cos", "tanh", "sigmoid", "erf", "gelu"])
def test_scalar_functions_map_over_arrays(name):
    assert_same(getattr(ea, name)(K), getattr(torch, name, torch.nn.functional.gelu)(K))


def test_hardmax_and_its_rules_for_ties():
    scores = torch.tensor([[1, 3, 3, 0], [2, 2, 2, 2], [0, 0, 0, 1]])
    one_hot = torch.nn.functional.one_hot
    assert_same(ea.hardmax(scores), (1000.0 * scores.double()).softmax(-1))
    assert_same(ea.hardmax(scores, "left"), one_hot(scores.argmax(-1), 4))
    assert_same(ea.hardmax(scores, "right"), one_hot(scores.flip(-1).argmax(-1), 4).flip(-1))


def test_norms():
    assert_same(ea.layer_norm(K, eps=1e-5), torch.nn.functional.layer_norm(K, [4], eps=1e-5))
    assert_same(ea.rms_norm(K, eps=1e-5), torch.nn.functional.rms_norm(K, [4], eps=1e-5))


def test_rotary_in_both_layouts():
    positions = torch.tensor([0, 1, 2, 7, 40])
    angles = positions[:, None] * 500.0 ** (-torch.arange(0, 4, 2, dtype=torch.float64) / 4)
    tables = [table.repeat(1, 2)[None] for table in (angles.cos(), angles.sin())]
    assert_same(ea.rotary(Q, positions, 500), modeling("llama").apply_rotary_pos_emb(Q, Q, *tables)[0][0])
    turned = torch.view_as_complex(Q.reshape(4, 5, 2, 2)) * torch.exp(1j * angles)
    assert_same(ea.rotary(Q, positions, 500, "interleaved"), torch.view_as_real(turned).reshape(4, 5, 4))


def test_grouped_heads_scale_bias_and_window():
    bias, band = torch.from_numpy(draws.standard_normal((4, 5, 5))), torch.ones(5, 5).tril().triu(-1).bool()
    expected = torch.nn.functional.scaled_dot_product_attention(
        Q, K, V, bias + additive(band), scale=0.375, enable_gqa=True
    )
    assert_same(ea.attend(Q, K, V, scale=0.375, bias=bias, window=2), expected)
    assert_same(ea.attend(Q, K, V, scale=0.375, bias=bias + additive(band)), expected)


def test_the_soft_cap_of_gemma_and_the_sinks_of_gpt_oss():
    module = SimpleNamespace(num_key_value_groups=2, training=False, sinks=Q[:, 0, 0])
    given = module, Q[None], K[None], V[None], additive(torch.ones(1, 1, 5, 5).tril().bool())
    capped = modeling("gemma2").eager_attention_forward(*given, scaling=0.5, softcap=2.0)[0][0]
    # Gemma takes its softmax in float32.
    assert_same(ea.attend(Q, K, V, "causal", scale=0.5, softcap=2), capped.transpose(0, 1), 1e-6)
    scores = 2 * (Q @ K.repeat_interleave(2, 0).mT / 4).tanh() + given[-1][0]
    assert_same(
        ea.attend(Q, K, V, "causal", scale=0.5, softcap=2), scores.softmax(-1) @ V.repeat_interleave(2, 0)
    )
    sunk = modeling("gpt_oss").eager_attention_forward(*given, scaling=0.5)[0][0]
    assert_same(ea.attend(Q, K, V, "causal", scale=0.5, sinks=module.sinks), sunk.transpose(0, 1))


@pytest.mark.parametrize("radius", [Fraction(1, 10**20), 1, 30, 10**40])
def test_softmax_of_balls_is_as_tight_as_the_corners_allow(radius):
    weight = ea.softmax([ea.Ball(0, radius), 1, ea.Ball(-2, "1/2")])[0]
    with mpmath.workdps(60):
        reach = mpmath.mpf(min(radius, 1000).numerator) / radius.denominator
        low, high = (1 / (1 + mpmath.exp(s * reach) * (mpmath.e + mpmath.exp(s / 2 - 2))) for s in (1, -1))
        assert low in weight and high in weight
        assert float(weight.radius) <= 0.5001 * float(high - low)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ea.hardmax([1], "first"), "ties"),
        (lambda: ea.entropy([1, 2]), "sum to 1"),
        (lambda: ea.entropy([2, -1]), "not negative"),
        (lambda: ea.layer_norm([1, 1]), "eps"),
        (lambda: ea.rms_norm([1], -1), "negative"),
        (lambda: ea.rotary([1, 2, 3], 1), "even width"),
        (lambda: ea.rotary([1, 2], [1, 2]), "positions"),
        (lambda: ea.rotary([1, 2], 1, layout="pairs"), "layout"),
        (lambda: ea.attend(Q[:3], K, V), "no multiple"),
        (lambda: ea.attend(Q, K, V, sinks=[1, 2]), "sinks"),
        (lambda: ea.attend(Q, K, V, bias=[1, 2]), "bias"),
        (lambda: ea.attend(Q, K, V, softcap=0), "softcap"),
        (lambda: ea.attend(Q, K, V, window=0), "window"),
        (lambda: ea.attend(Q, K, V, torch.eye(5)), "additive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ea.InputError, match=message):
        call()
