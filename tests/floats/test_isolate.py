import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactattn as ea
from exactattn.recovery.isolate.estimate import Estimate
from exactattn.recovery.isolate.polish import least_squares


def assert_recovers(hidden, tolerance, precision="float64", oracle=None, **options):
    options.setdefault("max_heads", len(hidden.heads) + 1)
    result = ea.recover(oracle or hidden.oracle(precision), hidden.dim, precision=precision, **options)
    error = ea.parameter_distance(result.model, hidden)
    assert (result.guarantee, result.method) == ("estimated", "isolate")
    assert error <= tolerance
    assert error <= 100 * result.error
    return result, error


def gaussian(dim, heads, seed=0):
    return ea.Attention.gaussian(dim, heads, seed).to_numpy()


def model(W, v, *rest, **options):
    return ea.Attention(list(zip(W, v, *rest)), **options)


def in_numpy(W, v, dtype=np.float64, subtract_largest=True):
    """What a user would write, sharing no code with the library's oracle."""

    def attention(tokens):
        X, total = np.asarray(tokens, dtype=dtype), dtype(0)
        for weights, values in zip(W.astype(dtype), v.astype(dtype)):
            logits = X @ weights @ X[-1]
            terms = np.exp(logits - logits.max() if subtract_largest else logits)
            total += terms @ X @ values / terms.sum()
        return total

    return attention


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("dim", "heads", "precision", "tolerance"),
    [(3, 2, "float64", 1e-11), (3, 8, "float64", 1e-11), (8, 6, "float64", 1e-11), (8, 4, "float32", 1e-4)],
)
def test_gaussian_models(dim, heads, precision, tolerance, seed):
    hidden = ea.Attention.gaussian(dim, heads, seed)
    result, error = assert_recovers(hidden, tolerance, precision, seed=seed, max_heads=16)
    assert result.error <= 100 * error
    assert result.queries <= 2500


def test_a_large_model_takes_about_one_query_a_parameter():
    result, error = assert_recovers(ea.Attention.gaussian(48, 3), 1e-8)
    assert result.queries <= 1.25 * 3 * 48 * 49
    assert result.error <= 100 * error


def test_the_counts_are_the_oracles_and_the_seed_fixes_the_queries():
    oracles = [ea.Attention.gaussian(3, 2).oracle("float64", record=True) for _ in range(3)]
    results = [ea.recover(oracle, 3, 2, seed=seed) for oracle, seed in zip(oracles, (1, 1, 2))]
    assert (results[0].queries, results[0].max_length) == (len(oracles[0].transcript), 3)
    assert results[0] == results[1]
    assert oracles[0].transcript[10] != oracles[2].transcript[10]


@pytest.mark.parametrize("dim", [4, 20])  # with the final least squares, and too large for it
@pytest.mark.parametrize(("scale", "faint"), [(1e-3, 1), (1e3, 1), (1, 1e-4)])
def test_scaled_and_faint_heads(dim, scale, faint):
    W, v = gaussian(dim, 3)
    v[0] *= faint
    result, error = assert_recovers(model(scale * W, v), 1e-7)
    assert result.error <= 100 * error


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
def test_a_users_numpy_function(dtype, tolerance):
    W, v = gaussian(5, 3)
    assert_recovers(model(W, v), tolerance, np.dtype(dtype).name, oracle=in_numpy(W, v, dtype))


def test_answers_of_other_types():
    W, v = gaussian(2, 2)
    hidden, function = model(W, v), in_numpy(W, v)
    assert_recovers(hidden, 1e-12, oracle=lambda X: np.array([function(X)]))
    assert_recovers(hidden, 1e-12, oracle=lambda X: Fraction(function(X)))


