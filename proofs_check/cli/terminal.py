"""The table that a run prints, a row at a time."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

from proofs_check.catalogue import Entry

Record = dict[str, Any]
VERDICTS = ("proved", "exhausted", "sampled", "refuted", "undecided", "error")
_FEW = 12  # With more claims than this, only those that need attention are shown in full.


class Table:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._width = max(len("claim"), *(len(entry.name) for entry in entries))
        self._in_full = len(entries) <= _FEW

    def header(self) -> str:
        return self._line("claim", "verdict", "instances", "seconds", "source")

    def row(self, record: Record) -> str:
        remark = expectation(record)
        source = record["source"] + (f"  [{remark}]" if remark else "")
        counts = f"{record['instances']:,}", f"{record['seconds']:.1f}"
        lines = [self._line(record["name"], shown_verdict(record), *counts, source)]
        if self._in_full or not record["ok"] or record["expected"] is None:
            lines += [textwrap.indent(detail, "    ") for detail in _details(record)]
        return "\n".join(lines)

    def _line(self, name: str, verdict: str, instances: str, seconds: str, source: str) -> str:
        return f"{name:<{self._width}}  {verdict:<9}  {instances:>9}  {seconds:>7}  {source}"


def shown_verdict(record: Record) -> str:
    return str(record["verdict"] or "error")


def expectation(record: Record) -> str:
    if record["expected"] == "refuted" and record["verdict"] == "refuted":
        return "listed as false"
    if record["expected"] and not record["ok"] and record["verdict"] != record["expected"]:
        return f"EXPECTED {record['expected']}"
    return ""


def tally(record: Record) -> str:
    counts = f"{record['instances']:,} tried, {record['discarded']:,} discarded"
    counts += f", {record['undecided']:,} undecided" if record["undecided"] else ""
    return counts + (f", seed {record['seed']}" if record["verdict"] == "sampled" else "")


def _details(record: Record) -> list[str]:
    lines = textwrap.wrap(record["statement"], 106)
    if record["verdict"]:
        lines.append(f"scope: {record['scope']} ({tally(record)})")
    lines += [f"{key}: {record[key]}" for key in ("reason", "error") if record.get(key)]
    if record.get("snippet"):
        lines += ["witness:" if record["verdict"] else "instance:", textwrap.indent(record["snippet"], "  ")]
    if made := record["certificate"]:
        status = (
            "can only be replayed" if made["status"] == "replay" else f"{made['status']} {made['reason']}"
        )
        lines.append(f"certificate: {made['file']}, {status.strip()}")
    return lines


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
