"""The certificate of a verdict, made from the claim's own Statement, and whether the checker accepts it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from proofs_check.certificates import Certificate
from proofs_check.checker.context import Context
from proofs_check.checker.documents import verify
from proofs_check.checker.domains import plain
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import Malformed
from proofs_check.checker.proofs import goals, read_statement
from proofs_check.engine.tallies import Tally
from proofs_check.stating.claims import Claim
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.tracer import Traced, trace_at
from proofs_check.tracing.variables import formula

# For going through a finite space unasked, which takes the checker a few seconds; `verify` allows far more.
MOST_CHECKED_INSTANCES = 2000
MOST_CHECKED_STEPS = 800_000


class Evidence(NamedTuple):
    formula: Statement | None = None
    certificate: Certificate | None = None
    checked: bool = False
    objection: str = ""  # what the checker found false, which the claim's runs did not


def of_witness(claim: Claim, traced: Traced | None, arguments: Mapping[str, Any]) -> Evidence:
    """From the whole Statement if there is one, or else from the one path that the claim takes there."""
    whole = _refutation(claim, traced, arguments)
    found = whole if whole.checked else _refutation(claim, trace_at(claim, arguments), arguments)
    return found if found.checked else Evidence(whole.formula or found.formula)


def _refutation(claim: Claim, traced: Traced | None, arguments: Mapping[str, Any]) -> Evidence:
    if traced is None or traced.objection:
        return Evidence()
    witness = {"witness": traced.statement.point(traced.values(arguments))}
    return _checked(traced.statement, _document(claim, traced.statement, "counterexample") | witness)


def of_truth(claim: Claim, traced: Traced | None, total: Tally) -> Evidence:
    """For a claim that held on every member of its finite spaces, with a proof for each if it has reals."""
    if traced is None or traced.objection or total.example is None:
        return Evidence(traced and traced.statement)  # type: ignore[arg-type]
    statement = traced.statement
    document = _document(claim, statement, "statement") | {"example": statement.point(total.example)}
    finite = [variable.name for variable in statement.variables if variable.kind == "finite"]
    if total.proofs and not finite:  # The checker has accepted this very document.
        return Evidence(statement, Certificate(document | {"proof": total.proofs["[]"]}), checked=True)
    if total.proofs:
        members = goals(read_statement(document), Context(), TOP)
        keys = (
            formula([plain(goal.scope.look_up(goal.context, name)) for name in finite]) for goal in members
        )
        proofs = [total.proofs[key] for key in keys]
        is_shared = all(proof == proofs[0] for proof in proofs)
        return _checked(statement, document | ({"proof": proofs[0]} if is_shared else {"proofs": proofs}))
    if total.instances > MOST_CHECKED_INSTANCES:
        return Evidence(statement, Certificate(document))
    return _checked(statement, document, MOST_CHECKED_STEPS)


def _document(claim: Claim, statement: Statement, kind: str) -> dict[str, Any]:
    document = statement.document()
    return {"format": document["format"], "kind": kind, "label": claim.name} | document


def _checked(statement: Statement, document: dict[str, Any], *steps: int) -> Evidence:
    try:
        verification = verify(document, *steps)
    except Malformed:
        return Evidence(statement, Certificate(document))
    objection = verification.reason if verification.status == "invalid" else ""
    return Evidence(statement, Certificate(document), bool(verification), objection)
