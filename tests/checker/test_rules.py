"""Proofs written by hand: each rule proves what it should, and the same steps never prove a falsehood."""

import pytest

from proofs_check.checker.documents import verify
from proofs_check.checker.limits import Malformed

N = {"n": "lengths"}
V = {**N, "v": "vectors(n)"}
PV = {**N, "p": "simplex(n)", "v": "vectors(n)"}
PQ = {**N, "p": "simplex(n, positive)", "q": "simplex(n, positive)"}
X = {"x": "reals"}
VARIANCE = "sum(p[i]*v[i]**2 for i in range(n)) - dot(p, v)**2"


def example(domains):
    def member(text):
        return (
            "[1]" if text.startswith(("vectors", "simplex")) else "0" if text.startswith("indices") else "1"
        )

    return {name: member(text) for name, text in domains.items()}


def status(domains, fact, *proof, **rest):
    document = {
        "format": 2,
        "for": domains,
        "facts": [fact],
        "proof": list(proof),
        "example": example(domains),
    }
    try:
        return verify(document | rest).status
    except Malformed:
        return "malformed"


GIBBS = {
    "lemma": "gibbs",
    "for": PQ,
    "facts": ["sum(xlogx(a) - a*log(b) for a, b in zip(p, q)) >= 0"],
    "proof": [{"show": "sum(a*tangent(log(b) - log(a)) for a, b in zip(p, q))"}],
}
PATH = "[(1 - t)*a + t/n for a in p]"
SOFT = "softmax([x[i] + t*v[i] for i in range(n)])"
MOVED = f"(lambda p: (max(v) - min(v))**2/4 - ({VARIANCE}))({SOFT})"
POPOVICIU = {
    "show": f"(max(v) - min(v))**2/4 - ({VARIANCE})",
    "by": "(max(v) + min(v) - 2*dot(p, v))**2/4"
    " + sum(p[i]*shortfall(v)[i]*shortfall([-x for x in v])[i] for i in range(n))",
}
# Each has the domains, a fact with {c} in it, a true and a false value for c, and the steps.
PROOFS = {
    "normal form": (V, "sum(softmax(v)) == {c}", 1, 2, []),
    "squares and maxima": (PV, VARIANCE + " <= (max(v) - min(v))**2/{c}", 4, 5, [POPOVICIU]),
    "tangent": (PQ, "sum(a*log(a/b) for a, b in zip(p, q)) >= {c}", 0, "1/100", GIBBS["proof"]),
    "strict tangent": ({"x": "positive"}, "exp(x) > {c} + x", 1, "1.01", [{"show": "tangent(x)"}]),
    "two indices": (
        PV,
        VARIANCE + " >= {c}",
        0,
        "1/100",
        [{"show": "sum(sum(p[i]*p[j]*(v[i] - v[j])**2 for j in range(n)) for i in range(n))"}],
    ),
    "the other indices": (
        {**PV, "k": "indices(n)"},
        "p[k] <= {c}",
        1,
        "0.99",
        [{"show": "sum(0 if i == k else p[i] for i in range(n))"}],
    ),
    "every entry": (
        PV,
        "all(a <= {c} for a in p)",
        1,
        "0.99",
        [{"show": "[sum(0 if i == k else p[i] for i in range(n)) for k in range(n)]"}],
    ),
    "some entry": (V, "any(x >= max(v) + {c} for x in v)", 0, 1, []),
    "cases": (X, "abs(x) >= {c}*x", 1, 2, [{"cases": "x >= 0"}]),
    "a guarded logarithm": (X, "x <= {c} or exp(log(x)) == x", 0, -1, [{"cases": "x <= 0"}]),
    "subdivision": (
        {"x": "interval(0, 1)"},
        "x*(1 - x) < {c}",
        "0.6",
        "1/4",
        [{"cut": "x <= 1/2"}],
    ),
    "an equation": (
        {"x": "positive"},
        "x/(1 + x) < {c}",
        1,
        "1/2",
        [{"show": "1/(1 + x) + zero(whole(1 + x) - 1 - x)/(1 + x)"}],
    ),
    "a half-line": (
        {"x": "positive"},
        "log(x) >= 12 or x < {c}",
        163000,
        162000,
        [{"cut": "x < 162999"}],
    ),
    "enumeration": ({"v": "vectors(1, integers(-3, 3))"}, "v[0]**2 % 4 <= {c}", 1, 0, []),
    "angles": ({**X, "y": "reals"}, "cos(x - y) == cos(x)*cos(y) + {c}*sin(x)*sin(y)", 1, -1, []),
    "a quarter turn": (X, "sin(x + pi/{c}) == cos(x)", 2, 3, []),
    "symmetry": (X, "gelu(x) - gelu(-x) == {c}*x and tanh(x) == -tanh(-x)", 1, 2, []),
    "relu": (X, "relu(x) - relu(-x) == {c}*x", 1, -1, []),
    "line": (
        {"x": "positive"},
        "sin(x) <= {c}*x",
        1,
        "0.99",
        [{"show": "line(lambda t: t*x - sin(t*x), lambda t: x*(1 - cos(t*x)))"}],
    ),
    "a second derivative": (
        {**V, "x": "vectors(n)"},
        "logsumexp([a + b for a, b in zip(x, v)]) <= logsumexp(x) + dot(softmax(x), v)"
        " + (max(v) - min(v))**2/{c}",
        8,
        9,
        [
            {
                "lemma": "spread",
                "for": PV,
                "facts": [f"{VARIANCE} <= (max(v) - min(v))**2/4"],
                "proof": [POPOVICIU],
            },
            {
                "show": "line(lambda t: t**2*(max(v) - min(v))**2/8"
                " - logsumexp([x[i] + t*v[i] for i in range(n)]),"
                f" lambda t: t*(max(v) - min(v))**2/4 - dot({SOFT}, v), lambda t: spread(n, {SOFT}, v))"
            },
        ],
    ),
    "a limit": (
        PV,
        "-sum(xlogx(a) for a in p) <= log(n) - {c}",
        0,
        "1/100",
        [
            GIBBS,
            {
                "show": f"limit(lambda t: log(n) + sum(xlogx(a) for a in {PATH}),"
                f" lambda t: gibbs(n, {PATH}, [1/n for a in p]))"
            },
        ],
    ),
}


