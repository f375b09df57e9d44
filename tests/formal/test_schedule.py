"""The schedule that Coq's theorems speak of is the one that the library asks."""

import shutil
import subprocess
from pathlib import Path

import pytest

import exactattn as ea

FORMAL = Path(__file__).parents[2] / "formal"
pytestmark = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed; see docs/coq.md")

SAME_SCHEDULE = """
From Coq Require Import Lra.
Require Import Schedule.
Goal schedule {heads} {us} {qs} = {queries}.
Proof.
  cbv -[Rplus Rdiv IZR].
  repeat lazymatch goal with
    | |- ?same = ?same => reflexivity
    | |- ?a :: ?x = ?b :: ?y => refine (@f_equal2 _ _ _ cons a b x y _ _)
    end; lra.
Qed.
"""


def coqc(folder, name):
    return subprocess.run(["coqc", "-q", name], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formal")
    for name in ["Definitions.v", "Schedule.v"]:
        shutil.copy(FORMAL / name, folder)
        coqc(folder, name).check_returncode()
    return folder


def in_coq(nested):
    if isinstance(nested, list):
        return f"[{'; '.join(map(in_coq, nested))}]"
    return f"{nested.numerator} / {nested.denominator}"


def asked(dim, heads, **options):
    """The library's queries, and the directions u_i and q_j as read from those of two tokens."""
    queries = [tokens.tolist() for tokens in ea.schedule(dim, heads, confirm=0, **options)]
    probes = [tokens for tokens in queries if len(tokens) == 2]
    us = [[a - b for a, b in zip(shifted, q)] for shifted, q in probes[:dim]]
    # The query tokens appear in the order q_1, q_2, q_1 + q_2, q_3, q_1 + q_3, …
    first, *later = map(list, dict.fromkeys(tuple(q) for _, q in probes))
    return us, [first, *later[::2]], queries


def compare(folder, heads, us, qs, queries):
    goal = SAME_SCHEDULE.format(heads=heads, us=in_coq(us), qs=in_coq(qs), queries=in_coq(queries))
    (folder / "Comparison.v").write_text(goal, encoding="utf-8")
    return coqc(folder, "Comparison.v")


@pytest.mark.parametrize(
    ("dim", "heads", "options"),
    [(1, 1, {}), (1, 3, {}), (2, 2, {}), (2, 1, {"precision": 40}), (3, 2, {"base": 2})],
)
def test_coq_proves_its_schedule_equal_to_the_librarys(compiled, dim, heads, options):
    result = compare(compiled, heads, *asked(dim, heads, **options))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda queries: queries[:-1], id="one query fewer"),
        pytest.param(lambda queries: [*queries[:-2], queries[-1], queries[-2]], id="another order"),
        pytest.param(lambda queries: [*queries[:-1], queries[-1][::-1]], id="other tokens"),
    ],
)
def test_coq_rejects_any_other_schedule(compiled, spoil):
    us, qs, queries = asked(2, 1, base=2)
    assert "Tactic failure" in compare(compiled, 1, us, qs, spoil(queries)).stderr
