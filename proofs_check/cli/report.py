"""A run as one HTML page. Formulas are MathML, so it needs no script, font or network."""

import re
from collections.abc import Sequence
from html import escape, unescape
from importlib.metadata import version
from importlib.resources import files
from itertools import groupby
from xml.etree.ElementTree import Element

from proofs_check import catalogue
from proofs_check.cli.terminal import Record, expectation, shown_verdict, summary, tally

_MEANINGS = {
    "proved": "True for all real values of its symbols, at the stated size and under any side conditions.",
    "exhausted": "True on every member of the stated finite space that meets the hypotheses.",
    "sampled": "True on the seeded random instances that were tried. This is not a proof.",
    "refuted": "False on the exact witness shown. A claim “listed as false” is meant to be refuted.",
    "undecided": "The budget or the precision ran out, or no instance met the hypotheses.",
}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
# Attributes that only lay a formula out; LaTeX's \href and \style would bring in others.
_LAYOUT = {"display", "mathvariant", "stretchy", "fence", "form", "width", "accent", "linethickness"}
_LAYOUT |= {"columnalign", "displaystyle", "scriptlevel", "minsize", "maxsize", "lspace", "rspace"}
_LAYOUT |= {"movablelimits", "separator", "largeop"}


def page(records: Sequence[Record], *, seed: int, deep: bool) -> str:
    anchors = {(record["group"], record["name"]): f"claim-{n}" for n, record in enumerate(records, 1)}
    groups = [(_title(group), list(members)) for group, members in groupby(records, key=lambda r: r["group"])]
    overview = "".join(
        f'<tbody><tr><th colspan="4">{title}</th></tr>{"".join(_row(r, anchors) for r in members)}</tbody>\n'
        for title, members in groups
    )
    sections = "".join(
        f"<h2>{title}</h2>\n{''.join(_article(record, anchors) for record in members)}"
        for title, members in groups
    )
    legend = "".join(
        f'<dt class="verdict {name}">{name}</dt><dd>{text}</dd>' for name, text in _MEANINGS.items()
    )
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
<dl>{legend}</dl>
<table>
<thead><tr><th>Claim</th><th>Verdict</th>
<th class="count">Instances</th><th class="source">Source</th></tr></thead>
{overview}</table>
{sections}</body>
</html>
"""


def _title(group: str) -> str:
    return escape(catalogue.title(group) if group in catalogue.groups() else group)


def _verdict(record: Record) -> str:
    verdict, remark = shown_verdict(record), expectation(record)
    remark = f' <span class="{"quiet" if record["ok"] else "error"}">({remark})</span>' if remark else ""
    return f'<span class="verdict {verdict}">{verdict}</span>{remark}'


def _row(record: Record, anchors: dict[tuple[str, str], str]) -> str:
    link = f'<a href="#{anchors[record["group"], record["name"]]}">{escape(record["name"])}</a>'
    return (
        f'<tr><td>{link}</td><td>{_verdict(record)}</td><td class="count">{record["instances"]:,}</td>'
        f'<td class="source">{escape(record["source"])}</td></tr>'
    )


def _article(record: Record, anchors: dict[tuple[str, str], str]) -> str:
    by_name = {name: anchor for (_, name), anchor in anchors.items()}
    neighbours = [
        f'<a href="#{by_name[name]}">{escape(name)}</a>' if name in by_name else escape(name)
        for name in record["neighbour_of"]
    ]
    snippet = f"<pre>{escape(record['snippet'])}</pre>" if record.get("snippet") else ""
    facts = {
        "Source": escape(record["source"]),
        "Neighbour of": ", ".join(neighbours),
        "Scope": escape(record.get("scope", "")),
        "Instances": tally(record) if record["verdict"] else "",
        "Reason": escape(record.get("reason", "")),
        "Error": escape(record["error"] or ""),
        "Witness" if record["verdict"] else "Instance": snippet,
        "Certificate": _certificate(record["certificate"]) if record["certificate"] else "",
    }
    anchor = anchors[record["group"], record["name"]]
    listing = "".join(f"<dt>{key}</dt><dd>{text}</dd>" for key, text in facts.items() if text)
    return (
        f'<article id="{anchor}" class="{"" if record["ok"] else "attention"}">'
        f"<header><h3>{escape(record['name'])}</h3><span>{_verdict(record)}</span></header>"
        f"<p>{escape(record['statement'])}</p>{typeset(record['formula'])}"
        f"<dl>{listing}</dl></article>\n"
    )


def _certificate(made: Record) -> str:
    if made["status"] == "replay":
        return "None: this result can only be replayed."
    headline = f"{made['kind']}, {made['status']}" + (f": {made['reason']}" if made["reason"] else "")
    return f"<details><summary>{escape(headline)}</summary><pre>{escape(made['statement'])}</pre></details>"


def typeset(latex: str) -> str:
    """LaTeX as MathML, or as plain text if it does not convert."""
    from latex2mathml.converter import convert_to_element

    if not latex:
        return ""
    try:
        markup = _markup(convert_to_element(latex, display="block"))
    except Exception:  # latex2mathml's errors share no base class
        markup = f"<pre>{escape(latex)}</pre>"
    return f'<div class="formula">{markup}</div>'


def _markup(element: Element) -> str:
    r"""latex2mathml's own serialiser unescapes the whole formula, which lets \text{<b>} become a tag."""
    if not re.fullmatch(r"m[a-z]+|none", element.tag):
        raise ValueError(element.tag)
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in element.items() if key in _LAYOUT)
    content = escape(unescape(element.text or "")) + "".join(map(_markup, element))
    # \iff and \implies arrive as letters, which a browser sets without room around them.
    tag = "mo" if element.tag == "mi" and content in ("⟺", "⟹", "⟸") else element.tag
    return f"<{tag}{attributes}>{content}</{tag}>"
