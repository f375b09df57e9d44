import itertools
import json
import pickle
import random
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import flint
import hypothesis
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactattn as ea
from proofs_check import Claim, ClaimError, assume, check, claim, find, have, spaces
from proofs_check.certificates import verify
from proofs_check.stating.enumeration import ranks_from
from proofs_check.stating.snippets import snippet


def members(space):
    seen = []  # Asking for the type keeps the claim from being traced.
    result = check(Claim(lambda x: seen.append(x) is None or type(x), {"x": space}))
    assert result.verdict == "exhausted"
    return seen[: result.instances]


@given(st.lists(st.integers(1, 5), max_size=4).map(tuple), st.integers(0))
def test_enumeration_is_by_size_from_any_position(sizes, start):
    expected = sorted(itertools.product(*map(range, sizes)), key=lambda r: (sum(r), [-x for x in r]))
    start %= len(expected)
    assert list(ranks_from(sizes, start)) == expected[start:]


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (spaces.integers(-1, 3), [0, 1, -1, 2, 3]),
        (spaces.integers(-3, 1), [0, 1, -1, -2, -3]),
        (spaces.integers(-4, -2), [-2, -3, -4]),
        (spaces.integers("2", 3.0), [2, 3]),
        (
            spaces.rationals("-1/2", 1, 3),
            [Fraction(x) for x in ["0", "1", "1/2", "-1/2", "1/3", "2/3", "-1/3"]],
        ),
        (spaces.choice(["b", None]), ["b", None]),
        (spaces.permutations(3), list(itertools.permutations(range(3)))),
        (
            spaces.vectors(range(3), spaces.choice(["a", "b"])),
            [(), *map(tuple, ["a", "b", "aa", "ba", "ab", "bb"])],
        ),
        (spaces.matrices(1, 2, spaces.integers(0, 1)), [((0, 0),), ((1, 0),), ((0, 1),), ((1, 1),)]),
        (spaces.tokens(1, range(1, 3), spaces.choice([5])), [((5,),), ((5,), (5,))]),
        (spaces.attention(1, 1, spaces.choice([3]), base=2), [ea.Attention([([[3]], [3])], base=2)]),
    ],
    ids=str,
)
def test_members_come_once_each_and_smallest_first(space, expected):
    found = members(space)
    assert found == expected


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: spaces.integers(2, 1), "lies above"),
        (lambda: spaces.integers(0, "1/2"), "must be integers"),
        (lambda: spaces.rationals("1/5", "1/4", 2), "no members"),
        (lambda: spaces.rationals(0, 1, 0), "max_denominator"),
        (lambda: spaces.interval(0, float("nan")), "finite"),
        (lambda: spaces.interval(0, 2**0.5), "no simple fraction"),
        (lambda: spaces.vectors("n", spaces.integers(0, 1)), "real entries"),
        (lambda: reduce(lambda inner, _: spaces.sampled(inner), range(1500), spaces.symbol()), "depth"),
        (lambda: reduce(lambda inner, _: spaces.matrices(1, 1, inner), range(1500), None), "depth"),
        (lambda: spaces.simplex("n + 1"), "a name such as"),
        (lambda: check(claim()(lambda: True), seconds=0), "seconds"),
        (lambda: spaces.choice([]), "at least one"),
        (lambda: spaces.choice({1, 2}), "sequence"),
        (lambda: spaces.vectors(-1), "at least 0"),
        (lambda: spaces.vectors(2, [0, 1]), "spaces.choice"),
        (lambda: spaces.vectors(2, spaces.symbol), "call it"),
        (lambda: spaces.vectors(range(1, 3), spaces.symbol()), "one length"),
        (lambda: spaces.matrices(4000, 4000), "limit"),
        (lambda: spaces.attention(1000, 8), "limit"),
        (lambda: spaces.tokens(1, 0), "length"),
        (lambda: claim(lambda: True), "name the argument"),
        (lambda: claim(y=spaces.symbol())(lambda x: True), "do not fit"),
        (lambda: check(lambda: True), "not a claim"),
        (lambda: check(claim()(lambda: True), budget=0), "budget"),
        (lambda: check(claim()(lambda: True), seed=0.5), "seed"),
        (lambda: check(claim(x=spaces.symbol())(lambda x: True), jobs=0), "jobs"),
        (lambda: check(claim(x=st.integers(2, 1))(lambda x: True)), "strategy"),
        (lambda: claim()(lambda: True).as_test("true"), "one of proved"),
        (lambda: bool(check(claim()(lambda: False))), "no truth value"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ea.InputError, match=message):
        make()


