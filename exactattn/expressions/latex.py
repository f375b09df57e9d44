"""Nodes as LaTeX, in the notation of a paper."""

import re
import unicodedata
from collections.abc import Mapping
from enum import IntEnum, auto
from itertools import chain, count
from typing import NamedTuple

from exactattn.errors import LimitError
from exactattn.expressions.nodes import Node, walk
from exactattn.numbers import FUNCTIONS, to_text
from exactattn.numbers.convert import latex_decimal, to_latex

_MOST_CHARACTERS = 10**6
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SMALL = (
    "alpha beta gamma delta zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi psi omega"
)
_GREEK = {word: "\\" + word for word in f"{_SMALL} {_CAPITALS}".split()}
_GREEK |= {"epsilon": r"\varepsilon", "eps": r"\varepsilon", "lam": r"\lambda", "lamda": r"\lambda"}
_ESCAPES = {sign: "\\" + sign for sign in "#$%&_{} "} | {
    "\\": r"\backslash{}",
    "^": r"\hat{}",
    "~": r"\sim{}",
}
_RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}


class _Binds(IntEnum):
    """How tightly a piece holds together. It gets brackets where its place needs more."""

    QUANTIFIER = auto()
    OR = auto()
    AND = auto()
    RELATION = auto()
    SUM = auto()
    NEGATIVE = auto()
    OPERATOR = auto()  # such as Σ, which reaches over the product to its right
    PRODUCT = auto()
    POWER = auto()
    SUBSCRIPT = auto()
    ATOM = auto()


class _Piece(NamedTuple):
    text: str
    binds: _Binds = _Binds.ATOM

    def at(self, needed: _Binds) -> str:
        return self.text if self.binds >= needed else _bracketed(self.text)


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)" if re.search(r"\\(frac|sum|begin)", text) else f"({text})"


def _filled(template: str, argument: str) -> str:
    return _bracketed(argument).join(part.replace("#", argument) for part in template.split("(#)"))


def latex_name(name: str) -> str:
    r"""A user's name. Nothing in it can act as a command.

    >>> print(*map(latex_name, ["alpha", "x1", "W_q", "top_score"]))
    \alpha x_{1} W_{q} \mathit{top\_score}
    """
    return _name(name).text


def _name(name: str) -> _Piece:
    if letter := _letter(name.removesuffix("_")):
        return _Piece(letter)
    parts = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_([^\W_]+))", name)
    if parts and (letter := _letter(parts[1])):
        below = parts[2] or _letter(parts[3]) or rf"\mathrm{{{_escaped(parts[3])}}}"
        return _Piece(f"{letter}_{{{below}}}", _Binds.SUBSCRIPT)
    return _Piece(rf"\mathit{{{_escaped(name)}}}")


def _letter(name: str) -> str | None:
    if len(name) != 1:
        return _GREEK.get(name)
    if name.isascii():
        return name if name.isalpha() else None
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(name, ""))
    return greek and _GREEK.get(greek[2].lower() if greek[1] == "SMALL" else greek[2].title())


def _escaped(text: str) -> str:
    def escaped(sign: str) -> str:
        if not sign.isprintable():
            return r"\ "
        return _ESCAPES.get(sign, sign) if sign.isascii() else f"{{{_letter(sign) or _as_text(sign)}}}"

    return "".join(map(escaped, text))


def _as_text(sign: str) -> str:
    return rf"\text{{{sign}}}"


def latex(root: Node, names: Mapping[Node, str] | None = None) -> str:
    r"""LaTeX for math mode. A node in `names` appears as its name, unless it is the root.

    >>> from exactattn.expressions.symbols import Symbol
    >>> from exactattn.expressions.nodes import name
    >>> x, eps = Symbol(name("x")), Symbol(name("eps"))
    >>> print(latex(((x - 1) ** 2 / 2 <= 3 * eps).node))
    \frac{(x - 1)^{2}}{2} \le 3 \varepsilon
    """
    return _Writer(root, names or {}).pieces[root].text


