"""Passages as HTML. Formulas are MathML, so they need no script, font or network."""

import re
from collections.abc import Iterable
from html import escape, unescape
from xml.etree.ElementTree import Element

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

_PIECE = 45  # letters of a formula that the browser need not break
# Attributes that only lay a formula out; LaTeX's \href and \style would bring in others.
_LAYOUT = {"display", "mathvariant", "stretchy", "fence", "form", "width", "accent", "linethickness"}
_LAYOUT |= {"columnalign", "displaystyle", "scriptlevel", "minsize", "maxsize", "lspace", "rspace"}
_LAYOUT |= {"movablelimits", "separator", "largeop"}


def as_html(blocks: Iterable[Block]) -> str:
    return "".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Listing(text):
            return f"<pre>{escape(text)}</pre>"
        case Indented(blocks):
            return f'<div class="indented">{as_html(blocks)}</div>'
        case Proof():
            return as_html(unfolded(block))
    return f"<p>{''.join(map(_part, block.parts))}</p>"


def _part(part: Part) -> str:
    match part:
        case Math():
            return _mathml(part.latex, is_displayed=False)
        case Display(math, punctuation):
            return typeset(math.latex + punctuation)
        case Strong(text):
            return f"<strong>{escape(text)}</strong>"
        case Code(text):
            return f"<code>{escape(text)}</code>"
    return escape(part)


def typeset(latex: str) -> str:
    """A displayed formula, in pieces between which the browser may start a new line."""
    first, *rest = lines(latex, _PIECE) or [""]
    pieces = (_mathml(piece, is_displayed=True) for piece in [first, *(f"{{}}{piece}" for piece in rest)])
    return f'<span class="formula">{"".join(pieces)}</span>' if first else ""


def _mathml(latex: str, *, is_displayed: bool) -> str:
    """LaTeX as MathML, or as plain text if it does not convert."""
    from latex2mathml.converter import convert_to_element

    try:
        element = convert_to_element(latex, display="block" if is_displayed else "inline")
        return _markup(element)
    except Exception:  # latex2mathml's errors share no base class
        return f"<code>{escape(latex)}</code>"


def _markup(element: Element) -> str:
    r"""latex2mathml's own serialiser unescapes the whole formula, which lets \text{<b>} become a tag."""
    if not re.fullmatch(r"m[a-z]+|none", element.tag):
        raise ValueError(element.tag)
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in element.items() if key in _LAYOUT)
    content = escape(unescape(element.text or "")) + "".join(map(_markup, element))
    # \iff and \implies arrive as letters, which a browser sets without room around them.
    tag = "mo" if element.tag == "mi" and content in ("⟺", "⟹", "⟸") else element.tag
    return f"<{tag}{attributes}>{content}</{tag}>"
