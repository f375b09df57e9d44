import copy
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import torch
import transformers
from front_ends import numpy_pairs, pairs, torch_pairs

import exactattn as ea
from exactattn.errors import NotExact


def holds(ball, value, digits=30):
    return (
        Fraction(mpmath.nstr(value, 120)) in ball + ea.Ball(0, "1e-110")
        and ball.radius <= abs(ball.mid) / 10**digits
    )


@pytest.mark.parametrize("digits", [30, 80])
@pytest.mark.parametrize(("function", "convert"), [(pairs.flash, np.array), (pairs.by_hand, torch.tensor)])
def test_attention_agrees_with_mpmath(function, convert, digits):
    Q, K, V = np.random.default_rng(0).normal(size=(3, 4, 2))
    balls = ea.enclose(function, convert(Q), convert(K), convert(V), digits=digits)
    with mpmath.workdps(130):
        for i in range(4):
            weights = [mpmath.exp(mpmath.fdot(Q[i], K[j]) / mpmath.sqrt(2)) for j in range(i + 1)]
            assert holds(balls[i, 1], mpmath.fdot(weights, V[:, 1]) / mpmath.fsum(weights), digits)


def test_inputs_keep_their_binary_values_and_constants_are_read():
    assert Fraction(0.1) * Fraction(1, 10) in ea.enclose(lambda x: x * 0.1, np.array([0.1]))[0]
    assert Fraction(1, 100) not in ea.enclose(lambda x: x * 0.1, np.array([0.1]))[0]
    assert Fraction(1, 9) in ea.enclose(np.square, ["1/3"])[0]


@pytest.mark.parametrize("zeros", [np.zeros(3), np.zeros(3, int), [0, 0, 0], ea.array([0, 0, 0])])
def test_nothing_rounds_where_the_inputs_cancel(zeros):
    with mpmath.workdps(130):
        assert holds(ea.enclose(lambda z: np.log(np.exp(z - z.max()).sum()), zeros), mpmath.log(3))


def test_cancellation_is_met_with_more_digits():
    with mpmath.workdps(200):
        expected = mpmath.exp(mpmath.mpf(2) ** -100) - 1
        assert holds(ea.enclose(lambda x: np.exp(x) - 1, 2.0**-100), expected)


def test_arithmetic_on_parameters_is_exact():
    layer = torch.nn.Linear(1, 1)
    w, b = (Fraction(x.item()) for x in layer.parameters())
    found = ea.enclose(lambda x: (1 + layer.weight.data) * layer.bias[[0]] / 3 * x, torch.ones(1))
    assert (1 + w) * b / 3 in found.item() and found.item().radius < 1e-30


@pytest.mark.parametrize("family", ["Llama", "Gemma2", "Qwen3", "GPT2", "Bert"])
def test_whole_models_need_no_code_of_their_own(family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1, "vocab_size": 11}
    more = {"intermediate_size": 8, "num_key_value_heads": 1, "head_dim": 4, "initializer_range": 0.5}
    config = getattr(transformers, f"{family}Config")(**sizes, **more)
    model, ids = getattr(transformers, f"{family}Model")(config).eval(), torch.tensor([[3, 1, 4]])
    balls = ea.enclose(lambda ids: model(ids).last_hidden_state, ids)
    with torch.no_grad():
        expected = copy.deepcopy(model).double()(ids).last_hidden_state
    np.testing.assert_allclose(np.array(balls, dtype=float), expected, atol=1e-5)
    assert max(ball.radius for ball in balls.ravel()) < 1e-30


@pytest.mark.parametrize("fails", [False, True])
def test_globals_and_arrays_are_left_as_they_were(fails):
    before, (Q, K, V) = dict(vars(numpy_pairs)), np.ones((3, 4, 2))
    pages = numpy_pairs.PAGES.copy()

    def function(Q, K, V):
        result = numpy_pairs.paged(Q, K, V) + numpy_pairs.scalar_loops(Q, K, V)
        Q += 1
        return np.arctan(result) if fails else result

    if fails:
        with pytest.raises(NotExact, match="arctan"):
            ea.enclose(function, Q, K, V)
    else:
        assert 2 in ea.enclose(function, Q, K, V)[0, 0]
    assert vars(numpy_pairs).keys() == before.keys() and globals()["np"].__name__ == "numpy"
    assert all(vars(numpy_pairs)[name] is value for name, value in before.items())
    assert (pages == numpy_pairs.PAGES).all() and (Q == 1).all()


@pytest.mark.parametrize("fails", [False, True])
def test_modules_are_left_as_they_were(fails):
    decoder, layer, x = torch_pairs.Decoder(), torch.nn.Linear(2, 2), torch.ones(1, 2, 4, 2)
    weight, bias = layer.weight.clone(), layer.bias.clone()

    def function(x):
        layer.weight.mul_(x[0, 0, :2])
        layer.bias.data = x[0, 0, 0]
        result = layer(decoder(x, x, x))
        return result.erfinv() if fails else result

    if fails:
        with pytest.raises(NotExact, match="erfinv"):
            ea.enclose(function, x)
    else:
        assert float(ea.enclose(function, x)[0, 0, 0, 0]) == pytest.approx(
            weight[0].sum().item() + 1, abs=1e-6
        )
    assert decoder.values is None and not decoder.keys.any()
    assert torch.equal(layer.weight, weight) and torch.equal(layer.bias, bias)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((3, np.ones(2)), "takes a function"),
        ((torch.exp, torch.tensor([1, 2])), "whole numbers as floats"),
        ((np.sqrt, -np.ones(2)), "not negative"),
        ((lambda x: x / x, np.zeros(2)), "NaN"),
        ((lambda x: x - math.inf, np.ones(2)), "infinity"),
        ((torch.nn.Dropout(), torch.ones(2)), r"\.eval\(\)"),
    ],
)
def test_bad_input_is_explained(arguments, words):
    with pytest.raises(ea.InputError, match=words):
        ea.enclose(*arguments)
