"""A goal as the checker sees it at one place in a proof: what is open there, in the user's words."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from proofs_check.checker.context import Context
from proofs_check.checker.language import COMPARISONS, evaluate, parse
from proofs_check.checker.limits import Invalid, Malformed, Unsettled
from proofs_check.checker.logic import RELATIONS, Comparison, Junction, Truth, assume, gap_of
from proofs_check.checker.proofs import Goal
from proofs_check.checker.reals import Real, form_of
from proofs_check.checker.terms import Poly
from proofs_check.checker.vectors import Family
from proofs_check.tactics.facts import Fact, upright

Wording = tuple[ast.expr, ast.expr]  # the larger side, and the smaller


class View:
    """What `Goal.look` finds, on a copy of the goal, with the error that stopped it if there was one."""

    def __init__(self, goal: Goal) -> None:
        self.context = Context(goal.context)
        self.goal = Goal(goal.statement, self.context, goal.scope, goal.tools)
        self.hypotheses: list[Truth] = []
        self.facts: list[Truth] = []
        self.error: Unsettled | Invalid | None = None
        try:
            self._look()
        except (Unsettled, Invalid) as error:
            self.error = error
        self.guards: list[Truth] = list(self.context.guards)

    def _look(self) -> None:
        for number, text in enumerate(self.goal.statement.hypotheses, 1):
            if not self.context.is_contradictory:
                self.hypotheses.append(self.goal.truth(text, f"hypothesis {number}"))
                assume(self.context, self.hypotheses[-1])
        for number, text in enumerate(self.goal.statement.facts, 1):
            if not self.context.is_contradictory and all(f.verdict is not False for f in self.facts[-1:]):
                self.facts.append(self.goal.truth(text, f"fact {number}"))

    @property
    def is_closed(self) -> bool:
        return not self.error and (self.context.is_contradictory or all(f.verdict for f in self.facts))

    @property
    def has_hypotheses(self) -> bool:
        """Whether all were seen to be defined, and are now assumed."""
        return len(self.hypotheses) == len(self.goal.statement.hypotheses)

    @cached_property
    def alternatives(self) -> list[Junction]:
        """The hypotheses that leave a choice between several cases."""
        return [choice for truth in self.hypotheses for choice in _choices(truth)]

    @cached_property
    def wordings(self) -> dict[Poly, Wording]:
        """The sides of the statement's comparisons, by the form of their difference."""
        found: dict[Poly, Wording] = {}
        statement = self.goal.statement
        definitions = [item for item in statement.definitions.values() if isinstance(item, str)]
        for text in [*statement.facts, *statement.hypotheses, *definitions]:
            for left, relation, right in _comparisons_in(parse(text)):
                with suppress(Unsettled, Invalid, Malformed):
                    values = (evaluate(self.context, self.goal.scope, side) for side in (left, right))
                    for a, b, x, y in _entries(left, right, *values):
                        if not (gap := gap_of(x, relation, y)).signs <= RELATIONS[relation]:
                            found[form_of(self.context, gap)] = (b, a) if "<" in relation else (a, b)
        for node in self._operands() if self.error else ():
            with suppress(Unsettled, Invalid, Malformed):
                if isinstance(x := evaluate(self.context, self.goal.scope, node), Real) and x.value is None:
                    found.setdefault(form_of(self.context, x), (node, parse("0")))
        return found

    def _operands(self) -> Iterator[ast.expr]:
        """The names, the divisors and the arguments of roots and logarithms."""
        statement = self.goal.statement
        read = [name for (_, name), x in self.context.values.items() if isinstance(x, Real) and x.form]
        yield from (parse(name) for name in read if name in statement.definitions)
        for item in (*statement.facts, *statement.hypotheses, *statement.definitions.values()):
            for node in _outside_loops(parse(item)) if isinstance(item, str) else ():
                match node:
                    case ast.BinOp(_, ast.Div(), part) | ast.Call(ast.Name("log" | "sqrt"), [part]):
                        yield part

    @cached_property
    def obligations(self) -> list[Truth]:
        """The condition of the operation that stopped the reading, or else the open parts of the facts."""
        if self.error:
            needed = getattr(self.error, "needed", None)
            return [Comparison(None, *needed)] if needed else []
        return [part for fact in self.facts for part in open_parts(fact)]

    def want(self, part: Comparison) -> Fact:
        return upright(form_of(self.context, part.gap), part.wanted)

    @property
    def open_gaps(self) -> list[Real]:
        return [part.gap for part in self.obligations if isinstance(part, Comparison)]


def _outside_loops(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.ListComp | ast.GeneratorExp | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _outside_loops(child)


def _comparisons_in(formula: ast.AST) -> Iterator[tuple[ast.expr, str, ast.expr]]:
    for node in _outside_loops(formula):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            yield from ((a, COMPARISONS[type(op)], b) for a, op, b in zip(sides, node.ops, sides[1:]))


def _entries(a: ast.expr, b: ast.expr, x: Any, y: Any) -> Iterator[tuple[ast.expr, ast.expr, Real, Real]]:
    if isinstance(x, Real) and isinstance(y, Real):
        yield a, b, x, y
    elif isinstance(x, list) and isinstance(y, list):
        for k, pair in enumerate(zip(x, y)):
            yield from _entries(_entry(a, k), _entry(b, k), *pair)


def _entry(vector: ast.expr, k: int) -> ast.expr:
    if isinstance(vector, ast.List) and not any(isinstance(m, ast.Starred) for m in vector.elts):
        return vector.elts[k]
    return ast.Subscript(vector, parse(str(k)))


def open_members(truth: Junction) -> list[Truth]:
    if isinstance(truth.members, Family):
        return [truth.critical]
    return [member for member in truth.members if member.verdict is None]


def open_parts(truth: Truth) -> Iterator[Truth]:
    """The comparisons and the real alternatives that together make it true."""
    if truth.verdict:
        return
    if isinstance(truth, Comparison) or truth.verdict is False:
        yield truth
    elif isinstance(truth.members, Family) and truth.every and _is_conjunction(truth.members.body):
        yield from open_parts(truth.members.body)
    elif truth.every or len(open_members(truth)) == 1:
        for member in open_members(truth):
            yield from open_parts(member)
    else:
        yield truth


def _choices(truth: Truth) -> Iterator[Junction]:
    """A choice at every index is none that cases could use."""
    if isinstance(truth, Comparison) or truth.verdict is not None:
        return
    members = open_members(truth)
    if not truth.every and len(members) > 1:
        yield truth
    elif not (truth.every and isinstance(truth.members, Family)):
        for member in members:
            yield from _choices(member)


def _is_conjunction(truth: Truth) -> bool:
    return all(isinstance(part, Comparison) for part in open_parts(truth))


def open_comparisons(truth: Truth) -> Iterator[Comparison]:
    if isinstance(truth, Junction):
        for member in open_members(truth):
            yield from open_comparisons(member)
    elif truth.verdict is None:
        yield truth
