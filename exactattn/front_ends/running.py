"""One run of a user's function, exactly or on floats. It leaves the function's surroundings as they were."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from exactattn._extras import require
from exactattn.errors import InputError, NotExact, Undecided
from exactattn.front_ends.entries import Entries, exact, filled, is_entries, is_finite
from exactattn.front_ends.notes import Notes, notes, users_line
from exactattn.front_ends.numpy_arrays import Values, entries_of, mapped
from exactattn.front_ends.stand_ins import BUILT_INS, stand_in
from exactattn.front_ends.surroundings import borrowed

# The arrays that a function returns, each under the keys that lead to it. A lone array has none.
Outputs = dict[tuple[Any, ...], Any]


def name_of(function: Any) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return "the function" if name == "<lambda>" else str(name)


def load_torch() -> Any:
    torch = require("torch", extra="pretrained")
    import exactattn.front_ends.torch_running  # noqa: F401

    return torch


def run_exactly(function: Any, inputs: Sequence[Any], record: Notes, kinds: Sequence[Any] | None) -> Outputs:
    """Arrays of entries become the front end's own. For torch, `kinds` has each input's dtype."""
    token = notes.set(record)
    try:
        with _explaining(function):
            outputs = _in_numpy(function, inputs) if kinds is None else _in_torch(function, inputs, kinds)
            if record.refusal is not None:
                raise record.refusal
        return {keys: _finished(function, entries, record) for keys, entries in outputs.items()}
    finally:
        notes.reset(token)


def _in_numpy(function: Any, inputs: Sequence[Any]) -> Outputs:
    def wrapped(value: Any) -> Any:
        return Values(value.copy()) if is_entries(value) else value

    with borrowed(function, stand_in, BUILT_INS), np.errstate(all="ignore"):
        output = stand_in(function)(*mapped(wrapped, list(inputs)))
        return _collected(output, lambda value: entries_of(value).copy())


def _in_torch(function: Any, inputs: Sequence[Any], kinds: Sequence[Any]) -> Outputs:
    from exactattn.front_ends import torch_running

    return torch_running.run_exactly(function, inputs, kinds, _collected)  # type: ignore[no-any-return]


def run_on_floats(function: Any, arrays: Sequence[Any], kind: Any) -> Outputs:
    """As the user would run it: in NumPy, or in torch if `kind` is one of its dtypes."""
    with _explaining(function), borrowed(function), np.errstate(all="ignore"):
        if kind is None:
            return _collected(function(*(x.copy()[()] for x in arrays)), lambda x: np.array(x, dtype=float))
        from exactattn.front_ends import torch_running

        return torch_running.run_on_floats(function, arrays, kind, _collected)  # type: ignore[no-any-return]


def _collected(output: Any, convert: Callable[[Any], Any]) -> Outputs:
    """Lists of one shape count as one array. A None, as for weights that were not asked for, is left out."""

    def found(value: Any) -> Outputs:
        if not isinstance(value, Mapping | list | tuple):
            return {} if value is None else {(): convert(value)}
        pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
        parts = {(key, *keys): x for key, member in pairs for keys, x in found(member).items()}
        is_array = isinstance(value, list) and list(parts) == [(k,) for k in range(len(value))]
        if is_array and len({x.shape for x in parts.values()}) == 1:
            return {(): np.stack(list(parts.values()))}
        return parts

    if not (outputs := found(output)):
        raise InputError("it returned no array")
    return outputs


def _finished(function: Any, entries: Entries, record: Notes) -> Entries:
    """Exact numbers, and floats for infinities."""
    if any(not is_finite(x) and math.isnan(x) for x in entries.flat):
        cause = f"; the first arose{record.first_nan[1:]}" if record.first_nan else ""
        raise InputError(
            f"{name_of(function)} returns NaN, as from a wholly masked row, inf - inf, 0 * inf or an entry "
            f"that was never written{cause}"
        )
    return filled(entries.shape, [exact(x) + 0 if is_finite(x) else x for x in entries.flat])


@contextmanager
def _explaining(function: Any) -> Iterator[None]:
    try:
        yield
    except (Undecided, MemoryError):
        raise
    except Exception as error:
        frames = list(traceback.walk_tb(error.__traceback__))[::-1]
        line = users_line(frames)
        if isinstance(error, InputError):
            kind = NotExact if isinstance(error, NotExact) else InputError
            raise kind(
                f"in {name_of(function)}: {str(error).partition('; for an estimate')[0]}{line}"
            ) from None
        raise InputError(f"{name_of(function)} raised {type(error).__name__}: {error}{line}") from error
