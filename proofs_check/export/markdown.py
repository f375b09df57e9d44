"""Passages as Markdown with formulas between dollar signs, for notebooks."""

import re
import textwrap
from collections.abc import Iterable

from proofs_check.export.breaking import lines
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
    unfolded,
)

_LINE = 70  # letters of a displayed formula


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Listing(text):
            fence = "`" * max(3, _longest_run(text) + 1)
            return f"{fence}\n{text}\n{fence}"
        case Indented(blocks):
            return textwrap.indent(as_markdown(blocks), "> ", lambda _: True)
        case Proof():
            return as_markdown(unfolded(block))
    return "".join(map(_part, block.parts)).strip().replace("\n\n\n\n", "\n\n")


def _part(part: Part) -> str:
    match part:
        case Math():
            return f"${part.latex.strip()}$"
        case Display(math, punctuation):
            rows = lines(math.latex, _LINE)
            body = r" \\ &\quad {}".join(rows) + punctuation
            return "\n\n$$" + (rf"\begin{{aligned}} &{body} \end{{aligned}}" if rows[1:] else body) + "$$\n\n"
        case Strong(text):
            return f"**{_escaped(text)}**"
        case Code(text):
            fence = "`" * (_longest_run(text) + 1)
            return f"{fence} {' '.join(text.split())} {fence}"
    return _escaped(part)


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _escaped(text: str) -> str:
    """MathJax reads the page after Markdown, so a dollar sign or a backslash needs an element of its own."""
    text = re.sub(r"[`*_\[\]<>&#|~!]|(?<=\A\d)\.|\A[-+]", lambda found: f"&#{ord(found[0])};", text)
    return re.sub(r"[$\\]", lambda found: f"<span>&#{ord(found[0])};</span>", re.sub(r"\s+", " ", text))