class _Writer:
    def __init__(self, root: Node, names: Mapping[Node, str]) -> None:
        members, self._names = list(walk(root)), names
        taken = {member.value for member in members if member.op == "name"} | set(names.values())
        free = (s for s in chain("ijklmrst", (f"i_{k}" for k in count(1))) if s not in taken)
        used = {member.value for member in members if member.op == "index"}
        # By number, so that an index has the same letter in a name's definition and in its uses.
        labels = [f"i{k}" for k in range(len(used) + 8)]
        self._letters = dict(zip(labels + sorted(used - set(labels)), free))
        self.pieces: dict[Node, _Piece] = {}
        for member in members:
            piece = self._named(member, names[member]) if member in names and member is not root else None
            self.pieces[member] = piece or self._written(member)
            if len(self.pieces[member].text) > _MOST_CHARACTERS:
                raise LimitError(f"this formula is longer than the limit of {_MOST_CHARACTERS:,} characters")

    def _named(self, member: Node, name: str) -> _Piece:
        letters = sorted(latex_name(self._letters[index.value]) for index in member.indices)
        if not letters:
            return _name(name)
        return _Piece(f"{_name(name).at(_Binds.ATOM)}_{{{','.join(letters)}}}", _Binds.SUBSCRIPT)

    def _written(self, member: Node) -> _Piece:
        op, parts = member.op, [self.pieces[arg] for arg in member.args]
        if not parts or op == "index":
            return self._leaf(member)
        if op in FUNCTIONS:
            return _function(op, parts[0])
        if op == "neg":
            return _Piece("-" + parts[0].at(_Binds.OPERATOR), _Binds.NEGATIVE)
        if op in ("+", "-", "*", "/", "**", "%", "//"):
            return _arithmetic(op, *parts)
        if op in ("and", "or", "not", "if", *_RELATIONS):
            return _logic(op, parts)
        if op in ("sum", "max", "min", "all", "any"):
            return self._fold(op, member.args[0])
        if op == "entry":
            return _entry(*parts, is_row=member.args[0].op == "entry" and member.args[0] not in self._names)
        if op == "each":
            return self._each(member)
        if op == "list" and all(self._is_open(row, "list") for row in member.args):
            rows = (" & ".join(self.pieces[x].text for x in row.args) for row in member.args)
            if not any(x.op == "list" for row in member.args for x in row.args):
                return _Piece(r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}")
        inside = ", ".join(part.text for part in parts)
        if op in ("list", "model"):
            return _Piece(_bracketed(inside))
        is_bracketed = len(parts) == 1 and self._is_open(member.args[0], "list")
        title = r"\det" if op == "det" else rf"\operatorname{{{_escaped(op)}}}"
        return _Piece(title + (inside if is_bracketed else _bracketed(inside)))

    def _is_open(self, member: Node, op: str) -> bool:
        """Whether the node is such an operation, and is written out."""
        return member.op == op and member not in self._names

    def _leaf(self, member: Node) -> _Piece:
        if member.op == "number":
            return _number(member)
        if member.op in ("name", "index"):
            return _name(member.value if member.op == "name" else self._letters[member.value])
        if member.op == "about":
            label = member.value[2]
            is_float = re.fullmatch(r"-?[0-9.]+(e[-+]?[0-9]+)?", label)
            shown = latex_decimal(label) if is_float else rf"\mathrm{{{_escaped(label)}}}"
            return _Piece(rf"({{\approx}}\,{shown})")
        return _Piece(
            {"pi": r"\pi", "and": r"\mathrm{true}", "or": r"\mathrm{false}", "list": "()"}[member.op]
        )

    def _each(self, member: Node) -> _Piece:
        index, body = member.args
        if self._is_open(body, "entry") and body.args[1] is index and index not in body.args[0].indices:
            return self.pieces[body.args[0]]
        return _Piece(f"{_bracketed(self.pieces[body].text)}_{{{self.pieces[index].text}}}", _Binds.SUBSCRIPT)

    def _fold(self, op: str, vector: Node) -> _Piece:
        if self._is_open(vector, "each"):
            index, body = (self.pieces[arg] for arg in vector.args)
            # The index stands alone only where a subscript in the body shows its range.
            is_evident = any(m.op == "entry" and m.args[1] is vector.args[0] for m in walk(vector.args[1]))
            below = index.text if is_evident else f"{index.text} < {self.pieces[vector.args[0].args[0]].text}"
            if op in ("all", "any"):
                sign = r"\forall" if op == "all" else r"\exists"
                return _Piece(rf"{sign} {below}\colon {body.text}", _Binds.QUANTIFIER)
            return _Piece(rf"\{op}_{{{below}}} {body.at(_Binds.OPERATOR)}", _Binds.OPERATOR)
        if not self._is_open(vector, "list") or not vector.args:
            title = rf"\operatorname{{{op}}}" if op in ("all", "any") else "\\" + op
            return _Piece(title + _bracketed(self.pieces[vector].text), _Binds.OPERATOR)
        parts = [self.pieces[arg] for arg in vector.args]
        if len(parts) == 1:
            return parts[0]
        if op == "sum":
            return _Piece(parts[0].at(_Binds.SUM) + "".join(map(_added, parts[1:])), _Binds.SUM)
        if op in ("all", "any"):
            return _logic("and" if op == "all" else "or", parts)
        return _Piece("\\" + op + self.pieces[vector].text)


