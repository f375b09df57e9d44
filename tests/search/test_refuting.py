import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from search.false_lemmas import FALSE

import exactattn as ea
from proofs_check import Claim, ClaimError, assume, check, spaces
from proofs_check.search.instances import status_of
from proofs_check.search.points.layouts import Layout
from proofs_check.search.points.terrain import Terrain
from proofs_check.search.refuting import Problem, find_examples, find_witness, sample_points
from proofs_check.stating.running import Status
from proofs_check.tracing.tracer import trace

REAL, POSITIVE, VECTOR = spaces.symbol(), spaces.symbol(positive=True), spaces.vectors("n")
PAIR, TRIPLE = spaces.vectors(2, REAL), spaces.vectors(3, REAL)
NEEDLE, TINY = Fraction(104729, 1299709), Fraction(1, 10**20)


def problem_of(claim, seed=0, deadline=math.inf):
    return Problem(trace(claim).statement, {}, seed, deadline)


def witness_of(claim, seed=0):
    """Both passes with no proof between them."""
    problem = problem_of(claim, seed)

    def confirms(values):
        return status_of(problem.statement, values) is not Status.TRUE

    return find_witness(problem, confirms, thorough=False) or find_witness(problem, confirms, thorough=True)


def given(hypothesis, conclusion):
    assume(hypothesis)
    return conclusion


@pytest.mark.parametrize("name", FALSE)
def test_a_false_lemma_is_refuted_at_its_least_length_by_short_numbers(name):
    claim, length = FALSE[name]
    values = witness_of(claim)
    assert values.pop("n") == length
    assert not claim(*(ea.array(x) if isinstance(x, list) else x for x in values.values()))
    entries = [Fraction(x) for value in values.values() for x in np.array(value, object).flat]
    assert max(x.denominator for x in entries) <= 10**6


@pytest.mark.parametrize(
    ("function", "space", "expected"),
    [
        (lambda x: 1299709 * x != 104729, REAL, NEEDLE),
        (lambda x: x * x - 2 * NEEDLE * x + NEEDLE**2 > 0, REAL, NEEDLE),
        (lambda x: ea.exp(x - NEEDLE) > 1 + x - NEEDLE, spaces.interval(-1, 1), NEEDLE),
        (lambda x: (x[0] + x[1] - 40) ** 2 + abs(7 * x[0] - 11 * x[1] - 1) > 0, PAIR, ("49/2", "31/2")),
        (lambda x: given(x.sum() == 1, x[0] != NEEDLE), PAIR, (NEEDLE, 1 - NEEDLE)),
        (lambda x: 71 * x[0] != 3, spaces.simplex(2), ("3/71", "68/71")),
        (lambda x: ea.entropy(ea.softmax(x)) < ea.log(3), TRIPLE, (0, 0, 0)),
        (lambda x: x + Fraction(1, 10**30) <= x, REAL, 0),
        (lambda x: x * x <= 1 + 2 * TINY, spaces.interval(1, 1 + TINY), 1 + TINY),
    ],
)
def test_a_failure_at_one_point_or_at_a_tie_is_found(function, space, expected):
    found = witness_of(Claim(function, {"x": space}))["x"]
    assert found == (list(map(Fraction, expected)) if isinstance(expected, tuple) else expected)


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (lambda x: ea.log(x) < 60, 1.14e26, 1e27),
        (lambda x: ea.log(x) > -50, 1e-23, 1.93e-22),
        (lambda x: ea.exp(x / 10**9) < 10**50 + x * x, 1.15e11, 1e12),
    ],
)
def test_a_far_failure_is_found_and_brought_near(function, low, high):
    assert low <= witness_of(Claim(function, {"x": POSITIVE}))["x"] <= high


def test_a_witness_lies_on_the_circle_that_a_hypothesis_names():
    x, y = witness_of(Claim(lambda x: given(x @ x == 13, x[0] * x[1] <= 6.49), {"x": PAIR}))["x"]
    assert x * x + y * y == 13
    assert x * y > Fraction("6.49")


def test_each_length_is_shortened_by_itself():
    claim = Claim(
        lambda x, y: x.size < 4 or y.sum() ** 2 <= 2 * (y @ y), {"x": VECTOR, "y": spaces.vectors("m")}
    )
    values = witness_of(claim)
    assert (values["n"], values["m"]) == (4, 3)


