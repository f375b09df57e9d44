"""Proofs and counterexamples in words. The certificates are written by hand, so no search changes them."""

import random
import re
from fractions import Fraction

import pytest

import exactattn as ea
from exactattn.expressions.evaluation import evaluate
from proofs_check import Result, Verdict, assume, check, claim, spaces
from proofs_check.certificates import Certificate, certificate
from proofs_check.export.plain import plain
from proofs_check.export.reading import Reader
from proofs_check.tactics.combinations.library import LIBRARY, cited_by


def explanation(domains, fact, example, *proof, **rest):
    document = {
        "format": 2,
        "for": domains,
        "facts": [fact],
        "example": example,
        "proof": list(proof),
        **rest,
    }
    made = Certificate(document)
    assert made.verify()
    return Result("claim", "", Verdict.PROVED, "", 0, 1, certificate=made, checked=True).explain()


def words(told):
    return " ".join(str(told).split())


def test_a_tangent_is_defined_where_it_is_used():
    gap = "sum(p[i]*log(p[i]/q[i]) for i in range(n))"
    told = explanation(
        {"n": "lengths", "p": "simplex(n, positive)", "q": "simplex(n, positive)"},
        f"{gap} >= 0",
        {"n": "1", "p": ["1"], "q": ["1"]},
        {"show": gap, "by": "sum(p[i]*tangent(log(q[i]/p[i])) for i in range(n))"},
    )
    assert words(told) == (
        "Proved. For every length n ≥ 1 and all positive probability vectors p, q ∈ ℝⁿ, "
        "Σ_i p[i]·log(p[i]/q[i]) ≥ 0. Proof. We have Σ_i p[i]·log(p[i]/q[i]) = Σ_i p[i]·T(log(q[i]/p[i])) "
        "≥ 0, where T(t) = eᵗ − 1 − t ≥ 0. The claim follows. ∎"
    )
    assert r"\begin{proof}" in told.latex and r"\sum_{i} p_{i}" in told._repr_markdown_()


@pytest.mark.parametrize(
    ("domain", "formula", "said"),
    [("reals", "x**2", "x² ≥ 0"), ("positive", "x**2", "x² > 0"), ("reals", "-x**2", "−x² ≤ 0")],
)
def test_each_step_has_the_sign_that_the_checker_finds(domain, formula, said):
    assert f"We have {said}." in words(explanation({"x": domain}, "x**2 >= 0", {"x": "1"}, {"show": formula}))


def test_a_line_with_a_lemma_for_its_last_derivative():
    slope = {"lemma": "slope", "for": {"t": "positive"}, "facts": ["x**2*exp(t*x) >= 0"], "proof": []}
    line = "line(lambda t: exp(t*x), lambda t: x*exp(t*x), lambda t: slope(t))"
    steps = slope, {"show": "exp(x) - 1 - x", "by": line}
    assert words(explanation({"x": "reals"}, "exp(x) >= 1 + x", {"x": "0"}, *steps)).endswith(
        "Let h(t) = exp(t·x), so that h′(t) = x·exp(t·x). For 0 < t < 1, h″(t) = x²·exp(t·x) ≥ 0. "
        "By Taylor's theorem, exp(x) − 1 − x = h(1) − h(0) − h′(0) ≥ 0. The claim follows. ∎"
    )


def test_cases_and_subdivisions():
    step = {"cases": "x < 0", "else": [{"show": "x**2 + x"}]}
    told = words(explanation({"x": "positive"}, "x**2 + x > 0", {"x": "1"}, step))
    assert "Suppose that x < 0. This case cannot arise. Suppose that x ≥ 0. We have x² + x > 0." in told
    cuts = {"cut": "x <= 1/2", "else": [{"cut": "x <= 3/4"}]}
    told = words(explanation({"x": "interval(0, 1)"}, "x*(1 - x) <= 1/2", {"x": "0"}, cuts))
    assert "Divide the range of x into the 3 intervals" in told


@pytest.mark.parametrize("name", LIBRARY)
def test_a_standard_lemma_is_told_with_all_that_it_cites_and_without_the_checkers_words(name):
    def needed(lemma):
        return [x for other in cited_by(lemma) for x in (*needed(other), other)]

    lemmas = [{"lemma": other, **LIBRARY[other]} for other in dict.fromkeys(needed(name))]
    made = Certificate({"format": 2, **LIBRARY[name], "proof": lemmas + LIBRARY[name]["proof"]})
    told = words(Result(name, "", Verdict.PROVED, "", 0, 1, certificate=made, checked=True).explain())
    assert told.count("Proof.") == 1 + len(lemmas)
    assert not re.search(r"\b(known|zero|whole|tangent|shortfall|line|range|dot)\(|lambda|too many", told)
    assert set(re.findall(r"\b(G\d+)\(", told)) == set(re.findall(r"Write (G\d+)", told))


