"""Joining the formulas of two paths into one."""

from __future__ import annotations

from collections.abc import Iterable

from exactattn.expressions.nodes import COMPARISONS, FALSE, TRUE, Node, junction, negation, node, number, walk
from exactattn.numbers import FUNCTIONS

_ON_NUMBERS = {"+", "-", "*", "/", "**", "%", "//", "neg", *COMPARISONS, *FUNCTIONS}
_ON_VECTORS = {"sum", "max", "min", "logsumexp", "softmax"}


class _Unlike(Exception):
    """The two formulas differ in more than maxima, minima and one other number."""


def merged(condition: Node, yes: Node, no: Node) -> Node:
    """`yes if condition else no`, as plainly as it can be said."""
    if yes is no:
        return yes
    if yes is TRUE or no is TRUE:
        guard, rest = (condition, no) if yes is TRUE else (negation(condition), yes)
        return guard if rest is FALSE else junction("or", [guard, rest])
    if yes is FALSE or no is FALSE:
        guard, rest = (condition, yes) if no is FALSE else (negation(condition), no)
        return junction("and", [guard, rest])
    try:
        return _Merger(condition).merged(yes, no, None)
    except (_Unlike, RecursionError):
        return node("if", condition, yes, no)


class _Merger:
    """Finds the few numbers in which two formulas of one shape differ, and puts the choice there."""

    def __init__(self, condition: Node) -> None:
        self._condition, self._has_chosen = condition, False
        self._done: dict[tuple[Node, Node], Node] = {}

    def merged(self, yes: Node, no: Node, rank: int | None) -> Node:
        """`rank` is 0 for numbers, 1 for vectors of them, and None for anything else."""
        if yes is not no and (yes, no) not in self._done:
            self._done[yes, no] = self._different(yes, no, rank)
        return yes if yes is no else self._done[yes, no]

    def _different(self, yes: Node, no: Node, rank: int | None) -> Node:
        is_alike = (yes.op, yes.value, len(yes.args)) == (no.op, no.value, len(no.args))
        if (
            is_alike
            and yes.op == "entry"
            and yes.args[1] is no.args[1]
            and yes.args[0].op == no.args[0].op == "softmax"
        ):
            return node("entry", self.merged(yes.args[0], no.args[0], 1), yes.args[1])
        if (
            is_alike
            and yes.op not in ("entry", "index")
            and not (yes.op == "**" and yes.args[1] is not no.args[1])
        ):
            holds_numbers = (
                yes.op in _ON_NUMBERS or (rank == 1 and yes.op == "list") or (rank == 0 and yes.op == "if")
            )
            inner = 0 if holds_numbers else 1 if yes.op in _ON_VECTORS else None
            pairs = zip(yes.args, no.args)
            return node(yes.op, *(self.merged(a, b, None if a.is_condition else inner) for a, b in pairs))
        if rank != 0:
            raise _Unlike
        if self._condition.op in ("<", "<=", ">", ">=") and {yes, no} == set(self._condition.args):
            is_larger = (self._condition.args[0] is yes) == (self._condition.op[0] == ">")
            return node("max" if is_larger else "min", node("list", no, yes))
        if self._has_chosen:
            raise _Unlike
        self._has_chosen = True
        return node("if", self._condition, yes, no)


def condition_for(operation: Node) -> Node:
    """What an operation needs in order to be defined, at every value of its free indices."""
    zero, (first, *rest) = number(0), operation.args
    if operation.op in ("/", "//", "%"):
        needed = TRUE if rest[0].op == "number" and rest[0] is not zero else node("!=", rest[0], zero)
    elif operation.op in FUNCTIONS:
        needed = node(">=" if FUNCTIONS[operation.op].domain.holds_zero else ">", first, zero)  # type: ignore[union-attr]
    else:
        needed = node("==", operation, operation)
    for index in sorted(needed.indices, key=lambda index: index.value, reverse=True):
        needed = node("all", node("each", index, needed))
    return needed


def evaluated(formulas: Iterable[Node]) -> set[Node]:
    """The nodes that are certainly evaluated wherever all the formulas are true."""
    found: set[Node] = set()
    pending = [part for formula in formulas for part in (formula.args if formula.op == "and" else [formula])]
    while pending:
        if (current := pending.pop()) not in found:
            found.add(current)
            pending += current.args[:1] if current.op in ("and", "or", "if") else current.args
    return found


def mentions_a_name(*roots: Node) -> bool:
    return any(member.op == "name" for member in walk(*roots))
