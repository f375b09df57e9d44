"""Slips that any command has to survive."""

import io
import py_compile
import subprocess
import sys
from pathlib import Path

import pytest

from exactattn.cli import run


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recover demo_model.json -o ./demo_model.json", "also an input"),
        ("recover demo_model.json -o link.json", "also an input"),
        ("recover --oracle mine.py:f --dim 1 --heads 1 -o mine.py", "also an input"),
        ("answer queries.jsonl --oracle mine:f -o mine.py", "also an input"),
        ("solve queries.jsonl demo_model.json:answers -o demo_model.json", "also an input"),
        ("recover demo_model.json -o new.svg --plot new.svg", "--output and --plot both name"),
        ("gap --store new.svg --plot new.svg", "--plot and --store both name"),
    ],
)
def test_no_command_writes_over_a_file_of_its_own(shell, line, message):
    Path("mine.py").write_text("def f(tokens): return tokens[-1][0]")
    Path("link.json").symlink_to("demo_model.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in shell(line, 2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("output", ["weight.json", "weight_reader.py"])
def test_no_command_writes_over_what_the_users_code_reads(shell, monkeypatch, output):
    Path("weight.json").write_text("3")
    Path("weight_reader.py").write_text(
        "def weight():\n    with open('weight.json') as f: return int(f.read())"
    )
    Path("mine.py").write_text(
        "from weight_reader import weight\ndef f(tokens): return weight() * tokens[-1][0]"
    )
    py_compile.compile("weight_reader.py")
    monkeypatch.delitem(sys.modules, "weight_reader", raising=False)
    shell("schedule --dim 1 --heads 1 -o queries.jsonl")
    before = Path(output).read_bytes()
    assert "also an input" in shell(f"answer queries.jsonl --oracle mine.py:f -o {output}", 2).err
    assert Path(output).read_bytes() == before
    for _ in range(2):  # A file that was not read may be replaced.
        shell("answer queries.jsonl --oracle mine.py:f -o answers.txt")


def test_no_command_writes_over_its_standard_input(shell):
    before = Path("demo_model.json").read_bytes()
    with open("demo_model.json") as model:
        line = [sys.executable, "-m", "exactattn", "recover", "-", "-o", "demo_model.json"]
        assert subprocess.run(line, stdin=model, capture_output=True).returncode == 2
    assert Path("demo_model.json").read_bytes() == before


def test_a_missing_option_is_named(shell):
    assert "Missing option '--dim'" in shell("random --heads 2", 2).err


def test_advice_names_flags_rather_than_keywords(shell):
    assert "--max-heads must be" in shell("recover demo_model.json --max-heads -1", 2).err
    advice = shell("recover demo_model.json --heads 0", 1).err
    assert "--heads 0" in advice and "--biases" in advice and "=True" not in advice


def test_a_users_own_error_is_quoted_as_it_is(shell):
    Path("failing.py").write_text("def f(tokens): raise ValueError('dim=7 only')")
    assert "dim=7 only" in shell("recover --oracle failing.py:f --dim 1 --heads 1", 2).err


def test_an_ascii_terminal_gets_readable_text(shell, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        assert run(["recover", "demo_model.json", "--precision", "60"]) == 0
    text = terminal.buffer.getvalue().decode()
    assert r"4Hd\N{SUPERSCRIPT TWO}" in text and r"\N{ALMOST EQUAL TO}0" in text


def test_a_model_file_is_not_taken_for_another_family(shell):
    Path("a.json").write_text('{"kind": "leverage", "A": [[1], [2]]}')
    assert "this is a leverage model" in shell("discriminate a.json a.json --energy 1", 2).err
    assert shell("discriminate a.json a.json --bounds 1 4 --json").json["kind"] == "leverage"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("word,x,y\ndog,0,1\ncat,1,0\n", "'cat' is row 1 of a.csv but row 2 of b.csv"),
        ("word,Y,X\ncat,0,1\ndog,1,0\n", "'x' is column 1 of a.csv but column 2 of b.csv"),
        ('[{"y": 0, "x": 1}, {"y": 1, "x": 0}]', "'x' is column 1 of a.csv but column 2"),
    ],
)
def test_files_with_the_same_names_in_another_order_are_not_compared(shell, other, message):
    Path("a.csv").write_text("word,x,y\ncat,1,0\ndog,0,1\n")
    Path("b.csv").write_text(other)
    assert message in shell("discriminate a.csv b.csv --energy 1", 2).err
    Path("b.csv").write_text("word,u,v\nKatze,1,0\nHund,0,1\n")
    assert "indistinguishable" in shell("discriminate a.csv b.csv --energy 1").out
