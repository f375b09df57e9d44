"""The proofs-check command, on files of claims."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from proofs_check import catalogue
from proofs_check.cli import run

SAMPLES = Path(__file__).with_name("format-1")
HEADER = (
    "from proofs_check import assume, claim, spaces\nfrom proofs_check.claims import certificate, entry\n"
)
TRUE = '@claim(x=spaces.symbol())\ndef square(x):\n    "A square expands."\n    return x*(x+2) == x*x + 2*x\n'
FALSE = "@claim(n=spaces.integers(0, 9))\ndef small(n):\n    return n * n < 10\n"
FINITE = "@claim(n=spaces.integers(0, 9))\ndef finite(n):\n    return n < 10\n"
VACUOUS = "@claim(n=spaces.integers(0, 9))\ndef vacuous(n):\n    assume(n > 9)\n    return True\n"
OPAQUE = "@claim(n=spaces.integers(0, 9))\ndef opaque(n):\n    return range(10)[n] < 10\n"
BROKEN = "@claim(n=spaces.integers(0, 9))\ndef broken(n):\n    return [][n]\n"


def listed(expected, extra=""):
    return f'@entry("listed", source="here", expected="{expected}", {extra})\n'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def write(*claims):
    Path("claims.py").write_text(HEADER + "".join(claims))
    return "claims.py"


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ([TRUE, FINITE], 0),
        ([TRUE, FALSE], 1),
        ([TRUE, VACUOUS], 3),
        ([VACUOUS, FALSE], 1),
        ([BROKEN, FALSE], 2),
        ([listed("refuted"), FALSE], 0),
        ([listed("refuted"), FINITE], 1),
        ([listed("exhausted"), FALSE], 1),
        ([listed("proved"), FINITE], 3),
    ],
)
def test_exit_status(claims, status):
    assert run(["run", write(*claims)]) == status


def test_json_reports_every_claim_even_after_an_error(capsys):
    run(["run", write("print('noise')\n", BROKEN, TRUE, FALSE), "--json"])
    broken, square, small = json.loads(capsys.readouterr().out)
    assert broken["verdict"] is None and "IndexError" in broken["error"] and not broken["ok"]
    keys = "name", "source", "expected", "verdict", "instances", "statement"
    assert [square[key] for key in keys] == ["square", "claims.py", None, "proved", 1, "A square expands."]
    assert (small["verdict"], small["instances"], small["witness"]) == ("refuted", 5, {"n": "4"})


def test_the_table_shows_the_witness_and_the_totals(capsys):
    run(["run", write(TRUE, FALSE)])
    out = capsys.readouterr().out
    assert "The following is false.\n    For every n ∈ {0, …, 9}, n² < 10.\n" in out
    assert "Take n = 4.\n    Then the left side is 16 and the right side is 10.\n" in out
    assert "tried" not in out and out.endswith("2 claims: 1 proved, 1 refuted.\n")


def test_an_error_shows_its_instance_once(capsys):
    write(BROKEN)
    assert run(["run", "claims.py"]) == 2
    assert capsys.readouterr().out.count("n = 0") == 1


def test_explain_adds_the_proof_and_json_says_what_was_checked(capsys):
    write(TRUE, OPAQUE)
    for options in [], ["--explain"]:
        run(["run", "claims.py:square", *options])
        assert ("reduce to the same terms" in capsys.readouterr().out) == bool(options)
    run(["run", "claims.py", "--json", "--explain"])
    square, opaque = json.loads(capsys.readouterr().out)
    assert (square["checked"], opaque["checked"]) == (True, False)
    assert square["explanation"].startswith("Proved. For every x ∈ ℝ,")


def test_names_that_extend_a_full_name_are_checked_but_shown_only_if_they_fail(capsys):
    longer = FINITE.replace("finite", "finite_too")
    assert run(["run", write(FINITE, longer) + ":finite", "--report", "r.html"]) == 0
    out = capsys.readouterr().out
    assert "finite_too" not in out + Path("r.html").read_text() and "Also checked: 1 claim" in out
    assert run(["run", "claims.py:finite", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 2
    assert run(["run", write(FINITE, longer.replace("< 10", "< 9")) + ":finite"]) == 1
    assert "finite_too" in capsys.readouterr().out


def test_seconds_stops_a_claim_that_would_not_end(capsys):
    endless = "import time\n" + OPAQUE.replace("return", "time.sleep(600)\n    return")
    assert run(["run", write(endless), "--seconds", "0.5"]) == 3
    assert "The limit of 0.5 seconds ran out." in capsys.readouterr().out


def test_a_certificate_too_large_to_check_unasked_says_so(capsys, monkeypatch):
    monkeypatch.setattr("proofs_check.engine.evidence.MOST_CHECKED_STEPS", 1)
    assert run(["run", write(FINITE), "--certificates", "out"]) == 0
    assert "finite.json, written but not yet checked; proofs-check verify" in capsys.readouterr().out
    assert run(["verify", "out"]) == 0


def test_a_report_replaces_an_older_one_but_no_paper_and_no_input():
    assert [run(["run", write(FINITE), "--report", "r.tex"]) for _ in range(2)] == [0, 0]
    for name in "paper.tex", "data.html":
        Path(name).write_text("mine")
        assert run(["run", write("open('data.html').close()\n", FINITE), "--report", name]) == 2
        assert Path(name).read_text() == "mine"
    Path("link.html").symlink_to("claims.py")
    assert run(["run", write(FINITE), "--report", "link.html"]) == 2
    assert Path("claims.py").read_text() == HEADER + FINITE


def test_no_name_leads_a_certificate_out_of_its_folder():
    named = "globals()['../up'] = claim(n=spaces.integers(0, 3))(lambda n: range(5)[n] < 4)\n"
    assert run(["run", write(named), "--certificates", "out"]) == 0
    assert [path.parent for path in Path().rglob("*up.json")] == [Path("out/replay")]


def test_one_claim_of_a_file_and_no_imported_ones(capsys):
    Path("borrowed.py").write_text(HEADER + FALSE)
    write("from borrowed import small\n", TRUE, FINITE)
    for target, names in ("claims.py", ["square", "finite"]), ("claims.py:finite", ["finite"]):
        assert run(["run", target, target, "--json"]) == 0
        assert [record["name"] for record in json.loads(capsys.readouterr().out)] == names


def test_deep_and_budget_change_the_search():
    write(listed("exhausted", 'deep={"n": spaces.integers(0, 20)}'), FINITE)
    assert [run(["run", "claims.py", *more]) for more in ([], ["--deep"], ["--budget", "3"])] == [0, 1, 3]


def test_many_claims_give_the_same_records_on_two_workers(capsys):
    write(*(FALSE.replace("small", f"below_{k}").replace("10", str(6 * k)) for k in range(16)))
    found = []
    for jobs in "12":
        assert run(["run", "claims.py", "--json", "--jobs", jobs]) == 1
        found.append([{**record, "seconds": 0} for record in json.loads(capsys.readouterr().out)])
    assert found[0] == found[1] and found[0][-1]["verdict"] == "exhausted"


def test_certificates_are_written_and_verify(capsys):
    own = listed("refuted", 'certificate=lambda n: certificate("n*n >= 10", n=n)')
    assert run(["run", write(TRUE, FINITE, OPAQUE, own, FALSE), "--certificates", "out"]) == 0
    kinds = {str(path): json.loads(path.read_text())["kind"] for path in Path("out").rglob("*.json")}
    assert kinds == {
        "out/square.json": "statement",
        "out/finite.json": "statement",
        "out/listed.json": "counterexample",
        "out/replay/opaque.json": "replay",
    }
    capsys.readouterr()
    assert run(["verify", "out"]) == 0
    assert "  let n = 4\n  then n*n >= 10\n" in capsys.readouterr().out
    assert run(["verify", "out/replay/opaque.json"]) == 3
    assert "proofs-check run claims.py:opaque --seed 0" in capsys.readouterr().out


def test_a_certificate_that_fails_fails_the_run():
    write(listed("refuted", 'certificate=lambda n: certificate("n*n < 10", n=n)'), FALSE)
    assert run(["run", "claims.py", "--certificates", "out"]) == 1


def test_an_outdated_certificate_is_removed_and_other_files_are_kept():
    run(["run", write(TRUE), "--certificates", "out"])
    run(["run", write(OPAQUE.replace("opaque", "square")), "--certificates", "out"])
    assert not Path("out/square.json").exists() and Path("out/replay/square.json").exists()
    Path("out/square.json").write_text('{"my": "data"}')
    assert run(["run", write(TRUE), "--certificates", "out"]) == 2
    assert Path("out/square.json").read_text() == '{"my": "data"}'


def test_verify_reports_every_file(capsys):
    Path("false.json").write_text('{"format": 1, "facts": ["exp(1) > 3"]}')
    assert run(["verify", str(SAMPLES / "identity.json"), "false.json"]) == 1
    capsys.readouterr()
    assert run(["verify", "--json", "missing.json", "false.json", str(SAMPLES / "identity.json")]) == 2
    assert [record["status"] for record in json.loads(capsys.readouterr().out)] == [
        "malformed",
        "invalid",
        "valid",
    ]


INTERRUPTED = """
import os, signal
@claim(n=spaces.integers(0, 639))
def slow(n):
    if range(640)[n] == 400 and not os.path.exists("interrupted"):
        open("interrupted", "w").close()
        os.kill(os.getpid(), signal.SIGINT)
    with open("log", "a") as log:
        log.write(f"{n}\\n")
    return n < 640
