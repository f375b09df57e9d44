"""The evidence of one step: an expression whose sign is evident, and the reasons behind its parts."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from math import factorial
from typing import Any

from exactattn.expressions.nodes import COMPARISONS, Node, junction, name, node, number, walk
from proofs_check.checker.language import parsed
from proofs_check.export.formulas import Formulas, as_whole_vector
from proofs_check.export.reading import ASSUMED, Function, Reader, Unreadable, call, grouped, member_at

_BRIEF = 12  # nodes of a lemma whose gap is written out, and gets no name


@dataclass
class Lemma:
    """`reader` is the place where it was stated. It is local if it speaks of the names around it."""

    step: dict[str, Any]
    reader: Reader
    is_local: bool
    number: int = 0
    gap: Node | None = None  # the name of its gap, with its variables, once a step has needed that

    @property
    def title(self) -> str:
        return f"{'Claim' if self.is_local else 'Lemma'} {self.number}"

    @property
    def variables(self) -> list[str]:
        """Without the lengths, which the vectors tell."""
        domains = self.step.get("for", {})
        return [word for word, domain in domains.items() if domain != "lengths"] or list(domains)

    @property
    def has_gap(self) -> bool:
        """Whether it is one comparison. The checker assumes any other lemma where it is cited."""
        first, *others = map(parsed, self.step["facts"])
        return not others and isinstance(first, ast.Compare) and len(first.ops) == 1

    def at(self, place: Reader, values: Mapping[str, Node]) -> Node:
        """What it says of these values."""
        lengths = place.lengths | self.reader.lengths
        reader = Reader({**self.reader.meanings, **values}, lengths, place.indices)
        for word, item in self.step.get("let", {}).items():
            reader = reader.where({word: reader(item)})
        return junction("and", map(reader, self.step["facts"]))


@dataclass(frozen=True)
class Citation:
    lemma: Lemma
    values: Mapping[str, Node]
    fact: Node | None


@dataclass(frozen=True)
class Path:
    """A use of `line` or `limit`: the function and the names of its derivatives, with the formula of each."""

    rule: str
    parameter: Node
    heads: list[Node]
    bodies: list[Node]


@dataclass
class Reasons:
    """What the reader of a step has met so far."""

    write: Formulas
    lemmas: list[Lemma] = field(default_factory=list)  # that stand alone, in the order of their first use
    known: list[Node] = field(default_factory=list)
    zeros: list[Node] = field(default_factory=list)
    citations: dict[Node, Citation] = field(default_factory=dict)
    paths: dict[Node, Path] = field(default_factory=dict)

    @property
    def tangent(self) -> str:
        is_confusing = any(word[0] == "T" and word[1:].isdigit() for word in self.write.words)
        return self.write.unused(*["T"] * (not is_confusing), "E", "U", "Q")

    def clear(self) -> None:
        self.known, self.zeros, self.citations, self.paths = [], [], {}, {}

    def rules(self) -> dict[str, Function]:
        """What each rule of the checker is in ordinary notation."""
        rules: dict[str, Any] = {
            "known": lambda _, x: _noted(self.known, x),
            "zero": lambda _, x: _noted(self.zeros, x),
            "whole": lambda _, x: x,
            "signed": lambda _, x: node("abs", x),
            "sign": lambda _, x: call("sgn", x),
            "argmax": lambda _, x: call("argmax", as_whole_vector(x)),
            "shortfall": _shortfall,
            "tangent": lambda _, x: call(self.tangent, x),
            "line": self._line,
            "limit": self._limit,
        }
        return {word: Function(rule) for word, rule in rules.items()}

    def citing(self, lemma: Lemma) -> Function:
        def cite(place: Reader, *given: Node) -> Node:
            if not lemma.is_local and not lemma.number:
                self.lemmas.append(lemma)
                lemma.number = len(self.lemmas)
            values = dict(zip(lemma.step.get("for", {}), given))
            try:
                fact = lemma.at(place, values)
            except Unreadable:
                fact = None
            is_brief = fact is not None and (lemma.is_local or not given or len(list(walk(fact))) <= _BRIEF)
            if not lemma.has_gap:
                value = node(ASSUMED, *given, value=lemma.title)
            elif fact is not None and fact.op in COMPARISONS and is_brief:
                left, right = fact.args[:: -1 if fact.op in (">", ">=") else 1]
                value = right if left is number(0) else node("-", right, left)
            else:
                letter = self.gap_letter(lemma)
                arguments = [as_whole_vector(values[word]) for word in lemma.variables]
                value = call(letter, *arguments) if arguments else name(letter)
            self.citations[value] = Citation(lemma, values, fact)
            return value

        return Function(cite)

    def gap_letter(self, lemma: Lemma) -> str:
        return self.write.unused(
            *(f"{letter}{lemma.number}" for letter in ("CB" if lemma.is_local else "GDH"))
        )

    def _path(self, rule: str, place: Reader, functions: tuple[Function, ...]) -> tuple[Path, Any]:
        t = name(self.write.parameter)
        bodies = [function.apply(place, t) for function in functions]
        indices = sorted({index for body in bodies for index in body.indices}, key=lambda index: index.value)
        letter = self.write.unused("h", "g", "f") + (str(len(self.paths) + 1) if self.paths else "")

        def head(order: int, at: Node) -> Node:
            return call(letter + "'" * order, *indices, at)

        orders = range(len(bodies)) if rule == "line" else [0, 0]
        return Path(rule, t, [head(order, t) for order in orders], bodies), head

    def _line(self, place: Reader, *functions: Function) -> Node:
        path, head = self._path("line", place, functions)
        terms = [head(order, number(0)) for order in range(len(functions) - 1)]
        terms[2:] = [node("/", term, number(factorial(order))) for order, term in enumerate(terms[2:], 2)]
        remainder: Node = reduce(lambda rest, term: node("-", rest, term), terms, head(0, number(1)))
        self.paths[remainder] = path
        return remainder

    def _limit(self, place: Reader, *functions: Function) -> Node:
        path, head = self._path("limit", place, functions)
        value: Node = head(0, number(0))
        self.paths[value] = path
        return value


def _noted(met: list[Node], x: Node) -> Node:
    met.append(x)
    return grouped(x)


def _shortfall(place: Reader, vector: Node) -> Node:
    members = vector.args[vector.op == "each" :] if vector.op in ("each", "list") else ()
    if members and all(member.op == "neg" for member in members):
        bound = vector.args[: vector.op == "each"]
        opposite = as_whole_vector(node(vector.op, *bound, *(member.args[0] for member in members)))
        return place.over(
            lambda at: grouped(node("-", member_at(opposite, at), node("min", opposite))), vector
        )
    return place.over(lambda at: grouped(node("-", node("max", vector), member_at(vector, at))), vector)
