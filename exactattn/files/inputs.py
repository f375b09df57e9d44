"""Noticing that a file which is to be written has also been read, by our code or by anyone else's."""

import functools
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exactattn.errors import InputError

_was_read: dict[Path, bool] = {}  # for each watched output


@contextmanager
def sparing_inputs(outputs: Sequence[Path]) -> Iterator[None]:
    """In the block, `refuse_an_input` refuses any of `outputs` that this process has opened or imported."""
    _was_read.update({path: False for path in outputs if os.path.isfile(os.path.expanduser(path))})
    if _was_read:
        _listen()
    try:
        yield
    finally:
        _was_read.clear()


def first_bytes(output: Path, count: int) -> bytes:
    """How a file that is about to be replaced begins. Looking at it does not make it an input."""
    before = dict(_was_read)
    with output.open("rb") as file:
        _was_read.update(before)
        return file.read(count)


def refuse_an_input(path: Path) -> None:
    for output, was_read in _was_read.items():
        if same_file(path, output) and (was_read or _is_imported(path)):
            raise also_an_input(path)


def also_an_input(path: Path) -> InputError:
    return InputError(f"{path} is also an input of this command; write to another file")


def same_file(first: Path, second: Path | str | int) -> bool:
    """`second` may be a descriptor. A terminal or a pipe may well be both read and written, so it is not."""
    one = os.path.realpath(os.path.expanduser(first))
    other = second if isinstance(second, int) else os.path.realpath(os.path.expanduser(second))
    if os.path.exists(one):
        return os.path.isfile(one) and os.path.exists(other) and os.path.samefile(one, other)
    return one == other


@functools.cache
def _listen() -> None:
    """Once, since an audit hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY:
            for output in list(_was_read):
                _was_read[output] |= same_file(output, os.fsdecode(arguments[0]))

    sys.addaudithook(hook)


def _is_imported(path: Path) -> bool:
    """A module with cached bytecode is imported without opening its source."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return path.suffix == ".py" and any(isinstance(file, str) and same_file(path, file) for file in files)
