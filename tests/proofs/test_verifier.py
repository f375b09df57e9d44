"""The verifier's language: what it proves, what it rejects, and what it refuses to read."""

import itertools
import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import iv

import exactattn as ea
from proofs_check.certificates import certificate, verifier


def status(*facts, **definitions):
    return certificate(*facts, **definitions).verify().status


TRUE = [
    "0.1 + 0.2 == 0.3",
    "0.12345678901234567890123 > 0.12345678901234567890122",
    "1e-400 > 0",
    "-2**2 == -4 and 2**-1 == 1/2 and 0**0 == 1",
    "2.718281828 < e < 2.718281829",
    "exp(1/3)**3 == e",
    "(1 + e)**2 / (1 + e) - e == 1",
    "sqrt(8) == 2*sqrt(2) and sqrt(2/3) * sqrt(6) == 2",
    "sqrt(e - e) == 0",
    "8**(1/3) == 2",
    "1 / (sqrt(2) - 1) == sqrt(2) + 1",
    "log(12) == 2*log(2) + log(3) and log(exp(5/7)) == 5/7",
    "exp(3*log(1 + e)) == (1 + e)**3",
    "exp(1e-300) > 1 + 1e-300",
    "softmax([10**9, 0])[0] < 1",
    "log(1 / (1 - softmax([10**9, 0])[0])) > 10**9 - 1",
    "softmax([1, 3], 2) == [1/5, 4/5]",
    "softmax([1/2, 0], 4) == [2/3, 1/3]",
    "abs(1 - e) == e - 1 and max(e, 3) == 3 and min([e, 3]) == e",
    "det([[0, 1, 2], [1, 0, 3], [4, -3, 8]]) == -2",
    "inverse([[1, 2], [3, 4]]) == [[-2, 1], [3/2, -1/2]]",
    "matmul([[1, 2]], [[3], [4]]) == [[11]] and matvec([[1, 2], [3, 4]], [1, 0]) == [1, 3]",
    "leverage([[1], [2]], [1, 4]) == [1/2, 1/2]",
    "hellinger2(leverage([[1], [1]], [1, 2]), leverage([[1], [2]], [1, 2])) == 1 - 2*sqrt(2)/3",
    "tv([0, 1/4, 3/4], [1/2, 1/4, 1/4]) == 1/2",
    "test_error([2/3, 1/3], [1/3, 2/3], 1) == 1/3 == test_error([2/3, 1/3], [1/3, 2/3], 2)",
    "test_error([1, 0], [0, 1], 0) == 1/2 and test_error([1, 0], [0, 1], 1) == 0",
    "test_error(softmax([1, 0]), softmax([0, 1]), 1) == 1/(1 + e)",
    "[a*b for a, b in zip([1, 2, 3], [4, 5, 6]) if a != 2] == [4, 18]",
    "prod(n for n in range(1, 6)) == 120 and [0, *[1, 2, 3][1:]][-1] == 3",
    "(lambda x, y: x if x > y else y)(1, 2) == 2",
    "[1, 2] != [1, 2, 3]",
]


@pytest.mark.parametrize("fact", TRUE)
def test_a_truth_is_valid_and_its_negation_is_not(fact):
    assert (status(fact), status(f"not ({fact})")) == ("valid", "invalid")


@pytest.mark.parametrize(
    "fact",
    [
        "1/0 == 1/0",
        "0 * (1/(e - e)) == 0",
        "log(0) < 0",
        "matmul([[1, 2]], [[], [], []]) == [[]]",
        "sqrt(-1)**2 == -1",
        "(-8)**(1/3) == -2",
        "inverse([[1, 2], [2, 4]]) != [[0]]",
        "hellinger2([1, 1], [1, 1]) < 0",
        "tv([2, -1], [1, 0]) == 1",
        "leverage([[1], [1]], [-1, 2])[0] == 2",
        "softmax([2, 0], -1) == [1/2, 1/2]",
    ],
)
def test_an_undefined_expression_is_invalid_either_way(fact):
    assert status(fact) == status(f"not ({fact})") == "invalid"