def test_a_divisor_that_can_vanish_is_an_error():
    with pytest.raises(ClaimError, match=r"x = Fraction\(13, 47\)"):
        check(Claim(lambda x: 1 / (47 * x - 13) != 0, {"x": REAL}))


@pytest.mark.parametrize(
    "function",
    [
        lambda z: ea.softmax(z) > 0,
        lambda z: ea.softmax(z + 1) == ea.softmax(z),
        lambda z: z.sum() ** 2 <= z.size * (z @ z),
        lambda z: ea.exp(z) * ea.exp(-z) <= 1,
    ],
)
def test_rounding_and_overflow_make_no_suspect_of_a_true_claim(function):
    assert find_witness(problem_of(Claim(function, {"z": VECTOR})), lambda _: True, thorough=False) is None


def test_only_what_is_confirmed_comes_back():
    problem = problem_of(Claim(lambda x: x < 0, {"x": REAL}))
    assert find_witness(problem, lambda _: False, thorough=False) is None


def test_the_seed_fixes_the_witness():
    claim, _ = FALSE["pinsker_above_two"]
    assert witness_of(claim, seed=-7) == witness_of(claim, seed=-7)


def test_nothing_is_tried_after_the_deadline():
    problem = problem_of(Claim(lambda x: x < 0, {"x": REAL}), deadline=-math.inf)
    assert find_witness(problem, lambda _: True, thorough=True) is None


@pytest.mark.parametrize(
    ("hypothesis", "space"),
    [
        (lambda x: x @ x == 1, spaces.vectors(2, POSITIVE)),
        (lambda x: (x.sum() == NEEDLE) & (x[0] - 2 * x[1] + 5 * x[2] == 3), TRIPLE),
        (lambda x: (abs(x[0] ** 2 - 12.345) < 1e-4) & (abs(x[1] - x[0] ** 3) < 1e-3), PAIR),
        (lambda x: (x.size >= 12) & (x.sum() == 7), VECTOR),
        (lambda x: (ea.entropy(x) > 2) & (x.max() > 0.3), spaces.simplex("n")),
    ],
)
def test_an_example_meets_thin_hypotheses(hypothesis, space):
    claim = Claim(lambda x: given(hypothesis(x), x[0] ** 2 >= 0), {"x": space})
    assert claim(ea.array(next(find_examples(problem_of(claim)))["x"]))


def test_hypotheses_that_nothing_meets_have_no_example():
    assert not list(find_examples(problem_of(Claim(lambda x: given(x * x == 2, x > 0), {"x": REAL}))))


@pytest.mark.parametrize(
    "function",
    [
        lambda X, p, k: p @ X[:, 0] <= ea.logsumexp(X[:, 1]) - X[k, 0],
        lambda X, p, k: (ea.softmax(X @ X.T) @ X).min() < ea.entropy(p) - 0.5,
        lambda X, p, k: (X[:, 0] * (np.arange(p.size) != k) >= -p).all() | (X[:, 1] > 1).any(),
        lambda X, p, k: ea.Attention([([[1, -2], [3, 0]], [p[0], -1]), (X.T @ X, [1, 2])])(X) > p[k],
        lambda X, p, k: ea.det(X.T @ X) + ea.gelu(X).sum() > 2 ** X[0, 0] + ea.sqrt(p[k]),
        lambda X, p, k: np.where(X[:, 0] > p, abs(X[:, 1]) ** 3, X[:, 0] / (1 + p)).sum() >= X[-1, 1],
    ],
)
def test_a_clear_estimate_agrees_with_exact_arithmetic(function):
    domains = {"X": spaces.matrices("n", 2), "p": spaces.simplex("n"), "k": spaces.index("n")}
    problem = problem_of(Claim(function, domains))
    terrain, leans = Terrain(problem.statement, math.inf), set()
    for values in itertools.islice(sample_points(problem), 30):
        layout = Layout(problem.statement.variables, {"n": values["n"]})
        (lean,) = terrain.survey(layout, layout.batch([layout.point(values)])).holds
        if abs(lean) == 2:
            leans.add(lean)
            assert status_of(problem.statement, values) is (Status.TRUE if lean > 0 else Status.FALSE)
    assert leans == {2, -2}
