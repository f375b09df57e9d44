import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from flint import arb, arb_mat
from hypothesis import given, settings
from hypothesis import strategies as st

import exactattn as ea
from exactattn.discrimination import leverage_search, softmax_search
from exactattn.discrimination.softmax_bounds import PairSum
from exactattn.numbers import workprec


def instance(seed, n, d, step=1.0):
    generator = np.random.default_rng(seed)
    A = generator.uniform(-1, 1, (n, d))
    return A, A + step * generator.uniform(-1, 1, (n, d)), generator


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def leverage(A, squares):
    return (np.linalg.qr(A / np.sqrt(squares)[..., None])[0] ** 2).sum(axis=-1) / A.shape[1]


def hellinger(p, q):
    return ((np.sqrt(p) - np.sqrt(q)) ** 2).sum(axis=-1) / 2


def variance(p, values):
    return (p * (values - (p * values).sum(axis=-1, keepdims=True)) ** 2).sum(axis=-1)


def ball_points(generator, d, radius):
    points = generator.normal(size=(4000, d))
    lengths = np.minimum(1, generator.uniform(0, 2, (4000, 1)))
    return radius * lengths * points / np.linalg.norm(points, axis=1, keepdims=True)


def encloses(result, value):
    return result.converged and result.lower <= value <= result.upper <= result.lower * (1 + F(1, 10**6))


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 3), st.booleans(), st.sampled_from([1, 0.3, 0.1, 0.01]))
def test_a_softmax_box_bound_holds_throughout_the_box(seed, d, is_hellinger, width):
    C, D, generator = instance(seed, 4, d, 2.0)
    centre, half = generator.uniform(-1, 1, d) / math.sqrt(d), width * generator.uniform(0.3, 1, d)
    points = centre + half * np.clip(generator.uniform(-1.5, 1.5, (500, d)), -1, 1)
    points = np.vstack([centre, points[np.linalg.norm(points, axis=1) <= 1]])
    logits, shifts = points @ C.T, points @ D.T
    values = variance(softmax(logits), shifts)
    if is_hellinger:
        values = (1 - hellinger(softmax(logits - shifts / 2), softmax(logits + shifts / 2))) ** -2 - 1
    # A level just below the true maximum is the one that a wrong bound would wrongly certify.
    with workprec(128):
        objective = PairSum(arb_mat(C.tolist()), arb_mat(D.tolist()), is_hellinger)
        value, bound = objective.bound([*map(arb, centre)], [*map(arb, half)], arb(values.max() * 0.99999))
    assert float(value) == pytest.approx(values[0], rel=1e-6, abs=1e-14)
    assert float(bound) >= values.max() - 1e-14


@pytest.mark.parametrize(("seed", "d", "energy"), [(0, 1, 8), (1, 2, 1), (2, 2, 5), (3, 3, 1), (4, 4, 1)])
def test_softmax_search_against_random_queries(seed, d, energy):
    A, B, generator = instance(seed, 5, d, 0.5)
    a, b, points = ea.Softmax(A), ea.Softmax(B), ball_points(generator, d, energy)
    best = ea.best_query(a, b, energy=energy)
    assert encloses(best, ea.hellinger_squared(a(best.query, energy=energy), b(best.query)))
    assert hellinger(softmax(points @ A.T), softmax(points @ B.T)).max() <= best.upper
    if d < 4:
        nu = ea.local_variance(a, B, energy=energy)
        x = np.array(nu.query, dtype=float)
        assert nu.converged and variance(softmax(points @ A.T), points @ B.T).max() <= nu.upper
        assert variance(softmax(A @ x), B @ x) == pytest.approx(float(nu.lower), rel=1e-12)