AWKWARD = {
    "empty": ea.Attention([], dim=3),
    "cancelling": ea.Attention([([[1, 2], [3, 4]], [1, 2]), ([[1, 2], [3, 4]], [-1, -2])]),
    "repeated": ea.Attention([([[1, 2], [3, 4]], [1, 2]), ([[1, 2], [3, 4]], [5, 0])]),
    "only W = 0": ea.Attention([([[0, 0], [0, 0]], [1, 2])]),
    "W = 0 among others": ea.Attention([([[0, 0], [0, 0]], [1, 2]), ([[1, 0], [2, -1]], [3, -1])]),
    "equal v": ea.Attention([([[1, 0], [2, -1]], [1, 2]), ([[0, 1], [-1, 1]], [1, 2])]),
    "v sums to zero": ea.Attention([([[1, 0], [2, -1]], [1, 2]), ([[0, 1], [-1, 1]], [-1, -2])]),
    "rank one": ea.Attention([([[1, 0], [0, 0]], [1, 2]), ([[0, 0], [0, 1]], [3, 1])]),
    "v along the columns of W": ea.Attention([([[1, 1], [2, 2]], [1, 2])]),
    "parallel W": ea.Attention([([[1, 0], [2, -1]], [1, 2]), ([[2, 0], [4, -2]], [3, -1])]),
    "opposite W": ea.Attention([([[1, 0], [2, -1]], [1, 2]), ([[-1, 0], [-2, 1]], [1, 2])]),
    "parallel W that leave no jump": ea.Attention(
        [([[1, 0], [2, -1]], [1, 2]), ([[2, 0], [4, -2]], [-1, -2])]
    ),
    "dimension 1": ea.Attention([([[2]], [3])]),
    "dimension 1, three heads": ea.Attention([([[2]], [3]), ([[-1]], [1]), ([[0]], [2])]),
    "dimension 1, empty": ea.Attention([], dim=1),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_models(name):
    assert_recovers(AWKWARD[name], 1e-11)


@settings(max_examples=30)
@given(st.data(), st.integers(1, 3), st.integers(0, 3), st.sampled_from(["float64", "float32"]))
def test_small_integers_give_the_model_or_an_error(data, dim, heads, precision):
    row = st.lists(st.integers(-2, 2), min_size=dim, max_size=dim)
    head = st.tuples(st.lists(row, min_size=dim, max_size=dim), row)
    hidden = ea.Attention(data.draw(st.lists(head, min_size=heads, max_size=heads)), dim=dim)
    try:
        assert_recovers(hidden, 1e-9 if precision == "float64" else 5e-2, precision, max_heads=3)
    except ea.RecoveryError:
        assert len(hidden.canonical().heads) > 1


@pytest.mark.parametrize(("dim", "scale"), [(1, 1), (4, 0), (4, 1), (4, 1e3), (20, 1)])
def test_biases(dim, scale):
    W, v = gaussian(dim, min(dim, 3))
    b = np.random.default_rng(1).standard_normal(v.shape)
    assert_recovers(model(scale * W, v, b, constant=3), 1e-8, biases=True)


def low_rank(dim=40, rank=3):
    normal = np.random.default_rng(0).standard_normal
    heads = [
        (ea.LowRank(normal((dim, rank)) / dim, normal((rank, dim))), normal(dim), normal(dim))
        for _ in range(2)
    ]
    return ea.Attention(heads, constant=1)


@pytest.mark.parametrize("rank", [3, 5])
def test_a_rank_saves_queries_and_keeps_w_factored(rank):
    result, _ = assert_recovers(low_rank(), 1e-9, rank=rank, biases=True)
    assert result.queries < 0.75 * 2 * 40 * 40
    assert all(len(head.factors[1]) == rank for head in result.model.heads)


def test_noise_is_drowned_by_long_tokens():
    hidden = ea.Attention.gaussian(4, 3)
    assert_recovers(hidden, 1e-10, oracle=hidden.oracle("float64").noisy("1e-3"))


def test_a_cap_on_tokens_is_kept():
    hidden = ea.Attention.gaussian(4, 2)
    oracle = hidden.oracle("float64", record=True)
    assert_recovers(hidden, 1e-11, oracle=oracle, max_token=200)
    assert max(np.abs(np.asarray(tokens, dtype=float)).max() for tokens, _ in oracle.transcript) <= 200


def test_a_softmax_that_overflows():
    W, v = gaussian(2, 2)
    assert_recovers(model(W, v), 1e-11, oracle=in_numpy(W, v, subtract_largest=False))
    with pytest.raises(ea.RecoveryError, match="subtract the largest logit"):
        ea.recover(in_numpy(*gaussian(12, 2), subtract_largest=False), 12, 2, precision="float64")


def failures():
    W, v = gaussian(10, 3)
    honest = in_numpy(W, v)

    def normalised(tokens):
        X = np.asarray(tokens, dtype=float)
        return honest(X / np.sqrt(1 + (X * X).sum(axis=1, keepdims=True)))

    def by_position(tokens):
        X = np.asarray(tokens, dtype=float)
        return honest(X) + 1e-6 * (X[:, 0] * (np.arange(len(X)) == 2)).sum()

    noise = np.random.default_rng(0)
    yield "raise max_heads", honest, {"max_heads": 2}
    yield "pass biases=True", lambda X: honest(X) + 1, {}
    yield "pass biases=True", model(W, v, v[::-1]).oracle("float64"), {}
    yield "parallel", in_numpy(np.array([W[0], 2 * W[0]]), v[:2]), {}
    yield "parallel", in_numpy(np.array([W[0], 2 * W[0]]), np.array([v[0], -v[0]])), {}
    yield "nearly equal", in_numpy(np.array([W[0], W[0] + 1e-7 * W[1]]), v[:2]), {}
    yield "nearly equal", in_numpy(np.array([W[0], W[0] + 1e-7 * W[1]]), np.array([v[0], -v[0]])), {}
    yield "fits in float32", lambda X: float(in_numpy(W, v, np.float32)(X)), {}
    yield "noise", lambda X: honest(X) + 1e-6 * noise.normal() * np.asarray(X, dtype=float).any(), {}
    yield "attention", normalised, {}
    yield "attention", by_position, {}
    yield "raise max_token", honest, {"max_token": 3}
    yield "not finite", lambda X: math.nan, {}
    yield "unusable", lambda X: None, {}
    yield "unusable", lambda X: np.zeros(2), {}


@pytest.mark.parametrize(("cause", "oracle", "options"), list(failures()))
def test_a_failure_names_its_cause(cause, oracle, options):
    with pytest.raises(ea.RecoveryError, match=cause):
        ea.recover(oracle, 10, precision="float64", **{"max_heads": 4} | options)


def test_a_rank_declared_too_low():
    with pytest.raises(ea.RecoveryError, match="rank above 2"):
        ea.recover(low_rank().oracle("float64"), 40, 2, rank=2, biases=True)


def test_a_faint_head_is_not_mistaken_for_one_with_w_zero():
    W, v = gaussian(8, 4, seed=4)
    v[0] *= 1e-5
    with pytest.raises(ea.RecoveryError, match="too small beside"):
        ea.recover(model(W, v).oracle("float32"), 8, 4, seed=4)


@pytest.mark.parametrize("seed", range(10))
def test_an_exact_head_count_survives_unlucky_directions(seed):
    weights = [[[0, -1], [1, 0]], [[1, 0], [1, 2]], [[1, 2], [-1, 2]]]
    hidden = model(weights, [[-1, 2]] * 3, [[0, 0], [0, 1], [0, -1]])
    assert_recovers(hidden, 1e-11, max_heads=3, biases=True, seed=seed)


@pytest.mark.parametrize("dim", [1, 2, 12])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_heads_that_cancel_only_up_to_rounding_give_the_empty_model(dim, dtype):
    W, v = np.ones((3, 1, 1)) * gaussian(dim, 1)[0], np.outer([1, 2, -3], np.arange(1.0, dim + 1))
    result = ea.recover(in_numpy(W, v, dtype), dim, max_heads=3, precision=np.dtype(dtype).name)
    assert result.model == ea.Attention([], dim=dim) and result.error < 1000 * np.finfo(dtype).eps


@pytest.mark.parametrize("roundings", [1, 30, 100, 300])
@pytest.mark.parametrize(("dim", "dtype"), [(10, np.float32), (10, np.float64), (36, np.float64)])
def test_a_faint_head_is_found_or_refused_unless_the_error_covers_it(dim, dtype, roundings):
    W, v = gaussian(dim, 2, seed=roundings)
    v[0] *= roundings * np.finfo(dtype).eps / 2
    try:
        result = ea.recover(in_numpy(W, v, dtype), dim, max_heads=4, precision=np.dtype(dtype).name)
    except ea.RecoveryError as refusal:
        assert "too small beside" in str(refusal) or "too faint" in str(refusal)
    else:
        assert len(result.model.heads) == 2 or np.abs(v[0]).max() <= 2 * result.error


def test_close_heads_do_not_get_an_error_estimate_that_is_far_too_small():
    """The answers show hardly anything of how the two heads share their values."""
    W = np.array([[-1.2577367209219155, 2.574023189963745], [0.48179797619192904, 0.6435466245355551]])
    W = np.array([W, W + 1e-12 * np.array([[-1.008, 0.277], [-0.351, 0.871]])])
    v = np.array([[-0.6093144861761308, 0.6146803888149932], [0.4904031176447712, -0.11826438854963027]])
    try:
        result = ea.recover(in_numpy(W, v), 2, max_heads=2, precision="float64", seed=34)
    except ea.RecoveryError as refusal:
        assert "nearly equal" in str(refusal) or "too close" in str(refusal)
    else:
        merged = len(result.model.heads) == 1
        assert merged or ea.parameter_distance(result.model, model(W, v)) <= 1000 * result.error


def test_standard_errors_see_a_direction_that_the_answers_barely_fix():
    W, v = gaussian(2, 2)
    W[1] = W[0] + 1e-7 * W[1]
    close = Estimate(W, None, v, np.zeros((2, 2)), 0)
    inputs = np.random.default_rng(0).standard_normal((200, 3, 2))
    fit = least_squares(close, inputs, close(inputs), np.full(200, 1e-16), biases=False)
    assert fit.value_spreads.max() > 1e-4  # about rounding over the square of the gap
