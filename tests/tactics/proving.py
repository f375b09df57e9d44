"""Searches for the proof of a statement, and has the checker check what is found."""

from proofs_check.checker.context import Context
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import MAX_STEPS, allowing
from proofs_check.checker.proofs import prove_all, read_statement
from proofs_check.tactics.driver import find_proof


def statement(domains, fact, *hypotheses, **definitions):
    return {"format": 2, "for": domains, "let": definitions, "assume": list(hypotheses), "facts": [fact]}


def attempt(document, seconds=600, **options):
    """Raises if the checker does not accept the proof."""
    found = find_proof(document, seconds, **options)
    if found.evidence is not None:
        with allowing(MAX_STEPS):
            prove_all(read_statement(document), Context(), TOP, found.evidence)
    return found
