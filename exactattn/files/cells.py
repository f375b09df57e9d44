"""What one cell of a table holds: a number in some spelling, a label, or a number gone wrong."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactattn._limits import describe
from exactattn.errors import InputError
from exactattn.numbers import rational

_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{1,2}}[-./ ]+{_MONTH}(?:[-./ ]+\d+)?|{_MONTH}[-./ ]+\d+(?:[-./, ]+\d+)?"
    r"|\d{1,4}([-./])\d{1,2}\1\d{1,4}(?:[ T]\d\d?:.*)?",
    re.IGNORECASE,
)
_NOT_A_LABEL = re.compile(
    r"[-+−–]?(?:nan|inf|infinity|∞|n/?a|null|none|true|false|pi|π|\?+|-+|\.+|…|##+|#n/a|#\S+[!?]|=.+"
    r"|#(?=[^\W\d])(?-i:[^\sa-z]+)|err:\d+"
    r"|(?:sqrt|exp|log|ln|fraction|rational|np\.\w+) ?\(.*|\\[dt]?frac.*|√.*)",
    re.IGNORECASE,
)
_STARTS_LIKE_A_NUMBER = re.compile(r"[^\w#]*[\d¼-¾⅐-⅞]|\w[.,]\d|\ufffd+$")
_WORDS_AFTER_A_NUMBER = re.compile(r"\d+(?:st|nd|rd|th)\b|\d[\dx×-]*(?: +[^\W\d]{2,}){2}")
_PROTECTED = re.compile(r"=\"(.*)\"|'([^']*)'?")  # how spreadsheet users keep 1/2 from becoming a date
_LATEX_FRACTION = re.compile(r"(-?)\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_SPACED_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?%?")
_MARKED = re.compile(r"[-+−–]?(\d[\d.,]*+|[.,]\d++)(?:[eE][-+−]?\d+)?\s*%?")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as East Asian keyboards type ASCII
_INVISIBLE = "\ufeff\u200b\u200e\u200f"
_FAULTS = (
    (_DATE, "the date {}; a spreadsheet probably made it from a fraction, so format the cells as text"),
    (re.compile(r"=.*"), "the formula {}; save its value instead"),
    (re.compile(r".*\ufffd.*"), "{}, with a character that is not UTF-8; save the file as UTF-8"),
    (re.compile(r"\.\.\.|[…⋮]"), "{}: the matrix was shortened for printing; save all of it"),
)
_OTHER = {".": ",", ",": "."}


class Cell(NamedTuple):
    text: str
    line: int
    column: int

    @property
    def place(self) -> str:
        return f"line {self.line}, column {self.column}"


Row = list[Cell]


class Split(NamedTuple):
    rows: list[Row]
    delimiter: str
    lines: Mapping[int, str] = {}  # the text of each line, without comments
    comments: Sequence[Row] = ()
    bare: bool = False  # The notation has no place for names.


def row_of(fields: list[str], line: int) -> Row:
    return [Cell(_cleaned(field), line, column) for column, field in enumerate(fields, 1)]


def unsure(doubt: str, option: str) -> InputError:
    """The error for what can be read in two ways, with the option that settles it."""
    flags = "--decimal , or --decimal ." if option == "decimal" else f"--{option} or --no-{option}"
    return InputError(f"{doubt}; pass {flags} (in Python, the keyword {option})")


def _cleaned(text: str) -> str:
    """Without the spaces, invisible marks and protective quoting around it."""
    text = (text if text.isascii() else text.translate(_FULL_WIDTH)).strip().strip(_INVISIBLE).strip()
    protected = _PROTECTED.fullmatch(text)
    return (protected[1] or protected[2] or "").strip() if protected else text


def is_label(text: str) -> bool:
    """Whether this is plainly a name. What may be a damaged number is not, so it is never skipped."""
    numeric = _STARTS_LIKE_A_NUMBER.match(text) or _NOT_A_LABEL.fullmatch(text) or _DATE.fullmatch(text)
    return bool(_WORDS_AFTER_A_NUMBER.match(text) or (text and not numeric))


def decimal_mark(cells: Iterable[Cell], points_may_group: bool) -> str:
    """The decimal mark that the cells prove. 1,234 proves none, nor does 1.234 where points may group."""
    proof: dict[str, Cell] = {}
    doubt: dict[str, Cell] = {}
    for cell in cells:
        number = _MARKED.fullmatch(_ungrouped(cell.text))
        if not number or number[1].isdigit() or _DATE.fullmatch(cell.text):
            continue
        last = number[1].rstrip("0123456789")[-1]
        grouped = _GROUPED[last].fullmatch(number[1]) and "e" not in cell.text.lower()
        if number[1].count(last) == 1:
            (doubt if grouped else proof).setdefault(last, cell)
        elif grouped:
            proof.setdefault(_OTHER[last], cell)
    if len(proof) == 2:
        point, comma = (f"{describe(proof[mark].text)} at {proof[mark].place}" for mark in ".,")
        raise InputError(f"decimal points and decimal commas are mixed: {point}, and {comma}")
    doubtful = doubt.get(",") or (doubt.get(".") if points_may_group else None)
    if doubtful and not proof:
        text = describe(doubtful.text)
        raise unsure(f"{doubtful.place} is {text}, whose mark may be decimal or group thousands", "decimal")
    return next(iter(proof), ".")


def value(cell: Cell, decimal: str) -> Fraction:
    text = _ungrouped(cell.text)
    for pattern, fault in _FAULTS:
        if pattern.fullmatch(text):
            raise InputError(f"{cell.place} is {fault.format(describe(text))}")
    if fraction := _LATEX_FRACTION.fullmatch(text):
        return rational(f"{fraction[2]}/{fraction[1]}{fraction[3]}", cell.place)
    if (number := _MARKED.fullmatch(text)) is None:
        return rational(text, cell.place)
    integer, _, places = number[1].partition(decimal)
    grouping = _OTHER[decimal]
    if places.strip("0123456789") or (grouping in integer and not _GROUPED[grouping].fullmatch(integer)):
        raise InputError(f"{cell.place} is {describe(text)}, not a number with the decimal mark {decimal!r}")
    plain = text.replace(grouping, "").replace(decimal, ".")
    return rational(plain[:-1], cell.place) / 100 if plain.endswith("%") else rational(plain, cell.place)


def _ungrouped(text: str) -> str:
    return re.sub(r"[\s'’]", "", text) if _SPACED_THOUSANDS.fullmatch(text) else text