"""


def test_ctrl_c_then_the_same_command_resumes_and_a_third_run_checks_anew():
    def attempt():
        Path("log").write_text("")
        command = [sys.executable, "-m", "proofs_check", "run", "claims.py", "--json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        return done, set(map(int, Path("log").read_text().split()))

    write(INTERRUPTED)
    first, tried = attempt()
    assert first.returncode == 130 and "Traceback" not in first.stderr and tried == set(range(400))
    second, tried = attempt()
    assert json.loads(second.stdout)[0]["instances"] == 640 and "resuming" in second.stderr
    assert set(range(400, 640)) <= tried <= set(range(380, 640))
    assert attempt()[1] == set(range(640))


def test_a_kept_store_never_answers_for_an_edited_claim():
    assert run(["run", write(FINITE), "--store", "kept"]) == 0
    assert run(["run", write(FINITE.replace("< 10", "< 9")), "--store", "kept"]) == 1


def test_a_claim_that_cannot_be_stored_still_runs(capsys):
    write(
        "import threading\nLOCK = threading.Lock()\n",
        FINITE.replace("n < 10", "n < 10 and not LOCK.locked()"),
    )
    assert run(["run", "claims.py"]) == 0
    assert "will not be resumable" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "parity-constrution"], "did you mean parity-construction?"),
        (["run", "missing.py"], "there is no file"),
        (["run", "empty.py"], "defines no claim"),
        (["run", "typo.py"], "SyntaxError"),
        (["run", "claims.py:other"], "no claim named 'other'"),
        (["run", "claims.py", "--jobs", "0"], "at least 1"),
        (["run", "claims.py", "--seed", "-1"], "at least 0"),
        (["run", "claims.py", "--jobs", "2", "--scheduler", "x"], "not both"),
        (["run", "--report", "claims.py"], "must end in .html"),
        (["run", "claims.py", "--report", "no/report.html"], "no folder"),
        (["run", "claims.py", "--certificates", "empty.py"], "a file has that name"),
        (["verify", "claims.py"], "cannot be read as JSON"),
        (["verify", "."], "holds no .json file"),
        (["verify"], "Missing argument"),
    ],
)
def test_bad_input_is_status_2_before_any_work(capsys, arguments, message):
    write(TRUE)
    Path("empty.py").touch()
    Path("typo.py").write_text("def (")
    assert run(arguments) == 2
    captured = capsys.readouterr()
    assert message in captured.err and captured.out == ""


def test_list_selects_by_group_and_by_name(capsys):
    def names(*targets):
        assert run(["list", "--json", *targets]) == 0
        return [record["name"] for record in json.loads(capsys.readouterr().out)]

    assert names() == [entry.name for entry in catalogue.entries()]
    assert names("parity") == [
        entry.name for entry in catalogue.entries() if entry.group.startswith("parity")
    ]
    assert names("parity-flat-start") == ["parity-flat-start", "parity-flat-start-one-bit"]
    assert run(["list", write(TRUE)]) == 0
    assert "A square expands." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("decorator", "message"),
    [
        ('@entry("a b", source="", expected="proved")\n', "name is made of"),
        ('@entry("a", source="")\n', "expected must be"),
        ('@entry("a", source="", expected="proved", neighbour_of="b")\n', "expected must be"),
    ],
)
def test_a_bad_entry_is_named(capsys, decorator, message):
    assert run(["run", write(decorator, TRUE)]) == 2
    assert message in capsys.readouterr().err


def test_help_loads_no_heavy_package():
    code = (
        "import sys; from proofs_check.cli import run; run(['--help']); "
        "sys.exit(sorted({'sympy', 'matplotlib', 'hypothesis', 'distributed'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
