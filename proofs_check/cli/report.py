"""A run as one HTML page."""

from collections.abc import Sequence
from html import escape
from importlib.metadata import version
from importlib.resources import files
from itertools import groupby

from proofs_check import catalogue
from proofs_check.cli.outcomes import Outcome
from proofs_check.cli.papers import papers_notation
from proofs_check.cli.terminal import (
    WARNINGS,
    Record,
    certificate_status,
    expectation,
    folded,
    shown_verdict,
    summary,
)
from proofs_check.export.html import as_html, typeset
from proofs_check.export.notation import notation

_MEANINGS = {
    "proved": "True for all the stated values and lengths. The checker has accepted the proof.",
    "exhausted": "True on every member of the stated finite space that meets the hypotheses.",
    "sampled": "True on the seeded random instances that were tried. This is not a proof.",
    "refuted": "False on the exact witness shown. A claim “listed as false” is meant to be refuted.",
    "undecided": "Neither a proof nor a counterexample was found, or no instance met the hypotheses.",
}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_MOST_UNFOLDED = 12  # With more claims than this, a proof opens on a click.

Anchors = dict[tuple[str, str], str]


def page(outcomes: Sequence[Outcome], *, seed: int, deep: bool) -> str:
    shown = [outcome for outcome in outcomes if not outcome.is_folded]
    records = [outcome.record for outcome in shown]
    anchors = {(record["group"], record["name"]): f"claim-{n}" for n, record in enumerate(records, 1)}
    groups = [
        (_title(group), list(members)) for group, members in groupby(shown, lambda x: x.record["group"])
    ]
    rows = "".join(
        f'<tbody><tr><th colspan="3">{title}</th></tr>'
        f"{''.join(_row(outcome.record, anchors) for outcome in members)}</tbody>"
        for title, members in groups
    )
    overview = f"<table>{rows}</table>"
    sections = "".join(
        f"<h2>{title}</h2>\n{''.join(_article(outcome, anchors) for outcome in members)}"
        for title, members in groups
    )
    verdicts = set(map(shown_verdict, records))
    legend = "".join(
        f'<dt class="verdict {name}">{name}</dt><dd>{text}</dd>'
        for name, text in _MEANINGS.items()
        if name in verdicts
    )
    meanings = as_html(notation(block for x in shown if x.explanation for block in x.explanation.blocks))
    meanings += as_html(papers_notation(records))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>proofs-check report</title>
<style>{files("proofs_check.cli").joinpath("report.css").read_text(encoding="utf-8")}</style>
</head>
<body>
<h1>proofs-check report</h1>
<p class="quiet">exactattn {version("exactattn")}, seed {seed}{", deep run" * deep}</p>
<p><strong>{escape(summary(records))}</strong></p>
<p class="quiet">{escape(folded(outcomes))}</p>
<dl>{legend}</dl>
{overview if shown[1:] else ""}
{f"<h2>Notation</h2>{meanings}" if meanings else ""}
{sections}</body>
</html>
"""


def _title(group: str) -> str:
    return escape(catalogue.title(group) if group in catalogue.groups() else group)


def _verdict(record: Record) -> str:
    verdict, remark = shown_verdict(record), expectation(record)
    remark = f' <span class="{"quiet" if record["ok"] else "error"}">({remark})</span>' if remark else ""
    return f'<span class="verdict {verdict}">{verdict}</span>{remark}'


def _row(record: Record, anchors: Anchors) -> str:
    source = escape(record["source"])
    link = f'<a href="#{anchors[record["group"], record["name"]]}">{escape(record["name"])}</a>'
    return f'<tr><td>{link}</td><td>{_verdict(record)}</td><td class="source">{source}</td></tr>'


def _article(outcome: Outcome, anchors: Anchors) -> str:
    record, explanation = outcome.record, outcome.explanation
    by_name = {name: anchor for (_, name), anchor in anchors.items()}
    neighbours = [
        f'<a href="#{by_name[name]}">{escape(name)}</a>' if name in by_name else escape(name)
        for name in record["neighbour_of"]
    ]
    snippet = f"<pre>{escape(record['snippet'])}</pre>" if record.get("snippet") else ""
    facts = {
        "Source": escape(record["source"]),
        "Neighbour of": ", ".join(neighbours),
        "Error": escape(record["error"] or ""),
        "Witness" if record["verdict"] else "Instance": "" if outcome.tells_its_witness else snippet,
        "Certificate": _certificate(record["certificate"]) if record["certificate"] else "",
    }
    listing = "".join(f"<dt>{key}</dt><dd>{text}</dd>" for key, text in facts.items() if text)
    statement = f'<p class="words">{escape(record["statement"])}</p>{typeset(record["formula"])}'
    evidence = ""
    if explanation:
        statement += '<p class="quiet">What was checked:</p>' * bool(record["formula"])
        statement, evidence = statement + as_html(explanation.statement), as_html(explanation.evidence)
        if len(anchors) > _MOST_UNFOLDED and record["verdict"] == "proved":
            evidence = f"<details><summary>The proof</summary>{evidence}</details>"
    anchor = anchors[record["group"], record["name"]]
    warning = WARNINGS.get(shown_verdict(record), "")
    return (
        f'<article id="{anchor}" class="{"" if record["ok"] else "attention"}">'
        f"<header><h3>{escape(record['name'])}</h3><span>{_verdict(record)}</span></header>"
        + f"<p><strong>{warning}</strong></p>" * bool(warning)
        + f'<div class="statement">{statement}</div>{evidence}<dl>{listing}</dl></article>\n'
    )


def _certificate(made: Record) -> str:
    if made["status"] == "replay":
        return "None: this result can only be replayed."
    headline = escape(f"{made['file']}, {certificate_status(made)}")
    return f"<details><summary>{headline}</summary><pre>{escape(made['statement'])}</pre></details>"
