"""Each kind of argument for any length proves a truth, and the checker accepts what it writes."""

import re
import time

import pytest
from tactics.proving import attempt, statement

from proofs_check.checker.context import Context
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import MAX_STEPS, allowing
from proofs_check.checker.proofs import goals, prove_all, read_statement
from proofs_check.checker.reals import form_of
from proofs_check.tactics.combinations import library
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.search import by_combination
from proofs_check.tactics.combinations.wording import Wording
from proofs_check.tactics.tasks import OutOfTime, Task
from proofs_check.tactics.writing import Writer

DOMAINS = {
    "n": "lengths",
    **dict.fromkeys("pq", "simplex(n, positive)"),
    "w": "simplex(n)",
    **dict.fromkeys("xyv", "vectors(n)"),
    "u": "vectors(n, positive)",
    "K": "vectors(n, vectors(2))",
    "h": "vectors(2)",
    "k": "indices(n)",
    **dict.fromkeys("abm", "positive"),
    "t": "interval(0, 1)",
}


def spelled(text):
    """sum{f} stands for sum(f for i in range(n))."""
    while "{" in text:
        text = re.sub(r"\{([^{}]*)\}", r"(\1 for i in range(n))", text)
    return text


def lemma(fact, *hypotheses):
    texts = list(map(spelled, (fact, *hypotheses)))
    used = {"n", *re.findall(r"\w+", " ".join(texts))}
    return statement({name: domain for name, domain in DOMAINS.items() if name in used}, *texts)


def task_for(document, seconds=600):
    (goal,) = goals(read_statement(document), Context(), TOP)
    (fact,) = goal.look()
    return Task(goal, fact.gap, fact.wanted, Writer(document["for"]), time.monotonic() + seconds)


MARGIN = "all{i == k or x[k] - x[i] >= m}"
CHANGE = "sum{abs(softmax(x)[i] - softmax(y)[i])}"
# For each: a word that its proof has, the fact, and the hypotheses.
ARGUMENTS = {
    "a tangent": ("tangent(", "sum{p[i]*log(p[i]/q[i])} >= 0"),
    "a maximum": ("shortfall(", "dot(w, v) <= max(v)"),
    "signs": ("sign(", "dot(x, y) <= sum{abs(x[i])}*max{abs(y[i])}"),
    "a square": ("**2", "dot(x, y) <= a*dot(x, x)/2 + dot(y, y)/a/2"),
    "a strict inequality": ("known(n - 1)", "logsumexp(x) > max(x)", "n >= 2"),
    "an equation among the hypotheses": ("zero(", "sum{exp(x[i])} >= n", "sum(x) == 0"),
    "every entry": ("tangent(", "all{softmax(x)[i] <= exp(2*b)/n}", "max{abs(x[i])} <= b"),
    "a margin": ("i == k", "softmax(x)[k] >= 1 - (n - 1)*exp(-m)", MARGIN),
    "a margin with the exception last": (
        "i == k",
        "softmax(x)[k] >= 1 - n*exp(-m)",
        "all{x[k] - x[i] > m or i == k}",
    ),
    "a temperature": ("known(b - a)", "logsumexp{b*x[i]}/b <= logsumexp{a*x[i]}/a", "a <= b"),
    "a margin at another place": ("tangent(", "all{i == k or softmax(x)[i] <= exp(-m)}", MARGIN),
    "a divisor": ("known(", "abs(sum{exp(x[i])*v[i]})/(1 + sum{exp(x[i])}) <= max{abs(v[i])}"),
    "a prefix": ("term_below_sum(", "sum{exp(x[i]) if i <= k else 0} > 0"),
    "roots": ("inner_product(", "sqrt(sum{(x[i] + y[i])**2}) <= sqrt(dot(x, x)) + sqrt(dot(y, y))"),
    "weights that may be zero": ("xlogx_tangent(", "-sum{xlogx(w[i])} <= log(n)"),
    "a limit": ("limit(", "sum{abs(w[i] - q[i])}**2/4 <= 1 - exp(sum{w[i]*log(q[i]) - xlogx(w[i])})"),
    "a root of a divergence": (
        "pinsker_root(",
        "sum{abs(w[i] - q[i])} <= sqrt(2*sum{xlogx(w[i]) - w[i]*log(q[i])})",
    ),
    "a limit in a logarithm": (
        "positive_mean(",
        "log(sum{w[i]*exp(v[i])}) <= dot(w, v) + (max(v) - min(v))**2/8",
    ),
    "a mixture": (
        "between(",
        "sum{xlogx(t*p[i] + (1 - t)*q[i])} <= t*sum{xlogx(p[i])} + (1 - t)*sum{xlogx(q[i])}",
    ),
    "a line": ("line(", "dot(softmax{a*x[i]}, x) <= dot(softmax{b*x[i]}, x)", "a <= b"),
    "a chain of lemmas": ("softmax_distance(", f"{CHANGE} <= exp(2*a) - 1", "max{abs(x[i] - y[i])} <= a"),
    "scores that are inner products": (
        "inner_product_2(",
        "softmax{dot(h, K[i])}[k] <= exp(2)/n",
        "dot(h, h) <= 1",
        "all{dot(K[i], K[i]) <= 1}",
    ),
    "a sink": (
        "sink_mean(",
        "sum{exp(x[i])*v[i]}/(1 + sum{exp(x[i])}) - sum{exp(y[i])*v[i]}/(1 + sum{exp(y[i])}) <= 2*a*b",
        "all{abs(x[i] - y[i]) <= a and abs(v[i]) <= b}",
    ),
    "a guessed bound": ("tangent(", "softmax{b*tanh(x[i])}[k] <= exp(2*b)/n"),
}


