"""Where a long formula in LaTeX may be broken, for browsers and notebooks, which break none themselves."""

import re

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_OPENERS, _CLOSERS = {"{", "(", "[", r"\left", r"\begin", r"\{"}, {"}", ")", "]", r"\right", r"\end", r"\}"}
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\land", r"\lor"}
_WITHOUT_WIDTH = re.compile(r"\\(left|right|operatorname|math[a-z]+|text|frac|begin\{\w+|end\{\w+)|[{}_^ ]")


def width(latex: str) -> int:
    """Roughly, in letters."""
    text = re.sub(r"\\[A-Za-z]+", "xxx", _WITHOUT_WIDTH.sub("", latex))
    wide = re.findall(r"[-+=<>A-Zmw]", text) + re.findall(r"\\(left|right|exp|log)", latex)
    return len(text) + len(wide) + 2 * latex.count(r"\sum")


def lines(latex: str, most: int) -> list[str]:
    r"""Broken outside all brackets: before a relation where that is enough, or else before + and −.

    >>> lines(r"(a + b) \le (c + d) - (e + f)", 8)
    ['(a + b)', '\\le (c + d)', '- (e + f)']
    """
    made: list[str] = []
    for side in _split(latex, _RELATIONS):
        for piece in [side] if width(side) <= most else _split(side, {"+", "-"}):
            starts_long_side = piece != side and side.startswith(piece)
            if made and (
                min(width(piece), width(made[-1])) <= 4
                or (width(made[-1] + piece) <= most and not starts_long_side)
            ):
                made[-1] += piece
            else:
                made.append(piece)
    return [line.strip() for line in made]


def _split(latex: str, operators: set[str]) -> list[str]:
    pieces, depth, last = [""], 0, ""
    for token in TOKEN.findall(latex):
        if (
            token in operators
            and not depth
            and last.isspace()
            and pieces[-1].strip() not in {"", *_RELATIONS}
        ):
            pieces.append("")
        depth += (token in _OPENERS) - (token in _CLOSERS)
        pieces[-1] += token
        last = token
    return pieces
