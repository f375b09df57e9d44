"""Hands a subgoal to a tactic that works on a `Task`, and one at every index to a lemma about one index."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from proofs_check.checker.context import Context
from proofs_check.checker.proofs import Goal
from proofs_check.checker.reals import Real, settle
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, Signs
from proofs_check.checker.terms import Atom, Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.facts import generic_indices, unknowns
from proofs_check.tactics.tasks import Tactic, Task


@contextmanager
def _opened(draft: Draft, indices: list[Atom], *, as_variables: bool = False) -> Iterator[list[str]]:
    writer = draft.prover.writer
    names = dict(writer.names)
    try:
        if as_variables:
            writer.names |= {index: draft.prover.name("k") for index in indices}
        yield [writer.open(index) for index in indices]
    finally:
        writer.names = names


def _as_built(draft: Draft, f: Poly) -> Real:
    """The statement's own expression, if f is its form."""
    gap = next((gap for gap in draft.view.open_gaps if gap.form == f), None)
    if gap is None:
        gap = draft.value(draft.text(f)) if not generic_indices(f) else _of_form(draft.context, f)
    return gap


def _of_form(context: Context, f: Poly) -> Real:
    value = Real("whole", [], context.signs(f), context.enclose(f))
    value.form = f
    return value


def by_tactic(tactic: Tactic, draft: Draft, f: Poly, wanted: Signs) -> bool:
    prover, gap = draft.prover, _as_built(draft, f)
    goal = Goal(draft.view.goal.statement, Context(draft.context), draft.goal.scope, draft.goal.tools)
    task = Task(
        goal, gap, wanted, prover.writer, prover.deadline, prover.lemmas, draft.effort, draft.proof_of
    )
    with _opened(draft, []):
        steps = tactic(task)
    for step in steps or ():
        draft.take(step)
    # The steps may have changed the form, as a positive argument does that of xlogx.
    now = _of_form(draft.context, f) if generic_indices(f) or not steps else draft.value(draft.text(f))
    return bool(steps) and (draft.signs(f) <= wanted or bool(settle(draft.context, now, wanted)))


def by_scalars(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """What holds of entries and sums for no deeper reason is a lemma about any real numbers."""
    facts = [fact for fact in draft.facts(f) if not generic_indices(fact.form)]
    atoms = unknowns(f, *(fact.form for fact in facts))
    names = {x: draft.prover.name("u") for x in atoms}
    domains = {POSITIVE: "positive", NONNEGATIVE: "interval(0, inf)"}
    notation = draft.notation(names)
    lemma = {
        "for": {name: domains.get(draft.context.range(x)[0], "reals") for x, name in names.items()},
        "assume": [notation.comparison(*fact) for fact in facts],
        "facts": [notation.comparison(f, wanted)],
    }
    return draft.show(
        f, wanted, f"{draft.state('scalar', lemma)}({', '.join(map(draft.notation().atom, atoms))})"
    )


def at_each_index(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """Within a lemma about fixed indices, a proof may split into cases."""
    indices, writer = generic_indices(f), draft.prover.writer
    with _opened(draft, indices, as_variables=True) as names:
        domains = {name: f"indices({writer.atom(index.length)})" for name, index in zip(names, indices)}
        lemma = {"for": domains, "facts": [draft.comparison(f, wanted)]}
    name = draft.state("entrywise", lemma)
    with _opened(draft, indices) as names:
        (text,) = writer.over(indices, f"{name}({', '.join(names)})")
    draft.take({"show": text})
    return True