def test_a_witness_shows_the_entry_and_both_sides():
    document = {
        "format": 2,
        "for": {"n": "lengths", "z": "vectors(n)"},
        "witness": {"n": "2", "z": ["0", "1"]},
    }
    made = Certificate(document | {"facts": ["all(softmax(z)[i] <= 1/2 for i in range(n))"]})
    told = words(Result("c", "", Verdict.REFUTED, "", 0, 1, certificate=made).explain())
    assert told.startswith("The following is false.")
    assert "softmax(z)[1] ≤ 1/2 at i = 1, but the left side is 0.7310586 ±" in told  # e/(1 + e)


def test_a_witness_is_evaluated_through_sums_of_whole_vectors_and_of_rows():
    document = {
        "format": 2,
        "for": {"A": "vectors(2, vectors(3))"},
        "facts": ["sum(dot(r, r) for r in A) <= sum(A[0])"],
    }
    made = Certificate(document | {"witness": {"A": [["1", "2", "3"], ["0", "0", "2"]]}})
    told = words(Result("c", "", Verdict.REFUTED, "", 0, 1, certificate=made).explain())
    assert told.endswith("Then the left side is 18 and the right side is 6.")


def test_a_witness_is_followed_into_a_named_condition():
    document = {"format": 2, "for": {"x": "reals"}, "let": {"c": "x > 0 and x < 1"}, "facts": ["c"]}
    made = Certificate(document | {"witness": {"x": "2"}})
    told = words(Result("c", "", Verdict.REFUTED, "", 0, 1, certificate=made).explain())
    assert told.endswith("It would need x < 1, but the left side is 2 and the right side is 1.")


def test_no_helper_of_a_proof_is_left_undefined():
    both = {"lemma": "both", "for": {"t": "reals"}, "facts": ["(t*x)**2 >= 0", "x**2 >= 0"], "proof": []}
    rise = {"let": {"rise": "lambda c: line(lambda t: both(t) + exp(t*c), lambda t: c*exp(t*c))"}}
    steps = both, rise, {"show": "exp(x) - 1", "by": "rise(x)"}
    told = words(explanation({"x": "positive"}, "exp(x) > 1", {"x": "1"}, *steps))
    assert "Let h(t) = exp(t·x). For 0 < t < 1, h′(t) = x·exp(t·x) > 0." in told and "rise" not in told


def test_each_member_of_a_finite_set_is_named_before_its_proof():
    proofs = [[{"show": "x**2"}], [{"show": "2*x**2"}]]
    domains, example = {"k": "integers(1, 2)", "x": "reals"}, {"k": "1", "x": "0"}
    assert "Let k = 2. We have 2·x² ≥ 0." in words(
        explanation(domains, "k*x**2 >= 0", example, proofs=proofs)
    )


def test_sides_that_agree_in_the_digits_shown_get_their_difference():
    close = claim(n=spaces.integers(50, 50))(lambda n: 1 + ea.exp(-n) <= 1)
    assert "The left minus the right is 1.928750e−22" in words(check(close).explain())


def test_what_was_enumerated_sampled_or_left_open():
    def even(n):
        assume(n % 2 == 0)
        return n < 9

    told = words(check(claim(n=spaces.integers(0, 9))(even)).explain())
    assert "all 5 cases that meet the hypotheses, out of 10" in told
    drawn = claim(n=spaces.sampled(spaces.integers(0, 10**9)))(lambda n: n >= 0)
    assert "That is not a proof." in words(check(drawn, budget=5).explain())
    told = words(check(claim(n=spaces.choice([1]))(even)).explain())
    assert told.startswith("Neither proved nor refuted") and "excluded every instance" in told


def test_a_notebook_gets_mathematics_and_a_users_words_stay_words():
    result = check(claim(x=spaces.integers(0, 3))(lambda x: x / 2 < 2))
    for value in result, result.formula, result.certificate, result.explain():
        assert r"\frac{x}{2} < 2" in value._repr_markdown_() and r"\frac{x}{2} < 2" in value._repr_latex_()
    shown = Result("c", "<b>$x$</b> [a](b)", Verdict.SAMPLED, "", 0, 1)._repr_markdown_()
    assert not set("$[") & set(shown) and "<b>" not in shown
    assert "z[0:1]" in certificate("z[0:1] == [1]", z=[1, 2])._repr_markdown_()


def test_text_keeps_the_value_of_random_formulas():
    draws = random.Random(0)

    def formula(depth):
        if not depth:
            return draws.choice(["a", "b", "2", "(-3)", "(2/7)"])
        left, right = formula(depth - 1), formula(draws.randrange(depth))
        return draws.choice([f"({left} {draws.choice('+-*/')} {right})", f"(-{left})", f"({left})**2"])

    values = {"a": Fraction(5, 11), "b": Fraction(-13, 17)}
    for _ in range(300):
        root = Reader()(formula(4))
        try:
            expected = evaluate(root, values)
        except ZeroDivisionError:
            continue
        source = plain(root).replace("−", "-").replace("·", "*").replace("²", "**2")
        assert eval(re.sub(r"[0-9]+", r"F(\g<0>)", source), {"F": Fraction, **values}) == expected
