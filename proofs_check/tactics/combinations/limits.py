"""Weights that may be zero: prove the goal for positive ones, and let them tend to the given ones."""

from __future__ import annotations

from functools import partial

from proofs_check.checker.signs import NONNEGATIVE, POSITIVE
from proofs_check.checker.terms import Atom, renamed
from proofs_check.tactics.combinations import library
from proofs_check.tactics.combinations.forms import body_at, inner_forms, reciprocal, unique
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.wording import Wording
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.polynomials import alone
from proofs_check.tactics.tasks import Steps, Task


def _vanishing_weights(scene: Scene) -> dict[str, Atom]:
    """The name and the length of each vector of weights that may be zero, if a limit can be taken in them."""
    f = scene.task.form
    if scene.task.wanted != NONNEGATIVE or generic_indices(f):
        return {}
    atoms = unique(x for g in inner_forms(f, scene.second_index) for x in g.atoms)
    weights = [x for x in atoms if x.kind == "weight" and len(x.args) == 2 and scene.sign(x) != POSITIVE]
    lengths = {x.args[0].args[0].removesuffix("[{}]"): x.args[1].length for x in weights}
    is_smooth = lengths and not any(name in _gap(scene) for name in ("sign(", "argmax("))
    return lengths if is_smooth and all(name.isidentifier() for name in lengths) else {}


def _gap(scene: Scene) -> str:
    return Wording(scene.task.writer, scene.parts).poly(scene.task.form)


def _gap_on_the_way(scene: Scene, page: Page) -> str:
    """With each mean of positive numbers as a lemma gives it, so that its logarithm is defined."""
    wording = Wording(scene.task.writer, scene.parts)
    for x in unique(
        x for f in inner_forms(scene.goal, scene.second_index) for x in f.atoms if x.kind == "sum"
    ):
        index = scene.index(x.args[0].length)
        body = body_at(x, index)
        for w in (alone(y) for y in body.atoms if y.kind == "weight" and scene.sign(y) != POSITIVE):
            u = body * reciprocal(w)
            if not generic_indices(alone(x)) and set(w.atoms).isdisjoint(u.atoms) and scene.is_positive(u):
                library.state(page, "positive_mean")
                members = (wording.members(index.length, partial(renamed, f, index)) for f in (w, u))
                wording.names[x] = f"positive_mean({wording.atom(index.length)}, {', '.join(members)})"
    return wording.poly(scene.task.form)


def is_left_to_limit(scene: Scene) -> bool:
    """Whether positive weights would help, and lose nothing, since no hypothesis says more of them."""
    if not any(
        x.kind in ("log", "xlogx") for f in inner_forms(scene.goal, scene.second_index) for x in f.atoms
    ):
        return False
    names = {f"{name}[{{}}]" for name in _vanishing_weights(scene)}
    conditions = (fact.form for fact in scene.hypotheses if len(fact.form) > 1)
    return bool(names) and not any(
        x.kind == "variable" and x.args[0] in names for f in conditions for x in f.free
    )


def by_limit(task: Task) -> Steps | None:
    scene = Scene(task)
    if not (lengths := _vanishing_weights(scene)):
        return None
    writer, gap = task.writer, _gap(scene)
    domains = {name: f"simplex({writer.atom(length)}, positive)" for name, length in lengths.items()}
    if (proof := task.prove({"for": domains, "facts": [f"{gap} >= 0"]})) is None:
        return None
    name, t, i = map(writer.new_name, ("interior", "t", "m"))
    near = ", ".join(
        f"[(1 - {t})*{weight}[{i}] + {t}/{n} for {i} in range({n})]"
        for weight, n in zip(lengths, map(writer.atom, lengths.values()))
    )
    page = Page(writer, (), scene.is_stated)
    path = f"lambda {t}: (lambda {', '.join(lengths)}: {_gap_on_the_way(scene, page)})({near})"
    return [
        *page.steps,
        {
            "lemma": name,
            "label": "for positive weights",
            "for": domains,
            "facts": [f"{gap} >= 0"],
            "proof": proof,
        },
        {"show": gap, "by": f"limit({path}, lambda {t}: {name}({near}))"},
    ]
