import json
import pickle
import re
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import exactattn as ea
from exactattn.recovery.result import Recovery

# One head, W = 2 and v = 3, written without the library.
MINE = """
import math

def in_base_2(tokens):
    print("chatter")
    weights = [2 ** (2 * (x[0] - tokens[-1][0]) * tokens[-1][0]) for x in tokens]
    return sum(w * 3 * x[0] for w, x in zip(weights, tokens)) / sum(weights)

def in_floats(tokens):
    logits = [float(2 * x[0] * tokens[-1][0]) for x in tokens]
    weights = [math.exp(z - max(logits)) for z in logits]
    return sum(w * 3 * float(x[0]) for w, x in zip(weights, tokens)) / sum(weights)

def broken(tokens):
    return tokens[99]
"""


@pytest.fixture(autouse=True)
def my_oracles(shell):
    Path("mine.py").write_text(MINE)


def test_the_demo(shell):
    out = shell("recover demo_model.json -o found.json").out
    assert re.search(r"queries counted +69\n4Hd²−2H\+1 +69 ", out)
    assert "22/7" in out and "equals the result exactly" in out
    assert ea.load("found.json") == ea.load("demo_model.json")


def test_the_printed_json_loads_as_the_model(shell):
    done = shell("recover demo_model.json --max-heads 3 --confirm 2 --progress --json")
    assert [done.json[key] for key in ("heads", "queries", "paper_queries", "confirmations")] == [
        2,
        103,
        103,
        2,
    ]
    assert "queries" in done.err
    Path("printed.json").write_text(done.out)
    shell("compare printed.json demo_model.json")


@pytest.mark.parametrize(
    ("options", "guarantee", "method"),
    [
        ("--precision 80", "enclosed", "interpolate"),
        ("--noise 1e-60", "enclosed", "interpolate"),
        ("--precision 180 --method anchored --max-weight 4 --seed 3", "enclosed", "anchored"),
        ("--precision float64", "estimated", "isolate"),
    ],
)
def test_inexact_answers_report_their_true_error(shell, options, guarantee, method):
    found = shell(f"recover demo_model.json {options} -o found.json --json").json
    error = ea.parameter_distance(ea.load("found.json"), ea.load("demo_model.json"))
    assert (found["guarantee"], found["method"]) == (guarantee, method)
    assert error <= Fraction(found["true_error"]) <= 2 * error < 1e-9
    assert "true error" in shell(f"recover demo_model.json {options}").out


@pytest.mark.parametrize(
    "model",
    [
        ea.Attention([([[1]], [2], [3])], constant=5),
        ea.Attention([([[1]], [2]), ([[1]], [-2])]),
        ea.Attention.random(2, 2, base=2),
    ],
)
def test_the_file_supplies_biases_count_and_base(shell, model):
    ea.save(model, "m.json")
    assert shell("recover m.json --json").json["equals_hidden"]


def test_a_declared_rank_saves_queries(shell):
    ea.save(
        ea.Attention([(ea.LowRank([[k] for k in range(1, 7)], [[1, 0, -1, 2, 0, 1]]), [1] * 6)]), "m.json"
    )
    found = shell("recover m.json --rank 1 --json").json
    assert found["equals_hidden"] and found["queries"] < found["paper_queries"]


def test_too_few_heads_is_a_negative_answer(shell):
    assert "not recovered" in shell("recover demo_model.json --heads 1 -o found.json", 1).err
    assert not Path("found.json").exists()


@pytest.mark.parametrize(("guarantee", "v"), [("exact", 3), ("enclosed", 3), ("estimated", 0)])
def test_a_wrong_result_would_be_called_wrong(shell, monkeypatch, guarantee, v):
    wrong = Recovery(ea.Attention([([[1]], [v])]).canonical(), 3, 3, 1, guarantee, Fraction(1, 10))
    monkeypatch.setattr("exactattn.recovery.recover", lambda *_, **__: wrong)
    ea.save(ea.Attention([([[1]], [2])]), "m.json")
    assert "DIFFERS" in shell("recover m.json", 1).out


