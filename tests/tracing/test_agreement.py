"""A Statement says what its claim does on numbers, both to the library and, as text, to the checker."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

import exactattn as ea
from proofs_check import Claim, ClaimError, assume, check, spaces
from proofs_check.checker.documents import verify
from proofs_check.search.instances import status_of
from proofs_check.stating.running import Runner, Status
from proofs_check.tracing.tracer import trace

REALS = {"x": spaces.symbol(), "y": spaces.symbol()}
NUMBERS = [
    *(f"({{n}} {op} {{n}})" for op in "+-*/"),
    "(-{n})",
    "({n})**2",
    "({n})**-1",
    "abs({n})",
    "max({n}, {n})",
    "min([{n}, {n}])",
    "sum([{n}, {n}])",
    "({n} if {c} else {n})",
    "({n} * ({c}))",
    "sorted([{n}, {n}])[0]",
    "np.where({c}, {n}, {n})",
    "(z * {n}).sum()",
    "(z - {n}).max()",
    "(z[z > {n}]**2).sum()",
    "(z[:, None] - {n} * z).min(axis=0) @ z",
]
CONDITIONS = [
    *(f"{{n}} {relation} {{n}}" for relation in ("<", "<=", ">", ">=", "==", "!=")),
    "{n} < {n} <= {n}",
    "({c} and {c})",
    "({c} or {c})",
    "(not {c})",
    "(({c}) == ({c}))",
    "(({c}) | ({c}))",
    "all(t <= {n} for t in (x, y))",
    "any([{c}, {c}])",
    "(z > {n}).any()",
]


def expression(draws, kind, depth):
    if kind == "n" and (depth <= 0 or draws.random() < 0.2):
        return draws.choice(["x", "y", "a", "a", "z[0]", "z[-1]", "z.size", "Fraction(-1, 2)", "Fraction(2)"])
    text = draws.choice(NUMBERS if kind == "n" else CONDITIONS[: None if depth > 0 else 6])
    first, *parts = text.split("{")
    return first + "".join(expression(draws, part[0], depth - 1) + part[2:] for part in parts)


def block(draws, depth):
    """The lines of a function's body, which may or may not return."""
    lines = []
    for _ in range(draws.randint(1, 2)):
        kind = draws.choice(["assign", "assign", "assume", *["branch", "return"] * depth])
        if kind == "assign":
            lines.append(f"a = {expression(draws, 'n', 2)}")
        elif kind == "assume":
            lines.append(f"assume({expression(draws, 'c', 1)} or x > 0)")
        else:
            inner = block(draws, depth - 1) if kind == "branch" else [f"return {expression(draws, 'c', 1)}"]
            lines += [f"if {expression(draws, 'c', 1)}:", *(f"    {line}" for line in inner)]
    return lines


def checkers_status(statement, values):
    """What the text says at a point. A witness against `False` is a point that meets the hypotheses."""
    document = statement.document() | {"witness": statement.point(values)}
    if not verify(document | {"facts": ["False"]}):
        return Status.DISCARDED
    return Status.TRUE if verify(document).reason.endswith("the facts hold") else Status.FALSE


def assert_agreement(claim, points):
    traced, run = trace(claim), Runner(claim.function)
    assert not traced.objection and not traced.failure
    for point in points:
        seen, values = run(point.copy).status, traced.values(point)
        said = {status_of(traced.statement, values), checkers_status(traced.statement, values)}
        if seen is Status.ERROR:
            assert Status.TRUE not in said, point
        else:
            assert said == {seen}, point


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program_agrees_with_its_statement(seed):
    draws = random.Random(seed)
    lines = ["a = x - y", *block(draws, 2), f"return a + x <= {expression(draws, 'n', 2)}"]
    source = "\n    ".join(["def program(x, y, z):", *lines])
    names = {"__name__": "__main__", "np": np, "assume": assume, "Fraction": Fraction}
    exec(source, names)
    print(source)

    def number():
        return Fraction(draws.randint(-4, 4), 2)

    points = [
        {"x": number(), "y": number(), "z": ea.array([number() for _ in range(1 + count % 3)])}
        for count in range(8)
    ]
    assert_agreement(Claim(names["program"], REALS | {"z": spaces.vectors("n")}), points)


def leaves_an_iterator_half_read(x, y):
    members = iter([x, y])
    any(t > 1 for t in members)
    return not list(members) and x == x


def keeps_the_member_that_decided(x, y):
    any((last := t) > 1 for t in (x, y))
    return last == y


def notes_what_it_reads(x, y):
    seen = []
    all(seen.append(t) or t < 1 for t in (x, y))
    return sum(seen) == x + y


def assumes_as_it_reads(x, y):
    return any(assume(t != 0) or t > 1 for t in (x, y))


@pytest.mark.parametrize(
    "function",
    [leaves_an_iterator_half_read, keeps_the_member_that_decided, notes_what_it_reads, assumes_as_it_reads],
)
def test_all_and_any_stop_reading_where_that_matters(function):
    values = itertools.product(map(Fraction, (-1, 0, 2)), repeat=2)
    assert_agreement(Claim(function, REALS), [{"x": x, "y": y} for x, y in values])


def test_all_and_any_do_not_branch_otherwise():
    traced = trace(Claim(lambda x, y: all(any(s * t > 0 for s in (x, y)) for t in (x, y)), REALS))
    assert not traced.forks


def test_identity_with_a_truth_value_bars_a_proof():
    def rare(x):
        return (7 * x == 12345) is not True and x == x

    assert check(Claim(rare, {"x": spaces.symbol()}), seconds=5).verdict != "proved"


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: (x > 0) + (y > 0) == 2,
        lambda x, y: np.all(x > 0) + np.all(y > 0) == 2,
        lambda x, y: np.any(x > 0) * (y > 0) + (x > 1) == 2,
        lambda x, y: (ea.array([x, y]) > 0)[0] + True == 2,
        lambda x, y: not ~(ea.array([x, y]) > 0)[1],
        lambda x, y: sum([np.all(x > 0), np.all(y > 0)]) == 2,
        lambda x, y: np.array([np.all(x > 0), np.all(y > 0)]).sum() == 2,
    ],
)
def test_arithmetic_on_truth_values_is_pythons_or_numpys_as_on_numbers(function):
    values = itertools.product(map(Fraction, (-1, 0, 2)), repeat=2)
    assert_agreement(Claim(function, REALS), [{"x": x, "y": y} for x, y in values])


def test_a_tilde_before_one_comparison_is_an_error_since_python_does_not_negate():
    with pytest.raises(ClaimError, match="write `not`"):
        trace(Claim(lambda x, y: x if ~(x > 0) else y, REALS))
