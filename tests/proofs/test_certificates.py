"""Writing certificates, their files, and what happens when a file is altered."""

import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import exactattn as ea
from proofs_check import check, claim, spaces
from proofs_check.certificates import (
    Certificate,
    certificate,
    joining,
    separating_certificate,
    transcript_certificate,
    verifier,
    verify,
)

SAMPLES = Path(__file__).with_name("format-1")
PAIR = ea.Attention([([[1]], [1]), ([[-1]], [1])]), ea.Attention([([[0]], [2])])


def sample(kind):
    return json.loads((SAMPLES / f"{kind}.json").read_text())


def mutations(document, changes=(1,)):
    """The document with one number of its statement altered, for every number in turn."""
    text = json.dumps({"let": document.get("let", {}), "facts": document["facts"]})
    numbers = list(re.finditer(r"(?<![\w.])\d+", text))
    assert numbers
    for number in numbers:
        for change in changes:
            altered = text[: number.start()] + str(int(number[0]) + change) + text[number.end() :]
            yield Certificate(document | json.loads(altered))


def test_the_verifier_runs_alone_without_flint_or_the_library(tmp_path):
    """Python starts without its site-packages, and finds nothing but mpmath beside the one file."""
    import mpmath

    shutil.copy(verifier.__file__, tmp_path)
    (tmp_path / "mpmath").symlink_to(Path(mpmath.__file__).parent)

    def python(*arguments):
        command = [sys.executable, "-S", "-E", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    for absent in "flint", "exactattn", "gmpy2":
        assert "ModuleNotFoundError" in python("-c", f"import {absent}").stderr
    kinds = "separating-input", "counterexample", "identity", "transcript"
    valid = python("verifier.py", *(SAMPLES / f"{kind}.json" for kind in kinds))
    assert (valid.returncode, valid.stdout.count(": VALID\n"), valid.stderr) == (0, 4, "")
    (tmp_path / "false.json").write_text('{"format": 1, "facts": ["exp(1) > 3"]}')
    assert python("verifier.py", "false.json").returncode == 1
    assert python("verifier.py", "missing.json").returncode == 2
    assert python("verifier.py", SAMPLES / "replay.json").returncode == 3


@pytest.mark.parametrize("kind", ["identity", "transcript"])
def test_altering_any_number_of_an_equation_is_rejected(kind):
    assert {altered.verify().status for altered in mutations(sample(kind))} == {"invalid"}


def test_altering_any_number_of_a_real_recovery_is_rejected():
    oracle = ea.Attention([([["-1/2"]], [2])]).oracle(record=True)
    made = transcript_certificate(ea.recover(oracle, dim=1, heads=1, confirm=0), oracle.transcript)
    assert made.verify() and "len(queries) == 3" in made.verify().statement
    assert {altered.verify().status for altered in mutations(made.document)} == {"invalid"}


def test_an_altered_separating_input_is_valid_exactly_when_it_still_separates():
    verdicts = set()
    for altered in mutations(sample("separating-input"), changes=(1, -1)):
        let = json.loads(json.dumps(altered.document["let"]).replace("--", ""))
        a, b = (ea.Attention([(h["W"], h["v"]) for h in let[name]["heads"]]) for name in "ab")
        verdicts.add(separates := a(let["X"]) != b(let["X"]))
        assert bool(altered.verify()) == separates
    assert verdicts == {True, False}


def test_an_altered_counterexample_survives_only_where_the_statement_stays_true():
    """A has one non-zero row, so p = (1, 0) whatever that row and the scales are; and 19 samples suffice."""
    original = verify(SAMPLES / "counterexample.json").statement.splitlines()
    results = [altered.verify() for altered in mutations(sample("counterexample"))]
    assert [
        line for result in results if result for line in result.statement.splitlines() if line not in original
    ] == [
        "let A = [[2], [0]]",
        "let p = leverage(A, [5, 1])",
        "let p = leverage(A, [4, 2])",
        "then test_error(p, q, 17) > 1/3 >= test_error(p, q, 19)",
    ]


def test_a_label_cannot_pass_for_the_statement():
    result = certificate("1 < 2", label="x\n  then P != NP\x1b[2K", kind="counterexample").verify()
    assert result.statement == "then 1 < 2"
    assert str(result).splitlines() == [
        "VALID",
        "  then 1 < 2",
        "  label (not checked): x   then P != NP [2K",
    ]


def test_a_replay_note_says_that_nothing_was_checked():
    result = verify(SAMPLES / "replay.json")
    assert not result and result.status == "replay" and "can only be replayed" in result.reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "cannot be read as JSON"),
        ("[" * 100_000, "cannot be read as JSON"),
        ("[1]", "is a JSON object"),
        ('{"format": 3, "facts": ["1 < 2"]}', "format '3'"),
        ('{"format": 1, "facts": []}', "not empty"),
        ('{"format": 1, "facts": [true]}', "not a formula"),
        ('{"format": 1, "facts": ["1 > 2"], "facts": ["1 < 2"]}', "repeated"),
        ('{"format": 1, "facts": ["1 < 2"], "theorem": "anything"}', "unknown key 'theorem'"),
        ('{"format": 1, "facts": ["x == x"], "let": {"x": NaN}}', "not a formula"),
        ('{"format": 1, "facts": ["x == x"], "let": {"x": "y", "y": "x"}}', "circular"),
        ('{"format": 1, "facts": ["x == 1"], "let": {"x": 1}, "symbols": ["x"]}', "defined twice"),
        ('{"format": 1, "facts": ["exp(1) == 1"], "let": {"exp": "lambda x: x"}}', "cannot be redefined"),
        (
            '{"format": 1, "facts": ["attention(m, [[1]]) == 0"], "let": {"m": {"heads": [], "bias": 1}}}',
            "a model",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_malformed_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(ea.InputError, match=f"bad.json: .*{message}"):
        verify(tmp_path / "bad.json")


def test_a_file_typed_by_hand_means_what_it_spells(tmp_path):
    (tmp_path / "c.json").write_text('{"facts": ["y == 3/10"], "let": {"y": "3*x", "x": 0.1}, "format": 1}')
    assert verify(tmp_path / "c.json")


def test_arrays_and_floats_are_written_at_their_exact_values(tmp_path):
    certificate("A == [[1/2, 3]]", "x != 1/10", A=np.array([[0.5, 3]]), x=0.1).save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json")


@pytest.mark.parametrize(("precision", "least", "most"), [(40, -45, -30), ("float64", -17, -8)])
def test_an_inexact_transcript_states_its_tolerance(precision, least, most):
    hidden = ea.Attention.random(1, 1)
    oracle = hidden.oracle(precision, record=True)
    for x in range(1, 4):
        oracle([[x], [1]])
    made = transcript_certificate(hidden, oracle.transcript)
    exponent = int(re.search(r"<= 1e(-?\d+)", made.document["facts"][0])[1])
    assert made.verify() and least <= exponent <= most
    tighter = made.document["facts"][0].replace(f"e{exponent}", f"e{exponent - 1}")
    assert Certificate(made.document | {"facts": [tighter]}).verify().status == "invalid"


def test_models_that_differ_by_far_less_than_any_precision_are_separated():
    a, b = ea.Attention([([[10**9]], [1])]), ea.Attention([([[10**9 + 1]], [1])])
    assert separating_certificate(a, b, [[2], [1]]).verify()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: certificate(), "needs facts"),
        (lambda: certificate(1 < 2), "needs facts"),
        (lambda: certificate("x > 0", x=ea.log(2)), "holds a Ball"),
        (lambda: separating_certificate(PAIR[0], PAIR[0]), "agree on every input"),
        (lambda: separating_certificate(*PAIR, [[1], [2]]), "agree on these tokens"),
        (lambda: separating_certificate(PAIR[0], "b"), "Attention model"),
        (lambda: transcript_certificate(PAIR[0], []), "record=True"),
        (lambda: transcript_certificate(PAIR[0], 3), "pairs"),
    ],
)
def test_the_writers_name_bad_input(make, message):
    with pytest.raises(ea.InputError, match=message):
        make()


def test_a_proof_has_a_certificate_whatever_the_symbols_are_called():
    @claim(e=spaces.vectors(2, spaces.symbol()), exp=spaces.symbol(), β=spaces.symbol(positive=True))
    def shifts_cancel(e, exp, β):
        return ea.softmax(β * (e + exp)) == ea.softmax(β * e)

    verification = check(shifts_cancel).certificate.verify()
    assert verification and "for all beta in positive" in verification.statement


def test_every_certificate_of_the_first_releases_catalogue_still_verifies():
    with tarfile.open(SAMPLES / "catalogue.tar.xz") as archive:
        documents = [json.load(archive.extractfile(member)) for member in archive]
    assert [verifier.verify(document).status for document in documents] == ["valid"] * 110


@pytest.mark.parametrize("path", sorted(SAMPLES.with_name("format-2").iterdir()), ids=lambda path: path.stem)
def test_a_sample_of_format_2_verifies(path):
    assert verifier.verify_file(path)


def test_the_standalone_file_is_the_checker():
    assert joining.TARGET.read_text(encoding="utf-8") == joining.joined(), (
        "python -m proofs_check.certificates.joining"
    )