def test_a_tie_that_collecting_misses_is_undecided_either_way():
    tie = "sqrt(3 + 2*sqrt(2)) == 1 + sqrt(2)"
    assert status(tie) == status(f"not {tie}") == status(tie.replace("==", "<")) == "undecided"


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("(x + y)**2 == x*x + 2*x*y + y*y", "valid"),
        ("softmax([x + y, y]) == softmax([x, 0])", "valid"),
        ("2**x * 3**x == 6**x", "valid"),
        ("exp(x/(1 + y)) * exp(x/(1 + y)) == exp(2*x/(1 + y))", "valid"),
        ("det([[1, x], [1, y]]) == y - x", "valid"),
        ("(x + y)**2 == x*x + y*y", "invalid"),
        ("exp(x + y) == exp(x) + exp(y)", "invalid"),
        ("x*x != 1", "undecided"),
        ("not x == y", "undecided"),
        ("(1 if x == 0 else 2) == 2", "undecided"),
        ("x/(y - y) == x/(y - y)", "invalid"),
        ("x > 0", "undecided"),
        ("abs(x) == x", "undecided"),
        ("(x**y)**2 == x**(2*y)", "undecided"),
        ("sqrt(x - x)/sqrt(x - x) == 1", "invalid"),
        ("sqrt(x*x) == x", "undecided"),
        ("log(x*y) != log(x)", "undecided"),
    ],
)
def test_a_fact_about_symbols_must_hold_for_all_of_them(fact, expected):
    assert status(fact, symbols="x y") == expected


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("1", "not a comparison"),
        ("all([1])", "not a comparison"),
        ("None", "not a number"),
        ("0x10 == 16", "not a number"),
        ("1 < 2 # and so the theorem holds", "not a formula"),
        ("1 <", "invalid syntax"),
        ("y == y", "y is not defined"),
        ("open(1) == 1", "open is not defined"),
        ("exp.__globals__ == 1", "wrong type"),
        ("1 in [1]", "In is not part"),
        ("+3 == 3", "UAdd is not part"),
        ("[1] + [2] == [1, 2]", "wrong type"),
        ("dot([1, 2], [1]) == 1", "wrong type or shape"),
        ("det([[1, 2]]) == 1", "wrong type or shape"),
        ("all(exp == 1 for exp in [1])", "cannot be redefined"),
        ("2**10**12 > 0", "limit"),
        ("1e999999999 > 0", "not a number"),
        ("softmax([10**12, 0], 2)[0] > 0", "limit"),
        ("len(range(10**15)) > 0", "more steps"),
        ("(lambda f: f(f))(lambda f: f(f))", "nested too deeply"),
        ("-" * 5000 + "1 == 1", "nested too deeply"),
    ],
    ids=lambda text: text[:40],
)
def test_what_is_outside_the_language_or_the_limits_is_refused(fact, message):
    with pytest.raises(ea.InputError, match=message):
        status(fact, symbols="x")


@pytest.mark.parametrize(
    "fact", ["(x + 1)**100000 == 0", "test_error([1/2, 1/3, 1/6], [1/6, 1/3, 1/2], 5000) > 0"]
)
def test_long_work_stops_at_the_step_limit(fact):
    with pytest.raises(verifier.Malformed, match="more steps"):
        verifier.verify(certificate(fact, symbols="x").document, steps=50_000)


def test_long_integers_are_read_and_the_callers_settings_survive():
    before = iv.prec
    assert status("n == 10**5000", "exp(1) > 2", n=10**5000) == "valid"
    assert iv.prec == before
    with pytest.raises(ValueError):
        str(10**5000)


small = st.fractions(-2, 2, max_denominator=3)
pairs = st.lists(small, min_size=2, max_size=2)
squares = st.lists(pairs, min_size=2, max_size=2)


@settings(max_examples=25)
@given(st.lists(st.tuples(squares, pairs, pairs), max_size=2), small, st.lists(pairs, min_size=1, max_size=3))
def test_attention_agrees_with_the_library_exactly(heads, constant, X):
    model = ea.Attention(heads, constant=constant, dim=2)
    assert (
        status("attention(m, X) == y", "attention(m, X) != y + 1e-200", m=model, X=X, y=model(X)) == "valid"
    )


leaves = st.sampled_from(["0", "1", "2", "(-1/2)", "6", "e"]).map(
    lambda text: (text, sympy.sympify(text.replace("e", "E")))
)
UNARY = {"exp({}/8)": lambda x: sympy.exp(x / 8), "sqrt(abs({}))": lambda x: sympy.sqrt(abs(x))}
UNARY["log(1 + {}**2)"] = lambda x: sympy.log(1 + x**2)
BINARY = {"({} - {})": lambda x, y: x - y, "({}*{})": lambda x, y: x * y}
BINARY["({}/(2 + {}**2))"] = lambda x, y: x / (2 + y**2)


def grown(inner):
    def apply(table, arity):
        return st.tuples(st.sampled_from(list(table)), *[inner] * arity).map(
            lambda t: (t[0].format(*(x[0] for x in t[1:])), table[t[0]](*(x[1] for x in t[1:])))
        )

    return apply(UNARY, 1) | apply(BINARY, 2)


@settings(max_examples=60)
@given(st.recursive(leaves, grown, max_leaves=5))
def test_intervals_and_collected_terms_both_agree_with_sympy(expression):
    """Adding and removing e^20000 drowns the interval, so the second fact rests on the collected terms."""
    text, value = expression
    near = Fraction(str(sympy.N(value, 60)))
    tests = "abs(x - near) < 1e-40", "abs(x + exp(20000) - near - exp(20000)) < 1e-40"
    assert status(*tests, x=text, near=near) == "valid"


distributions = st.lists(st.integers(0, 3), min_size=3, max_size=3).filter(any)


@settings(max_examples=40)
@given(distributions, distributions, st.integers(0, 3))
def test_the_test_error_equals_the_worst_priors_bayes_error(p, q, m):
    p, q = ([Fraction(w, sum(weights)) for w in weights] for weights in (p, q))
    masses = [
        (math.prod((p[i] for i in draw), start=Fraction(1)), math.prod(q[i] for i in draw))
        for draw in itertools.product(range(3), repeat=m)
    ]
    priors = {Q / (P + Q) for P, Q in masses if P + Q}
    expected = max(sum(min(prior * P, (1 - prior) * Q) for P, Q in masses) for prior in priors)
    assert status("test_error(p, q, m) == expected", p=p, q=q, m=m, expected=expected) == "valid"
