"""What a function's code mentions: names, text and imports."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple


class Import(NamedTuple):
    module: str
    members: tuple[str, ...]
    level: int


class Mentions(NamedTuple):
    names: frozenset[str]  # of globals and attributes alike
    globals: frozenset[str]
    imports: tuple[Import, ...]


@lru_cache(maxsize=1024)
def mentions(code: CodeType) -> Mentions:
    """Those of the functions and classes nested in it too."""
    names, loaded, imports = set[str](), set[str](), []
    for block in _nested(code):
        names.update(part for name in block.co_names for part in name.split("."))
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        for place, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                loaded.add(step.argval)
            elif step.opname == "IMPORT_NAME":  # Its two operands are the constants loaded just before.
                imports.append(Import(step.argval, steps[place - 1].argval or (), steps[place - 2].argval))
    return Mentions(frozenset(names), frozenset(loaded), tuple(imports))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
