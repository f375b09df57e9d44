"""Formulas for a reader, as text and as LaTeX at once."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from exactattn.errors import LimitError
from exactattn.expressions.latex import latex
from exactattn.expressions.nodes import Node, name, node, number, rewrite, walk
from proofs_check.checker.documents import written
from proofs_check.export.plain import RELATIONS, plain
from proofs_check.export.reading import ASSUMED, GROUP, Reader, Unreadable

_LONGEST = 2500  # characters of a formula that is still shown
_RELATIONS_IN_LATEX = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}


@dataclass(frozen=True)
class Math:
    """A newline in `text` marks the best place for a break. `ops` are the operations that occur."""

    text: str
    latex: str
    ops: frozenset[str] = field(default=frozenset(), compare=False)


def sign(text: str, in_latex: str | None = None) -> Math:
    return Math(text, text if in_latex is None else in_latex)


def relation(op: str) -> Math:
    return Math(f"\n{RELATIONS[op]} ", f" {_RELATIONS_IN_LATEX[op]} ")


def joined(*parts: Math | str) -> Math:
    """A string is one of the comparisons, or reads the same in text and in LaTeX."""
    made = [x if isinstance(x, Math) else relation(x) if x in RELATIONS else sign(x) for x in parts]
    ops = frozenset().union(*(x.ops for x in made))
    return Math("".join(x.text for x in made), "".join(x.latex for x in made), ops)


def listed(parts: Iterable[Math]) -> Math:
    return joined(*[x for part in parts for x in (", ", part)][1:])


TOO_LONG = sign("[a long formula: see the certificate]", r"\text{[a long formula: see the certificate]}")


class Formulas:
    """Writes the formulas of one certificate, with letters for indices that mean nothing else in it."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.words = set(re.findall(r"[A-Za-z]\w*", json.dumps(_without_labels(document))))
        self._taken = set(_declared(document))
        self.parameter = (
            "t" if "t" not in document.get("for", {}) | document.get("let", {}) else self.unused("s", "tau")
        )
        self._names = {name(word): word for word in self._taken}

    def unused(self, *wishes: str) -> str:
        """A letter for something that the certificate has no name for."""
        numbered = (f"{wishes[0]}{count}" for count in range(1, len(self.words) + 2))
        return next(word for word in (*wishes, *numbered) if word not in self.words)

    def __call__(self, root: Node) -> Math:
        root = _ungrouped(rewrite(root, _tidied))
        if root.op in RELATIONS:
            return joined(self(root.args[0]), root.op, self(root.args[1]))
        try:
            text = plain(root, self._taken)
            if len(text) > _LONGEST:
                return TOO_LONG
            in_latex = _with_italic_functions(latex(root, self._names))
        except LimitError:
            return TOO_LONG
        return Math(text, in_latex, frozenset(x.op for x in walk(root)))

    def read(self, reader: Reader, item: Any) -> Math:
        try:
            return self(reader(item))
        except Unreadable:
            return verbatim(written(item))


def verbatim(text: str) -> Math:
    """A formula as the certificate spells it, in words that may each start a line."""
    if len(text) > _LONGEST:
        return TOO_LONG
    words = (re.sub(r"[%_{}]", r"\\\g<0>", word) for word in re.sub(r"[^ -~]|[\\$&#^~]", "?", text).split())
    return Math(text, r"\ ".join(rf"\mathtt{{{word}}}" for word in words))


def _with_italic_functions(text: str) -> str:
    r"""h''(t) for \operatorname{h''}(t)."""
    text = text.replace(r"\operatorname{}", "")
    text = re.sub(r"\\operatorname\{([A-Za-z])(\d+)('*)\}", r" \1_{\2}\3", text)
    return re.sub(r"\\operatorname\{([A-Za-z]'*)\}", r" \1", text).strip()


def _without_labels(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _without_labels(member) for key, member in item.items() if key != "label"}
    return list(map(_without_labels, item)) if isinstance(item, list) else item


def _declared(item: Any) -> Iterable[str]:
    if isinstance(item, dict):
        for key, member in item.items():
            yield from member if key in ("for", "let", "symbols") else _declared(member)
    elif isinstance(item, list):
        for member in item:
            yield from _declared(member)


def _ungrouped(x: Node) -> Node:
    return x.args[0] if x.op == GROUP else x


def _tidied(x: Node) -> Node:
    """The same value, as one would write it by hand."""
    if x.op not in ("+", "-"):
        x = node(x.op, *map(_ungrouped, x.args), value=x.value)
    match x.op, x.args:
        case op, _ if op == ASSUMED:
            return number(0)
        case "+", (a, b) if number(0) in (a, b):
            return b if a is number(0) else a
        case "*", (a, b) if a.op == "*" and a.args[1] is b:
            return node("*", a.args[0], node("**", b, number(2)))
        case "/", (a, b) if a.op == "/" and b.op == "number":
            return node("/", a.args[0], _tidied(node("*", b, a.args[1])))
        case "if", (test, yes, no) if test.op == "==" and (yes, no) == (number(0), number(1)):
            return node("if", node("!=", *test.args), no, yes)
        case "*", (a, b) if a is b:
            return node("**", a, number(2))
        case "*", (a, b) if number(1) in (a, b):
            return b if a is number(1) else a
        case "*", (a, b) if a is number(-1):
            return _tidied(node("neg", b))
        case "*", (a, b) if b.op == "number" and b.value > 0 and a.op in ("name", "entry"):
            return node("*", b, a)
        case "-", (a, b) if a is number(0):
            return node("neg", b)
        case "neg", (a,) if a.op == "neg":
            return a.args[0]
        case "-", (a, b) if b.op == "neg":
            return node("+", a, b.args[0])
        case "-", (a, b) if b is number(0):
            return a
        case "softmax" | "logsumexp", (vector,):
            return node(x.op, as_whole_vector(vector))
    return x


def as_whole_vector(vector: Node) -> Node:
    """y + t·d for the vector of all y[i] + t·d[i], and likewise for anything else that is linear."""
    if vector.op != "each":
        return vector
    index, body = vector.args

    def whole(x: Node) -> Node | None:
        if index not in x.indices:
            return x
        if x.op == GROUP:
            return whole(x.args[0])
        if x.op == "entry" and x.args[1] is index and index not in x.args[0].indices:
            return x.args[0]
        varying = [index in arg.indices for arg in x.args]
        if (
            x.op in ("+", "-", "neg")
            or (x.op == "*" and not all(varying))
            or (x.op == "/" and not varying[1])
        ):
            parts = [part for part in map(whole, x.args) if part is not None]
            return node(x.op, *parts) if len(parts) == len(x.args) else None
        return None

    return (whole(body) if index in body.indices else None) or vector