@claim(n=spaces.integers(0, 9))
def odd_squares(n):
    """Odd squares are 1 modulo 8."""
    assume(n % 2 == 1)
    return n * n % 8 == 1


test_one_line = odd_squares.as_test("exhausted")


def test_result_gives_scope_and_counts():
    result = check(odd_squares)
    assert str(result) == "odd_squares: exhausted (10 tried, 5 discarded)\n  scope: n in integers(0, 9)"
    assert json.loads(json.dumps(result.to_dict()))["statement"] == "Odd squares are 1 modulo 8."
    assert pickle.loads(pickle.dumps(result)) == result


def test_as_test_fails_with_the_witness():
    with pytest.raises(AssertionError, match="n = 3"):
        claim(n=spaces.integers(0, 9))(lambda n: n < 3).as_test()()
    with pytest.raises(AssertionError, match="excluded every instance"):
        odd_squares.over(n=spaces.choice([2])).as_test()()
    with pytest.raises(AssertionError, match="expected proved"):
        odd_squares.as_test("proved")()


ANY_SPACE = pytest.mark.parametrize(
    "space", [spaces.integers(0, 5), spaces.integers(0), spaces.symbol()], ids=str
)


@ANY_SPACE
@pytest.mark.parametrize(
    "value", [None, 0, 1, "False", [], Fraction(0), np.array([True]), sympy.true], ids=repr
)
def test_only_truth_values_count(value, space):
    with pytest.raises(ClaimError, match="neither True nor False"):
        check(Claim(lambda x: value, {"x": space}))
    with pytest.raises(ClaimError, match="assume was given"):
        check(Claim(lambda x: assume(value), {"x": space}))


@ANY_SPACE
@pytest.mark.parametrize("kind", [AssertionError, KeyError, SystemExit])
def test_raising_is_an_error_on_the_smallest_instance(kind, space):
    def raises(x):
        if x >= 3:
            raise kind("boom")
        return True

    with pytest.raises(ClaimError, match=kind.__name__) as caught:
        check(Claim(raises, {"x": space}))
    assert isinstance(caught.value.__cause__, kind)
    assert caught.value.snippet.endswith(("x = 3", "x = Fraction(3)"))


def test_sampling_shrinks_and_leaves_global_state_alone():
    state = random.getstate()
    sums = Claim(lambda xs: np.bool_(sum(xs) < 100), {"xs": st.lists(st.integers(0, 200))})
    assert check(sums).witness == {"xs": [100]}
    assert random.getstate() == state


def test_samples_follow_the_seed():
    def drawn(seed):
        seen = []
        result = check(
            Claim(lambda x: seen.append(x) is None, {"x": spaces.rationals(0, 1)}), seed=seed, budget=30
        )
        assert (result.verdict, result.instances) == ("sampled", len(seen))
        assert all(0 <= x <= 1 for x in seen)
        return seen

    assert drawn(1) == drawn(1) != drawn(2)


def test_hypothesis_s_own_assume_discards():
    result = check(Claim(lambda x: hypothesis.assume(x > 0) and x > 0, {"x": spaces.integers()}), budget=50)
    assert result.verdict == "sampled" and 0 < result.discarded < result.instances


def test_a_space_too_large_is_still_searched_at_random():
    product = Claim(lambda x: 0 in x, {"x": spaces.vectors(12, spaces.integers(-9, 9))})
    assert check(product, budget=500).witness == {"x": (1,) * 12}
    assert check(product.over(x=spaces.sampled(spaces.vectors(2, spaces.choice([0]))))).verdict == "sampled"


def test_precision_rises_up_to_the_cap():
    close = claim()(lambda: ea.Ball(1).exp() + ea.exp(-700) > ea.exp(1))  # e^-700 is about 10^-304
    assert check(close).verdict == "exhausted"
    assert "100 digits" in check(close, max_digits=100).reason


@dataclass
class Pair:
    left: object
    right: object


