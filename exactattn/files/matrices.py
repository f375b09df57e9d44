"""Matrices, vectors and tokens from any kind of file."""

import re
from typing import Any

from exactattn._limits import describe
from exactattn.arrays import Array
from exactattn.errors import InputError
from exactattn.files import arrays
from exactattn.files.cells import unsure
from exactattn.files.model_files import from_document
from exactattn.files.sources import PathLike, as_path, decode, naming, read_bytes
from exactattn.files.strict_json import parse_json
from exactattn.files.tables import INDEX_NAME, Table, read_table
from exactattn.numbers import matrix, vector

Flag = bool | None
Mark = str | None

_USUAL_NAMES = ("tokens", "X", "A", "matrix", "answers")
_SELECTED = re.compile(r"(.+\.(?:npz|json)):([^/\\:]+)", re.IGNORECASE)


def read_matrix(path: PathLike, *, header: Flag = None, labels: Flag = None, decimal: Mark = None) -> Array:
    """The matrix in a JSON, CSV, TSV, plain text, .npy or .npz file, told apart by their contents.

    Text means what it spells, and a stored float its exact binary value. A flat list is one column.
    "data.npz:X" picks one of several arrays. An ambiguous table is an error that names the option to pass.

    Args:
        path: The file, or "-" for standard input.
        header: Whether a table's first row holds names. By default, words are taken for names.
        labels: Likewise for its first column.
        decimal: "." or ",". By default, whichever the entries prove.
    """
    return Array.of_rows(read_named(path, header, labels, decimal).entries)


def read_vector(path: PathLike, *, header: Flag = None, labels: Flag = None, decimal: Mark = None) -> Array:
    """Like `read_matrix`, for a file with one row or one column."""
    rows = read_named(path, header, labels, decimal).entries
    with naming(path):
        if len(rows) > 1 and len(rows[0]) > 1:
            raise InputError(f"one row or one column is needed, not {len(rows)} rows of {len(rows[0])}")
    return Array([entry for row in rows for entry in row])


def read_tokens(
    path: PathLike, dim: int, *, header: Flag = None, labels: Flag = None, decimal: Mark = None
) -> Array:
    """Like `read_matrix`, with one token of `dim` entries in each row. A flat list of `dim` is one token."""
    rows, *_, flat = read_named(path, header, labels, decimal)
    rows = [[row[0] for row in rows]] if flat and len(rows) == dim else rows
    with naming(path):
        if (width := len(rows[0])) != dim:
            hint = "; tokens go in rows, so transpose it" * (len(rows) == dim)
            wrong = f"the rows have length {width}, but the model has dimension {dim}{hint}"
            raise unsure(wrong, "labels") if width == dim + 1 and labels is None else InputError(wrong)
    return Array.of_rows(rows)


def read_named(path: PathLike, header: Flag, labels: Flag, decimal: Mark, kind: str | None = None) -> Table:
    """The matrix with its names. With `kind`, the file of a model of another kind is an error."""
    if decimal not in (None, ".", ","):
        raise InputError(f'the decimal mark must be "." or ",", not {describe(decimal)}')
    selected = _SELECTED.fullmatch(str(as_path(path)))
    source, name = selected.groups() if selected else (path, None)
    with naming(source):
        data = read_bytes(source)
        if arrays.is_numpy(data):
            archive = arrays.Archive(data)
            return _from_array(archive.array(_chosen(archive.names, name)))
        text = decode(data)
        if re.match(r'\s*\{\s*["}]', text):
            return _from_json(_member(parse_json(text), name, kind), labels)
        try:
            listed = parse_json(text) if text.lstrip().startswith("[") else None
        except InputError:  # Typed matrices, such as [[1/2, 0]], start the same way.
            if '":' in text:
                raise
            listed = None
        return read_table(text, header, labels, decimal) if listed is None else _from_json(listed, labels)


def _chosen(names: list[str], name: str | None) -> str:
    if name is not None and name not in names:
        raise InputError(f"there is no {describe(name)} in it, only {describe(names)}")
    candidates = [name] if name else names if len(names) == 1 else [n for n in names if n in _USUAL_NAMES]
    if len(candidates) != 1:
        raise InputError(f"it holds {describe(names)}; to pick a matrix, write PATH:NAME")
    return candidates[0]


def _member(document: dict[str, Any], name: str | None, kind: str | None) -> Any:
    if name is None and ("kind" in document or "heads" in document):
        model = from_document(document)
        if not hasattr(model, "A"):
            raise InputError("this is a model with heads, where a matrix is needed; are the files swapped?")
        if kind not in (None, held := type(model).__name__.lower()):
            raise InputError(f"this is a {held} model, where a {kind} model was asked for")
        return model.A
    return document[_chosen(list(document), name)] if document else []


def _from_json(listed: Any, labels: Flag) -> Table:
    if isinstance(listed, list) and listed and all(isinstance(row, dict) for row in listed):  # records
        if any(row.keys() != listed[0].keys() for row in listed):
            raise InputError("the rows do not all have the same keys")
        index = [key for key in listed[0] if INDEX_NAME.fullmatch(key) and labels is not False]
        if index and labels is None:
            raise unsure(f"the key {describe(index[0])} may hold labels or entries", "labels")
        keys = [key for key in listed[0] if key not in index]
        names = [" ".join(str(row[key]) for key in index) for row in listed]
        return Table(matrix([[row[key] for key in keys] for row in listed]), names, keys)
    if isinstance(listed, list) and listed and not any(isinstance(row, list) for row in listed):
        return Table([[entry] for entry in vector(listed, "matrix")], flat=True)
    return Table(matrix(listed))


def _from_array(array: Any) -> Table:
    while array.ndim > 2 and array.shape[0] == 1:  # a batch of one
        array = array[0]
    if array.ndim > 2:
        raise InputError(f"the array has the shape {array.shape}, where a matrix is needed")
    return Table(matrix(array.reshape(-1, 1) if array.ndim < 2 else array), flat=array.ndim < 2)
