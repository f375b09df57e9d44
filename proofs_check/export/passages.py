"""Prose with formulas in it, in no particular format; and how it prints."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from proofs_check.export.formulas import Math

_LONGEST_INLINE = 44  # characters of a formula in running text
_WIDTH = 100


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Display:
    """A formula on lines of its own, with the punctuation that follows it."""

    math: Math
    punctuation: str = ""


Part = str | Strong | Code | Math | Display


@dataclass(frozen=True)
class Paragraph:
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Listing:
    text: str


@dataclass(frozen=True)
class Indented:
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Proof:
    blocks: Sequence[Block]
    lemma: str = ""  # the same for all proofs of one lemma


Block = Paragraph | Listing | Indented | Proof


def paragraph(*parts: Part) -> Paragraph:
    """Long formulas are displayed."""
    made: list[Part] = []
    for part in parts:
        last = made[-1] if made else None
        if isinstance(part, Math) and len(part.text) > _LONGEST_INLINE:
            made.append(Display(part))
        elif isinstance(part, str) and isinstance(last, str):
            made[-1] = last + part
        elif isinstance(part, str) and isinstance(last, Display):
            mark = part[:1] if part[:1] in ".,;:" and not last.punctuation else ""
            made[-1] = Display(last.math, last.punctuation or mark)
            made += filter(None, [part[len(mark) :].lstrip()])
        elif part:
            made.append(part)
    return Paragraph(tuple(made))


def series(members: Iterable[Sequence[Part]], last: str = " and ") -> list[Part]:
    """a, b and c."""
    groups, parts = list(members), list[Part]()
    for place, group in enumerate(groups):
        parts += ["" if not place else last if place == len(groups) - 1 else ", ", *group]
    return parts


def opening_with(head: Sequence[Part], blocks: Sequence[Block]) -> list[Block]:
    if blocks and isinstance(blocks[0], Paragraph):
        return [paragraph(*head, " ", *blocks[0].parts), *blocks[1:]]
    return [paragraph(*head), *blocks]


def closing_with(blocks: Sequence[Block], tail: str) -> list[Block]:
    if blocks and isinstance(blocks[-1], Paragraph):
        return [*blocks[:-1], paragraph(*blocks[-1].parts, f" {tail}")]
    if blocks and isinstance(blocks[-1], Indented):
        return [*blocks[:-1], Indented(closing_with(blocks[-1].blocks, tail))]
    return [*blocks, paragraph(tail)]


def unfolded(proof: Proof) -> list[Block]:
    """For formats that have no environment for proofs."""
    return opening_with([Strong("Proof.")], closing_with(proof.blocks, "∎"))


def formulas_in(blocks: Iterable[Block]) -> Iterator[Math]:
    for block in blocks:
        if isinstance(block, Indented | Proof):
            yield from formulas_in(block.blocks)
        elif isinstance(block, Paragraph):
            yield from (
                x.math if isinstance(x, Display) else x for x in block.parts if isinstance(x, Math | Display)
            )


def as_text(blocks: Iterable[Block], width: int = _WIDTH) -> str:
    return "\n".join(_block(block, width) for block in blocks)


def _block(block: Block, width: int) -> str:
    match block:
        case Listing(text):
            return textwrap.indent(text, "    ")
        case Indented(blocks):
            return textwrap.indent(as_text(blocks, max(width - 2, 60)), "  ")
        case Proof():
            return as_text(unfolded(block), width)
    lines, running = [], ""
    for part in block.parts:
        if isinstance(part, Display):
            lines += [*_wrapped(running, width), *_displayed(part, width)]
            running = ""
        elif isinstance(part, Math):
            running += part.text.replace("\n", " ").replace(" ", "\N{NO-BREAK SPACE}")
        else:
            running += part if isinstance(part, str) else part.text
    return "\n".join([*lines, *_wrapped(running, width)])


def _displayed(display: Display, width: int) -> list[str]:
    """Broken before a relation where that is enough, or else before a term."""
    lines = [""]
    for side in (display.math.text + display.punctuation).split("\n"):
        for place, piece in enumerate([side] if len(side) < width - 6 else _terms(side)):
            is_full = len(lines[-1]) + len(piece) >= width - 8 or (not place and piece != side)
            if len(lines[-1]) > 8 and len(piece) > 5 and is_full:
                lines.append("")
            lines[-1] = f"{lines[-1]} {piece}".strip()
    return [f"{'    ' * (1 + bool(k))}{x}" for line in lines for k, x in enumerate(_wrapped(line, width - 6))]


def _terms(text: str) -> list[str]:
    terms, depth = [""], 0
    for word in text.split(" "):
        if word in ("+", "−") and not depth:
            terms.append("")
        depth += word.count("(") - word.count(")")
        terms[-1] += f" {word}"
    return [term.strip() for term in terms]


def _wrapped(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(text.strip(), width, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]
