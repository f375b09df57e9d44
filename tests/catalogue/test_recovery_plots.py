from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure

import exactattn as ea
from exactattn.cli import run
from exactattn.plots.recovery import query_schedule, recovered_heads, response_curve

TWO_HEADS = ea.Attention([([[1]], [3]), ([[2]], [-1])], base=2)


@pytest.fixture
def ax():
    return Figure().subplots()


def poles(ax):
    return sorted(line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == "--")


def samples(ax):
    return next(line.get_ydata() for line in ax.lines if line.get_label() == "samples")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_response_has_its_poles_and_samples(ax):
    assert response_curve(TWO_HEADS, [1], [1], ax=ax) is ax and ax.get_xlabel() and ax.get_ylabel()
    assert poles(ax) == pytest.approx([-4, -2])
    assert samples(ax) == pytest.approx([6 / (m + 2) - 4 / (m + 4) for m in (1, 2, 3, 4)])


def test_the_samples_are_the_models_own_answers_with_biases_too(ax):
    model = ea.Attention([([[1, 0], [2, -1]], [1, 2], [1, "1/2"]), ([[0, 4], [-1, 1]], [3, -1])], constant=5)
    response_curve(model, [1, 2], [1, 1], ax=ax, samples=3)
    expected = [float(model([[2, 3]] + [[1, 1]] * m) - model([[1, 1]])) for m in (1, 2, 3)]
    assert samples(ax) == pytest.approx(expected) and ax.get_xscale() == "symlog"


def test_cancelling_heads_leave_no_pole(ax):
    assert poles(response_curve(ea.Attention([([[1]], [1]), ([[2]], [-1])]), [1], [0], ax=ax)) == []


def test_the_schedule_shows_every_query_at_its_length(ax):
    plan = ea.schedule(3, 2)
    assert query_schedule(plan, ax=ax) is ax and ax.get_xlabel() and ax.get_ylabel()
    assert [bar.get_height() for bar in sorted(ax.patches, key=lambda bar: bar.get_x())] == list(
        map(len, plan)
    )
    assert [label.split(": ")[1] for label in legend(ax)] == ["36", "8", "24", "1"]


def test_a_long_schedule_is_drawn_in_blocks(ax):
    query_schedule(ea.schedule(16, 4), ax=ax)
    assert len(ax.patches) == 33 and sum(bar.get_width() for bar in ax.patches) == 4089


def test_heads_are_paired_by_nearness_and_not_by_order(ax):
    true = ea.Attention([([[1]], [5]), ([["1.01"]], [-5])])
    found = ea.Attention([([["1.02"]], [5]), ([[1]], [-5])])
    assert recovered_heads(found, true, ax=ax) is ax and ax.get_xlabel()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["true", "recovered"]
    table = ax.images[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(table[[0, 2]], [[1, 5, np.nan, 1.01, -5], [1.02, 5, np.nan, 1, -5]])


def test_exact_entries_are_written_as_fractions_and_rounded_ones_are_marked(ax):
    recovered_heads(ea.Attention([([[Fraction(1 / 3)]], ["1e-9"])]), ea.Attention([([["1/3"]], [-2])]), ax=ax)
    assert [text.get_text() for text in ax.texts] == ["1/3", "-2", "≈0.33", "≈0"]


def test_a_missing_head_leaves_a_blank(ax):
    recovered_heads(ea.Attention([([[2]], [-1])], base=2), TWO_HEADS, ax=ax)
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan)[2], [np.nan] * 3 + [2, -1])


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda: response_curve(TWO_HEADS, [1, 2], [1]), "need 1 entries"),
        (lambda: response_curve(TWO_HEADS, [1000], [1]), "shorter u"),
        (lambda: response_curve(TWO_HEADS, [1], [1], samples=0), "samples"),
        (lambda: response_curve(ea.Attention.symbolic(1, 1), [1], [1]), "rational"),
        (lambda: query_schedule([[1]]), "exactattn.schedule"),
        (lambda: recovered_heads("model.json"), "Attention model"),
        (lambda: recovered_heads(TWO_HEADS, ea.Attention.random(2, 1, base=2)), "dimensions"),
        (lambda: recovered_heads(ea.Attention([([[Fraction(10) ** 400]], [1])])), "too large"),
    ],
)
def test_bad_input_names_its_cause(draw, cause):
    with pytest.raises(ea.InputError, match=cause):
        draw()


@pytest.mark.parametrize("model", [TWO_HEADS, ea.Attention([([[1]], [0])])])
def test_recover_draws_the_heads(model, tmp_path):
    ea.save(model, tmp_path / "model.json")
    assert run(["recover", str(tmp_path / "model.json"), "--plot", str(tmp_path / "heads.svg")]) == 0
    assert all(f"<!-- {word} -->" in (tmp_path / "heads.svg").read_text() for word in ("true", "recovered"))


def test_schedule_and_solve_draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ea.save(TWO_HEADS, "model.json")
    for line in (
        "schedule --dim 1 --heads 2 --base 2 -o queries.jsonl --plot queries.svg",
        "answer queries.jsonl model.json -o answers.txt",
        "solve queries.jsonl answers.txt --plot heads.svg",
    ):
        assert run(line.split()) == 0
    assert "<!-- tokens -->" in (tmp_path / "queries.svg").read_text()
    assert "<!-- true -->" not in (tmp_path / "heads.svg").read_text()
    assert run(["schedule", "--dim", "1", "--heads", "1", "-o", "both.svg", "--plot", "both.svg"]) == 2
