"""Each argument finds a proof that the checker accepts, and none is found of a false neighbour."""

import json
import re

import pytest
from tactics.proving import attempt, statement
from tactics.statements import STATEMENTS, norm, total

R, R3 = "reals", "vectors(3)"
X = {"x": R}


def with_constant(name, c):
    domains, fact, *hypotheses = STATEMENTS[name]
    return statement(domains, re.sub(r"\bc\b", c, fact), *hypotheses)


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_true_statement_is_proved(name):
    found = attempt(with_constant(name, "1"))
    assert found.evidence is not None, found.reason


@pytest.mark.parametrize("name", [name for name in STATEMENTS if "n" not in STATEMENTS[name][0]])
def test_its_false_neighbour_is_given_up_within_a_budget_of_cases(name):
    assert attempt(with_constant(name, "(1/2)"), budget=4, seconds=2).evidence is None


@pytest.mark.parametrize(
    ("domains", "fact", "general"),
    [
        ({"z": R3}, f"-{total(3, 'xlogx(softmax(z)[#])')} <= log(3)", "log(n) >="),
        (
            {"x": R3, "y": R3},
            f"{norm(3, 'softmax(x)[#] - softmax(y)[#]')} <= {norm(3, 'x[#] - y[#]')}/2",
            "sqrt(sum((x[i] - y[i])**2 for i in range(n)))/2 >=",
        ),
        (
            {"p": "simplex(4, positive)", "z": "vectors(4)"},
            f"{total(4, 'p[#]*z[#] - xlogx(p[#])')} <= logsumexp(z)",
            "simplex(n, positive)",
        ),
    ],
)
def test_like_terms_fold_into_the_lemma_for_every_length(domains, fact, general):
    lemma, citation = attempt(statement(domains, fact)).evidence["proof"][-2:]
    assert lemma["for"]["n"] == "lengths" and general in json.dumps(lemma)
    assert citation["by"].startswith(f"{lemma['lemma']}(")


def test_each_member_of_a_finite_domain_has_its_own_proof():
    found = attempt(statement({"m": "integers(1, 3)", "x": R}, "x**2 + m**2 >= 2*m*x"))
    assert [proof[0]["by"] for proof in found.evidence["proofs"]] == [f"(x - {m})**2" for m in (1, 2, 3)]


def test_a_proof_carries_only_the_lemmas_that_it_cites():
    square = statement({"a": R, "b": R}, "2*a*b <= a**2 + b**2") | {"label": "square"}
    square["proof"] = [{"show": "(a - b)**2"}]
    unused = statement({"v": "vectors(7)"}, "dot(v, v) >= 0") | {"label": "unused"}
    goal = statement({"x": R, "y": R}, "2*x*y <= x**2 + y**2")
    proof = attempt(goal, lemmas=[unused, square]).evidence["proof"]
    assert [step.get("lemma") or step["show"] for step in proof] == ["square", "square(x, y)"]


def test_a_given_step_is_proved_and_then_known():
    goal = statement(X, "exp(x) - x >= 1/2")
    first, citation, *_ = attempt(goal, steps=["exp(x) >= 1 + x"]).evidence["proof"]
    assert first["facts"] == ["exp(x) >= 1 + x"] and citation == {"show": f"{first['lemma']}()"}


def test_the_reason_names_the_step_that_stayed_open():
    found = attempt(statement(X, "exp(x) - x >= 1/2"), steps=["exp(x) >= 2 + x"])
    assert found.reason.startswith("the step have(exp(x) >= 2 + x) stayed open")


def test_the_reason_names_the_open_part_and_its_case():
    found = attempt(statement(X, "exp(x) > 0 and (x <= 0 or x*x >= x)"))
    assert found.reason == "no proof was found of x*x >= x, in the case not x <= 0"
    assert 0 < found.counterexample["x"] < 1


def test_a_divisor_that_can_be_zero_is_named_with_its_zero():
    found = attempt(statement({"v": "vectors(2)"}, "(v[0] - 1)/(v[0] - 1) == 1"))
    assert found.reason == "no proof was found of v[0] - 1 != 0, which a divisor needs"
    assert found.counterexample["v"][0] == 1


@pytest.mark.parametrize(
    ("fact", "place"), [("softmax([x, 0])[0] != 1/3", "-0.693147"), ("(x - exp(-1))**2 > 0", "0.36787")]
)
def test_an_irrational_tie_is_named_and_not_subdivided(fact, place):
    assert f"it seems to fail near x = {place}" in attempt(statement(X, fact), budget=0).reason


def test_a_subdivision_offers_the_far_point_at_which_it_fails():
    assert attempt(statement({"x": "positive"}, "log(x) < 60")).counterexample["x"] > 1.15e26


def test_the_budget_of_cases_holds():
    narrow = statement({"x": "interval(-3, 3)"}, "x*sigmoid(x) + sin(5*x)/10 > -0.375")
    assert "budget of 2 cases" in attempt(narrow, budget=2).reason