@pytest.mark.parametrize(
    "value",
    [
        (Fraction(-1, 3), 2, (None,), [True, "a'b"], {"k": {1}}, ()),
        Fraction(10**5000, 3),
        float("inf"),
        ea.Attention([([["1/2"]], [1], [2])], base=2, constant=3),
        ea.softmax([1, "1/2", 0])[0],
        Fraction,
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_snippet_rebuilds_the_witness(value):
    names = {}
    exec(check(Claim(lambda x: False, {"x": spaces.choice([value])})).snippet, names)
    assert names["x"] == value


def test_snippets_cover_arrays_and_dataclasses():
    names = {}
    exec(
        snippet({"x": Pair(np.array([[1.5]], dtype="float32"), Fraction(1, 2))}),
        names | {"Pair": Pair},
        names,
    )
    assert (names["x"].left.dtype, names["x"].left.tolist(), names["x"].right) == ("float32", [[1.5]], 0.5)


def test_find():
    halves = claim(x=spaces.symbol())(lambda x: ea.softmax([3 * x, 2])[0] == Fraction(1, 2))
    assert find(halves).witness == {"x": Fraction(2, 3)}
    assert find(halves.over(x=spaces.integers(-5, 5))).impossible
    assert find(claim(x=spaces.symbol())(lambda x: ea.exp(x) <= 0)).impossible
    unsure = find(halves.over(x=spaces.integers()), budget=20)
    assert not unsure and not unsure.impossible and "no example found" in str(unsure)


def test_a_result_carries_its_statement_and_a_certificate_of_it(tmp_path):
    result = check(claim(x=spaces.symbol())(lambda x: (x + 1) ** 2 / 2 >= x))
    assert str(result.formula) == "for all x in reals\nthen (x + 1)**2/2 >= x"
    result.certificate.save(tmp_path / "proof.json")
    assert result.checked and verify(tmp_path / "proof.json").statement == str(result.formula)


def test_a_claim_that_cannot_be_traced_is_run_but_not_checked():
    result = check(claim(n=spaces.integers(1, 5))(lambda n: len(str(n)) == 1))
    assert (result.verdict, result.checked, result.formula, result.certificate) == (
        "exhausted",
        False,
        None,
        None,
    )


def test_a_counterexample_is_certified_on_its_own_path():
    result = check(claim(n=spaces.integers(1, 500), x=spaces.integers(1, 2))(lambda n, x: sum([x] * n) < 9))
    assert result.witness == {"n": 5, "x": 2} and result.checked
    assert "then x + x + x + x + x < 9" in str(result.formula)


def test_a_large_grid_is_checked_only_on_request():
    result = check(claim(z=spaces.vectors(2, spaces.integers(-25, 25)))(lambda z: z @ z >= 2 * z[0] * z[1]))
    assert (result.verdict, result.checked) == ("exhausted", False) and result.certificate.verify()


@pytest.mark.parametrize("space", [spaces.vectors(3), spaces.vectors(3, spaces.symbol())], ids=str)
def test_a_truth_value_that_rests_on_no_comparison_is_an_error(space):
    with pytest.raises(ClaimError, match="generator"):
        check(claim(z=space)(lambda z: bool(v > 0 for v in z)))


def test_a_loop_that_the_domain_ends_is_traced():
    def climbs(x):
        while x < 3:
            x += 1
        return x < 4

    assert check(claim(x=spaces.interval(0, 1))(climbs)).verdict == "proved"


def test_a_false_step_leaves_a_true_claim_undecided():
    def overreaches(x):
        have(x * x >= 1)
        return x * x >= 0

    result = check(claim(x=spaces.symbol())(overreaches))
    assert result.verdict == "undecided" and "x**2 >= 1" in result.reason


def test_using_takes_only_checked_proofs():
    with pytest.raises(ea.InputError, match="only checked proofs"):
        check(odd_squares, using=[claim(x=spaces.symbol())(lambda x: x > 0)])


def test_python_s_own_iteration_is_refused_at_every_length():
    with pytest.raises(ClaimError, match=r"z\.max\(\)"):
        check(claim(z=spaces.vectors("n"))(lambda z: max(z) >= z.mean()))


@given(st.just(0))
def test_a_strategy_inside_a_given_test_gets_our_own_error(_):
    with pytest.raises(ea.InputError, match="inside a @given test"):
        check(claim(x=st.integers())(lambda x: x < 5))


def test_a_strategy_that_draws_while_the_claim_runs_is_refused_by_name():
    with pytest.raises(ClaimError, match=r"data\(\)"):
        check(claim(x=st.data())(lambda x: x.draw(st.integers()) < 5))


def test_a_point_interval_and_a_deep_expression():
    assert check(claim(x=spaces.interval("1/3", "1/3"))(lambda x: 3 * x == 1)).verdict == "proved"
    assert check(claim(x=spaces.symbol())(lambda x: sum([x] * 3000) == 3000 * x)).verdict == "proved"


def test_an_expansion_too_large_is_undecided_and_the_interpreter_lives():
    huge = claim(x=spaces.vectors(20, spaces.symbol()))(
        lambda x: sum(x) ** 40 == sum(x[::-1]) ** 20 * sum(x) ** 20
    )
    assert check(huge, seconds=3).verdict == "undecided"


def endless(n):
    while n == n:
        flint.arb(2).root(3) ** flint.arb(10**9).log()
        str(n)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_limit_ends_work_that_would_never_end(jobs):
    result = check(
        Claim(lambda n: type(n) and endless(n), {"n": spaces.integers(0, 9)}), seconds=0.5, jobs=jobs
    )
    assert (result.verdict, result.reason) == ("undecided", "the limit of 0.5 seconds ran out")


def test_an_interrupt_inside_a_claim_is_not_its_error():
    def interrupted(x):
        raise KeyboardInterrupt

    for space in (spaces.integers(0, 3), spaces.symbol()):
        with pytest.raises(KeyboardInterrupt):
            check(Claim(interrupted, {"x": space}))


SEARCHES = [
    Claim(lambda x: sum(x) < 7 or x[0] < 0, {"x": spaces.vectors(4)}),
    Claim(lambda x, y: x * y % 97 != 50, {"x": st.integers(), "y": spaces.integers(0, 50)}),
    Claim(lambda x, y: x * x >= 0, {"x": st.fractions(), "y": st.lists(st.integers())}),
    Claim(
        lambda n, x: (x + n) / x == 1 + n / x, {"n": spaces.integers(0, 3), "x": spaces.symbol(positive=True)}
    ),
]


@pytest.mark.parametrize("search", SEARCHES, ids=lambda search: search.scope)
def test_workers_and_stores_change_nothing(search, tmp_path):
    alone, store = check(search, budget=None if len(search.spaces) == 1 else 200), tmp_path / "store"
    assert check(search, budget=None if len(search.spaces) == 1 else 200, jobs=2, store=store) == alone
    assert check(search, budget=None if len(search.spaces) == 1 else 200, store=store) == alone


RESUMABLE = """
import os, sys
from proofs_check import check, claim, spaces

@claim(n={space})
def counted(n):
    print(n, file=sys.stderr)
    if type(n) and n == 405 and os.path.exists(sys.argv[1] + "-die"):
        os._exit(9)
    return n != {bad}

result = check(counted, store=sys.argv[1])
print(result.verdict, result.instances, end="")
"""


def run_script(folder, *, die=False, **fields):
    (folder / "store-die").touch() if die else (folder / "store-die").unlink(missing_ok=True)
    (folder / "script.py").write_text(RESUMABLE.format(**fields))
    done = subprocess.run(
        [sys.executable, folder / "script.py", folder / "store"], capture_output=True, text=True
    )
    return done.stdout, done.stderr.split()


def test_a_killed_search_resumes_but_a_changed_one_does_not(tmp_path):
    space = "spaces.integers(0, 639)"
    assert run_script(tmp_path, space=space, bad=-1, die=True)[0] == ""
    assert run_script(tmp_path, space=space, bad=-1) == (
        "exhausted 640",
        [*map(str, range(400, 640))],
    )
    assert run_script(tmp_path, space=space, bad=7)[0] == "refuted 8"


def test_a_sampled_search_resumes(tmp_path):
    first = run_script(tmp_path, space="spaces.integers(1000)", bad=-1)
    assert run_script(tmp_path, space="spaces.integers(1000)", bad=-1) == (
        first[0],
        [],
    )
    assert first[0] == "sampled 500"


@pytest.mark.parametrize("length", [2, "n", range(1, 3)])
def test_a_claim_can_be_called_on_lists_and_numpy_arrays(length):
    @claim(
        k=spaces.integers(0, 9),
        X=spaces.tokens(2, length, spaces.symbol() if length == "n" else spaces.integers(0, 9)),
    )
    def small(X, k):
        return (X / 3).sum(axis=0).max() <= k

    assert small([[1, 2], [3, 4]], 2) is True and small(k=1, X=np.array([[1, 2], [3, 4]])) is False
