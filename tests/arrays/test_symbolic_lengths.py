"""What the tracer hears. That the values are right is shown by the random programs."""

import contextlib

import pytest
from recording import recording, symbols

import exactattn as ea
from exactattn.arrays import exact_numpy as np
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.nodes import name, node, walk
from exactattn.expressions.symbols import Symbol

k = Symbol(name("k"))


@pytest.mark.parametrize(
    "use",
    [
        *[len, list, max, sum, hash, str, bool, np.sort, np.argmax, np.prod, np.squeeze, np.median, np.flip],
        lambda z: z.tolist(),
        lambda z: 0 in z,
        lambda z: z[1],
        lambda z: z[1:],
        lambda z: z[z.sum()],
        lambda z: symbols("u", "m")[k],
        lambda z: z + symbols("u", "m"),
        lambda z: z + np.ones(3),
        lambda z: z @ symbols("u", "m"),
        lambda z: bool(z == [1]),
        lambda z: bool(z == symbols("u", "m")),
        lambda z: z[z > 0] + z,
        lambda z: z[z > 0] + z[z > 1],
        lambda z: z[z > 0][0],
        lambda z: np.arange(z[z > 0].size),
        lambda z: np.cumsum(z[z > 0]),
        lambda z: 1 / np.zeros(z[z > 0].size),
        lambda z: np.ones(z.size + 1),
        lambda z: np.concatenate([z, z]),
        lambda z: np.outer(z, z).ravel(),
        lambda z: np.outer(z, z).reshape(z.size),
        lambda z: np.outer(z, z)[np.eye(z.size) > 0],
        lambda z: np.arctan(z),
        lambda z: ea.gradient(lambda t: t.max(), z),
        lambda z: ea.Attention([([[1]], [1])])(np.outer(z, z)),
        lambda z: ea.kl_divergence(z, [1]),
        lambda z: ea.rotary(z, 1),
        lambda z: ea.norm(symbols("A", 2, 2), 2),
        lambda z: ea.attend([[1]], [[1]], [[1]], [[z[0]]]),
    ],
)
def test_a_refusal_that_numbers_might_not_cause_cannot_be_hidden(use):
    with recording() as recorder, pytest.raises(ea.InputError):
        use(symbols("z", "n"))
    assert recorder.objections


def test_the_refusal_of_len_names_the_fix():
    with recording(), pytest.raises(ea.InputError, match=r"z\.size, z\.sum\(\), z\.max\(\)"):
        len(symbols("z", "n"))


def is_defined(recorder, **values):
    """Whether every required operation has a value, at every value of its indices."""
    with contextlib.suppress(ea.InputError):
        for operation in recorder.required:
            for index in operation.indices:
                operation = node("each", index, operation)
            evaluate(operation, values | {"n": len(values["z"])})
        return True
    return False


@pytest.mark.parametrize(
    ("use", "defined", "undefined"),
    [
        (lambda z: 1 / z, [1, 2], [1, 0]),
        (lambda z: np.log(z)[0], [1, 2], [1, -1]),
        (lambda z: 1 / (z[:, None] + z), [1, 2], [1, -1]),
        (lambda z: 1 / (z[:, None] - [5, 7]), [1, 2], [1, 7]),
        (lambda z: np.log(z[z != 0]).sum(), [1, 0], [1, -1]),
        (lambda z: z[z > 0].max(), [1, 0], [0, 0]),
        (lambda z: ea.softmax(z[z > 0]), [1, 0], [0, 0]),
        (lambda z: z[z > 0].mean(), [1, 0], [0, 0]),
        (lambda z: ea.softmax(np.where(z > 0, z, -np.inf)), [1, 0], [0, 0]),
        (lambda z: ea.jacobian(np.log, z), [1, 2], [1, -1]),
    ],
)
def test_the_tracer_hears_of_what_may_be_undefined_even_if_it_is_unused(use, defined, undefined):
    with recording() as recorder:
        use(symbols("z", "n"))
    assert is_defined(recorder, z=defined) and not is_defined(recorder, z=undefined)


@pytest.mark.parametrize("length", ["n", 3])
def test_calls_stay_whole(length):
    with recording():
        z, X = symbols("z", length), symbols("X", length, 1)
        results = [ea.softmax(z)[0], ea.logsumexp(z), ea.maximum(z), (z > 0).all(), (z > 0)._asserted()]
        results.append(ea.Attention([([[1]], [2])])(X))
    assert [result.node.op for result in results] == ["entry", "logsumexp", "max", "all", "all", "attention"]
    assert "exp" not in {part.op for result in results for part in walk(result.node)}


@pytest.mark.parametrize(
    "block",
    [
        lambda z, X: ea.hardmax(z),
        lambda z, X: ea.hardmax(z, "left") + 2 * ea.hardmax(z, "right"),
        lambda z, X: ea.softmax(z, 2),
        lambda z, X: ea.hardmax(np.where(np.tri(z.size), z, -np.inf), "right"),
        lambda z, X: ea.logsumexp(np.where(z > 0, z, -np.inf)) + np.exp(np.where(z > 0, z, -np.inf).max()),
        lambda z, X: ea.attend(X, X, X, window=2, scale="1/2", softcap=3, bias=z, sinks=z.sum()),
        lambda z, X: ea.attend(np.stack([X, 2 * X]), X[None], X[None], z[:, None] >= z),
        lambda z, X: ea.rotary(X, z),
        lambda z, X: ea.Attention.random(2, 2)(X) + ea.Transformer.random(2, 1, 2)(X),
        lambda z, X: ea.kl_divergence(ea.softmax(z), ea.softmax(-z)),
        lambda z, X: ea.hellinger_squared(ea.softmax(z), ea.softmax(-z)),
        lambda z, X: ea.total_variation(ea.softmax(z), ea.softmax(-z)),
        lambda z, X: ea.norm(z, 3) + ea.norm(X) + ea.dot(z, ea.matmul(X, [1, 2])),
        lambda z, X: ea.jacobian(lambda y: ea.gradient(ea.logsumexp, y), z),
        lambda z, X: ea.derivative(lambda t: ea.Attention.random(2, 1)(t * X), z.sum(), order=2),
    ],
)
@pytest.mark.parametrize("length", ["n", 3])
def test_blocks_on_symbols_give_what_numbers_give(block, length):
    values = {"z": ea.array([2, -1, 2]), "X": ea.array([[1, 0], [2, -1], [1, 1]])}
    with recording() as recorder:
        traced = ea.array([block(symbols("z", length), symbols("X", length, 2))])._node()
    assert not recorder.objections
    assert abs(ea.array([block(**values)]) - evaluate(traced, values | {"n": 3})).max() < 1e-25
