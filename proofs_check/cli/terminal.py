"""The table that a run prints, a row at a time."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

from proofs_check.catalogue import Entry
from proofs_check.cli.outcomes import Outcome
from proofs_check.export.passages import Block, as_text, paragraph

Record = dict[str, Any]
VERDICTS = ("proved", "exhausted", "sampled", "refuted", "undecided", "error")
# A statement reads as a fact, unless one of these comes first.
WARNINGS = {
    "refuted": "The following is false.",
    "sampled": "The following was tested, and is not proved.",
    "undecided": "The following is neither proved nor refuted.",
    "error": "The following could not be checked.",
}
_MOST_LINES = 6  # of a statement, without --explain
_LONG_STATEMENT = "Its exact statement is long; --explain prints it."


class Table:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._width = max(len("claim"), *(len(entry.name) for entry in entries))

    def header(self) -> str:
        return self._line("claim", "verdict", "seconds", "source")

    def row(self, outcome: Outcome, *, with_proof: bool) -> str:
        record, remark = outcome.record, expectation(outcome.record)
        source = f"[{remark}] " * bool(remark) + record["source"]
        line = self._line(record["name"], shown_verdict(record), f"{record['seconds']:.1f}", source)
        details = _details(outcome, with_proof) if outcome.is_told else []
        return "\n".join([line, *(textwrap.indent(detail, "    ") for detail in details)])

    def _line(self, name: str, verdict: str, seconds: str, source: str) -> str:
        return f"{name:<{self._width}}  {verdict:<9}  {seconds:>7}  {source}"


def shown_verdict(record: Record) -> str:
    return str(record["verdict"] or "error")


def expectation(record: Record) -> str:
    if record["expected"] == "refuted" and record["verdict"] == "refuted":
        return "listed as false"
    if record["expected"] and not record["ok"] and record["verdict"] != record["expected"]:
        return f"EXPECTED {record['expected']}"
    return ""


def certificate_status(made: Record) -> str:
    if made["status"] == "unchecked":
        return "written but not yet checked; proofs-check verify checks it"
    if made["status"] == "replay":
        return "can only be replayed"
    return str(made["status"] + f": {made['reason']}" * bool(made["reason"]))


def _details(outcome: Outcome, with_proof: bool) -> list[str]:
    record, explanation = outcome.record, outcome.explanation
    words = f"{WARNINGS.get(shown_verdict(record), '')} {record['statement']}".strip()
    blocks: list[Block] = [paragraph(words)] * bool(words)
    if explanation:
        is_brief = as_text(explanation.statement).count("\n") < _MOST_LINES
        blocks += explanation.statement if with_proof or is_brief else [paragraph(_LONG_STATEMENT)]
        blocks += explanation.evidence if with_proof or not explanation.has_steps else []
    lines = [as_text(blocks)] + [f"error: {record['error']}"] * bool(record["error"])
    if record["verdict"] and record.get("snippet") and not outcome.tells_its_witness:  # An error has its own.
        lines += ["witness:", textwrap.indent(record["snippet"], "  ")]
    if made := record["certificate"]:
        lines.append(f"certificate: {made['file']}, {certificate_status(made)}")
    return lines


def folded(outcomes: Sequence[Outcome]) -> str:
    """One sentence for the claims that were checked only because their names extend one that was given."""
    count = sum(outcome.is_folded for outcome in outcomes)
    noun = "claim whose name extends these" if count == 1 else "claims whose names extend these"
    return f"Also checked: {count} {noun}, as expected." if count else ""


def summary(records: Sequence[Record]) -> str:
    counts = Counter(map(shown_verdict, records))
    listed = sum(record["expected"] == record["verdict"] == "refuted" for record in records)
    parts = [
        f"{counts[verdict]} {verdict}"
        + (f" ({listed} listed as false)" * bool(listed) * (verdict == "refuted"))
        for verdict in VERDICTS
        if counts[verdict]
    ]
    text = f"{len(records)} claim{'s' * (len(records) != 1)}: {', '.join(parts)}."
    if any(record["expected"] for record in records):
        failed = [record["name"] for record in records if not record["ok"]]
        text += f" Not as expected: {', '.join(failed)}." if failed else " All as expected."
    return text
