"""One certificate as one Coq file: the claim for a reader, then the evidence for Coq."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from proofs_check.checker.documents import PLAIN_KEYS, printable, statement_of
from proofs_check.checker.limits import MAX_STEPS, PRECISIONS, Malformed, Unsettled, allowing, work
from proofs_check.checker.proofs import Statement
from proofs_check.export.coq.built_ins import quantified
from proofs_check.export.coq.claims import (
    Claim,
    Parts,
    arguments,
    claims,
    implied,
    parts_of,
    premises_of,
    proposition,
)
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.logic import decide
from proofs_check.export.coq.printing import Evidence, Printer
from proofs_check.export.coq.proofs import UNSTATED, Proof, given
from proofs_check.export.coq.reading import TOP, read_data
from proofs_check.export.coq.replay import conjoined, prove, prove_all
from proofs_check.export.coq.rules import proved
from proofs_check.export.coq.terms import Term, Unsupported, as_shown, spelled_out, substituted

FIRST_PRECISION = 48  # bits; Coq's intervals are slow, so as few as will do
MOST_CASES = 1000  # members of the finite domains
WIDTH = 108
# Coq's keywords, and every name that a claim may be written with.
_RESERVED = """
CoFixpoint Definition Eval Fixpoint Hypothesis IF Prop SProp Set Theorem Type Variable as at by cofix else
end exists exists2 fix for forall fun if in let match mod return then using where with R Q nat vector matrix
True False PI INR pred Rabs Rmax Rpower exp ln sqrt sin cos erf power when entries sum maximum minimum dot
matvec softmax logsumexp attention relu sigmoid tanh gelu xlogx
"""
RESERVED = frozenset(_RESERVED.split())

# The words by which a reader looks for gaps in a proof. Where a user's text has one, it is broken up.
ALARMING = re.compile(r"([Aa](?=dmit)|A(?=xiom)|P(?=arameter)|C(?=onjecture)|g(?=ive_up))(.)")


class Theorem(NamedTuple):
    name: str
    remark: str
    text: str
    proof: Proof


class Wording(Printer):
    """Writes a claim with the user's names. A name that Coq uses gets a prime, which no user's name has."""

    def __init__(self, taken: Iterable[str]) -> None:
        super().__init__()
        self.taken = set(taken)

    def name(self, variable: Term) -> str:
        if variable.data.role != "bound":
            return _identifier(variable.data.name)
        names = itertools.chain("ijkl", (f"i{k}" for k in itertools.count(1)))
        return next(itertools.islice((x for x in names if x not in self.taken), variable.data.serial, None))

    def _written(self, term: Term) -> tuple[str, int]:
        if term.op == "name":
            return _identifier(term.data), 0
        if term.op == "nat":  # Every place for an index or a length is one where Coq expects it.
            return str(term.data), 0
        if term.op == "same":
            return f"({self.term(term.args[0], 69)} = {self.term(term.args[1], 69)})%nat", 0
        if term.op == "at":
            return f"{self.term(term.args[0])}[{self.term(term.args[1], 200)}]", 0
        if term.op == "fun":
            return f"fun {self.term(term.args[0])} => {self.term(term.args[1], 200)}", 200
        return super()._written(term)


def _identifier(name: str) -> str:
    if ALARMING.search(name):
        return ALARMING.sub(r"\1'\2", name)
    return "blank'" if name == "_" else f"{name}'" if name in RESERVED else name


def _names_in(root: Term) -> set[str]:
    seen, waiting = {root}, [root]
    while waiting:
        new = set(waiting.pop().args) - seen
        seen |= new
        waiting += new
    return {term.data for term in seen if term.op == "name"}


def _wrapped(line: str) -> str:
    """It breaks only before an operator, or after a separator."""
    joined = re.sub(r"(?<![;,]) (?![-+*/<>=\\]+ )", "\0", line)
    wrapper = textwrap.TextWrapper(WIDTH, "  ", "      ", break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(joined).replace("\0", " ")


def _worded(quantifier: str, claim: Claim, body: Term) -> str:
    """With a line for the variables, for each definition, and for each premise or conjunct."""
    printer, body = Wording([*claim.variables, *claim.scope.shown]), as_shown(body)
    definitions: dict[str, Term] = {}
    used = _names_in(body)
    for name, value in reversed(claim.scope.shown.items()):
        if name in used:
            definitions = {name: as_shown(value), **definitions}
            used |= _names_in(definitions[name])
    lines, closing = [], ""
    if claim.variables:
        lines.append(f"{quantifier} {' '.join(map(printer.binder, claim.variables.values()))},")
    lines += [f"let {_identifier(name)} := {printer.term(x, 200)} in" for name, x in definitions.items()]
    opening, last = "", 200
    while body.op in ("->", "/\\"):
        (first, rest), loosest = body.args, 98 if body.op == "->" else 79
        lines.append(f"{opening}{printer.term(first, loosest)} {body.op}")
        opening = "(" if body.op == "/\\" and rest.op == "->" else ""
        closing += ")" * len(opening)
        body, last = rest, 200 if body.op == "->" else 80
    lines.append(printer.term(body, last) + closing)
    return "\n".join(map(_wrapped, lines))


def _point(point: dict[str, Any]) -> dict[str, Any]:
    return {name: read_data(TOP, item) for name, item in point.items()}


def _held(premises: list[Term], values: dict[Term, Term], known: Knowledge) -> list[Proof]:
    return [proved(known, substituted(spelled_out(premise), values), thoroughly=True) for premise in premises]


def _refutation(statement: Statement, witness: dict[str, Any]) -> list[Theorem]:
    (claim,) = claims(statement, TOP, point := _point(witness))
    parts, values, known = parts_of(claim), arguments(claim, point), Knowledge()
    premises = premises_of(claim, parts)
    reasons = _held(premises, values, known)
    verdict = decide(known, substituted(spelled_out(parts.facts), values))
    if not verdict or verdict.holds:
        raise Unsettled("the facts are not shown to fail")
    holes = " {}" * (len(values) + len(reasons))
    proof = Proof(
        UNSTATED, f"fun false_claim => {{}} (false_claim{holes})", [verdict.proof, *values.values(), *reasons]
    )
    text = _worded("forall", claim, implied(premises, parts.facts))
    return [
        Theorem(
            "refutation",
            "The claim is false, even where all of it is defined.",
            f"  ~ ({text.strip()})",
            proof,
        )
    ]


def _example(statement: Statement, example: dict[str, Any]) -> list[Theorem]:
    (claim,) = claims(statement, TOP, point := _point(example))
    premises = premises_of(claim, parts_of(claim)._replace(conditions=[]))
    return _existence(claim, premises, arguments(claim, point))


def _existence(claim: Claim, premises: list[Term], values: dict[Term, Term]) -> list[Theorem]:
    if not premises:
        return []
    proof = conjoined(_held(premises, values, Knowledge()))
    script = "ltac:(" + "exists {}; " * len(values) + "exact {})"
    proof = Proof(UNSTATED, script, [*values.values(), proof])
    text = _worded("exists", claim, quantified(True, premises))
    return [Theorem("example", "The hypotheses can all be met.", text, proof)]


def _generalised(claim: Claim, proof: Proof) -> Proof:
    return given(list(claim.variables.values()), proof) if claim.variables else proof


def _proof(statement: Statement, document: dict[str, Any]) -> list[Theorem]:
    if next(itertools.islice(claims(statement, TOP), MOST_CASES, None), None):
        raise Unsupported(f"more than {MOST_CASES:,} members of finite domains")
    cases = list(prove_all(statement, Knowledge(), TOP, document))
    texts = [_worded("forall", claim, proposition(claim, parts)) for claim, parts, _ in cases]
    proof, *others = (_generalised(claim, proof) for claim, _, proof in reversed(cases))
    for other in others:
        proof = Proof(UNSTATED, "conj {} {}", [other, proof])
    text = " /\\\n".join(f"  ({text.strip()})" for text in texts) if others else texts[0]
    remark = "The claim, for each member of its finite domains in turn." if others else "The claim."
    return [Theorem("claim", remark, text, proof), *_example(statement, document.get("example", {}))]


def _wherever_defined(statement: Statement) -> list[Theorem]:
    """Facts about symbols, with no domains, are claimed wherever they are defined."""
    (claim,) = claims(statement, TOP)
    whole = parts_of(claim)
    parts = Parts([([], need) for need in whole.conditions], [], whole.facts)
    proof = _generalised(claim, prove(claim, parts, Knowledge(), []))
    theorem = Theorem("claim", "The claim.", _worded("forall", claim, proposition(claim, parts)), proof)
    for step in range(1, 30):
        point = {name: f"{step} + {k * k}/{step + 1}" for k, name in enumerate(claim.variables)}
        with suppress(Unsettled):
            return [theorem, *_existence(claim, whole.conditions, arguments(claim, _point(point)))]
    raise Unsupported("symbols for which no simple values make every expression defined")


def theorems(document: dict[str, Any]) -> list[Theorem]:
    statement = statement_of(document)
    if "witness" in document:
        return _refutation(statement, document["witness"])
    is_plain = set(document) <= PLAIN_KEYS and statement.domains
    return _wherever_defined(statement) if is_plain else _proof(statement, document)


def comment(text: str) -> str:
    """Coq reads comments, and strings within them, so nothing that opens or closes either is left."""
    words = (
        ALARMING.sub(r"\1-\2", printable(text)).replace('"', "'").replace("(*", "( *").replace("*)", "* )")
    )
    return "(* " + textwrap.fill(words, WIDTH, subsequent_indent="   ") + " *)"


def _file(found: list[Theorem], label: str) -> str:
    evidence = Evidence()
    proofs = [evidence.conclude(theorem.proof) for theorem in found]
    steps = "\n".join(evidence.lines) + "".join(
        f"\nLemma {theorem.name}_shown : {theorem.name}.\nProof. exact {proof}. Qed."
        for theorem, proof in zip(found, proofs)
    )
    libraries = "Signs Ring Functions Sums Logic Calculus" + " Boxes" * ("inside_" in steps)
    return (
        "\n\n".join(
            [
                *([comment(f"Its author's label, which nothing checks: {label}")] if label else []),
                "From Exactattn Require Import Definitions.\nImport Brackets.",
                *(f"{comment(x.remark)}\nDefinition {x.name} : Prop :=\n{x.text}." for x in found),
                comment(
                    "What follows is for Coq to check. A reader needs only the theorems at the very end."
                ),
                f"From Exactattn Require {libraries}.\nModule Evidence.\nImport {libraries}.",
                f"{steps}\nEnd Evidence.",
                *(
                    f"Theorem {x.name}_holds : {x.name}.\nProof. exact Evidence.{x.name}_shown. Qed."
                    for x in found
                ),
            ]
        )
        + "\n"
    )


def coq_source(document: dict[str, Any]) -> str:
    """The text of the file, for a certificate that the checker accepts."""
    try:
        with allowing(MAX_STEPS):
            for work.precision in (FIRST_PRECISION, *PRECISIONS[:-1]):
                try:
                    return _file(theorems(document), str(document.get("label", "")))
                except Unsettled as error:
                    reason = f"a step that could not be replayed ({error})"
    except (Malformed, RecursionError) as error:
        reason = f"more work than the limits allow ({error})"
    raise Unsupported(reason)
