"""Finding the matrix in rows of cells. Every number is used, or is certainly not data, or is an error."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactattn._limits import MAX_LENGTH, describe, whole
from exactattn.errors import InputError
from exactattn.files.cells import Row, Split, decimal_mark, is_label, unsure, value
from exactattn.files.splitting import split

_LABELS = "label|name|token|word|outcome|query"
INDEX_NAME = re.compile(rf"unnamed: [\d.]+|#|id|idx|index|n[or]\.?|row|pos|position|{_LABELS}", re.I)
_CUT = re.compile(r"[-+−]?\d+(?:,0\d+| 0\d\d)(?:\.\d+)?|[-−]0,\d+")
_SUMMARY = re.compile(r"(?:grand |sub)?(?:totals?|sum|mean|average):?", re.IGNORECASE)


class Table(NamedTuple):
    entries: Sequence[Sequence[Fraction]]
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    flat: bool = False  # stored as one list, and read as a column


def read_table(text: str, header: bool | None, labels: bool | None, decimal: str | None) -> Table:
    found = split(text, decimal)
    header, labels = (bool(header), bool(labels)) if found.bare else (header, labels)
    above, body, below = _sections([row for row in found.rows if _filled(row)], header)
    whole(len(body), "the number of rows", most=MAX_LENGTH)
    names, offset = _header(above[-1], body, labels, found) if above else ([], 0)
    columns = _numeric_columns(names, offset, body, labels)
    title = above[-1] if above and _touch(above[-1], body[0]) and _texts(above[-1])[-1][-1] != ":" else []
    if decimal is None and found.delimiter in ", ":
        by_r = offset and found.lines[names[0].line].startswith('"')
        _refuse_cut_numbers([] if by_r else title, body, columns, found.delimiter)
    grid = [_entries(row, columns, body[0]) for row in body]
    if header is None:
        _refuse_doubtful_top(above, title, body, columns)
    titles = [] if header or (names and _counts(_texts(names))) else above[-1:]
    _refuse_lost_rows([*found.comments, *titles, *below], columns, found)
    for line, written in found.lines.items():
        if written == '""' and len(columns) == 1 and line > (above[-1][0].line if above else 0):
            raise InputError(f"line {line} is an empty cell, where a number is needed")
    # Semicolons come from the locales that write 1.234 for 1234.
    mark = decimal or decimal_mark((cell for row in grid for cell in row), found.delimiter == ";")
    row_names = [" ".join(_texts(row[: columns.start])) for row in body]
    column_names = [cell.text for cell in names[columns.start - offset : columns.stop - offset]]
    return Table([[value(cell, mark) for cell in row] for row in grid], row_names, column_names)


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell.text]


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row if cell.text]


def _numbers(row: Row) -> int:
    return sum(not is_label(text) for text in _texts(row))


def _width(rows: list[Row]) -> int:
    """How many numbers most rows hold."""
    counts = Counter(map(_numbers, rows[:200]))
    return max(filter(None, counts), key=lambda width: (counts[width], width), default=0)


def _touch(upper: Row, lower: Row) -> bool:
    return bool(upper) and lower[0].line <= upper[0].line + 1


def _counts(texts: list[str]) -> bool:
    return any(texts == [str(start + k) for k in range(len(texts))] for start in (0, 1))


def _all_floats(rows: list[Row]) -> bool:
    return bool(rows) and all(re.search(r"[.,]\d|\de[-+]\d", text) for row in rows for text in _texts(row))


def _sections(rows: list[Row], header: bool | None) -> tuple[list[Row], list[Row], list[Row]]:
    """The titles, which end with the header if there is one; the body; and the notes that follow a gap."""
    width, start, end = _width(rows), 0, len(rows)
    if not width:
        raise InputError("there are no numbers in the file")

    def is_prose(row: Row) -> bool:
        texts, numbers = _texts(row), _numbers(row)
        wordy = len(texts) > numbers + 1 or texts[0].endswith(":")
        return not numbers or (is_label(texts[0]) and numbers < width and wordy)

    while is_prose(rows[end - 1]):
        end -= 1
    end = len(rows) if end == len(rows) or _touch(rows[end - 1], rows[end]) else end
    for index, (row, following) in enumerate(pairwise([] if header is False else rows[:end]), 1):
        if not _numbers(row) or (is_prose(row) and not _touch(row, following)):
            start = index
        elif not is_prose(row) and not (is_label(_texts(row)[0]) and len(_texts(row)) <= width):
            break
    if header is not False and start + 1 < end:
        first, leading = _filled(rows[start]), [_filled(row)[0] for row in rows[start + 1 : end]]
        # pandas names the columns 0, 1, 2, …, and leaves the corner above its index empty.
        indexed = first[0].column > leading[0].column or len(_filled(rows[start + 1])) == len(first) + 1
        numbered = indexed and _counts(_texts(first)) and (_counts(_texts(leading)) or not _numbers(leading))
        headed = start and len(_filled(rows[start - 1])) >= width - indexed
        start += bool((numbered or header) and not headed)
    return rows[:start], rows[start:end], rows[end:]


def _header(top: Row, body: list[Row], labels: bool | None, found: Split) -> tuple[Row, int]:
    """The columns' names, or none for a title; and 1 if the row names have no cell above, as in R."""
    column, used = [_filled(row)[0] for row in body], len(_filled(body[0]))
    texts, line, first = _texts(column), *(found.lines.get(row[0].line, "") for row in (top, column))
    quoted = line[:1] == first[:1] == '"' and not first.endswith('"')
    if _texts(top)[-1].endswith((":", "=")) or len(_texts(top)) < _width(body) - 1:
        return [], 0
    cornered = found.delimiter == "," and len(top) > 1 and INDEX_NAME.fullmatch(top[0].text) and not quoted
    if cornered or len(_texts(top)) >= used or len(top) >= _filled(body[0])[-1].column:
        return top, 0
    if labels is False or len(_texts(top)) < used - 1 or not (quoted or _touch(top, body[0])):
        return [], 0
    if labels or quoted or (len(top) > 1 and not _numbers(column)):
        return top, 1
    if len(set(texts)) == len(texts) and all(map(str.isdigit, texts)):
        indented = found.delimiter == " " and line.startswith(" ") and not first.startswith(" ")
        terse = len(top) > 1 and (found.delimiter in "\t;" or not re.search(r"[a-z]{3}", line))
        if _counts(texts) and (indented or terse):
            return top, 1
        if indented or len(top) > 1 or (_counts(texts) and len(texts) > 1):
            raise unsure(f"line {top[0].line} has one name too few, so column 1 may name the rows", "labels")
    return [], 0


