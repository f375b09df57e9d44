import itertools
import math
import operator
import random
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import exactattn as ea
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.nodes import entry, name, node, number
from exactattn.expressions.symbols import Symbol, call
from exactattn.numbers import FUNCTIONS, rational
from proofs_check.search.grids import Coordinate, Sieve, intervals, ordering
from proofs_check.search.grids.intervals import Intervals
from proofs_check.stating.enumeration import ranks_from

COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
PI = Symbol(node("pi"))
RANK = Coordinate(0, int)
MEMBERS = [
    [0, 1, -1, 2, -2],
    [1, 2, 3],
    [Fraction(0), Fraction(1, 2), Fraction(1, 3), Fraction(-2, 3)],
    [0, 40, -800, 2**53 + 1, -(2**62)],
    [Fraction(1, 10**30), 1, 10**30, 1 + Fraction(1, 2**60)],
    [7],
]


def listed(place, members):
    return Coordinate(place, members.__getitem__)


def softmax(z):
    return [Symbol(entry(call("softmax", z).node, number(k))) for k in range(len(z))]


def vector(letter, n):
    return [Symbol(entry(name(letter), number(k))) for k in range(n)]


def sifted(sieve, sizes, start=0, length=None):
    """For each stretch, the ranks that it passed over, its count of discarded ones, and what follows."""
    order = itertools.islice(ranks_from(sizes, start), length)
    for settled, discarded, ranks, _ in sieve.stretches(start, length):
        passed = list(itertools.islice(order, settled))
        assert len(passed) == settled and (ranks is None or ranks == next(order))
        yield passed, discarded, ranks
    assert next(order, None) is None


@pytest.mark.parametrize("seed", range(40))
def test_blocks_follow_the_order_of_enumeration(seed, monkeypatch):
    draws = random.Random(seed)
    monkeypatch.setattr(ordering, "_LARGEST_TAIL", draws.choice([1, 6, 30, 10**4]))
    sizes = tuple(draws.choice([1, 2, 3, 7, 40, 10**30]) for _ in range(draws.randint(0, 5)))
    start = draws.randrange(min(math.prod(sizes), 3000))
    blocks = ordering.blocks_from(sizes, start, draws.choice([1, 5, 64]))
    found = itertools.islice((tuple(ranks) for block in blocks for ranks in block.T.tolist()), 500)
    assert list(found) == list(itertools.islice(ranks_from(sizes, start), 500))


