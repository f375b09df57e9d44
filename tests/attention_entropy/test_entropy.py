from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactattn.arrays import softmax
from exactattn.attention_entropy.head_entropies import _log
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.models.transformer import Transformer
from exactattn.numbers import Ball, rational
from exactattn.parity import Task, attention_rows, construct, entropy, head_entropy


def reference(row):
    """By mpmath, with digits to spare."""
    with mpmath.workdps(120):
        row = [mpmath.mpf(p.numerator) / p.denominator for p in map(rational, row)]
        total = sum(row)
        return rational(-sum(p / total * mpmath.log(p / total) for p in row if p) / mpmath.log(len(row)))


def causal_softmax(shape, scale=2.0, seed=0, dtype=np.float64):
    scores = (scale * np.random.default_rng(seed).standard_normal(shape)).astype(dtype)
    scores = np.where(np.tri(shape[-1], dtype=bool), scores, -np.inf)
    terms = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return terms / terms.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("length", [2, 3, 6, 16, 36, 100])
def test_uniform_is_exactly_one_and_one_hot_exactly_zero(length):
    for row, expected in (
        ([Fraction(1, length)] * length, 1),
        ([1 / length] * length, 1),
        (np.eye(length)[1], 0),
    ):
        assert type(entropy(row)) is Fraction
        assert entropy(row) == expected


@given(st.lists(st.integers(0, 50), min_size=2, max_size=9).filter(any))
def test_rational_rows_are_enclosed(counts):
    row = [Fraction(count, sum(counts)) for count in counts]
    value = entropy(row, digits=40)
    assert abs(getattr(value, "mid", value) - reference(row)) < 1e-40
    assert isinstance(value, Fraction) or reference(row) in value


def test_nearly_one_hot_rows_keep_their_digits():
    tiny = Fraction(1, 10**60)
    value = entropy([1 - tiny, tiny], digits=20)
    assert reference([1 - tiny, tiny]) in value
    assert value.radius < value.mid / 10**20


def test_exact_softmax_and_balls():
    with mpmath.workdps(80):
        assert reference([mpmath.exp(1), 1, 1]) in entropy(softmax([1, 0, 0]))
    assert 0 <= entropy(softmax([10**9, 0])).lower <= entropy(softmax([10**9, 0])).upper < 1e-30
    wide = entropy([Ball.between(0, "1/10"), Ball.between("9/10", 1)])
    assert 0 in wide
    assert reference(["1/10", "9/10"]) in wide
    assert float(entropy(softmax([1, 0]), symbolic=True)) == pytest.approx(0.8399415379831693)


def test_our_networks_rows():
    task = Task(3, [2, 3])
    rows = construct(task, ratio=5).attention(task.sequence("101"))
    assert reference([1, 1, 5, 1, 1]) in head_entropy(rows, last=1)
    assert reference([1, 5, 1, 1]) in head_entropy(rows)
    assert (reference([1, 5, 1, 1]) + reference([1, 1, 5, 1, 1])) / 2 in head_entropy(rows, reduce="mean")


def test_the_rows_of_other_models_give_their_outputs():
    W, X = [[1, 0], [2, -1]], [[1, 0], [0, 2], [1, 1]]
    model = Attention([(W, [1, 0], [1, -3])])
    (rows,) = attention_rows(model, X)
    for length, row in enumerate(rows, start=1):
        assert sum(p * x[0] for p, x in zip(row, X)) == model(X[:length])
    heads = attention_rows(Transformer([(W, [[1], [1]]), ([[0, 0]] * 2, [[1], [1]])], [1], base=2), X)
    least, uniform = head_entropy(heads)
    assert reference([1, 16]) in least  # the second query's scores are 0 and −4
    assert uniform == 1


@given(st.floats(min_value=5e-324, max_value=2**20) | st.floats(0.5, 1.5))
def test_the_logarithm_keeps_its_bound(x):
    with mpmath.workdps(40):
        truth = mpmath.log(x)
        assert abs(float(_log(np.array([x]))[0]) - truth) <= 8 * 2.0**-53 * (1 + abs(truth))


