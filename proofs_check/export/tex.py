"""Passages as LaTeX that pdflatex compiles, whatever characters a user's text holds."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from exactattn.expressions.latex import latex_name
from proofs_check.export.breaking import TOKEN, lines, width
from proofs_check.export.formulas import Math
from proofs_check.export.passages import (
    Block,
    Code,
    Display,
    Indented,
    Listing,
    Part,
    Proof,
    Strong,
    opening_with,
)

_LINE = 66  # letters of a displayed formula; each takes up to 6.5 pt, and an indented line has 430 pt
_WIDEST_UNBROKEN = 60
_MOST_INDENTS = 4  # LaTeX allows six lists inside each other
_WITH_BREAKS = {",": r",\penalty300 ", r"\ ": r"\ \allowbreak ", "(": r"\penalty2000("}
_WITH_BREAKS |= {r"\left": r"\penalty900\bigl", r"\right": r"\bigr"}
_FLATTENED = {
    "pmatrix": {r"\begin": r"\bigl((", "&": ",", "\\\\": r"),\allowbreak(", r"\end": r")\bigr)"},
    "cases": {r"\begin": r"\bigl\{", "&": r"\ ", "\\\\": ";", r"\end": r"\bigr\}"},
}
_ASCII = {sign: "\\" + sign for sign in "#$%&_{}"}
_ASCII |= {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "`": r"\`{}"}
_ASCII |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_ASCII |= {'"': r"\texttt{\char34}", "-": "-{}"}
_IN_TEXT = {"–": "--{}", "—": "---{}", "‘": "`{}", "’": "'{}", "“": "``{}", "”": "''{}"}
_IN_TEXT |= {"…": r"\dots{}", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "§": r"\S{}"}
_COMMANDS = """
    ≤le ≥ge ≠ne ≈approx ≡equiv ∈in ∉notin ⊂subset ⊆subseteq ∪cup ∩cap ·cdot ×times ±pm ∓mp ∘circ ⊗otimes ⊙odot
    ∞infty √surd →to ←gets ↦mapsto ⇒Rightarrow ⇔Leftrightarrow ∀forall ∃exists ¬neg ∧land ∨lor ∑sum ∏prod ∫int
    ∂partial ∇nabla ‖Vert ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ℓell πpi ⊥perp ⊤top ∅emptyset ⪯preceq
    ⪰succeq ∎square
