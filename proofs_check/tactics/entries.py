"""That every entry meets one of several conditions, as in all(i == k or p[i] <= c for i in range(n)).

A lemma shows it of any one index, and is cited at the first index where it would fail.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from proofs_check.checker.language import parse
from proofs_check.checker.proofs import Statement
from proofs_check.tactics.formulas import difference, rebuilt, text_of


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
                return f"(0 if {text_of(first)} else 1)*({gap}) >= 0"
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