def _numeric_columns(names: Row, offset: int, body: list[Row], labels: bool | None) -> range:
    """The positions, counted from 0, of the columns that hold the matrix."""
    first = start = min(_filled(row)[0].column for row in body) - 1
    stop, heads = max(_filled(row)[-1].column for row in body), dict(enumerate(names, offset))

    def column(index: int) -> Row:
        return [row[index] for row in body if index < len(row)]

    if labels is False:
        return range(start, stop)
    for start in range(min(first + bool(labels or offset), stop - 1), stop):
        cells, name = column(start), heads[start].text if start in heads else "?"
        texts, named = _texts(cells), bool(INDEX_NAME.fullmatch(name))
        if start == stop - 1 or (_numbers(cells) and not named and (name or not _texts(names[start:]))):
            break
        quantities = named or any(re.fullmatch(r"[-−].+|\d*[.,/]\d+", text) for text in texts)
        if quantities and _numbers(cells) == len(texts) and not _counts(texts) and not labels:
            raise unsure(f"the column that starts at {cells[0].place} may hold labels or entries", "labels")
    while start < stop - 1 and stop - 1 in heads and heads[stop - 1].text and not _numbers(column(stop - 1)):
        stop -= 1
    cells, last = column(start), _filled(body[-1])[0]
    if labels is None and start == first < stop - 1:
        if 2 * _numbers(cells) <= len(cells) and (words := [cell for cell in cells if is_label(cell.text)]):
            raise unsure(f"{words[0].place} is {describe(words[0].text)}, in a column with numbers", "labels")
        counting = len(body) > 2 and _counts(_texts(cells)) and not _texts(names[start:])
        if counting and _all_floats([row[start + 1 :] for row in body]):
            raise unsure(f"the column that starts at {cells[0].place} may only count the rows", "labels")
    if labels is None and start > first and _SUMMARY.fullmatch(last.text):
        raise InputError(f"line {last.line} is labelled {describe(last.text)}; delete it, or pass --labels")
    return range(start, stop)


