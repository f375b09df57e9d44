"""Weights that may be zero: prove the goal for positive ones, and let them tend to the given ones."""

from __future__ import annotations

from proofs_check.checker.signs import NONNEGATIVE, POSITIVE
from proofs_check.checker.terms import Atom
from proofs_check.tactics.combinations.forms import generics, inner_forms, unique
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.combinations.wording import Wording
from proofs_check.tactics.tasks import Steps, Task


def _vanishing_weights(scene: Scene) -> dict[str, Atom]:
    """The name and the length of each vector of weights that may be zero, if a limit can be taken in them."""
    f = scene.task.form
    if scene.task.wanted != NONNEGATIVE or generics(f):
        return {}
    atoms = unique(x for g in inner_forms(f, scene.second_index) for x in g.atoms)
    weights = [x for x in atoms if x.kind == "weight" and len(x.args) == 2 and scene.sign(x) != POSITIVE]
    lengths = {x.args[0].args[0].removesuffix("[{}]"): x.args[1].length for x in weights}
    is_smooth = lengths and not any(name in _gap(scene) for name in ("sign(", "argmax("))
    return lengths if is_smooth and all(name.isidentifier() for name in lengths) else {}


def _gap(scene: Scene) -> str:
    return Wording(scene.task.writer, scene.parts).poly(scene.task.form)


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
    path = f"lambda {t}: (lambda {', '.join(lengths)}: {gap})({near})"
    return [
        {
            "lemma": name,
            "label": "for positive weights",
            "for": domains,
            "facts": [f"{gap} >= 0"],
            "proof": proof,
        },
        {"show": gap, "by": f"limit({path}, lambda {t}: {name}({near}))"},
    ]