@pytest.mark.parametrize(
    ("seed", "d", "most"), [(s, d, C) for s, d in enumerate([1, 2, 3]) for C in (3, 100)]
)
def test_leverage_search_against_random_queries(seed, d, most):
    A, B, generator = instance(seed, 5, d, 0.3)
    a, b = ea.Leverage(A), ea.Leverage(B)
    squares = most ** np.clip(generator.uniform(-0.7, 1.7, (3000, 5)), 0, 1)
    best = ea.best_query(a, b, bounds=(1, most))
    assert best.squares == tuple(s * s for s in best.query)
    assert encloses(best, ea.hellinger_squared(a(best.query, bounds=(1, most)), b(best.query)))
    assert hellinger(leverage(A, squares), leverage(B, squares)).max() <= best.upper * (1 + 1e-12)
    assert ea.best_query(a, b, bounds=(1, most), max_boxes=0).upper >= best.lower
    nu = ea.local_variance(a, B, bounds=(1, most))
    rates = hellinger(leverage(A - 1e-6 * B, squares), leverage(A + 1e-6 * B, squares)) / 2e-12
    assert nu.converged and rates.max() <= nu.upper * (1 + 1e-5)
    assert ea.local_variance(a, B, bounds=(1, most), max_boxes=0).upper >= nu.lower


@pytest.mark.parametrize("seed", range(3))
def test_branch_and_bound_needs_no_good_start(monkeypatch, seed):
    A, B, _ = instance(seed, 4, 2)
    problems = [(ea.Softmax, {"energy": 3}), (ea.Leverage, {"bounds": (1, 50)})]
    expected = [ea.best_query(kind(A), kind(B), **limit) for kind, limit in problems]
    for module in (softmax_search, leverage_search):
        monkeypatch.setattr(module, "best_climb", lambda _, __, starts: (-math.inf, starts[0] / 100))
    for (kind, limit), known in zip(problems, expected):
        found = ea.best_query(kind(A), kind(B), **limit)
        assert found.converged and found.lower <= known.upper and known.lower <= found.upper


@pytest.mark.parametrize("step", [F(1, 10**8), F(1, 10**400)])
def test_close_models_follow_the_local_variance(step):
    A, M = [[1, 0], [1, 2], [-1, 1]], [[0, 1], [1, 1], [2, -1]]
    B = [[a + step * m for a, m in zip(*rows)] for rows in zip(A, M)]
    for kind, limit, constant in ((ea.Softmax, {"energy": 1}, 8), (ea.Leverage, {"bounds": (2, 7)}, 2)):
        best, nu = ea.best_query(kind(A), kind(B), **limit), ea.local_variance(kind(A), M, **limit)
        assert best.converged and nu.converged
        assert float(constant * best.lower / step**2) == pytest.approx(float(nu.lower), rel=3e-6)


def test_suprema_known_by_hand():
    interior = ea.best_query(ea.Leverage([1, 1]), ea.Leverage([1, 2]), bounds=(1, 4))
    assert encloses(interior, 1 - 2 * ea.sqrt(2) / 3)
    assert encloses(ea.best_query(ea.Leverage([1, 0]), ea.Leverage([1, "3/8"]), bounds=(1, 4)), F(1, 5))
    assert encloses(ea.local_variance(ea.Leverage([1, 0]), [0, 1], bounds=(1, 4)), 4)
    assert encloses(ea.local_variance(ea.Softmax([[0, 0], [0, 0]]), [[3, 4], [0, 0]], energy=2), 25)
    mirrored = ea.best_query(ea.Softmax([1, 0]), ea.Softmax([0, 1]), energy=2)
    assert encloses(mirrored, 1 - 2 / (ea.exp(1) + ea.exp(-1)))


def test_scale_and_unused_directions_change_nothing():
    plain = ea.best_query(ea.Softmax([1, 0]), ea.Softmax([2, 0]), energy=10)
    huge = ea.best_query(ea.Softmax([10**9, 0]), ea.Softmax([2 * 10**9, 0]), energy=1)
    wide = ea.best_query(ea.Softmax([[1] * 25, [0] * 25]), ea.Softmax([[2] * 25, [0] * 25]), energy=2)
    for other in (huge, wide):
        assert other.converged and other.lower <= plain.upper and plain.lower <= other.upper


def test_indistinguishable_models_are_an_answer():
    a = ea.Leverage([[1, 0], [0, 1], [1, 1]])
    for result in (
        ea.best_query(ea.Softmax([1, 0]), ea.Softmax([3, 2]), energy=1),
        ea.best_query(ea.Softmax([1, 0]), ea.Softmax([5, 2]), energy=0),
        ea.best_query(a, ea.Leverage([[2, 1], [0, -1], [2, 2]]), bounds=(2, 3)),
        ea.local_variance(a, a.A, bounds=(2, 3)),
        ea.local_variance(ea.Leverage([[1, 0], [1, 0], [0, 1]]), [[0, 0], [0, 1], [0, 0]], bounds=(1, 4)),
    ):
        assert (result.lower, result.upper, result.converged, result.gap) == (0, 0, True, 0)
        assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize("bounds", [(2, 2), (2, 2 + F(1, 10**40)), ("3e-50", "7e-50"), (10**60, 10**70)])