@pytest.mark.parametrize("rule", PROOFS)
def test_a_rule_proves_the_truth_and_not_its_neighbour(rule):
    domains, fact, true, false, steps = PROOFS[rule]
    assert status(domains, fact.format(c=true), *steps) == "valid"
    assert status(domains, fact.format(c=false), *steps) != "valid"


def test_a_universal_hypothesis_holds_at_every_index():
    bounded = {"assume": ["all(x <= 2 for x in v)"]}
    step = {"show": "sum(known(2 - x) for x in v)"}
    assert status(V, "sum(v) <= 2*n and max(v) <= 2", step, **bounded) == "valid"
    assert status(V, "sum(v) <= 2*n", step, assume=["any(x <= 2 for x in v)"]) != "valid"


def test_terms_that_are_not_zero_may_still_cancel():
    for step in ([], [{"show": "known(sum(v))"}]):
        assert status(V, "sum(v) != 0", *step, assume=["all(x != 0 for x in v)"]) == "undecided"


def test_an_alternative_that_turns_out_impossible_leaves_the_other():
    # The division shows y < 0 only after y > 0 has been read as open.
    given = {"let": {"y": "x*x/(1 + x*x) - 1"}, "assume": ["x > 0 or (y > 0 and 1/y < 5)"]}
    assert status(X, "x < 0", **given) != "valid"


def test_a_margin_over_the_other_indices_is_a_hypothesis():
    domains = {**V, "k": "indices(n)"}
    margin = ["all(i == k or v[k] - v[i] >= 1 for i in range(n))"]
    step = {"show": "sum(known((0 if i == k else 1)*(v[k] - v[i] - 1)) for i in range(n))"}
    assert status(domains, "sum(v) <= n*v[k] - n + 1", step, assume=margin) == "valid"
    assert status(domains, "sum(v) <= n*v[k] - n", step, assume=margin) != "valid"


FALSEHOODS = {
    "the square of a root": (X, "x >= 0", [{"show": "(x**(1/2))**2"}]),
    "a divisor proves itself": (X, "x*(1/x) == 1 and x != 0", [{"show": "x", "by": "1/(1/x)"}]),
    "a shared index": (V, "all(x >= 0 for x in v) or all(x <= 0 for x in v)", [{"cases": "v[0] >= 0"}]),
    "a kink on the line": (
        X,
        "-1 >= 0",
        [{"show": "line(lambda t: 1/2 - t - sqrt((t - 1/2)**2), lambda t: 0)"}],
    ),
    "a jump on the line": (X, "-1 >= 0", [{"show": "line(lambda t: 1 if t < 1/2 else 0, lambda t: 0)"}]),
    "a jump at its end": (X, "-1 >= 0", [{"show": "line(lambda t: 0 if t > 0 else 1, lambda t: 0)"}]),
    "a pole on the line": (X, "-1 >= 0", [{"show": "line(lambda t: 1/(1 - 2*t), lambda t: 2/(1 - 2*t)**2)"}]),
    "a limit of a jump": (X, "-1 >= 0", [{"show": "limit(lambda t: sign(t), lambda t: 1)"}]),
    "a strict limit": (X, "0 > 0", [{"show": "limit(lambda t: t, lambda t: t)"}]),
    "an unproved lemma": (X, "x >= 0", [{"lemma": "f", "for": X, "facts": ["x >= 0"]}, {"show": "f(x)"}]),
    "a lemma outside its domain": (
        X,
        "x >= 0",
        [{"lemma": "f", "for": {"y": "positive"}, "facts": ["y >= 0"]}, {"show": "f(x)"}],
    ),
    "a lemma without its hypothesis": (
        X,
        "x >= 0",
        [{"lemma": "f", "assume": ["x >= 0"], "facts": ["x >= 0"]}, {"show": "f()"}],
    ),
    "a proof that redefines the statement": (X, "x >= 0", [{"let": {"x": "1"}}, {"show": "x"}]),
    "one case only": (X, "x >= 0", [{"cases": "x >= 0"}]),
    "a sum of sizes": (V, "abs(sum(v)) == sum(abs(x) for x in v)", [{"cases": "all(x >= 0 for x in v)"}]),
}


@pytest.mark.parametrize("trick", FALSEHOODS)
def test_a_known_trick_proves_no_falsehood(trick):
    domains, fact, steps = FALSEHOODS[trick]
    assert status(domains, fact, *steps) in ("invalid", "undecided")


def test_hypotheses_need_a_point_that_meets_them():
    assert status(X, "x < 0", assume=["x > 1", "x < 1"]) == "invalid"


def test_a_witness_must_meet_the_domains_and_hypotheses_and_break_a_fact():
    def refuted(x, **rest):
        return verify(
            {"format": 2, "for": {"x": "interval(0, 2)"}, "facts": ["exp(x) < 3"], "witness": {"x": x}} | rest
        )

    assert refuted("2").statement.splitlines()[::3] == ["it is false that", "since it fails at x = 2"]
    assert refuted("2") and not refuted("1") and not refuted("3") and not refuted("2", assume=["x < 2"])
