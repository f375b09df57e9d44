"""formal/check fails when it should. `make formal` runs it on the real proofs."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
needs_coq = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed; see docs/coq.md")

TRUE = "Theorem fine : 1 + 1 = 2. Proof. reflexivity. Qed.\n"
CLASSICAL = "Require Import Classical.\nTheorem either : forall P, P \\/ ~ P. Proof. exact classic. Qed.\n"
UNGUARDED = """Unset Guard Checking.
Fixpoint loop (n : nat) : False := loop n.
Theorem wrong : False. Proof. exact (loop 0). Qed.
"""


def check(folder, theorems, axioms=()):
    for name in ["formal", "docs"]:
        (folder / name).mkdir()
    (folder / "formal/Theorems.v").write_text(theorems, encoding="utf-8")
    rows = "".join(f"| `{axiom}` | Its meaning. |\n" for axiom in axioms)
    (folder / "docs/coq.md").write_text(f"## Axioms\n\n{rows}", encoding="utf-8")
    return subprocess.run(
        [shutil.copy(ROOT / "formal/check", folder / "formal")], capture_output=True, text=True
    )


@needs_coq
def test_proofs_from_the_listed_axioms_pass_and_leave_no_files(tmp_path):
    result = check(tmp_path, TRUE + CLASSICAL, ["Classical_Prop.classic"])
    assert result.returncode == 0, result.stderr
    assert result.stdout.split()[-2:] == ["fine", "either"]
    assert {path.name for path in (tmp_path / "formal").iterdir()} == {"check", "Theorems.v"}


@needs_coq
@pytest.mark.parametrize(
    ("theorems", "cause"),
    [
        pytest.param(TRUE.replace("2", "3"), "Coq rejects Theorems.v", id="false"),
        pytest.param("Theorem open : False. Admitted.\n", "unproved", id="left open"),
        pytest.param(TRUE + CLASSICAL, "> Classical_Prop.classic", id="unlisted axiom"),
        pytest.param(UNGUARDED, "> Theorems.loop", id="check switched off"),
        pytest.param("", "no theorem", id="empty"),
    ],
)
def test_anything_less_fails_with_its_cause(tmp_path, theorems, cause):
    result = check(tmp_path, theorems)
    assert result.returncode == 1
    assert cause in result.stderr


def test_without_coq_it_says_what_to_install(tmp_path):
    command = [shutil.which("bash"), ROOT / "formal/check"]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode == 1
    assert "apt-get install --no-install-recommends coq " in result.stderr


def test_the_manual_lists_exactly_the_theorems_that_are_proved():
    proved = re.findall(r"^Theorem (\w+)", (ROOT / "formal/Theorems.v").read_text("utf-8"), re.MULTILINE)
    section = (ROOT / "docs/coq.md").read_text("utf-8").split("## The theorems\n")[1].split("\n## ")[0]
    assert re.findall(r"^\| `(\w+)`", section, re.MULTILINE) == proved != []
