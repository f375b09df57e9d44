"""What `proofs-check export` writes and refuses. None of this needs Coq."""

import json
import shutil
import subprocess

import pytest

from proofs_check.cli import run
from proofs_check.export.coq.folder import module_name
from proofs_check.export.coq.theorems import comment, coq_source

TRUE = {"format": 2, "for": {"x": "reals"}, "facts": ["exp(x) > 0"], "example": {"x": "0"}, "proof": []}


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(status, **documents):
        for name, document in documents.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(document), encoding="utf-8")
        assert run(["export", *(f"{name}.json" for name in documents), "-o", "out"]) == status
        return capsys.readouterr().err

    return call


def claim_of(**document):
    text = coq_source({"format": 2, **document})
    return " ".join(text.partition(" : Prop :=")[2].partition(".\n")[0].split())


def test_a_claim_keeps_its_functions_and_is_for_every_length():
    claim = claim_of(
        **{"for": {"n": "lengths", "z": "vectors(n)"}},
        let={"p": "softmax(z)"},
        facts=["sum(p) == 1 + 0*max(z)"],
        example={"n": "1", "z": "[0]"},
    )
    assert claim == (
        "forall (n : nat) (z : vector), let p := softmax n z in (0 < n)%nat -> sum n p = 1 + 0 * maximum n z"
    )


def test_the_conditions_of_divisors_logarithms_and_roots_are_concluded_and_not_assumed():
    claim = claim_of(
        **{"for": {"x": "positive"}},
        assume=["log(x) < 5"],
        facts=["sqrt(x)/(1 + x) > 0"],
        example={"x": "1"},
    )
    assert claim == (
        r"forall (x : R), 0 < x -> 0 < x /\ (ln x < 5 -> 0 <= x /\ 1 + x <> 0 /\ sqrt x / (1 + x) > 0)"
    )


def test_a_refutation_does_not_rest_on_something_being_undefined():
    claim = claim_of(**{"for": {"x": "reals"}}, facts=["1/x > 0"], witness={"x": "-1"})
    assert claim == "~ (forall (x : R), x <> 0 -> 1 / x > 0)"


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"facts": ["exp(x) < 0"]}, 1, "it is invalid"),
        ({"facts": ["exp(x) >= 1 + x"]}, 3, "not shown"),
        ({"facts": ["__import__('os')"]}, 2, "not a formula"),
        ({"facts": ["erf(x) <= 1"]}, 3, "it is valid, but the exporter cannot handle the function erf"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_cause(export, tmp_path, changes, status, cause):
    assert cause in export(status, bad=TRUE | changes)
    assert not (tmp_path / "out").exists()
    assert "bad.json: not exported" in export(status, bad=TRUE | changes, good=TRUE)
    assert [path.name for path in (tmp_path / "out/claims").iterdir()] == ["good.v"]


@pytest.mark.parametrize("name", ["Makefile", "claims/good.v", "library/Ring.v", "claims"])
def test_a_users_file_is_never_overwritten(export, tmp_path, name):
    (mine := tmp_path / "out" / name).parent.mkdir(parents=True)
    mine.write_text("mine", encoding="utf-8")
    assert str(mine.relative_to(tmp_path)) in export(2, good=TRUE)
    assert [path for path in (tmp_path / "out").rglob("*") if path.is_file()] == [mine]
    assert mine.read_text("utf-8") == "mine"


def test_an_earlier_export_is_replaced(export, tmp_path):
    export(0, good=TRUE)
    export(0, good=TRUE | {"facts": ["exp(x) > -7"]})
    assert "exp x > (-7)" in (tmp_path / "out/claims/good.v").read_text("utf-8")


def test_file_names_become_plain_and_distinct():
    names = []
    for stem in ["Lemma 4.1", "lemma-4-1", "4.1", "fun", "$(shell rm x)", "σ", "admit"]:
        names.append(module_name(stem, names))
    assert names == ["lemma_4_1", "lemma_4_1_2", "claim_4_1", "claim_fun", "shell_rm_x", "claim", "a_dmit"]


@pytest.mark.parametrize("label", ["*) Check 1. (*", '"', "(*)", "**))", "a\n*)", "(", "*"])
def test_a_label_stays_inside_its_comment(label):
    inside = comment(label)[2:-2]
    assert not any(token in inside for token in ("(*", "*)", '"'))


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_without_coq_make_says_what_to_install(export, tmp_path):
    export(0, good=TRUE)
    command = [shutil.which("make"), "-C", "out"]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode != 0 and "apt-get install" in result.stderr
