"""Nodes as plain text, in the signs of a paper."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from typing import NamedTuple

from exactattn.errors import LimitError
from exactattn.expressions.nodes import Node, walk
from exactattn.numbers import to_text

_QUANTIFIER, _OR, _AND, _RELATION, _SUM, _NEGATIVE, _OPERATOR, _PRODUCT, _POWER, _ATOM = range(10)
_MOST_CHARACTERS = 10**6
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FOLDS = {"sum": "Σ", "max": "max", "min": "min"}
RELATIONS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "=", "!=": "≠"}


class _Piece(NamedTuple):
    text: str
    binds: int = _ATOM

    def at(self, needed: int) -> str:
        return self.text if self.binds >= needed else f"({self.text})"


def plain(root: Node, taken: Collection[str] = ()) -> str:
    """No index gets one of the `taken` names.

    >>> from proofs_check.export.reading import Reader
    >>> plain(Reader()("dot(p, v)**2/4 <= abs(a - (b - 1))"))
    '(Σ_i p[i]·v[i])²/4 ≤ |a − (b − 1)|'
    """
    pieces: dict[Node, _Piece] = {}
    for member in walk(root):
        if member.op == "index":
            letters = itertools.chain("ijklmrst", (f"i_{k}" for k in itertools.count(1)))
            free = (letter for letter in letters if letter not in taken)
            pieces[member] = _Piece(next(itertools.islice(free, int(member.value[1:]), None)))
        else:
            pieces[member] = _written(member, pieces)
        if len(pieces[member].text) > _MOST_CHARACTERS:
            raise LimitError(f"this formula is longer than the limit of {_MOST_CHARACTERS:,} characters")
    return pieces[root].text


def _written(member: Node, pieces: dict[Node, _Piece]) -> _Piece:
    op, parts = member.op, [pieces[arg] for arg in member.args]
    inside = ", ".join(part.text for part in parts)
    match op, parts:
        case "number", _:
            binds = _NEGATIVE if member.value < 0 else _ATOM if member.value.denominator == 1 else _PRODUCT
            return _Piece(to_text(member.value).replace("-", "−"), binds)
        case "name", _:
            return _Piece(member.value)
        case "pi" | "and" | "or", []:
            return _Piece({"pi": "π", "and": "true", "or": "false"}[op])
        case "neg", [x]:
            return _Piece("−" + x.at(_OPERATOR), _NEGATIVE)
        case "+" | "-" | "*" | "/" | "//" | "%" | "**", [a, b]:
            return _arithmetic(op, a, b)
        case _, [a, b] if op in RELATIONS:
            return _Piece(f"{a.at(_SUM)} {RELATIONS[op]} {b.at(_SUM)}", _RELATION)
        case "and" | "or", _:
            return _junction(op, parts)
        case "not", [x]:
            return _Piece(f"not {x.at(_ATOM)}", _RELATION)
        case "if", [test, yes, no]:
            is_indicator = (yes.text, no.text) == ("1", "0")
            return _Piece(
                f"1[{test.text}]" if is_indicator else f"({yes.text} if {test.text}, else {no.text})"
            )
        case "abs", [x]:
            return _Piece(f"|{x.text}|")
        case "xlogx", [x]:
            return _Piece(f"{x.at(_PRODUCT)}·log({x.text})", _PRODUCT)
        case "exp", [x] if x.text == "1":
            return _Piece("e")
        case "entry", [vector, position]:
            return _Piece(f"{vector.at(_ATOM)}[{position.text}]")
        case "each", [index, body]:
            return _Piece(f"({body.text})_{index.text}")
        case "list" | "model", _:
            return _Piece(f"({inside})")
        case "sum" | "max" | "min" | "all" | "any", [_]:
            return _fold(op, member.args[0], pieces)
    is_bracketed = len(parts) == 1 and member.args[0].op == "list"
    return _Piece(op.replace("''", "″").replace("'", "′") + (inside if is_bracketed else f"({inside})"))


def _added(part: _Piece) -> str:
    text = part.at(_SUM)
    return f" − {text[1:]}" if text.startswith("−") else f" + {text}"


def _junction(op: str, parts: list[_Piece]) -> _Piece:
    return _Piece(f" {op} ".join(part.at(_RELATION) for part in parts), _AND if op == "and" else _OR)


def _arithmetic(op: str, a: _Piece, b: _Piece) -> _Piece:
    if op in "+-":
        return _Piece(a.at(_SUM) + (_added(b) if op == "+" else f" − {b.at(_OPERATOR)}"), _SUM)
    if op == "**":
        exponent = b.text.translate(_RAISED) if b.text.isdigit() else f"^{b.at(_ATOM)}"
        return _Piece(a.at(_ATOM) + exponent, _POWER)
    if op in ("//", "%"):
        dividend, divisor = a.at(_POWER), b.at(_POWER)
        return _Piece(f"⌊{dividend}/{divisor}⌋" if op == "//" else f"({dividend} mod {divisor})")
    is_signed = a.binds == _NEGATIVE and "_" not in a.text
    left = a.text if is_signed else a.at(_PRODUCT)
    if op == "/":
        return _Piece(f"{left}/{b.at(_POWER)}", _NEGATIVE if is_signed else _PRODUCT)
    binds = _NEGATIVE if is_signed else _OPERATOR if b.binds == _OPERATOR else _PRODUCT
    return _Piece(f"{left}·{b.at(_OPERATOR)}", binds)


def _fold(op: str, vector: Node, pieces: dict[Node, _Piece]) -> _Piece:
    parts = [pieces[arg] for arg in vector.args]
    if vector.op == "each":
        index, body = parts
        is_evident = any(x.op == "entry" and x.args[1] is vector.args[0] for x in walk(vector.args[1]))
        below = index.text if is_evident else f"({index.text} < {pieces[vector.args[0].args[0]].text})"
        if op in _FOLDS:
            return _Piece(f"{_FOLDS[op]}_{below} {body.at(_OPERATOR)}", _OPERATOR)
        return _Piece(f"{body.at(_RELATION)} for {'every' if op == 'all' else 'some'} {below}", _QUANTIFIER)
    if vector.op != "list" or not parts:
        return _Piece(f"{_FOLDS.get(op, op)}({pieces[vector].text})")
    if op == "sum":
        return _Piece(parts[0].at(_SUM) + "".join(map(_added, parts[1:])), _SUM)
    if op in _FOLDS:
        return _Piece(op + pieces[vector].text)
    return _junction("and" if op == "all" else "or", parts)
