"""The hypothesis that a claim lacks, where one of its operations is undefined."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exactattn.expressions.nodes import TRUE, walk
from exactattn.numbers import FUNCTIONS
from proofs_check.search.instances import status_of
from proofs_check.stating.running import Status
from proofs_check.tracing.merging import condition_for
from proofs_check.tracing.statements import Statement


def missing_hypothesis(statement: Statement, values: Mapping[str, Any]) -> str:
    """Advice that names the innermost operation's condition that fails at these values, if there is one."""
    parts = list(walk(*statement.hypotheses, statement.conclusion))
    partial = (x for x in parts if x.op in ("/", "//", "%") or (x.op in FUNCTIONS and FUNCTIONS[x.op].domain))
    for condition in (*map(condition_for, partial), *(x for x in statement.facts if x.op == "!=")):
        alone = replace(statement, hypotheses=(), conclusion=condition, steps=())
        if condition is not TRUE and status_of(alone, values) is Status.FALSE:
            named = "".join(f", where {name} = {text}" for name, text in alone.printer.definitions.items())
            return f"If such instances are not meant, add the line assume({alone.printer(condition)}){named}"
    return ""
