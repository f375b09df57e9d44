from fractions import Fraction

import numpy as np
import pytest
import scipy.special

import exactattn as ea
from exactattn.arrays import exact_numpy, exact_version
from exactattn.arrays.as_numpy.elementwise import UFUNCS
from exactattn.numbers.claim_numbers import Integer

rng = np.random.default_rng(0)
FLOATS = {
    text: rng.integers(1, 16, shape) / 16
    for text, shape in {"x": 3, "y": 3, "A": (3, 3), "B": (2, 3), "T": (2, 3, 4)}.items()
}
EXACT = {text: ea.array(values) for text, values in FLOATS.items()}


def assert_same(found, expected):
    assert not isinstance(found, np.ndarray | float)
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(np.array(found, dtype=float), expected, rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize("name", UFUNCS)
def test_universal_functions_agree_with_numpy(name):
    function = getattr(np, name, None) or getattr(scipy.special, name)
    for texts in (["A", "x"], ["x", "x"]):
        floats, exact = ([values[text] for text in texts[: function.nin]] for values in (FLOATS, EXACT))
        if name.startswith(("bitwise", "invert", "logical")):
            floats, exact = ([values > 0.5 for values in group] for group in (floats, exact))
        assert_same(function(*exact), function(*floats))


CALLS = """
np.sum(T, (0, 2), keepdims=True); np.sum(x, where=x > y); np.prod(A, 0); np.max(T, -2); np.amin(x)
np.ptp(A, 1); np.mean(T, 1); np.var(A, 0, ddof=1); np.std(x); np.average(B, 1, x); np.all(A > 0.2, 1)
np.any(x > y); np.count_nonzero(A > 0.5); np.cumsum(T, 1); np.cumsum(A); np.cumprod(x); np.diff(T, 2)
np.sort(A, 0); np.argsort(x); np.argmax(A, 0); np.argmin(T); T.argmax(-1, keepdims=True)
x[np.argsort(-x)[:2]]; np.add.reduce(T); np.maximum.accumulate(A); np.logaddexp.reduce(B, 1)
np.subtract.outer(B, x); np.dot(B, x); np.dot(B, T); np.dot(2, x); np.inner(A, B); np.vdot(A, A)
np.outer(B, x); x.dot(y); B @ T; x @ T; T.mT @ x; np.tensordot(B, T); np.tensordot(T, A, (1, 0))
np.einsum("ij,kj", A, B); np.einsum("ii->i", A); np.einsum("...j,j...->...", A, A)
np.einsum("hid,hjd->hij", T, T); np.einsum("ba", B); np.trace(B, 1); np.linalg.norm(T); np.linalg.norm(A, 1)
np.linalg.norm(T, axis=1, keepdims=True); np.linalg.norm(x, 3); np.where(x > y, A, 2); np.clip(A, y, 0.5)
x.clip(max=0.5); np.isclose(x, x + 1e-9); np.allclose(x, y); np.array_equal(x, x); np.array_equal(x, x[None])
np.array_equal(x[:1], x[0]); np.diag(x); np.diag(x, 1); np.diag(x, -2); np.diag(B, 1); np.diagonal(T, 0, 2, 1)
np.tril(T, -1); np.triu(B, 1); np.stack([A, A.T], 1); np.concatenate([A, B]); np.concatenate([B, x], None)
np.vstack([x, B]); np.append(x, 1); np.hstack([x, y]); np.hstack([B, B]); np.column_stack([x, A])
np.delete(A, 1, 0); np.split(T, 2, -1)[1]; np.reshape(T, (4, -1)); np.ravel(T.T); np.transpose(T, (1, 2, 0))
np.swapaxes(T, 0, 2); np.moveaxis(T, 0, -1); np.expand_dims(B, (0, 2)); np.squeeze(B[:1]); np.atleast_2d(x)
np.broadcast_to(x, (2, 3)); np.flip(T, 1); np.roll(x, 1); np.tile(x, (2, 1)); np.repeat(B, 2, axis=0)
np.take_along_axis(A, np.argsort(A), 1); T[1, ::-1, None, 1:]; T[..., 0]; T[[1, 0], :, [2, 3]]; A[A > 0.5]
T[:, x > 0.5]; np.linalg.det(A); np.linalg.inv(A); np.linalg.solve(A, x); np.linalg.matrix_rank(B)
np.linalg.norm(B, 2); np.round(A, 1); np.median(T, 2); np.median(A); x < np.inf
np.zeros_like(B); np.ones_like(x, dtype=bool); np.full_like(x, 2); (x > y).astype(float)
(4 * x).astype(int)
"""
CONSTRUCTIONS = """
np.array([[1, 2]]); np.asarray(x, dtype=float); np.zeros((2, 1)); np.ones(2); np.full((2, 3), x)
np.eye(2, 3, 1); np.identity(2); np.tri(3, 2, -1); np.arange(4); np.arange(5, 0, -2); np.arange(0, 1, 0.25)
np.linspace(0, 1, 5); np.log(3); np.sqrt(2) * np.pi + np.e; np.log2(8); np.sum([1, 2]); np.maximum(1, 2)
np.add(1, 2); np.power(2, 0.5)
"""


def split(text):
    return [call for line in text.strip().splitlines() for call in line.split("; ")]


@pytest.mark.parametrize("call", split(CALLS))
def test_functions_agree_with_numpy(call):
    assert_same(eval(call, EXACT | {"np": np}), eval(call, FLOATS | {"np": np}))


@pytest.mark.parametrize("call", split(CONSTRUCTIONS))
def test_the_proxy_agrees_with_numpy(call):
    assert_same(eval(call, EXACT | {"np": exact_numpy}), eval(call, FLOATS | {"np": np}))


def test_the_proxy_neither_wraps_nor_rounds():
    assert (exact_numpy.array([Integer(99)]) ** 12)[0] == 99**12
    assert exact_version(np.sqrt)(Fraction(1, 9)) == Fraction(1, 3)
    assert exact_numpy.all(x > 0 for x in [1, -1]) is False
    assert exact_numpy.array([0.1], dtype=np.float32).dtype == np.float32
    assert exact_numpy.random is np.random and exact_numpy.binary_repr(Integer(5)) == "101"


def test_the_proxy_serves_scipy_too():
    special, A = exact_version(scipy).special, FLOATS["A"]
    assert_same(special.softmax(A), scipy.special.softmax(A))
    assert_same(special.log_softmax(A, axis=0), scipy.special.log_softmax(A, axis=0))
    assert_same(exact_version(scipy.special.logsumexp)(A, 1), scipy.special.logsumexp(A, 1))
    assert special.expit(0) == Fraction(1, 2)


def test_lone_numbers_stay_exact():
    assert np.log(ea.exp(3)) == 3 and np.square(ea.exp(1)) == ea.exp(2)
    assert np.float64(2) * ea.exp(1) == 2 * ea.exp(1)
    assert 2 in np.maximum(ea.Ball(2, 1), ea.Ball(1, 1))


def test_zero_weights_contribute_nothing():
    p = ea.array([0, 1])
    assert scipy.special.rel_entr(p, p) == scipy.special.xlogy(p, p * p) == scipy.special.entr(p) == (0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: np.arctan(x), "np.arctan"),
        (lambda x: np.arctan(ea.exp(1)), "np.arctan"),
        (lambda x: exact_numpy.arctan(Integer(1)), "np.arctan"),
        (lambda x: exact_numpy.convolve([Integer(1)], [1]), "np.convolve"),
        (lambda x: np.linalg.svd(np.outer(x, x)), "np.linalg.svd"),
        (lambda x: np.fft.fft(x), "np.fft.fft"),
        (lambda x: scipy.special.gamma(x), "gamma"),
        (lambda x: np.max(x, initial=2), "initial"),
        (lambda x: np.exp(x, where=True), "where"),
        (lambda x: np.sum(x, dtype=np.float32), "dtype"),
        (lambda x: x.astype(np.float32), "would round"),
        (lambda x: np.add(x, x, out=np.zeros(3)), "cannot hold exact"),
        (lambda x: np.tile(x, (10**5, 10**5)), "limit"),
        (lambda x: np.einsum("ij", x), "does not fit"),
        (lambda x: np.einsum("i->j", x), "do not fit"),
    ],
)
def test_what_is_lacking_is_named(call, message):
    with pytest.raises(ea.InputError, match=message):
        call(EXACT["x"])


def test_matplotlib_draws_an_array():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    p = ea.softmax([0, 0, 1], 2)
    assert [float(bar.get_height()) for bar in axes.bar(range(3), p)] == [0.25, 0.25, 0.5]
    assert axes.plot(p)[0].get_xydata()[:, 1].tolist() == [0.25, 0.25, 0.5]
    axes.scatter(p, ea.softmax([0, 1, 2]))
    axes.figure.draw_without_rendering()


@pytest.mark.parametrize(
    "product", [np.inner, np.dot, lambda a, b: np.einsum("i,i", a, b), lambda a, b: np.tensordot(a, b, 1)]
)
def test_a_sum_of_products_of_masks_is_not_counted_where_numpy_would_say_true(product):
    mask = ea.array([3, -1, 5]) > 0
    with pytest.raises(ea.InputError, match="between masks"):
        product(mask, mask)
    assert product(mask, 1 * mask) == 2
