"""A verdict, told with its statement and its evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from proofs_check import _display
from proofs_check.certificates import Certificate
from proofs_check.checker.documents import statement_of, wording
from proofs_check.checker.limits import Invalid, Malformed, Unsettled
from proofs_check.export.formulas import Formulas
from proofs_check.export.markdown import as_markdown
from proofs_check.export.passages import (
    Block,
    Code,
    Listing,
    Part,
    Proof,
    Strong,
    as_text,
    opening_with,
    paragraph,
)
from proofs_check.export.proofs import proof_of
from proofs_check.export.reading import Reader, Unreadable
from proofs_check.export.statements import stated
from proofs_check.export.tex import as_tex
from proofs_check.export.witnesses import counterexample
from proofs_check.tracing.statements import Statement

_HEADS = {
    "proved": "Proved.",
    "exhausted": "True in every case.",
    "sampled": "Tested, not proved:",
    "refuted": "The following is false.",
    "undecided": "Neither proved nor refuted:",
}


class Finding(Protocol):
    """The parts of a Result that are told."""

    @property
    def statement(self) -> str: ...
    @property
    def verdict(self) -> str: ...
    @property
    def scope(self) -> str: ...
    @property
    def seed(self) -> int: ...
    @property
    def instances(self) -> int: ...
    @property
    def discarded(self) -> int: ...
    @property
    def reason(self) -> str: ...
    @property
    def snippet(self) -> str: ...
    @property
    def formula(self) -> Statement | None: ...
    @property
    def certificate(self) -> Certificate | None: ...
    @property
    def checked(self) -> bool: ...


@dataclass(frozen=True, repr=False)
class Explanation:
    """A statement and the evidence for its verdict. It prints as text, and a notebook typesets it."""

    verdict: str
    statement: Sequence[Block]
    evidence: Sequence[Block]
    has_steps: bool = False  # whether the evidence is a proof from the certificate

    @property
    def blocks(self) -> list[Block]:
        return [*opening_with([Strong(_HEADS[self.verdict])], self.statement), *self.evidence]

    @property
    def latex(self) -> str:
        """Paragraphs for a paper that loads amsmath, amssymb and amsthm."""
        return as_tex(self.blocks, with_amsthm=True)

    def __repr__(self) -> str:
        return as_text(self.blocks)

    def _repr_markdown_(self) -> str:
        return as_markdown(self.blocks)

    def _repr_latex_(self) -> str:
        return as_tex(self.blocks)


def explained(result: Finding, *, with_proof: bool = True, with_words: bool = True) -> Explanation:
    """A claim that could not be traced is stated by its docstring, unless the caller shows those words."""
    verdict = str(result.verdict)
    document = (
        result.certificate.document if result.certificate else result.formula and result.formula.document()
    )
    if document:
        statement = statement_in(document)
    else:
        words = result.statement * with_words if result.statement else "The claim's function returns True."
        statement = [
            paragraph(" ".join(words.split()), " " * bool(words), "Scope: ", Code(result.scope), ".")
        ]
    if verdict == "refuted":
        evidence = _refutation(result, document or {})
    elif verdict == "undecided":
        evidence = [paragraph(Strong("What stayed open."), f" {_sentence(result.reason)}")]
    elif verdict == "sampled":
        tried = f"It held on {_counted(result)}, drawn at random with seed {result.seed}."
        evidence = [paragraph(f"{tried} That is not a proof.")]
    elif document and {"proof", "proofs"} & set(document):
        return Explanation(verdict, statement, _proof(document, result.checked) if with_proof else [], True)
    else:
        evidence = [
            Proof([paragraph(f"By enumeration: it holds on {_counted(result)}. {_enumerated(result)}")])
        ]
    return Explanation(verdict, statement, evidence)


def summary(name: str, result: Finding) -> list[Block]:
    """Without the steps of a proof."""
    return opening_with([Code(name)], explained(result, with_proof=False).blocks)


def statement_in(document: dict[str, Any]) -> list[Block]:
    try:
        return [stated(document, Reader(), Formulas(document))]
    except Unreadable:
        return [
            Listing(wording({k: v for k, v in document.items() if k != "witness"}, statement_of(document)))
        ]


def _proof(document: dict[str, Any], is_checked: bool) -> list[Block]:
    if not is_checked:
        return [paragraph("Each case was proved, but the certificate of them all has not been checked.")]
    try:
        return proof_of(document, Formulas(document))
    except (Unreadable, RecursionError, Malformed):
        return [
            Proof(
                [paragraph("The checker accepted the steps in the certificate, which are too many to tell.")]
            )
        ]


def _refutation(result: Finding, document: dict[str, Any]) -> list[Block]:
    if "witness" in document:
        return counterexample(document, Formulas(document))
    parts: list[Part] = [Strong("Counterexample."), " The claim's function returns False"]
    if not result.snippet:
        return [paragraph(*parts, ".")]
    return [paragraph(*parts, " on these arguments."), Listing(result.snippet)]


def _counted(result: Finding) -> str:
    kept = result.instances - result.discarded
    cases = "the one case" if kept == 1 else f"all {kept:,} cases"
    return cases + f" that meet{'s' * (kept == 1)} the hypotheses, out of {result.instances:,}" * bool(
        result.discarded
    )


def _enumerated(result: Finding) -> str:
    if result.checked:
        return "The checker has gone through them again."
    if result.certificate:
        return "The checker has not gone through them again; verifying the certificate does that."
    return "This rests on running the claim's own code, so there is no certificate."


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (not text.endswith("."))


def _of_certificate(certificate: Certificate) -> list[Block]:
    """What it states. Only `verify` says whether that is so."""
    document = certificate.document
    if document.get("kind") == "replay":
        return [paragraph("This result can only be replayed."), Listing(str(document.get("replay", "")))]
    statement_of(document)
    if "witness" not in document:
        return opening_with([Strong("This certificate states:")], statement_in(document))
    head = Strong("This certificate states that the following is false.")
    return [*opening_with([head], statement_in(document)), *counterexample(document, Formulas(document))[:1]]


def _register() -> None:
    def shown(value: Statement | Certificate, write: Any) -> str | None:
        try:
            blocks = (
                statement_in(value.document()) if isinstance(value, Statement) else _of_certificate(value)
            )
        except (Unreadable, Malformed, Invalid, Unsettled, SyntaxError):
            return None  # The notebook falls back on text.
        return str(write(blocks))

    for kind in Statement, Certificate:
        _display.as_markdown.register(kind, lambda value: shown(value, as_markdown))
        _display.as_latex.register(kind, lambda value: shown(value, as_tex))


_register()
