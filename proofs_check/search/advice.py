"""The hypothesis that a claim lacks, where one of its operations is undefined."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exactattn.expressions.nodes import TRUE, Node, rewrite, walk
from exactattn.numbers import FUNCTIONS
from proofs_check.search.instances import status_of
from proofs_check.stating.running import Status
from proofs_check.tracing.merging import condition_for
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.text import Printer

_FOLDS = ("sum", "max", "min")


def missing_hypothesis(statement: Statement, values: Mapping[str, Any]) -> str:
    """Advice that names the innermost operation's condition that fails at these values, if there is one."""
    parts = list(walk(*statement.hypotheses, statement.conclusion))
    partial = (x for x in parts if x.op in ("/", "//", "%") or (x.op in FUNCTIONS and FUNCTIONS[x.op].domain))
    for condition in (*map(condition_for, partial), *(x for x in statement.facts if x.op == "!=")):
        alone = replace(statement, hypotheses=(), conclusion=condition, steps=())
        if condition is not TRUE and status_of(alone, values) is Status.FALSE:
            return f"If such instances are not meant, {_remedy(alone)}"
    return ""


def _remedy(alone: Statement) -> str:
    """A line of code where the condition can be typed as it is printed, and otherwise the condition."""
    condition, lengths = alone.conclusion, {x.name for x in alone.variables if x.kind == "length"}
    is_of_entries = condition.op == "all" and condition.args[0].op == "each"
    typed = rewrite(condition.args[0].args[1], _without_index) if is_of_entries else condition
    is_code = not any(
        x.op == "index" or x.value in lengths or (lengths and x.op in _FOLDS and x.args[0].op != "list")
        for x in walk(typed)
    )
    shown = typed if is_code else condition
    printer = Printer([shown], [x.name for x in alone.variables])
    named = "".join(f", where {name} = {text}" for name, text in printer.definitions.items())
    if not is_code:
        return f"state with assume that {printer(shown)}{named}"
    return f"add the line assume({f'({printer(shown)}).all()' if is_of_entries else printer(shown)}){named}"


def _without_index(part: Node) -> Node:
    return part.args[0] if part.op == "entry" and part.args[1].op == "index" else part
