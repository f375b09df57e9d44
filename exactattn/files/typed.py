"""Matrices written in brackets or in LaTeX. Only a name may stand beside one: never an operation."""

import re

from exactattn._limits import describe
from exactattn.errors import InputError
from exactattn.files.cells import Row, Split, is_label, row_of

_BEGIN = re.compile(r"\\begin\{(\w*[mM]atrix\*?|array|tabular|longtable)\}(?:\{[lcr| ]+\})?")
_LAYOUT = re.compile(
    r"\\(?:label|caption|tag)\{[^{}]*+\}|\\(?:centering|displaystyle|hline|(?:top|mid|bottom)rule|[,;!])"
    r"|\\(?:left[(\[]|right[)\]])|\\(?:begin|end)\{(?:table|center)\}(?:\[[!htbpH]+\])?"
)
_MATH_MODE = re.compile(r"\$+|\\[\[\]()]|\\(?:begin|end)\{(?:equation|align|gather|displaymath)\*?\}")
_BRACKETED = re.compile(
    r"\s*+(?:Parameter containing:\s*+)?(?:\w++\s*+=\s*+)?(-|[-\w./]++ ?\* ?|[\w.]++(?=\(\s*+[\[{(]))?"
    r"(?=[\[{(][\[{(\s'\"]*+(?:[-+−.]*\d|\w+\(|\w+['\"]?,|[\]})]))(?=[\[{]|\(\s*+[\[{(]|\([^()]*,)"
)
_AFTER = re.compile(r"[\]})][;,]?( ?['.^*/@+-][^\n\]})]{0,12})?\Z")
_CONSTRUCTOR = re.compile(r"(?i)(\w+\.)*((as_?|float|double|immutable)?(array|matrix|tensor)|mat|constant)")
_FRACTION = re.compile(r"(?:Fraction|Rational)\((-?\d+), *(\d+)\)")
_ARGUMENTS = re.compile(r",\s*+(?:dtype|device|requires_grad|grad_fn)\s*=\s*[\w.'\"<>:]+")
_INNERMOST = re.compile(r"\[([^][(){}]*+)\]|\(([^][(){}]*+)\)|\{([^][(){}]*+)\}")
_WRAPPED = re.compile(r"\s*+.*, *\n\s*\S|.{55,74}\n ")  # NumPy fills a line of 75, to within one entry


def typed(text: str) -> Split | None:
    """The cells of a matrix in brackets or in LaTeX, or None if the text is neither."""
    if begin := _BEGIN.search(text):
        return Split(_latex_rows(text, begin), "&", bare="atrix" in begin[1])
    if (start := _BRACKETED.match(text)) and (end := _AFTER.search(text.rstrip())):
        _refuse_operation("" if _CONSTRUCTOR.fullmatch(start[1] or "") else start[1], 1)
        _refuse_operation(end[1], 1 + text.count("\n", 0, end.start()))
        return Split(_bracketed_rows(text, start), "&", bare=not re.search(r"['\"][^\W\d]+\d*['\"]", text))
    return None


def _refuse_operation(written: str | None, line: int) -> None:
    if written:
        raise InputError(f"line {line} has {describe(written)} beside the matrix; save the result alone")


def _latex_rows(text: str, begin: re.Match[str]) -> list[Row]:
    line, rows = 1 + text.count("\n", 0, begin.start()), []
    body, end, rest = text[begin.end() :].partition(rf"\end{{{begin[1]}}}")
    if not end:
        raise InputError(f"the {begin[0]} on line {line} is never closed; is the file cut off?")
    *above, before = _MATH_MODE.split(_LAYOUT.sub("", text[: begin.start()]))
    after, *below = _MATH_MODE.split(_LAYOUT.sub("", rest))
    _refuse_operation(begin[0] if begin[1].lower() == "vmatrix" else "", line)  # a determinant or a norm
    _refuse_operation(re.sub(r"\A\s*+[A-Za-z\\][^=]*+=", "", before).strip(), line)
    _refuse_operation(after.strip(".,; \n"), line + body.count("\n"))
    for words in map(str.strip, "".join([*above, "\n", *below]).splitlines()):
        prose = words in ".," or (is_label(words) and not _BEGIN.search(words))
        _refuse_operation("" if prose else words, line)
    for part in _LAYOUT.sub("", body).split("\\\\"):
        start = line + part.count("\n", 0, len(part) - len(part.lstrip()))
        rows.append(row_of([field.strip().strip("$") for field in part.split("&")], start))
        line += part.count("\n")
    return rows


def _bracketed_rows(text: str, start: re.Match[str]) -> list[Row]:
    """Python, NumPy, sympy and Mathematica close each row with a bracket; MATLAB with ; or a new line."""
    if re.search(r"dtype\s*=\s*[\w.'\"]*?(?:int|long|bool)", text) and re.search(r"\d[./]\d", text):
        _refuse_operation("dtype", 1 + text.partition("dtype")[0].count("\n"))
    body = _FRACTION.sub(r"\1/\2", _ARGUMENTS.sub("", text[start.end() :]))
    outline = _INNERMOST.sub("\0", body)  # Each row is now one character.
    line, rows, done, single = 1 + start[0].count("\n"), [], 0, outline.count("\0") == 1
    if re.search(r"\.\.\.|…", body):
        raise InputError("the matrix was shortened for printing, with '...'; save all of it")
    if sum(map(body.count, "[({")) != sum(map(body.count, "])}")):
        raise InputError("a bracket is never closed, or never opened; is the file cut off?")
    if stray := re.search(r"[^][(){}\0\s,;]+", outline):
        raise InputError(f"{describe(stray[0])} and the other entries lie at different depths of brackets")
    if not re.fullmatch(r"[\[({]*\0+[\])}]*", re.sub(r"[\s,;]", "", outline)) or "\0\0" in outline:
        raise InputError("one matrix ends and more follow; a file holds one matrix")
    for group in _INNERMOST.finditer(body):
        line, done = line + body.count("\n", done, group.start()), group.start()
        if not (inside := group[0][1:-1]).strip() or re.search(r"(?:\A|,)\s*+,", inside):
            raise InputError(f"line {line} has an empty row, or a comma with no entry before it")
        lines = inside.split("\n") if single and outline[0] == "\0" and not start[1] else [inside]
        if len(lines) > 1 and ";" not in inside and _WRAPPED.match(inside):
            raise InputError(f"line {line} may be a row or part of a wrapped list; end each row with ;")
        for number, written in enumerate(lines, line):
            for part in written.split(";") if single else [written]:
                rows.append(row_of([word.strip("'\"") for word in re.findall(r"[^\s,]+", part)], number))
    return rows
