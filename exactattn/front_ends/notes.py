"""What a run of the user's code has to report besides its result, and the line at which it stands."""

from __future__ import annotations

import linecache
import sys
import traceback
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from types import FrameType
from typing import NoReturn

from exactattn.errors import NotExact

_OURS = {"exactattn", "proofs_check"}
_LIBRARIES = {"numpy", "scipy", "torch", "transformers", "einops", *_OURS, *sys.stdlib_module_names}


@dataclass
class Notes:
    epsilon: float = sys.float_info.epsilon  # of the coarsest floats that the code uses
    has_folded: bool = False  # whether exp(finfo.min + …) was taken for 0
    has_parameters: bool = False  # whether it computed with a module's
    rounded: set[Fraction] = field(default_factory=set)  # constants that look like the output of float32
    first_nan: str = ""  # the line at which one arose
    refusal: NotExact | None = None  # kept, so that catching it does not hide it


notes: ContextVar[Notes] = ContextVar("notes")


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def refuse(problem: str) -> NoReturn:
    notes.get().refusal = error = NotExact(problem)
    raise error


def note_floats(epsilon: float) -> None:
    notes.get().epsilon = max(notes.get().epsilon, float(epsilon))


def note_nan() -> None:
    if not notes.get().first_nan:
        notes.get().first_nan = users_line(traceback.walk_stack(sys._getframe()))


def users_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The first of the frames that is the user's, or else the first that is a library's, as a clause."""
    places = []
    for frame, line in frames:
        module = str(frame.f_globals.get("__name__"))
        if module == "exactattn.front_ends.running":
            break
        if module.partition(".")[0] not in _OURS:
            places.append((is_library(module), frame.f_code.co_filename, line))
    if not places:
        return ""
    _, file, line = min(places, key=lambda place: place[0])
    source = linecache.getline(file, line).strip()
    return f", at line {line} of {file}" + f": {source}" * bool(source)
