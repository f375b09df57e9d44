"""No command writes over a file that it reads, or writes two results to one file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exactattn.errors import InputError
from exactattn.files.inputs import also_an_input, same_file, sparing_inputs

_REPLACED = ("output", "plot", "report")
_WRITTEN = (*_REPLACED, "store")


@contextmanager
def inputs_protected(arguments: Mapping[str, Any]) -> Iterator[None]:
    """Refuse at once a clash that the arguments show, and any other when the file is about to be written."""
    paths = {name: value for name, value in arguments.items() if isinstance(value, Path)}
    if source := str(arguments.get("oracle") or "").rpartition(":")[0]:
        paths["oracle"] = Path(source if source.endswith(".py") else f"{source.replace('.', os.sep)}.py")
    for written in filter(paths.__contains__, _WRITTEN):
        target = paths[written]
        for name, path in paths.items():
            if name == written:
                continue
            if name in _WRITTEN and same_file(target, path):
                raise InputError(f"--{written} and --{name} both name {target}; one would replace the other")
            # An input may be written data.json:NAME, and "-" is standard input.
            for file in (path, str(path).rpartition(":")[0] or path, 0 if str(path) == "-" else path):
                if same_file(target, file):
                    raise also_an_input(target)
    with sparing_inputs([paths[name] for name in _REPLACED if name in paths]):
        yield
