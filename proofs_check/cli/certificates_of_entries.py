"""The certificate that a run writes for an entry: its hand-written one, its result's, or a note to replay."""

from __future__ import annotations

from exactattn._limits import describe
from exactattn.errors import InputError
from proofs_check import Result
from proofs_check.catalogue import Entry
from proofs_check.certificates.document import Certificate, replay_note
from proofs_check.checker.documents import FORMAT, Verification


def certify(entry: Entry, result: Result, command: str) -> tuple[Certificate, Verification]:
    """The certificate, and what the checker says of it. `command` replays the check."""
    label = f"{entry.name} ({entry.source}): {result.verdict}"
    refuted = result.verdict == "refuted"
    if entry.certificate is not None and (refuted if entry.expected == "refuted" else result.holds):
        made = entry.certificate(**(result.witness or {}))
        if not isinstance(made, Certificate):
            raise InputError(f"certificate= must return a certificate, not {describe(made)}")
        document = {"format": FORMAT, "kind": "statement"} | made.document | {"label": label}
        if refuted and document["kind"] == "statement":
            document["kind"] = "counterexample"
        made = Certificate(document)
        return made, made.verify()
    if result.certificate is None:
        made = replay_note(label, f"{command}\n{result.snippet}".strip())
        return made, made.verify()
    made = Certificate(result.certificate.document | {"label": label})
    if result.checked:
        return made, Verification("valid", made.statement, "", label)
    return made, Verification(
        "unchecked", made.statement, "this run did not check it; proofs-check verify does", label
    )