def test_awkward_bounds_still_give_an_allowed_query(bounds):
    a, b = ea.Leverage([1, 1]), ea.Leverage([1, 2])
    best = ea.best_query(a, b, bounds=bounds)
    assert encloses(
        best, ea.hellinger_squared(a(squares=best.squares, bounds=bounds), b(squares=best.squares))
    )


def test_a_spent_budget_is_reported():
    A, B, _ = instance(3, 5, 3)
    a, b = ea.Softmax(A), ea.Softmax(B)
    short, full = ea.best_query(a, b, energy=1, max_boxes=20), ea.best_query(a, b, energy=1, gap=1e-12)
    assert not short.converged and short.boxes <= 21 and short.upper >= full.upper
    assert full.converged and full.gap <= 1e-12


def test_large_models_get_a_good_query_and_the_papers_bound():
    A, B, generator = instance(0, 120, 12, 0.001)
    best = ea.best_query(ea.Softmax(A), ea.Softmax(B), energy=1)
    points = ball_points(generator, 12, 1)
    assert hellinger(softmax(points @ A.T), softmax(points @ B.T)).max() < best.lower < best.upper
    assert best.upper <= np.linalg.norm(B - A, axis=1).max() ** 2 / 8 and not best.converged
    best = ea.best_query(ea.Leverage(A), ea.Leverage(B), bounds=(1, 4))
    squares = 4.0 ** generator.integers(0, 2, (300, 120))
    assert hellinger(leverage(A, squares), leverage(B, squares)).max() < best.lower < best.upper
    moved = sum(np.linalg.norm(np.outer(y, y) - np.outer(x, x), 2) for x, y in zip(A, B))
    assert best.upper <= 4 * moved / np.linalg.eigvalsh(A.T @ A)[0] / 12


S, L = ea.Softmax([1, 0]), ea.Leverage([1, 2])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ea.best_query(S, ea.Softmax([1, 0, 0]), energy=1), "2×1.*3×1"),
        (lambda: ea.best_query(S, L, energy=1), "queries differ"),
        (lambda: ea.best_query([[1], [0]], S, energy=1), "must be a Softmax"),
        (lambda: ea.best_query(S, S), "energy.*none was given"),
        (lambda: ea.best_query(L, L, energy=1), "not by energy"),
        (lambda: ea.best_query(S, S, bounds=(1, 2)), "not by bounds"),
        (lambda: ea.best_query(L, L, bounds=(4, 1)), "c ≤ C"),
        (lambda: ea.best_query(L, L, bounds=(1, 2, 3)), "pair"),
        (lambda: ea.best_query(S, S, energy=-1), "negative"),
        (lambda: ea.best_query(S, S, energy=1, gap=0), "positive"),
        (lambda: ea.best_query(S, S, energy=1, gap="1e-13"), "limit"),
        (lambda: ea.best_query(S, ea.Softmax([2, 0]), energy="1e400"), "limit"),
        (lambda: ea.best_query(L, ea.Leverage([1, 1]), bounds=(1, "1e400")), "limit"),
        (lambda: ea.local_variance(S, [[1, 2], [3, 4]], energy=1), "M is 2×2"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ea.InputError, match=cause):
        call()


def test_vectors_and_matrices_are_arrays():
    a, b = ea.Softmax([1, 0]), ea.Softmax([2, 0])
    best = ea.best_query(ea.Leverage([1, 2]), ea.Leverage([1, 3]), bounds=(1, 4))
    decision = ea.run_test(["2/3", "1/3"], ["1/3", "2/3"], lambda: 0, samples=3, seed=0)
    queries = [ea.best_query(a, other, energy=1).query for other in (a, b)]
    for vector in a.A, a([1]), *queries, best.query, best.squares, decision.counts:
        assert isinstance(vector, ea.Array)