def test_a_users_function_is_recovered_and_its_printing_kept_apart(shell):
    done = shell("recover --oracle mine.py:in_base_2 --dim 1 --heads 1 --base 2 --json")
    assert done.json["model"]["heads"] == [{"W": [[2]], "v": [3]}]
    assert done.err.count("chatter") == done.json["queries"] + done.json["confirmations"]
    assert "equals_hidden" not in done.json


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("recover", 2, "either a model file or --oracle"),
        ("recover --oracle mine.py:in_floats", 2, "give --dim"),
        ("recover --oracle mine.py:broken --dim 1 --heads 1", 2, "(mine.py, line 15)"),
        ("recover --oracle mine.py:in_floats --dim 1 --heads 1", 1, "float64"),
        ("recover demo_model.json --dim 4", 2, "has dimension 3"),
        ("recover demo_model.json --precision double", 2, "precision must be"),
        ("recover demo_model.json --method guess", 2, "method must be"),
        ("recover demo_model.json -o demo_model.json", 2, "also an input"),
        ("schedule --dim 1 --heads 1 --precision exact -o q.jsonl", 2, "irrational"),
        ("schedule --dim 1 --heads 1 --method isolate -o q.jsonl", 2, "no schedule"),
        ("solve demo_model.json tokens.csv", 2, "not a file of queries"),
    ],
)
def test_failures_name_their_cause(shell, line, status, cause):
    assert cause in shell(line, status).err


@pytest.mark.parametrize(("precision", "most"), [("60", "1e-40"), ("float64", "1e-3")])
def test_schedule_answer_solve(shell, precision, most):
    assert (
        shell(f"schedule --dim 3 --heads 2 --precision {precision} -o q.jsonl --json").json["queries"] == 69
    )
    shell("answer q.jsonl demo_model.json -o a.txt")
    shell("solve q.jsonl a.txt -o found.json")
    assert ea.parameter_distance(ea.load("found.json"), ea.load("demo_model.json")) < Fraction(most)


def test_floats_cannot_be_written_as_long_answers(shell):
    shell("schedule --dim 1 --heads 1 -o q.jsonl")
    assert "not the 180 declared" in shell("answer q.jsonl --oracle mine.py:in_floats -o a.txt", 1).err
    assert not Path("a.txt").exists()


@pytest.fixture
def answered_elsewhere(shell):
    """The stored sample of format 1, answered with nothing but the standard library."""
    shutil.copy(Path(__file__).parents[1] / "files/format1/queries.jsonl", "q.jsonl")
    scope = {"print": lambda _: None}
    exec(MINE, scope)
    lines = Path("q.jsonl").read_text().splitlines()
    queries = [[[Fraction(x) for x in token] for token in json.loads(line)] for line in lines[1:]]
    Path("a.txt").write_text("answer\n" + "".join(f"{scope['in_base_2'](X)}\n" for X in queries))
    return lines


def test_the_stored_queries_still_solve(shell, answered_elsewhere):
    found = shell("solve q.jsonl a.txt --json").json
    assert (found["guarantee"], found["model"]["heads"]) == ("exact", [{"W": [[2]], "v": [3]}])


def test_the_stored_queries_of_format_2_still_solve(shell):
    shutil.copy(Path(__file__).parents[1] / "files/format2/queries.jsonl", "q.jsonl")
    hidden = ea.Attention([([[1]], [2], ["1/2"])])
    ea.save(hidden, "hidden.json")
    shell("answer q.jsonl hidden.json -o a.txt")
    found = shell("solve q.jsonl a.txt --json -o found.json").json
    assert (found["guarantee"], found["queries"], found["confirmations"]) == ("enclosed", 4, 4)
    assert ea.parameter_distance(ea.load("found.json"), hidden) < 1e-15

    Path("a.txt").write_text("".join(f"{float(line)}\n" for line in Path("a.txt").read_text().split()))
    assert "less accurate" in shell("solve q.jsonl a.txt", 1).err


def test_a_saved_estimate_says_that_it_is_one(shell):
    shell("recover demo_model.json --precision float32 -o found.json")
    assert "estimated, error about" in json.loads(Path("found.json").read_text())["comment"]
    assert "estimated" in shell("recover found.json --precision float64").err
    ea.save(ea.load("found.json"), "copy.json")
    assert Path("copy.json").read_text() == Path("found.json").read_text()

    result = ea.recover(ea.load("demo_model.json").oracle(40), 3, 2)
    ea.save(pickle.loads(pickle.dumps(result)).model, "enclosed.json")
    assert "enclosed, error at most" in Path("enclosed.json").read_text()
    shell("recover demo_model.json -o exact.json")
    assert "comment" not in Path("exact.json").read_text()


def test_altered_files_are_not_solved(shell, answered_elsewhere):
    header, *queries = answered_elsewhere
    Path("short.txt").write_text("1\n2\n")
    assert "has 2 answers" in shell("solve q.jsonl short.txt", 2).err
    for lines, cause in [(queries[::-1], "was edited"), (queries[:-1], "cut off")]:
        Path("q.jsonl").write_text("\n".join([header, *lines]))
        assert cause in shell("solve q.jsonl a.txt", 2).err