"""
_IN_MATH = {word[0]: "\\" + word[1:] for word in _COMMANDS.split()}
_IN_MATH |= {"−": "-", "′": "{}'", "″": "{}''", "°": r"{}^\circ", "⁄": "/"}
_IN_MATH |= {sign: rf"\mathbb{{{letter}}}" for sign, letter in zip("ℝℕℤℚℂ𝔼", "RNZQCE")}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030b\u030c\u0327", "`'^~=u.\"Hvc"))


def as_tex(blocks: Iterable[Block], *, with_amsthm: bool = False, depth: int = 0) -> str:
    """It needs amsmath and amssymb, and amsthm if asked to use its environment for proofs."""
    return "\n\n".join(_block(block, with_amsthm, depth) for block in blocks)


def _block(block: Block, with_amsthm: bool, depth: int) -> str:
    match block:
        case Listing(text):
            body = "\\par\n".join(map(escaped, text.splitlines()))
            return f"\\begin{{flushleft}}\\small\\ttfamily\n{body}\n\\end{{flushleft}}"
        case Indented(blocks):
            body = as_tex(blocks, with_amsthm=with_amsthm, depth=depth + 1)
            start = r"\begin{list}{}{\leftmargin=1.2em \topsep=2pt \parsep=2pt}\item\relax"
            return f"{start}\n{body}\n\\end{{list}}" if depth < _MOST_INDENTS else body
        case Proof(blocks) if with_amsthm and not depth:
            return f"\\begin{{proof}}\\relax\n{as_tex(blocks, with_amsthm=True, depth=1)}\n\\end{{proof}}"
        case Proof(blocks):
            return as_tex(opening_with([Strong("Proof.")], blocks), depth=depth) + r" \hfill$\square$"
    return "".join(map(_part, block.parts)).strip().replace("\n\n", "\n")


def _part(part: Part) -> str:
    match part:
        case Math():
            return f"${part.latex.strip()}$"
        case Display(math, punctuation):
            return f"\n{displayed(math.latex + punctuation)}\n"
        case Strong(text):
            return rf"\textbf{{{escaped(text)}}}"
        case Code(text):
            return rf"\texttt{{{escaped(text)}}}"
    return escaped(part)


def displayed(latex: str) -> str:
    """Short formulas are ordinary displays. Others are set as text, which TeX itself breaks into lines."""
    rows = lines(latex, _LINE)
    if all(width(row) <= _LINE for row in rows) and len(rows) <= 6:
        body = " \\\\\n  &\\quad {}".join(rows)
        return f"\\begin{{align*}}\n  &{body}\n\\end{{align*}}" if rows[1:] else rf"\[ {body} \]"
    body = _breakable(latex)
    return f"\\begin{{center}}\\openup 2\\jot\n$\\displaystyle {body}$\\par\n\\end{{center}}\\noindent"


def _breakable(latex: str) -> str:
    """Without the wide constructs that TeX keeps on one line, and with places for a break."""
    tokens = iter(TOKEN.findall(latex))
    made, environments = [""], []
    for token in tokens:
        if token in (r"\frac", r"\sqrt"):
            made.append(_fraction_or_root(token, [_group(tokens) for _ in range(1 + (token == r"\frac"))]))
        elif token in ("_", "^") or token.startswith((r"\math", r"\text", r"\operatorname")):
            made.append(f"{token}{{{_group(tokens)}}}")
        elif token == r"\begin":
            environments.append(_FLATTENED[_group(tokens)])
            made.append(environments[-1][token])
        elif token == r"\end":
            _group(tokens)
            made.append(environments.pop()[token])
        elif token in ("&", "\\\\"):
            made.append(environments[-1][token] + r"\allowbreak ")
        elif token.isdigit() and "".join(made[-12:]).isdigit():
            made += [token, r"\penalty5000 "]
        else:
            made.append(token if made[-1].endswith(r"\bigl") else _WITH_BREAKS.get(token, token))
    return "".join(made)


def _group(tokens: Iterator[str]) -> str:
    """The next argument, without its braces."""
    taken, depth = [], 0
    for token in tokens:
        taken.append(token)
        if not (depth := depth + (token == "{") - (token == "}")):
            break
    return "".join(taken).removeprefix("{").removesuffix("}")


def _fraction_or_root(command: str, parts: list[str]) -> str:
    if max(map(width, parts)) <= _WIDEST_UNBROKEN:
        return command + "".join(f"{{{part}}}" for part in parts) + r"\penalty900 "
    inside = r"\big/".join(rf"\bigl({_breakable(part)}\bigr)" for part in parts)
    return rf"\bigl({inside}" + (r"\bigr)" if command == r"\frac" else r"^{1/2}\bigr)")


def escaped(text: str) -> str:
    r"""A user's text. What pdflatex has no letter for appears as its code point.

    >>> print(escaped("50% of \\input{x} ≤ é² 猫"))
    50\% of \textbackslash{}input\{x\} \ensuremath{\le} \'{e}\textsuperscript{2} {[}U+732B{]}
    """
    words = re.split(r"(\s+)", unicodedata.normalize("NFC", text))
    return "".join(" " if word.isspace() else _word(word) for word in words)


def _word(word: str) -> str:
    return (r"\penalty1000{}" if len(word) > 30 else "").join(map(_character, word))


def _character(sign: str) -> str:
    if sign.isascii() and sign.isprintable():
        return _ASCII.get(sign, sign)
    if sign in _IN_TEXT:
        return _IN_TEXT[sign]
    if sign in _IN_MATH or re.fullmatch(r"\\[A-Za-z]+", latex_name(sign)):
        return rf"\ensuremath{{{_IN_MATH.get(sign) or latex_name(sign)}}}"
    kind, *codes = unicodedata.decomposition(sign).split() or [""]
    simpler = [chr(int(code, 16)) for code in codes]
    if kind.startswith("<"):
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
        return f"{command}{{{''.join(map(_character, simpler))}}}"
    if simpler and simpler[0] in _ACCENTS and (letter := chr(int(kind, 16))).isascii():
        return f"\\{_ACCENTS[simpler[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(sign):04X}{{]}}"
