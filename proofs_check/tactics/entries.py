"""That every entry meets one of several conditions, as in all(i == k or p[i] <= c for i in range(n)).

A lemma shows it of any one index, and is cited at the first index where it would fail.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofs_check.checker.language import parse
from proofs_check.checker.proofs import Goal, Statement
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.formulas import difference, operand, rebuilt, text_of
from proofs_check.tactics.tasks import Steps


class EveryEntry(NamedTuple):
    text: str  # the whole formula
    length: str
    loop: str  # the name of its index
    choices: list[ast.expr]

    def at(self, index: str) -> list[str]:
        return list(map(text_of, self._moved(index)))

    def weighted(self, index: str) -> str:
        """As the checker knows it of a hypothesis with two choices: the second, unless the first holds."""
        match self._moved(index):
            case [first, ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as op], [right])]:
                gap = difference(right, left) if isinstance(op, ast.Lt | ast.LtE) else difference(left, right)
                return f"(0 if {operand(first)} else 1)*({gap}) >= 0"
        return ""

    def _moved(self, index: str) -> list[ast.expr]:
        def renamed(node: ast.AST) -> ast.AST | None:
            return ast.Name(index) if isinstance(node, ast.Name) and node.id == self.loop else None

        return [rebuilt(choice, renamed) for choice in self.choices]

    @property
    def critical(self) -> str:
        return (
            f"argmax(0 if {' or '.join(self.at(self.loop))} else 1 for {self.loop} in range({self.length}))"
        )


def every_entry(statement: Statement, formulas: list[str]) -> Iterator[EveryEntry]:
    """Among the conjuncts of some of a statement's formulas."""
    pending = [parse(text) for text in formulas]
    while pending:
        match node := pending.pop():
            case ast.BoolOp(ast.And(), members):
                pending += members
            case ast.Name(name) if isinstance(statement.definitions.get(name), str):
                pending.append(parse(statement.definitions[name]))
            case ast.Call(ast.Name("all"), [ast.GeneratorExp(ast.BoolOp(ast.Or(), choices), [loop])]):
                match loop.target, loop.iter, loop.ifs:
                    case ast.Name(index), ast.Call(ast.Name("range"), [ast.Name(length)]), []:
                        if all(isinstance(choice, ast.Compare) for choice in choices):
                            yield EveryEntry(text_of(node), length, index, choices)


def open_entries(draft: Draft) -> EveryEntry | None:
    statement = draft.view.goal.statement
    found = (
        entries
        for entries in every_entry(statement, statement.facts)
        if entries.text not in draft.prover.entered
    )
    return next((entries for entries in found if draft.value(entries.text).verdict is None), None)


def prove_entries(draft: Draft, entries: EveryEntry, efforts: Sequence[int]) -> Steps:
    def cases(goal: Goal, choices: list[str], names: list[str], index: str) -> Steps:
        """The lemmas are cited once all choices but the last have failed."""
        if len(choices) > 1:
            met = draft.prover.prove(goal.branch(choices[0], True), efforts, draft)
            rest = cases(goal.branch(choices[0], False), choices[1:], names, index)
            return [{"cases": choices[0], "then": met, "else": rest}]
        citations: Steps = [{"show": f"{name}({index})"} for name in names]
        for citation in citations:
            goal.take(citation)
        return citations + draft.prover.prove(goal, efforts, draft)

    index, critical, statement = draft.prover.name("k"), draft.prover.name("k"), draft.view.goal.statement
    domain = {index: f"indices({entries.length})"}
    given = [
        draft.state("given", {"for": domain, "facts": [text]}, [])
        for hypothesis in every_entry(statement, statement.hypotheses)
        if hypothesis.length == entries.length and (text := hypothesis.weighted(index))
    ]
    lemma = {"for": domain, "facts": [" or ".join(entries.at(index))]}
    name = draft.state("entrywise", lemma, cases(draft.goal_of(lemma), entries.at(index), given, index))
    draft.take({"let": {critical: entries.critical}})
    draft.prover.entered.append(entries.text)
    try:
        goal = Goal(statement, draft.context, draft.goal.scope, draft.goal.tools)
        return draft.steps + cases(goal, entries.at(critical), [name], critical)
    finally:
        draft.prover.entered.pop()
