"""Text to rows of cells, and the lines that were set aside as comments."""

import csv
import re
from collections import Counter

from exactattn._limits import MAX_FILE_BYTES, MAX_LENGTH, MAX_PARAMETERS, describe, whole
from exactattn.errors import InputError
from exactattn.files.cells import Row, Split, is_label, row_of, unsure
from exactattn.files.typed import typed

Line = tuple[int, str]

_SAMPLED_LINES = 200
# In these formats, what passes for a title or a comment says how to read the numbers.
_FOREIGN = re.compile(
    r"^ *+(?:%+MatrixMarket|ARMA_|Common scale factor|Diagonal Matrix$|Columns \d+ (?:through|and) "
    r"|# type: (?!(?:float |global )*(?:matrix|scalar)$)(?=.*(?:matrix|range|string|cell|struct))"
    r"|# ndims:|# type: (?=(?s:.*)^# type: )).*",
    re.MULTILINE,
)
_COMMENT = re.compile(r"\s*+(?:#(?![^\s,;a-z]*[!?]|N/A|##+(?:[,;\t]|$)|[,;\t])|%|//|```)")
# Tokenizers make labels such as ##ing, % and //, and to skip their rows would change the matrix.
_TOKEN_LABEL = re.compile(r"\s*(?:##[^\s#,;|]+[\s,;|]|(?:%|//|#+)[,;|\t])\s*\"?[-+−]?[.,]?\d")
_NOT_DATA = re.compile(r"(?<=[\d\])]) +(?:#|//) .*|\A[\s|:+]*+[-=]{3}[-=\s|:+]*+\Z")  # a remark, or a rule
_COMMA_DECIMAL = re.compile(r"[-+−]?\d+(?:[,/]\d+)?(?:[eE][-+]?\d+)?")


def split(text: str, decimal: str | None) -> Split:
    text = re.sub(r"\r\n?", "\n", text.rstrip().removesuffix("\x1a"))
    whole(text.count("\n"), "the number of lines", most=2 * MAX_LENGTH)
    whole(sum(map(text.count, ",;\t|")), "the number of entries", most=MAX_PARAMETERS)
    if foreign := _FOREIGN.search(text):
        place = f"line {1 + text.count(chr(10), 0, foreign.start())} is {describe(foreign[0])}"
        raise InputError(f"{place}, of another program's own format; save one full matrix as CSV or .npy")
    lines = list(enumerate(re.sub(r"(?<=\d) +/ +(?=\d)", "/", text).split("\n"), 1))
    if declared := re.fullmatch(r'"?sep=([^"])"?', lines[0][1].strip(" "), re.IGNORECASE):
        return Split(_delimited(lines[1:], declared[1]), declared[1], dict(lines))
    comments = {n: line for n, line in lines if _COMMENT.match(line) and not _TOKEN_LABEL.match(line)}
    lines = [(n, "" if n in comments else _NOT_DATA.sub("", line)) for n, line in lines]
    if found := typed("\n".join(line for _, line in lines)):
        return found
    lines = _without_row_ends(lines, decimal)
    delimiter = _delimiter([line for _, line in lines if line][:_SAMPLED_LINES], decimal)
    aside = _delimited([(n, line.replace('"', "")) for n, line in comments.items()], delimiter)
    return Split(_delimited(lines, delimiter), delimiter, dict(lines), aside)


def _without_row_ends(lines: list[Line], decimal: str | None) -> list[Line]:
    """In "1 2; 3 4" a semicolon ends a row. In "1,2;3,4" it may do that, or part two decimals."""
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    inner = len(filled) > 1 and any(";" in line.rstrip(";") for _, line in filled)
    if inner or not any(";" in line for _, line in filled):
        return lines
    parts = [(number, part.strip()) for number, line in filled for part in line.split(";") if part.strip()]
    if not parts or any(is_label(part) for _, part in parts):
        return lines
    if all(re.search(r"\d(?:, | +)[-+.\d]|,.*,", part) for _, part in parts):
        return parts
    paired = all(re.search(r"\d,\d", part) for _, part in parts)
    if paired and decimal is None:
        raise unsure(f"on line {filled[0][0]} the commas may be decimal marks or may part entries", "decimal")
    return parts if paired and decimal == "." else lines


def _delimiter(lines: list[str], decimal: str | None) -> str:
    """The delimiter of most lines that hold a number; titles and notes do not get a vote."""
    unquoted = [re.sub(r'"[^"]*"', lambda m: "a" if is_label(m[0][1:-1]) else "0", line) for line in lines]
    numeric = [line for line in unquoted if re.search(r"(?<![\w.])\d|\d[.,]\d", line)]
    votes = Counter(mark for line in numeric if (mark := _line_delimiter(line.strip(" "), decimal)))
    if not votes or (2 * votes.total() < len(numeric) and len(numeric) > 2):
        return "\t"  # a single column
    return max("\t;|, ", key=lambda mark: votes[mark])


def _line_delimiter(line: str, decimal: str | None) -> str | None:
    if re.search(r"[;|]|,\t", line):
        return next(mark for mark in ";|," if mark in line)
    if "\t" in line:
        # Tabs and spaces mixed by hand are plain white space; a spreadsheet's tabs keep its empty cells.
        return " " if re.search(r"(?:^|\s)[-+]?[\d./]++ +[-+.]?\d(?!\d\d\b)", line) else "\t"
    if re.fullmatch(r"[-+−]?[1-9]\d{0,2}(?:[\u00a0\u202f\u2009]\d{3})+(?:[.,]\d+)?", line):
        return None  # Spaces that do not break group the thousands of one number.
    words = line.split()
    decimals = len(words) > 1 and all(map(_COMMA_DECIMAL.fullmatch, words))
    return "," if "," in line and not decimals and decimal != "," else " " if len(words) > 1 else None


def _delimited(lines: list[Line], delimiter: str) -> list[Row]:
    texts = [line for _, line in lines]
    if delimiter == " ":  # A lone quotation mark is a tokenizer's label, so it is quoted itself.
        texts = [" ".join(t.split()).replace('"', '""""' if t.count('"') % 2 else '"') for t in texts]
    reader = csv.reader((line + "\n" for line in texts), delimiter=delimiter, skipinitialspace=True)
    rows, done, limit = [], 0, csv.field_size_limit(MAX_FILE_BYTES)  # An exact number can be long.
    try:
        for fields in reader:
            if any("\n" in field and re.search(r"\d[\s,;|]++-?\d", field) for field in fields):
                raise InputError(f"line {lines[done][0]} opens a quotation mark and does not close it")
            rows.append(row_of(fields, lines[done][0]))
            done = reader.line_num
    finally:
        csv.field_size_limit(limit)
    return rows
