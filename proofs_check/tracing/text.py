"""Nodes in the language of certificates. The text means to the checker what the nodes mean to the library."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from exactattn.expressions.nodes import COMPARISONS, Node, entry, node, number, rewrite, walk
from exactattn.numbers import to_text
from proofs_check.tracing.variables import Names, Variable

_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(10)
_BINARY = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "//": _PRODUCT, "%": _PRODUCT}
_LONGEST_INLINE = 110
_LONGEST_REPEATED = 24
_LONGEST_REPEATED_ENTRY = 60


class _Piece(NamedTuple):
    text: str
    binding: int = _ATOM

    def at(self, binding: int) -> str:
        """In brackets, unless it holds together at least that firmly."""
        return self.text if self.binding >= binding else f"({self.text})"


def folded(root: Node, variables: Sequence[Variable]) -> Node:
    """With z for [z[0], z[1], z[2]], wherever z has those entries and no others."""
    shapes = {variable.name: variable.shape for variable in variables}

    def shape(vector: Node) -> tuple[Any, ...]:
        if vector.op == "entry":
            return shape(vector.args[0])[1:]
        if vector.op == "softmax":
            return shape(vector.args[0])[:1]
        return (
            (len(vector.args),)
            if vector.op == "list"
            else shapes.get(vector.value, ())
            if vector.op == "name"
            else ()
        )

    def fold(vector: Node) -> Node:
        if vector.op != "list" or not vector.args or vector.args[0].op != "entry":
            return vector
        source = vector.args[0].args[0]
        members = tuple(entry(source, number(place)) for place in range(len(vector.args)))
        return source if members == vector.args and shape(source)[:1] == (len(members),) else vector

    return rewrite(root, fold)


class Printer:
    """Writes some nodes together. What is long, or is used twice, gets a name and a definition."""

    def __init__(self, roots: Iterable[Node], taken: Iterable[str]) -> None:
        self.names: dict[Node, str] = {}
        self.definitions: dict[str, Any] = {}
        self.unknowns: dict[str, Node] = {}  # the `about` nodes, which become variables
        self._supply, self._letters = Names(taken), {}  # type: ignore[var-annotated]
        self._pieces: dict[Node, _Piece] = {}
        members = list(walk(*roots))
        uses = Counter(arg for member in members for arg in member.args)
        for member in members:
            self._pieces[member] = self._named(member, self._piece(member), uses[member])

    def __call__(self, root: Node) -> str:
        return self._pieces[root].text

    def _named(self, member: Node, piece: _Piece, uses: int) -> _Piece:
        if member.op == "model":
            return _Piece(self._define(member, "model", self._record(member)))
        if member.op in ("name", "index", "number", "about") or (member.op == "list" and uses < 2):
            return piece
        longest = _LONGEST_INLINE if uses < 2 else _LONGEST_REPEATED
        if member.indices:
            if uses < 2 or len(piece.text) <= _LONGEST_REPEATED_ENTRY:
                return piece
            indices, text = sorted(member.indices, key=lambda index: index.value), piece.text
            for index in reversed(indices):
                text = f"[{text} for {self(index)} in range({self(index.args[0])})]"
            return _Piece(self._define(member, "T", text) + "".join(f"[{self(index)}]" for index in indices))
        if member.op == "softmax" and uses > 1:
            return _Piece(self._define(member, "p", piece.text))
        is_long = len(piece.text) > longest and uses
        return _Piece(self._define(member, "T", piece.text)) if is_long else piece

    def _define(self, member: Node, stem: str, item: Any) -> str:
        numbered = (f"{stem}{count}" for count in itertools.count(len(self.names) + 1 if stem == "T" else 1))
        name = self.names[member] = self._supply.first(
            itertools.chain("pqr" if stem == "p" else (), numbered)
        )
        self.definitions[name] = item
        return name

    def _record(self, model: Node) -> dict[str, Any]:
        heads, constant, *base = model.args
        record: dict[str, Any] = {"heads": []}
        for head in heads.args:
            W, v, b = head.args if head.op == "list" else (node("entry", head, number(k)) for k in range(3))
            has_bias = b.op != "list" or any(value is not number(0) for value in b.args)
            parts = {"W": W, "v": v, "b": b} if has_bias else {"W": W, "v": v}
            record["heads"].append({key: self(part) for key, part in parts.items()})
        return (
            record
            | ({"base": self(base[0])} if base else {})
            | ({} if constant is number(0) else {"constant": self(constant)})
        )

    def _piece(self, member: Node) -> _Piece:
        op, parts = member.op, [self._pieces[arg] for arg in member.args]
        if op in _BINARY:
            space = " " if _BINARY[op] == _SUM else ""
            right = parts[1].at(_ATOM if parts[1].text.startswith("-") else _BINARY[op] + 1)
            return _Piece(f"{parts[0].at(_BINARY[op])}{space}{op}{space}{right}", _BINARY[op])
        if op in COMPARISONS:
            return _Piece(f"{parts[0].at(_SUM)} {op} {parts[1].at(_SUM)}", _COMPARISON)
        if op in ("and", "or"):
            binding = _AND if op == "and" else _OR
            joined = f" {op} ".join(part.at(_NOT) for part in parts)
            return _Piece(joined, binding) if parts else _Piece(str(op == "and"))
        writer: Callable[..., _Piece] | None = getattr(self, f"_write_{'power' if op == '**' else op}", None)
        return writer(member, *parts) if writer else self._call(member, parts)

    def _call(self, member: Node, parts: list[_Piece]) -> _Piece:
        inner = member.args[0]
        if inner not in self.names and member.op == "sum" and inner.op == "list" and 1 < len(inner.args) < 9:
            first, *rest = (self._pieces[term] for term in inner.args)
            return _Piece(" + ".join([first.at(_SUM), *(term.at(_PRODUCT) for term in rest)]), _SUM)
        is_generator = (
            inner not in self.names
            and inner.op == "each"
            and member.op in ("sum", "max", "min", "all", "any")
        )
        return _Piece(
            f"{member.op}({parts[0].text[1:-1] if is_generator else ', '.join(part.text for part in parts)})"
        )

    def _write_number(self, member: Node) -> _Piece:
        text = to_text(member.value)
        return _Piece(text, _PRODUCT if "/" in text else _SIGNED if member.value < 0 else _ATOM)

    def _write_name(self, member: Node) -> _Piece:
        return _Piece(member.value)

    def _write_pi(self, _: Node) -> _Piece:
        return _Piece("pi")

    def _write_about(self, member: Node) -> _Piece:
        name = self.names[member] = self._supply.first(f"rounded{count}" for count in itertools.count(1))
        self.unknowns[name] = member
        return _Piece(name)

    def _write_index(self, member: Node, _: _Piece) -> _Piece:
        if member.value not in self._letters:
            self._letters[member.value] = self._supply.first(
                itertools.chain("ijkl", (f"i{k}" for k in itertools.count(1)))
            )
        return _Piece(self._letters[member.value])

    def _write_list(self, _: Node, *members: _Piece) -> _Piece:
        return _Piece(f"[{', '.join(member.text for member in members)}]")

    def _write_model(self, *_: Any) -> _Piece:
        return _Piece("")

    def _write_each(self, member: Node, index: _Piece, body: _Piece) -> _Piece:
        return _Piece(f"[{body.text} for {index.text} in range({self(member.args[0].args[0])})]")

    def _write_entry(self, member: Node, vector: _Piece, position: _Piece) -> _Piece:
        place = member.args[1]
        is_last = place.op == "-" and place.args[0].op == "name" and place.args[1] is number(1)
        return _Piece(f"{vector.at(_ATOM)}[{'-1' if is_last else position.text}]")

    def _write_neg(self, _: Node, operand: _Piece) -> _Piece:
        return _Piece(f"-{operand.at(_POWER)}", _SIGNED)

    def _write_power(self, _: Node, base: _Piece, exponent: _Piece) -> _Piece:
        return _Piece(f"{base.at(_ATOM)}**{exponent.at(_ATOM)}", _POWER)

    def _write_not(self, _: Node, condition: _Piece) -> _Piece:
        return _Piece(f"not {condition.at(_ATOM)}", _NOT)

    def _write_if(self, _: Node, condition: _Piece, yes: _Piece, no: _Piece) -> _Piece:
        return _Piece(f"{yes.at(_OR)} if {condition.at(_OR)} else {no.text}", _CHOICE)
