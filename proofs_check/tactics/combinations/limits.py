"""Weights that may be zero: prove the goal for positive ones, and let them tend to the given ones."""

from __future__ import annotations

from proofs_check.checker.signs import NONNEGATIVE, POSITIVE
from proofs_check.tactics.combinations.forms import generics, inner_forms, unique
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.tasks import Steps, Task


def by_limit(task: Task) -> Steps | None:
    if task.wanted != NONNEGATIVE or generics(task.form) or not any(x.free for x in task.form.atoms):
        return None
    scene = Scene(task)
    atoms = unique(x for f in inner_forms(task.form, scene.second_index) for x in f.atoms)
    weights = [x for x in atoms if x.kind == "weight" and len(x.args) == 2 and scene.sign(x) != POSITIVE]
    lengths = {x.args[0].args[0].removesuffix("[{}]"): x.args[1].length for x in weights}
    if not lengths or not all(name.isidentifier() for name in lengths):
        return None
    page = Page(task.writer, scene.parts, scene.is_stated)
    page.may_name = False
    gap = page.poly(task.form)
    if "sign(" in gap or "argmax(" in gap:
        return None
    domains = {name: f"simplex({page.atom(length)}, positive)" for name, length in lengths.items()}
    if (proof := task.prove({"for": domains, "facts": [f"{gap} >= 0"]})) is None:
        return None
    name, t, i = map(page.new_name, ("interior", "t", "m"))
    near = ", ".join(
        f"[(1 - {t})*{weight}[{i}] + {t}/{n} for {i} in range({n})]"
        for weight, n in zip(lengths, map(page.atom, lengths.values()))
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
