"""Coq accepts what is exported, rejects it once it is false, and assumes only what the manual lists."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from checker.test_rules import PROOFS, PV, V, X, example

from proofs_check.cli import run
from proofs_check.export.coq.folder import module_name

pytestmark = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed; see docs/coq.md")

MANUAL = Path(__file__).parents[2] / "docs/coq.md"
K = {**V, "k": "indices(n)"}
HEAD = {"heads": [{"W": [["1", "2"], ["0", "-1"]], "v": ["1", "3"]}]}
AT_MOST_ONE = {
    "lemma": "weight",
    "for": {**PV, "k": "indices(n)"},
    "facts": ["p[k] <= 1"],
    "proof": [{"show": "sum(0 if i == k else p[i] for i in range(n))"}],
}


def proof(domains, fact, *steps, **rest):
    document = {"format": 2, "for": domains, "facts": [fact], "proof": list(steps)}
    return document | {"example": example(domains)} | rest


def refutation(domains, fact, **witness):
    return {"format": 2, "for": domains, "facts": [fact], "witness": witness}


CERTIFICATES = {
    **{
        rule: proof(domains, fact.format(c=true), *steps)
        for rule, (domains, fact, true, _, steps) in PROOFS.items()
        if "gelu" not in fact
    },
    "known and signed": proof(
        V,
        "sum(v) <= 2*n",
        {"show": "[2 - x for x in v]", "by": "[known(2 - abs(x)) + known(abs(x) - x) for x in v]"},
        {"show": "sum(known(2 - x) for x in v)"},
        assume=["all(abs(x) <= 2 for x in v)", "all(x <= abs(x) for x in v)"],
    ),
    "signed": proof(X, "sign_of*x >= 0", {"show": "signed(x)"}, let={"sign_of": "1 if x > 0 else -1"}),
    "argmax": proof(V, "max(v) >= v[-1]", {"show": "v[argmax(v)] - v[-1]", "by": "shortfall(v)[-1]"}),
    "a margin": proof(
        K,
        "sum(v) <= n*v[k] - n + 1",
        {"show": "sum(known((0 if i == k else 1)*(v[k] - v[i] - 1)) for i in range(n))"},
        assume=["all(i == k or v[k] - v[i] >= 1 for i in range(n))"],
    ),
    "a lemma at a fixed size": proof(
        {"z": "vectors(3)"},
        "softmax(z)[1] <= 1",
        AT_MOST_ONE,
        {"show": "weight(3, softmax(z), z, 1)"},
        example={"z": "[0, 1, 2]"},
    ),
    "a kept definition": proof(
        X, "gap**2 + 1 > 0", {"keep": ["gap"]}, {"show": "gap**2 + 1"}, let={"gap": "x - exp(x)"}
    ),
    "rows of weights": proof(
        {"n": "lengths", "A": "vectors(n, simplex(n))"},
        "sum(sum(row) for row in A) == n",
        example={"n": "1", "A": "[[1]]"},
    ),
    "roots and divisors": proof(
        {"x": "positive", "y": "positive"}, "sqrt(8*x*y)/(x*(1 + y)**2) == 2*(2*y/x)**(1/2)*(1 + y)**-2"
    ),
    "a hypothesis that guards the next": proof(X, "x > 0", assume=["x > 0", "log(x) < 1"]),
    "attention at any length": proof(
        {"n": "lengths", "X": "vectors(n, vectors(2))"},
        "attention(M, X) == attention(M, [[row[0], row[1]] for row in X])",
        let={"M": HEAD},
        example={"n": "1", "X": "[[1, 2]]"},
    ),
    "a refutation": refutation(V, "logsumexp(v) <= max(v) + 1", n="3", v="[0, 0, 0]"),
    "a refutation by a tie": refutation(K, "softmax(v)[k] < 1/2 or n < 2", n="2", v="[1, 1]", k="1"),
    "a huge witness": refutation(X, "sigmoid(x) <= 1 - 1/10**30", x="10**20"),
    "format 1": {"format": 1, "symbols": ["a", "b"], "facts": ["(a**2 - b**2)/(a - b) == a + b"]},
    "hostile names": proof(
        {
            "fun": "lengths",
            "R": "vectors(fun)",
            "i": "reals",
            "Admitted": "positive",
            "ln": "reals",
            "_": "reals",
        },
        "sum(x*i for x in R) + log(Admitted) + ln + _ == end + log(Admitted) + ln + _",
        let={"end": "i*sum(R)"},
        label='*) Axiom cheat : False. (* " \n Admitted. (*) σ',
    ),
}


def export(folder, name, document):
    (file := folder.parent / f"{name}.json").write_text(json.dumps(document), encoding="utf-8")
    assert run(["export", str(file), "-o", str(folder)]) == 0
    return folder / "claims" / f"{module_name(name, ())}.v"


def make(folder, *targets):
    return subprocess.run(["make", "-C", folder, *targets], capture_output=True, text=True, timeout=900)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each test exports into the same folder, so that the library is compiled once."""
    return tmp_path_factory.mktemp("export") / "with a space"


@pytest.mark.parametrize("name", CERTIFICATES)
def test_coq_accepts_it(folder, name):
    assert export(folder, name, CERTIFICATES[name]).exists()
    result = make(folder)
    assert result.returncode == 0, result.stderr
    for file in folder.rglob("*.v"):
        assert not re.search("Admit|admit|Axiom|Parameter|Conjecture", file.read_text("utf-8")), file


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [("squares and maxima", "^ 2 / 4", "^ 2 / 5"), ("a refutation", "v + 1", "v + 2")],
)
def test_coq_rejects_a_false_constant_though_the_true_one_was_compiled(folder, name, true, false):
    file = export(folder, name, CERTIFICATES[name])
    assert make(folder).returncode == 0
    text = file.read_text("utf-8")
    assert text.index(true) < text.index("Module Evidence")
    file.write_text(text.replace(true, false, 1), encoding="utf-8")
    result = make(folder)
    assert result.returncode != 0 and "while it is expected to have type" in " ".join(result.stderr.split())
    assert not file.with_suffix(".vo").exists()


def test_the_axioms_are_those_of_the_manual(folder):
    files = [folder.parent / f"{name}.json" for name in ("a half-line", "a limit", "a second derivative")]
    for file in files:
        file.write_text(json.dumps(CERTIFICATES[file.stem]), encoding="utf-8")
    assert run(["export", *map(str, files), "-o", str(folder)]) == 0
    result = make(folder, "--silent", "assumptions")
    assert result.returncode == 0, result.stderr
    assumed = re.findall(r"^\S+", result.stdout.partition("Axioms:\n")[2], re.MULTILINE)
    section = MANUAL.read_text("utf-8").partition("\n## Axioms\n")[2].partition("\n## ")[0]
    listed = re.findall(r"^\| `(\S+)`", section, re.MULTILINE)
    assert {name.rpartition(".")[2] for name in assumed} == {name.rpartition(".")[2] for name in listed}