def _refuse_cut_numbers(names: Row, body: list[Row], columns: range, delimiter: str) -> None:
    """A decimal comma, or a mark between thousands, may have been taken for the delimiter."""
    for row in body:
        for text in filter(_CUT.fullmatch, map(delimiter.join, pairwise(_texts(row[columns.start :])))):
            raise unsure(f"line {row[0].line} has {describe(text)}, which may be one number", "decimal")
    few = len(names) < columns.stop <= 2 * len(names) and all(len(text.split()) < 3 for text in _texts(names))
    lines = (delimiter.join(_texts(row[columns.start :])) for row in body)
    if few and all(re.fullmatch(r"[-+−]?\d+,\d+(?:,[-+−]?\d+)*", line) for line in lines):
        raise unsure(f"line {names[0].line} names too few columns, so commas may be decimal marks", "decimal")


def _refuse_doubtful_top(above: list[Row], title: Row, body: list[Row], columns: range) -> None:
    """The first row may be a header of numbers, and the last title may be a damaged row."""
    top, *rest = (row[columns.start : columns.stop] for row in body)
    corner, labelled = " ".join(_texts(body[0][: columns.start])), any(_texts(body[-1][: columns.start]))
    if not any(len(_texts(row[columns.start :])) >= len(columns) for row in above[-1:]):
        named = labelled and (not corner or (INDEX_NAME.fullmatch(corner) and _counts(_texts(top))))
        if named or (top[0].text == "0" and _counts(_texts(top)) and _all_floats(rest)):
            raise unsure(f"line {top[0].line} may be a row or the names of the columns", "header")
    unanswered = labelled and len(title) >= columns.stop and not _texts(title[columns.start :])
    headed = len(above) > 1 and len(_texts(above[-2][columns.start :])) >= len(columns)
    if unanswered and (len(columns) == 1 or headed):
        raise unsure(f"{title[columns.start].place} is empty, where a number or a name is needed", "header")
    if len(columns) == len(_texts(title)) == 1 and re.search(r"\s[-+−]?\d", text := _texts(title)[0]):
        raise unsure(f"line {title[0].line} is {describe(text)}, which may be a name or an entry", "header")


def _refuse_lost_rows(skipped: list[Row], columns: range, found: Split) -> None:
    """A comment, title or note that has numbers where the rows have theirs may be a row."""
    for row in skipped:
        cells, opening = row[columns.start : columns.stop], _texts(row)[0]
        needed = len(columns) if opening[0] in "#%/" else len(columns) / 2
        fits = len(cells) == len(columns) and not _texts(row[columns.stop :]) and _numbers(cells) >= needed
        if fits and not re.match(r"# |(?:%|//)[-.\d ]|.*:$", opening):
            doubt = f"line {row[0].line} starts with {describe(opening)}, and may be a row"
            raise InputError(f"{doubt}; mend its entries, put its label in quotes, or delete it")


def _entries(row: Row, columns: range, first: Row) -> Row:
    cells = row[columns.start : columns.stop]
    if len(cells) < len(columns) or len(_texts(cells)) != len(_texts(first[columns.start : columns.stop])):
        for cell in (cell for cell in cells if is_label(cell.text)):
            raise InputError(f"{cell.place} is {describe(cell.text)}, not a number")
    if len(cells) < len(columns):
        raise InputError(f"ragged rows: line {row[0].line} has {len(cells)} of the {len(columns)} entries")
    return cells
