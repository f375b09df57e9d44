import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from exactattn.arrays import softmax
from exactattn.cli import run
from exactattn.errors import InputError
from exactattn.plots.attention import attention_weights

SAMPLE = Path(__file__).parents[1] / "attention_entropy" / "attention_format_1.npz"


def document(capsys, *arguments, status=0):
    assert run([*map(str, arguments), "--json"]) == status
    return json.loads(capsys.readouterr().out)


def test_parity_trains_and_certifies(capsys, tmp_path):
    found = document(capsys, "parity", "--bits", 30, "--secret-size", 4, "--plot", tmp_path / "run.png")
    assert (found["certified"], found["samples"], found["accuracy"]) == (True, 6144, 1)
    assert found["attended"] == found["secret"]
    assert len(found["secret"]) == 4
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
    assert run(["parity", "--bits", "5", "--secret", "4, 2"]) == 0
    assert "attended  4  2\n\nCertified: right on all 2^5 inputs" in capsys.readouterr().out


def test_parity_tells_wrong_from_unproved(capsys):
    found = document(capsys, "parity", "--no-cot", status=1)
    assert (found["certified"], found["correct"], len(found["counterexample"])) == (False, False, 30)
    found = document(capsys, "parity", "--method", "sgd", "--secret-size", 1, status=3)
    assert (found["certified"], found["correct"], found["accuracy"]) == (False, None, 1)


def test_gap_shows_a_spent_budget(capsys, tmp_path):
    options = ["gap", "--sizes", "1,5", "--seeds", "1", "--budget", "2500"]
    assert run([*options, "--plot", str(tmp_path / "gap.svg")]) == 0
    assert ">2,500 (0/1)" in capsys.readouterr().out
    assert (tmp_path / "gap.svg").exists()
    assert [row["direct"] is None for row in document(capsys, *options)["medians"]] == [False, True]


def test_entropy_of_saved_arrays(capsys, tmp_path):
    # In the sample, the answer's one row is uniform. The solution adds a one-hot row before it.
    with np.load(SAMPLE) as arrays:
        for name, array in arrays.items():
            np.save(tmp_path / name, array)
    found = document(capsys, "entropy", SAMPLE, tmp_path, "--plot", tmp_path / "entropy.png")
    changes = {(c["name"], c["reduce"]): c["change"]["mean"] for c in found["models"][0]["contrasts"]}
    assert changes["all rows", "mean"] == pytest.approx(-0.5)
    assert changes["last rows", "min"] == pytest.approx(0)
    assert [c["change"]["high"] for c in found["comparison"]] == [0] * 6


def test_entropy_of_one_array(capsys, tmp_path):
    np.save(tmp_path / "head.npy", np.float32([[[1, 0, 0], [0.5, 0.5, 0], [0.5, 0.25, 0.25]]]))
    (head,) = document(capsys, "entropy", tmp_path / "head.npy")["heads"]
    assert float(head["min"]["lower"]) < 3 * np.log(2) / (2 * np.log(3)) < float(head["min"]["upper"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("parity --bits 3 --secret-size 4", "secret size 4 is larger than the 3 input bits"),
        ("parity --bits 3 --secret 1,4", "position 4 is larger"),
        ("parity --secret 7,2,7", "position 7 is repeated"),
        ("parity --secret 1,x", "whole numbers"),
        ("parity --secret 1,2 --secret-size 3", "--secret-size is 3"),
        ("gap --bits 3", "larger than the 3 input bits"),
        ("entropy short.npy", "short.npy: attention[1] does not sum to 1 within the rounding of float32"),
        ("entropy short.npy other.npy", "alone"),
        ("entropy missing.npz", "cannot be read"),
        ("entropy text.npz", "not a NumPy file"),
        ("entropy unnamed.npz", "PROBLEM-CONDITION"),
        ("entropy newer.npz", "format is 2"),
        ("entropy good.npz --precision half", "precision must be"),
        ("entropy --problems 1", "at least 2"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("short.npy", np.float32([[1, 0], [0.5, 0.4]]))
    np.savez("unnamed.npz", np.eye(2))
    np.savez("newer.npz", format=2)
    Path("text.npz").write_text("1,0")
    shutil.copy(SAMPLE, "good.npz")
    assert run(arguments.split()) == 2
    assert cause in capsys.readouterr().err


def test_the_attention_plot_shows_exact_and_causal_rows():
    ax = attention_weights(
        [["1"], ["1/3", "2/3"], softmax([0, 0, 1])], keys=["$", "a$b$", "c"], ax=Figure().subplots()
    )
    assert [text.get_text() for text in ax.texts] == ["1", "1/3", "2/3", "≈0.21", "≈0.21", "≈0.58"]
    assert ax.images[0].get_array().mask.tolist() == (~np.tri(3, dtype=bool)).tolist()
    assert not any(label.get_parse_math() for label in ax.get_xticklabels())
    assert attention_weights(np.full(50, 0.02), ax=Figure().subplots()).images[0].get_array().shape == (1, 50)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [(np.ones((1, 1, 1)), "choose one head"), ([3, -2], "softmax"), ([], "at least one")],
)
def test_the_attention_plot_refuses_what_is_not_attention(weights, cause):
    with pytest.raises(InputError, match=cause):
        attention_weights(weights)
