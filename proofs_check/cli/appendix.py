"""A run as an appendix in LaTeX."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from exactattn.errors import InputError
from exactattn.files.inputs import first_bytes
from proofs_check.cli.outcomes import Outcome
from proofs_check.cli.papers import papers_notation
from proofs_check.cli.terminal import summary
from proofs_check.export.notation import notation
from proofs_check.export.passages import Block, Code, Proof, paragraph
from proofs_check.export.tex import as_tex, escaped

_MARK = "% Written by proofs-check."
_PREAMBLE = r"""% To use this in a paper, copy the \newtheorem lines and the body.
\documentclass[11pt]{article}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath,amssymb,amsthm}
\theoremstyle{definition}
\newtheorem{provedclaim}{Proposition}
\newtheorem{falseclaim}[provedclaim]{False statement}
\newtheorem{openclaim}[provedclaim]{Unproved statement}
\allowdisplaybreaks
\sloppy
\begin{document}
\section*{Statements, proofs and counterexamples}"""
_ENVIRONMENTS = {"proved": "provedclaim", "exhausted": "provedclaim", "refuted": "falseclaim"}


def refuse_foreign(path: Path) -> None:
    """`--report paper.tex` must not replace the paper."""
    would_replace = path.suffix.lower() == ".tex" and path.is_file()
    if would_replace and first_bytes(path, len(_MARK)) not in (b"", _MARK.encode()):
        raise InputError(f"{path} was not written by a run, and was left untouched; choose another name")


def appendix(outcomes: Sequence[Outcome]) -> str:
    shown = [outcome for outcome in outcomes if not outcome.is_folded]
    records = [outcome.record for outcome in shown]
    blocks = [block for x in shown if x.explanation for block in x.explanation.blocks]
    first_uses: dict[str, str] = {}
    claims = [_claim(outcome, first_uses) for outcome in shown]
    opening = f"Written by exactattn {version('exactattn')}. {summary(records)}"
    parts = [
        f"{_MARK}\n{_PREAMBLE}",
        as_tex([paragraph(opening), *notation(blocks), *papers_notation(records)]),
        *claims,
        r"\end{document}",
    ]
    return "\n\n".join(parts) + "\n"


def _claim(outcome: Outcome, first_uses: dict[str, str]) -> str:
    """A lemma is proved under the first claim that uses it."""
    record, explanation = outcome.record, outcome.explanation
    environment = _ENVIRONMENTS.get(record["verdict"], "openclaim") if explanation else "openclaim"
    statement: list[Block] = [paragraph("The following is false.")] * (environment == "falseclaim")
    statement += [paragraph(record["statement"])] * bool(record["statement"])
    evidence: Sequence[Block] = [paragraph("It could not be checked: ", Code(record["error"] or ""))]
    if explanation:
        statement, evidence = [*statement, *explanation.statement], explanation.evidence
    evidence = [_once(block, record["name"], first_uses) for block in evidence]
    source = f"; {record['source']}" * bool(record["source"] and record["expected"])
    # The name is in the body, where a long one can be broken.
    head = f"\\begin{{{environment}}}\\relax\n(\\texttt{{{escaped(record['name'])}}}{escaped(source)})"
    return f"{head}\n{as_tex(statement)}\n\\end{{{environment}}}\n{as_tex(evidence, with_amsthm=True)}"


def _once(block: Block, claim: str, first_uses: dict[str, str]) -> Block:
    if isinstance(block, Proof) and block.lemma:
        if block.lemma in first_uses:
            return Proof([paragraph("It is given above, under ", Code(first_uses[block.lemma]), ".")])
        first_uses[block.lemma] = claim
    return block