@settings(max_examples=25)
@given(
    st.integers(0, 99), st.sampled_from([0.0, 1.0, 30.0, 500.0]), st.sampled_from([np.float32, np.float64])
)
def test_arrays_are_enclosed(seed, scale, dtype):
    heads = causal_softmax((2, 1, 9, 9), scale, seed, dtype)
    truths = [reference(heads[1, 0, i, : i + 1]) for i in range(1, 9)]
    slack = Ball(0, "1e-100")  # for the reference's own rounding at 0 and 1
    for reduce, truth in (("min", min(truths)), ("mean", sum(truths) / 8)):
        found = head_entropy(heads, reduce=reduce)
        assert found.shape == (2, 1)
        assert truth in found[1, 0] + slack
        assert found[1, 0].radius < 1e-13
        assert truth in head_entropy(heads[1, 0], reduce=reduce, digits=30) + slack


def test_last_rows_lists_and_bidirectional_heads():
    head = causal_softmax((6, 6))
    truth = min(reference(head[4, :5]), reference(head[5]))
    assert truth in head_entropy(head, last=2)
    assert truth in head_entropy(head[4:])
    assert truth in head_entropy([[head.tolist()]], last=2)[0, 0]
    assert 1 in head_entropy(np.full((3, 3), 1 / 3), causal=False)


@pytest.mark.parametrize("name", ["float32", "float16", "bfloat16"])
def test_tensors_pass_within_their_formats_rounding(name):
    torch = pytest.importorskip("torch")
    scores = 3 * torch.randn(2, 300, 300, generator=torch.Generator().manual_seed(0), requires_grad=True)
    weights = scores.to(getattr(torch, name)).softmax(-1)
    found = head_entropy(weights, causal=False, reduce="mean")
    exact = head_entropy(scores.double().softmax(-1), causal=False, reduce="mean")
    assert float(found[0]) == pytest.approx(float(exact[0]), abs=0.01)
    widened = weights.detach().double().numpy()
    with pytest.raises(InputError, match="give that as the precision"):
        head_entropy(widened, causal=False)
    assert head_entropy(widened, causal=False, reduce="mean", precision=name)[0].mid == found[0].mid


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: entropy(["0.33"] * 3), "does not sum to 1: its sum is 0.99"),
        (lambda: entropy([0.5, 0.5 + 1e-9]), "does not sum to 1 within the rounding of float64"),
        (lambda: entropy(np.float32([0.5, 0.5001])), "rounding of float32"),
        (lambda: entropy([0, 0]), "does not sum to 1"),
        (lambda: entropy([2, -1]), "negative"),
        (lambda: entropy([1]), "at least two"),
        (lambda: entropy([]), "does not sum to 1"),
        (lambda: entropy([float("nan"), 1]), "not a finite"),
        (lambda: entropy([1, 0], precision="int8"), "precision must be"),
        (lambda: head_entropy(0.9 * causal_softmax((2, 4, 4))), r"attention\[0, 0\] does not sum to 1"),
        (lambda: head_entropy(np.array([[0.3, 0], [0.5, 0.5]])), r"attention\[0\] does not sum to 1"),
        (lambda: head_entropy(causal_softmax((4, 4)).T), "does not sum to 1"),
        (lambda: head_entropy(np.full((2, 2), 0.5)), "later position"),
        (lambda: head_entropy([["1/2", "1/2"]] * 2), "later position"),
        (lambda: head_entropy(np.full((1, 2), np.nan)), "not finite"),
        (lambda: head_entropy(np.full((3, 2), 0.5)), "not causal"),
        (lambda: head_entropy(np.ones((1, 1))), "0 rows with two or more keys"),
        (lambda: head_entropy([]), "0 rows"),
        (lambda: head_entropy(np.eye(3), last=3), "3 must be scored"),
        (lambda: head_entropy(np.array([0.5, 0.5])), "axes for queries and keys"),
        (lambda: head_entropy(np.eye(3), reduce="max"), "reduce must be"),
        (lambda: head_entropy([[1], [1], [1, 0, 0]]), "sees 2 keys"),
    ],
)
def test_bad_attention_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
