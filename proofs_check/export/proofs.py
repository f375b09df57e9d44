"""The steps of a proof, as a mathematician would write them."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from exactattn.expressions.nodes import COMPARISONS, Node, name, negation, node, number, walk
from proofs_check.checker.language import parsed
from proofs_check.export.evidence import Citation, Lemma, Path, Reasons
from proofs_check.export.formulas import Formulas, Math, as_whole_vector, joined, listed, sign
from proofs_check.export.passages import (
    Block,
    Code,
    Indented,
    Paragraph,
    Part,
    Proof,
    Strong,
    closing_with,
    opening_with,
    paragraph,
    series,
)
from proofs_check.export.reading import Reader, Unreadable, call, member_at
from proofs_check.export.signs import Conclusions, Step
from proofs_check.export.statements import condition, defined, inside, stated, worded
from proofs_check.tracing.variables import data

_MOST_STEPS = 80  # that are written out
_MOST_MEMBERS = 4  # of a finite set, whose proofs are each written out
_LONGEST_REMINDER = 70  # characters of the factors whose signs a step recalls


def proof_of(document: dict[str, Any], write: Formulas) -> list[Block]:
    """The proof of a valid certificate, and after it the lemmas that it cites, each with its own."""
    narrator = _Narrator(document, write)
    reader = inside(document, Reader(narrator.reasons.rules()))
    blocks: list[Block] = [Proof(narrator.argument(document, reader))]
    proofs = {}
    while waiting := [lemma for lemma in narrator.reasons.lemmas if lemma.number not in proofs]:
        for lemma in waiting:
            steps = narrator.argument(lemma.step, inside(lemma.step, lemma.reader))
            proofs[lemma.number] = Proof(steps, json.dumps(lemma.step))
    for lemma in narrator.reasons.lemmas:
        blocks += [*narrator.statement(lemma), proofs[lemma.number]]
    return blocks


class _Narrator:
    def __init__(self, document: dict[str, Any], write: Formulas) -> None:
        self.write, self.reasons = write, Reasons(write)
        self._conclusions = Conclusions(document)
        self._steps_left, self._claims = _MOST_STEPS, 0
        self._has_defined_tangent = False
        self._taylor_names = {"line"}
        self._folded: set[str] = set()  # local lemmas that are told as a part of the step that cites them

    def argument(self, statement: Step, reader: Reader) -> list[Block]:
        proofs = statement.get("proofs")
        if not proofs:
            return self._closed(statement.get("proof", []), reader, statement)
        blocks: list[Block] = [paragraph(f"Take the {len(proofs):,} values of the finite variables in turn.")]
        for member, steps in zip(self._conclusions.members[id(statement)], proofs[:_MOST_MEMBERS]):
            values = ([self.write(node("==", name(word), reader(data(x))))] for word, x in member.items())
            head: list[Part] = ["Let ", *series(values), "."]
            blocks.append(Indented(opening_with(head, self._closed(steps, reader, statement))))
        return blocks + [paragraph("The certificate has the proofs for the others.")] * (
            len(proofs) > _MOST_MEMBERS
        )

    def statement(self, lemma: Lemma) -> list[Block]:
        label = str(lemma.step.get("label", "" if lemma.is_local else lemma.step["lemma"]))
        head: list[Part] = [Strong(lemma.title), f" ({label})."] if label else [Strong(f"{lemma.title}.")]
        parts = [*head, " ", *stated(lemma.step, lemma.reader, self.write).parts]
        if lemma.gap is not None:
            is_reversed = re.search(r" >=? ", lemma.step["facts"][0])
            sides = "left side minus the right" if is_reversed else "right side minus the left"
            parts += [" Write ", self.write(lemma.gap), f" for the {sides}."]
        return [paragraph(*parts)]

    def _closed(
        self, steps: list[Step], reader: Reader, statement: Step, is_absurd: bool = False
    ) -> list[Block]:
        """The steps, and the words with which they end."""
        blocks = self._steps(steps, reader, statement)
        if steps and {"cases", "cut"} & set(steps[-1]):
            return blocks
        if is_absurd:
            return closing_with(blocks, "This is a contradiction." if blocks else "This case cannot arise.")
        return closing_with(blocks, "The claim follows." if blocks else _immediate(statement))

    def _steps(
        self, steps: list[Step], reader: Reader, statement: Step, subject: Math | None = None
    ) -> list[Block]:
        """`subject` is another name for what the last step shows."""
        blocks: list[Block] = []
        first = next((step for step in steps if "show" in step), None)
        for place, step in enumerate(steps):
            if "lemma" in step:
                lemma = self._lemma(step, reader)
                if lemma.is_local and _serves_one_path(step, steps[place + 1 :]):
                    self._folded.add(step["lemma"])
                elif lemma.is_local:
                    blocks += self._claim(lemma)
                reader = reader.where({step["lemma"]: self.reasons.citing(lemma)})
            elif "let" in step:
                reader, named = reader.declaring({}, step["let"]), dict(step["let"])
                for word, item in step["let"].items():
                    if re.search(r"\b(line|limit)\(", str(item)):  # It is told in full where it is used.
                        reader = reader.where({word: reader.meaning(parsed(named.pop(word)))})
                        self._taylor_names.add(word)
                blocks += [self._let(named, reader)] if named else []
            elif self._steps_left <= 0:
                return [*blocks, paragraph("The certificate has the remaining steps.")]
            elif "show" in step:
                self._steps_left -= 1
                blocks += self._show(step, reader, subject if step is steps[-1] else None, step is first)
            elif "cases" in step:
                blocks += self._cases(step, reader, statement)
            elif "cut" in step:
                blocks.append(self._subdivision(step, reader))
        return blocks

    def _let(self, definitions: dict[str, Any], reader: Reader) -> Block:
        self.reasons.clear()
        parts = defined(definitions, reader, self.write)
        return paragraph(
            "Let ", *parts, *self._because(self.reasons, node("list", *self.reasons.citations)), "."
        )

    def _lemma(self, step: Step, reader: Reader) -> Lemma:
        own = {*step.get("for", {}), *step.get("let", {})}
        parts = [list(step.get(key, {}).values()) for key in ("for", "let")] + [
            step.get("assume"),
            step["facts"],
        ]
        words = set(re.findall(r"[A-Za-z]\w*", json.dumps(parts))) - own
        return Lemma(step, reader, is_local=bool(words & reader.declared))

    def _claim(self, lemma: Lemma) -> list[Block]:
        self._claims += 1
        lemma.number = self._claims
        proof = self.argument(lemma.step, inside(lemma.step, lemma.reader))
        return [*self.statement(lemma), Indented(proof)]

    def _cases(self, step: Step, reader: Reader, statement: Step) -> list[Block]:
        try:
            test = reader(step["cases"])
            heads: list[list[Part]] = [
                ["Suppose that ", *worded(x, self.write), "."] for x in (test, negation(test))
            ]
        except Unreadable:
            heads = [["Suppose that ", *condition(step["cases"], reader, self.write), "."], ["Suppose not."]]
        blocks: list[Block] = [paragraph("There are two cases.")]
        for head, side in zip(heads, ("then", "else")):
            self._steps_left -= 1
            is_absurd = self._conclusions.is_impossible(step, side)
            case = self._closed(step.get(side, []), reader, statement, is_absurd)
            blocks.append(Indented(opening_with(head, case)))
        return blocks

    def _subdivision(self, step: Step, reader: Reader) -> Block:
        variables: dict[str, None] = {}
        boxes, others, waiting = 0, 0, [[step]]
        while waiting:
            steps = waiting.pop()
            is_cut = bool(steps) and "cut" in steps[-1]
            others += len(steps) - is_cut
            boxes += not is_cut
            if is_cut:
                variables[steps[-1]["cut"].partition("<")[0].strip()] = None
                waiting += [steps[-1].get(side, []) for side in ("else", "then")]
        names = listed(self.write.read(reader, text) for text in sorted(variables))
        uses_taylor = self._taylor_names & set(re.findall(r"(\w+)\(", json.dumps(step)))
        means = "the uses of Taylor's theorem" if uses_taylor else "the further steps"
        kind = "boxes" if len(variables) > 1 else "intervals"
        return paragraph(
            "Divide the range of ",
            names,
            f" into the {boxes:,} {kind} that the certificate lists. On each of them interval arithmetic",
            (f", with {means} listed there," if others else "") + " settles the claim.",
        )

    def _show(self, step: Step, reader: Reader, subject: Math | None, is_first: bool) -> list[Block]:
        self.reasons.clear()
        relation = self._conclusions.relation(step)
        ending = [relation, "0"] if relation else []
        try:
            shown, evidence = (reader(step.get(key, step["show"])) for key in ("show", "by"))
        except Unreadable:
            texts = dict.fromkeys(str(step[key]) for key in ("show", "by") if key in step)
            return [
                paragraph(
                    "We have ", Code(" = ".join(texts)), f", which is {relation} 0" * bool(relation), "."
                )
            ]
        reasons, indices = replace(self.reasons), []
        while shown.op == evidence.op == "each":
            indices.append(shown.args[0])
            shown, evidence = shown.args[1], member_at(evidence, shown.args[0])
        every: list[Part] = [" for all ", listed(map(self.write, indices))] if indices else []
        blocks = [block for path in reasons.paths.values() for block in self._path(path, step, reasons)]
        sides = [subject] * bool(subject) + [self.write(shown)]
        if citation := reasons.citations.get(evidence):
            if shown is evidence and citation.fact is not None and not subject:
                result = worded(citation.fact, self.write)
            else:
                result = [_chain(sides, ending)]
            return [*blocks, paragraph("By ", *self._source(citation), ", ", *result, *every, ".")]
        sides += [self.write(evidence)] * (shown is not evidence)
        start = "We have " if is_first else "Next, "
        if path := reasons.paths.get(evidence):
            start = _CONCLUSIONS[min(len(path.heads), 3) if path.rule == "line" else 0]
        label = f" ({step['label']})" if "label" in step else ""
        because = self._because(reasons, evidence)
        return [*blocks, paragraph(start, _chain(sides, ending), *every, label, *because, ".")]

    def _path(self, path: Path, step: Step, reasons: Reasons) -> list[Block]:
        (first, *middle, last), evidence = zip(path.heads, path.bodies), path.bodies[-1]
        span = joined("0", "<", self.write(path.parameter), "<", "1")
        relation = self._conclusions.relation(step, path.rule)
        opening: list[Part] = ["Let ", self.write(node("==", *first))]
        if middle:
            opening += [", so that ", *series([self.write(node("==", *pair))] for pair in middle)]
        opening += [". For ", span, ", "]
        head, ending = self.write(last[0]), [relation, "0"] if relation else []
        citation = reasons.citations.get(evidence)
        if citation is None:
            chain = _chain([head, self.write(evidence)], ending)
            return [paragraph(*opening, chain, *self._because(reasons, evidence), ".")]
        lemma = citation.lemma
        if lemma.step["lemma"] not in self._folded:
            side = [head] if path.rule == "limit" else [head, self.write(self._gap(evidence, citation))]
            return [paragraph(*opening, _chain(side, ending), " by ", *self._source(citation), ".")]
        reader = replace(
            inside(lemma.step, lemma.reader).where(citation.values), indices=tuple(evidence.indices)
        )
        steps = lemma.step.get("proof", [])
        if len(steps) == 1 and "show" in steps[0] and self._is_about(steps[0], reader, evidence):
            *earlier, final = self._steps(steps, reader, lemma.step, head)
            if not earlier and isinstance(final, Paragraph):
                start, *rest = final.parts
                return [paragraph(*opening, str(start).replace("We have ", "").replace("By ", "by "), *rest)]
            return [paragraph(*opening[:-3], ". Take ", span, "."), *earlier, final]
        chain = _chain([head, self.write(evidence)], ending)
        if not steps:
            return [paragraph(*opening, chain, ".")]
        return [
            paragraph(*opening, chain, ", for the following reason."),
            Indented(self._steps(steps, reader, lemma.step)),
        ]

    def _is_about(self, step: Step, reader: Reader, value: Node) -> bool:
        try:
            return reader(step["show"]) is value
        except Unreadable:
            return False

    def _gap(self, value: Node, citation: Citation) -> Node:
        """Have the lemma define its gap, if the value uses that name."""
        lemma = citation.lemma
        if (letter := self.reasons.gap_letter(lemma)) in (value.op, value.value):
            lemma.gap = call(letter, *map(name, lemma.variables)) if lemma.variables else name(letter)
        return value

    def _source(self, citation: Citation) -> list[Part]:
        """Lemma 1 (Popoviciu's inequality) with p = w(t)"""
        lemma = citation.lemma
        values = {word: as_whole_vector(citation.values[word]) for word in lemma.variables}
        changed = [
            [self.write(node("==", name(word), x))] for word, x in values.items() if x is not name(word)
        ]
        return [_cited(lemma), " with " * bool(changed), *series(changed)]

    def _because(self, reasons: Reasons, evidence: Node) -> list[Part]:
        """Why the parts of the evidence have their signs."""
        parts = set(walk(evidence))
        ops = {part.op for part in parts}
        clauses: list[Sequence[Part]] = []
        if reasons.tangent in ops and not self._has_defined_tangent:
            self._has_defined_tangent = True
            t = name(self.write.parameter)
            text = sign("eᵗ − 1 − t", "e^{t} - 1 - t") if t.value == "t" else self.write(_tangent_at(t))
            clauses.append([joined(self.write(call(reasons.tangent, t)), "==", text, ">=", "0")])
        cited: dict[Math, list[Part]] = {}
        for value, citation in reasons.citations.items():
            if not citation.lemma.has_gap:
                if value in parts and citation.fact is not None:
                    clauses.append([*worded(citation.fact, self.write), " by ", _cited(citation.lemma)])
            elif value in parts or value.op in ops - {"-", "+", "*", "/", "name", "sum"}:
                letter = self.reasons.gap_letter(citation.lemma)
                is_named = letter in (self._gap(value, citation).op, value.value)
                subject = self.write(name(letter) if is_named else value)
                op = {"<": ">", "<=": ">="}.get(kind := citation.fact.op if citation.fact else ">=", kind)
                fact = joined(subject, op if op in COMPARISONS else "==", "0")
                cited[fact] = [fact, " by ", _cited(citation.lemma)]
        clauses += cited.values()
        clauses += [[joined(self.write(x), "==", "0")] for x in dict.fromkeys(reasons.zeros) if x in parts]
        said: list[Part] = [", where ", *series(clauses)] if clauses else []
        known = [self.write(x) for x in dict.fromkeys(reasons.known) if x in parts and x.op != "number"]
        if known and sum(len(x.text) for x in known) <= _LONGEST_REMINDER:
            said += [f", by the known sign{'s' * bool(known[1:])} of ", *series([x] for x in known)]
        elif known:
            said.append(", by the signs that are known from the hypotheses and the steps above")
        return said


_CONCLUSIONS = {0: "By continuity, ", 2: "By the mean value theorem, ", 3: "By Taylor's theorem, "}


def _cited(lemma: Lemma) -> str:
    label = lemma.step.get("label", lemma.step["lemma"])
    return lemma.title + f" ({label})" * (not lemma.is_local)


def _chain(sides: Sequence[Math | None], ending: Sequence[str]) -> Math:
    return joined(*[part for side in dict.fromkeys(sides) if side for part in ("==", side)][1:], *ending)


def _tangent_at(t: Node) -> Node:
    return node("-", node("-", node("exp", t), number(1)), t)


def _serves_one_path(lemma: Step, later: list[Step]) -> bool:
    """Whether its one use is as the last derivative on a line."""
    text, word = json.dumps(later), re.escape(lemma["lemma"])
    uses = re.findall(rf"\b{word}\(", text)
    is_last = re.search(rf"lambda \w+: {word}\([\w, ]*\)\)", text)
    return len(uses) == 1 and bool(is_last) and not {"let", "proofs"} & set(lemma)


def _immediate(statement: Step) -> str:
    """Why a statement needs no step."""
    text = " ".join(statement["facts"])
    if "==" in text and not re.search(r"[<>]|!=", text):
        given = " and the hypotheses are used" * bool(statement.get("assume"))
        return f"The two sides reduce to the same terms once the definitions are expanded{given}."
    given = "the hypotheses, " * bool(statement.get("assume"))
    return f"The claim is immediate from {given}the signs of its terms and interval bounds on them."