def _number(member: Node) -> _Piece:
    value = member.value
    binds = _Binds.NEGATIVE if value < 0 else _Binds.ATOM if value.denominator == 1 else _Binds.POWER
    if power := re.fullmatch(r"(1/)?1(0{5,})", to_text(value)):
        return _Piece(f"10^{{{'-' if power[1] else ''}{len(power[2])}}}", _Binds.POWER)
    return _Piece(to_latex(value), binds)


def _entry(vector: _Piece, position: _Piece, *, is_row: bool) -> _Piece:
    if is_row:
        return _Piece(f"{vector.text[:-1]},{position.text}}}", _Binds.SUBSCRIPT)
    return _Piece(f"{vector.at(_Binds.ATOM)}_{{{position.text}}}", _Binds.SUBSCRIPT)


def _function(name: str, x: _Piece) -> _Piece:
    if name == "exp" and len(x.text) <= 24 and not re.search(r"\\(frac|sum|max|min)|\^", x.text):
        return _Piece("e") if x.text == "1" else _Piece(f"e^{{{x.text}}}", _Binds.POWER)
    template = FUNCTIONS[name].latex
    if template.startswith("#"):  # The argument is a factor as well.
        return _product(x, _Piece(_filled(template[1:].lstrip(), x.text)))
    return _Piece(_filled(template, x.text))


def _added(part: _Piece) -> str:
    text = part.at(_Binds.SUM)
    return f" - {text[1:]}" if text.startswith("-") else f" + {text}"


def _product(a: _Piece, b: _Piece) -> _Piece:
    is_signed = a.binds == _Binds.NEGATIVE and not re.search(r"\\(sum|max|min)", a.text)
    left, right = a.text if is_signed else a.at(_Binds.PRODUCT), b.at(_Binds.OPERATOR)
    needs_dot = re.match(r"[0-9]|\\frac", right) or r"\mathit" in left[-40:] + right[:8]
    binds = (
        _Binds.NEGATIVE if is_signed else _Binds.OPERATOR if b.binds == _Binds.OPERATOR else _Binds.PRODUCT
    )
    return _Piece(left + (r" \cdot " if needs_dot else " ") + right, binds)


def _arithmetic(op: str, a: _Piece, b: _Piece) -> _Piece:
    if op == "+":
        return _Piece(a.at(_Binds.SUM) + _added(b), _Binds.SUM)
    if op == "-":
        return _Piece(f"{a.at(_Binds.SUM)} - {b.at(_Binds.OPERATOR)}", _Binds.SUM)
    if op == "*":
        return _product(a, b)
    if op == "**":
        exponent = re.sub(r"^(-?)\\frac\{([0-9]+)\}\{([0-9]+)\}$", r"\1\2/\3", b.text)
        return _Piece(f"{a.at(_Binds.SUBSCRIPT)}^{{{exponent}}}", _Binds.POWER)
    if op == "%":
        return _Piece(_bracketed(rf"{a.at(_Binds.POWER)} \bmod {b.at(_Binds.POWER)}"))
    quotient = rf"\frac{{{a.text}}}{{{b.text}}}"
    return _Piece(quotient, _Binds.POWER) if op == "/" else _Piece(rf"\left\lfloor {quotient} \right\rfloor")


def _logic(op: str, parts: list[_Piece]) -> _Piece:
    if op in _RELATIONS:
        return _Piece(f" {_RELATIONS[op]} ".join(part.at(_Binds.SUM) for part in parts), _Binds.RELATION)
    if op == "not":
        return _Piece(r"\neg " + parts[0].at(_Binds.ATOM), _Binds.RELATION)
    if op != "if":
        joined = rf" \;\l{op}\; ".join(part.at(_Binds.RELATION) for part in parts)
        return _Piece(joined, _Binds.AND if op == "and" else _Binds.OR)
    test, yes, no = (part.text for part in parts)
    if (yes, no) == ("1", "0"):
        return _Piece(rf"\mathbf{{1}}[{test}]")
    cases = rf"\begin{{cases}} {yes} & \text{{if }} {test} \\ {no} & \text{{otherwise}} \end{{cases}}"
    return _Piece(cases, _Binds.QUANTIFIER)