def random_number(draws, pool, depth):
    if not depth or draws.random() < 0.15:
        return draws.choice(pool)
    a, b = (random_number(draws, pool, depth - 1) for _ in range(2))
    small = draws.choice(pool[:3]) % 5
    made = draws.choice(
        [
            *[lambda: a + b, lambda: a - b, lambda: a * b] * 2,
            *[lambda: a / b, lambda: -a, lambda: abs(a), lambda: a // b, lambda: a % 3, lambda: a * PI],
            lambda: a ** draws.choice([0, 2, 3, -1, Fraction(1, 2), Fraction(2, 3)]),
            lambda: draws.choice([2, -1, a]) ** small,
            lambda: call(draws.choice(["max", "min", "logsumexp"]), [small, b / (1 + b * b)]),
            lambda: call(draws.choice(["max", "min"]), [a, b]),
            lambda: draws.choice(softmax([draws.choice(pool[:3]) for _ in range(3)])),
            lambda: FUNCTIONS[draws.choice(sorted(FUNCTIONS))](draws.choice([small, a / (1 + abs(a))])),
            lambda: call("if", random_condition(draws, pool, depth - 1), a, b),
            lambda: ea.log(
                draws.choice(softmax(pool[:3])) * draws.choice([2, ea.exp(small), a]) / (1 + b * b)
            ),
            lambda: call("entry", [a, b, 1, 0], small // 1),
        ]
    )()
    pool.append(made)
    return made


def random_condition(draws, pool, depth):
    if depth and draws.random() < 0.3:
        first, second = (random_condition(draws, pool, depth - 1) for _ in range(2))
        return draws.choice([first & second, first | second, ~(first & second), first == second])
    a, b = (random_number(draws, pool, depth) for _ in range(2))
    if draws.random() < 0.2:  # a tie only where the arguments are equal
        function = FUNCTIONS[draws.choice(["log", "sqrt", "sin", "erf"])]
        a, b = (function(draws.choice(pool[:3]) / 3 + a) * b for _ in range(2))
    elif draws.random() < 0.4:  # a tie that is not evident from the form
        a, b = (a + b) * (a - b), a * a - b**2
    return draws.choice(COMPARISONS)(a, b)


def exact_status(hypothesis, conclusion, values):
    for digits in (30, 400):
        try:
            with ea.working_digits(digits):
                return evaluate(conclusion, values) if evaluate(hypothesis, values) else "discarded"
        except (ea.Undecided, ea.LimitError):
            continue
        except ea.InputError:
            return "error"
    return "open"


@pytest.mark.parametrize("seed", range(150))
def test_what_is_passed_over_is_what_exact_arithmetic_finds(seed):
    draws = random.Random(seed)
    members = [draws.choice(MEMBERS[:3] if seed % 3 else MEMBERS) for _ in range(3)]
    pool = [*vector("z", 3), Symbol(number(0)), Symbol(number(Fraction(1, 10)))]
    hypothesis, conclusion = (random_condition(draws, pool, depth).node for depth in (1, 2))
    sizes = tuple(map(len, members))
    sieve = Sieve([hypothesis], conclusion, {"z": list(map(listed, range(3), members))}, sizes)
    for passed, discarded, _ in sifted(sieve, sizes):
        points = [{"z": [values[rank] for values, rank in zip(members, ranks)]} for ranks in passed]
        statuses = [exact_status(hypothesis, conclusion, point) for point in points]
        assert set(statuses) <= {True, "discarded", "open"}
        assert 0 <= discarded - statuses.count("discarded") <= statuses.count("open")


def left_over(conclusion, members, hypotheses=(), n=3):
    values = {letter: [listed(n * k + j, members) for j in range(n)] for k, letter in enumerate("xy")}
    sieve = Sieve([h.node for h in hypotheses], conclusion.node, values, [len(members)] * (2 * n))
    return [ranks for _, _, ranks, _ in sieve.stretches() if ranks is not None]


x, y = vector("x", 3), vector("y", 3)
p, q = softmax(x), softmax(y)
mean = sum(a * b for a, b in zip(p, y))
spread = call("max", y) - call("min", y)
TRUE_WITH_TIES = {
    "lipschitz": 4 * sum((a - b) ** 2 for a, b in zip(p, q)) <= sum((a - b) ** 2 for a, b in zip(x, y)),
    "under a root": ea.sqrt(sum((a - b) ** 2 for a, b in zip(p, q))) <= sum(abs(a - b) for a, b in zip(x, y)),
    "variance": sum(a * b**2 for a, b in zip(p, y)) - mean**2 <= spread**2 / 4,
    "order": (x[0] >= x[1]) == (p[0] >= p[1]),
    "identity": FUNCTIONS["tanh"](x[0] - x[1]) == softmax([2 * x[0], 2 * x[1]])[0] * 2 - 1,
    "rational": (x[0] + y[0]) / (1 + y[1] ** 2) - x[0] / (1 + y[1] ** 2) == y[0] / (y[1] ** 2 + 1),
    "divergence": sum(FUNCTIONS["xlogx"](a) - a * ea.log(b) for a, b in zip(p, q)) >= 0,
    "log of a ratio": sum(a * ea.log(a / b) for a, b in zip(p, q)) >= 0,
    "log of a weight": ea.log(p[0]) == x[0] - call("logsumexp", x),
    "entropy": -sum(map(FUNCTIONS["xlogx"], p)) == call("logsumexp", x) - sum(a * b for a, b in zip(p, x)),
    "one normaliser in two orders": p[0] * q[0] * mean
    == softmax(x[::-1])[2] * softmax(y[::-1])[2] * sum(a * b for a, b in zip(softmax(x[::-1]), y[::-1])),
    "any function": abs(FUNCTIONS["gelu"](mean) - FUNCTIONS["gelu"](y[0])) <= PI * spread,
    "guarded": call("if", x[0] == 0, y[0], y[0] * (1 / x[0]) * x[0]) == y[0],
}


@pytest.mark.parametrize("members", [MEMBERS[0][:4], MEMBERS[2]])
@pytest.mark.parametrize("claim", TRUE_WITH_TIES)
def test_ties_are_settled_in_the_arrays(claim, members):
    assert left_over(TRUE_WITH_TIES[claim], members) == []


def test_a_strict_bound_fails_at_its_ties_and_nowhere_else():
    strict = sum(a * b**2 for a, b in zip(p, y)) - mean**2 < spread**2 / 4
    assert left_over(strict, [0, 1, -1]) == [r for r in ranks_from((3,) * 6, 0) if len(set(r[3:])) == 1]


def test_a_logarithm_is_not_split_over_negative_factors():
    assert left_over(ea.log((x[0] - 3) * (y[0] - 3)) > 1, [0, 1]) == []


def test_an_error_is_never_hidden():
    at_zero = [r for r in ranks_from((2,) * 6, 0) if not r[0]]
    bad = 1 / x[0]
    for hiding in (
        bad**0 == 1,
        bad == bad,
        (bad > 0) | (x[0] == 0),
        call("max", [bad, 1]) >= 1,
        x[0] * bad >= 0,
    ):
        assert left_over(hiding, [0, 1]) == at_zero
    assert left_over(call("entry", [1, 1, bad], y[0]) == 1, [0, 1]) == at_zero
    assert left_over(ea.log(ea.exp(bad) * ea.exp(y[0])) >= 0, [0, 1]) == at_zero
    assert left_over(ea.log(x[0] * ea.exp(y[0])) >= 0, [0, 1]) == at_zero
    assert left_over(x[0] >= 0, [0, 1], [ea.log(x[0]) > 5, x[0] > 5]) == at_zero
    assert left_over(bad > 0, [0, 1], [x[0] != 0]) == []


def test_a_part_of_a_long_axis_and_a_matrix_with_a_varying_row():
    n, row = Symbol(name("n")), Symbol(name("n")) % 2
    holds = Symbol(entry(entry(name("A"), row.node), number(0))) != 1000
    sieve = Sieve(
        [(n % 3 != 0).node],
        holds.node,
        {"n": RANK, "A": [[RANK], [5]]},
        [10**40],
    )
    stretches = list(sifted(sieve, (10**40,), 900, 20_000))
    assert [ranks for _, _, ranks in stretches if ranks] == [(1000,)]
    assert sum(discarded for _, discarded, _ in stretches) == len(range(900, 20_900, 3))


@pytest.mark.parametrize("function", ["exp", "log", "sqrt", "gelu"])
def test_functions_are_enclosed_closely_over_the_whole_range(function):
    draws = np.random.default_rng(0)
    points = np.concatenate([draws.uniform(-760, 760, 600), 1 + draws.normal(size=100) * 1e-9, [1.0, 5e-324]])
    if function in ("log", "sqrt"):
        points = np.concatenate([abs(points), 2.0 ** draws.uniform(-1070, 1023, 600)])
    with np.errstate(all="ignore"):
        image = intervals.apply(function, Intervals(points, points))
    with mpmath.workdps(60):
        reference = {"gelu": lambda t: t * mpmath.ncdf(t)}.get(function) or getattr(mpmath, function)
        for point, low, high in zip(points.tolist(), image.low.tolist(), image.high.tolist()):
            value = reference(mpmath.mpf(point))
            assert low <= value <= high
            assert high - low <= abs(value) * 1e-11 + 1e-140 or (function == "exp" and point > 700)


@pytest.mark.parametrize("function", ["sin", "cos", "erf", "gelu"])
def test_rough_enclosures_hold_the_close_ones(function):
    low = np.random.default_rng(2).normal(size=300) * 3
    with np.errstate(all="ignore"):
        rough = intervals.apply(function, Intervals(low, low + 1e-5), roughly=True)
        wide = intervals.apply(function, Intervals(low, low + 1), roughly=True)
    assert (rough.high - rough.low < 1e-3).all() and np.isnan([wide.low, wide.high]).all()
    for point in (low, low + 1e-5):
        close = intervals.apply(function, Intervals(point, point))
        assert (rough.low <= close.low + 1e-14).all() and (close.high - 1e-14 <= rough.high).all()


@pytest.mark.parametrize("operation", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_rounds_outward_even_where_it_overflows(operation):
    draws = np.random.default_rng(1)
    scales = 2.0 ** draws.choice([0, 1, -30, 540, -540, 1021, -1070], size=(2, 2, 2000))
    (a, b), (c, d) = np.sort(draws.uniform(-2, 4, size=(2, 2, 2000)) * scales, axis=1)
    exact = getattr(
        operator, {"subtract": "sub", "multiply": "mul", "divide": "truediv"}.get(operation, "add")
    )
    with np.errstate(all="ignore"):
        result = getattr(intervals, operation)(Intervals(a, b), Intervals(c, d))
    assert np.isfinite(result.low).mean() > 0.3
    for k in np.flatnonzero(result.low <= result.high):
        for first, second in itertools.product((a[k], b[k]), (c[k], d[k])):
            assert float(result.low[k]) <= exact(rational(first), rational(second)) <= float(result.high[k])


def test_memory_does_not_grow_with_the_grid():
    def peak(size):
        tracemalloc.start()
        sieve = Sieve([], node("<", name("a"), number(10**9)), {"a": RANK}, [size] * 3)
        assert sum(stretch.settled for stretch in sieve.stretches()) == size**3
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(160) < 1.5 * peak(80)