@pytest.mark.parametrize("argument", ARGUMENTS)
def test_an_argument_gives_a_proof_that_the_checker_accepts(argument):
    word, *texts = ARGUMENTS[argument]
    assert word in str(attempt(lemma(*texts)).evidence)


@pytest.mark.parametrize("name", library.LIBRARY)
def test_a_standard_lemma_is_proved_by_its_own_steps(name):
    page = Page(Writer([]), [], lambda _: False)
    library.state(page, name)
    assert page.steps[-1]["lemma"] == name
    with allowing(MAX_STEPS):
        prove_all(read_statement({"facts": ["0 <= 1"]}), Context(), TOP, {"proof": page.steps})


def test_a_lemma_of_the_user_is_cited_at_other_vectors():
    weak = lemma(f"{CHANGE} <= 2*max{{abs(x[i] - y[i])}}")
    scaled = lemma("sum{abs(softmax{b*x[i]}[i] - softmax(v)[i])} <= 3*max{abs(b*x[i] - v[i])}")
    proof = attempt(scaled, lemmas=[weak | attempt(weak).evidence]).evidence["proof"]
    assert re.search(rf"{proof[0]['lemma']}\(n, ", str(proof[1:]))


@pytest.mark.parametrize(
    "fact",
    ["logsumexp(x) <= max(x) + 2", "logsumexp(x) > max(x)", f"{CHANGE} <= 0.99*max{{abs(x[i] - y[i])}}"],
)
def test_a_falsehood_gets_no_steps(fact):
    assert by_combination(task_for(lemma(fact))) is None


def test_the_search_stops_at_its_deadline():
    with pytest.raises(OutOfTime):
        by_combination(task_for(lemma("logsumexp(x) >= max(x)"), seconds=-1))


@pytest.mark.parametrize(
    "text",
    [
        "logsumexp(x) - max(x)",
        "max(v) - min(v)",
        "softmax(x)[k]",
        "sum{softmax(x)[i]*v[i]}",
        "max{abs(x[i] - y[i])}",
        "(0 if 0 == k else 1)*m",
    ],
)
def test_a_normal_form_is_written_in_the_words_that_it_came_from(text):
    task = task_for(lemma(f"{text} >= a"))
    form = form_of(task.goal.context, task.goal.truth(spelled(f"{text} >= 0"), "").gap)
    assert Wording(task.writer, []).poly(form) == spelled(text)
