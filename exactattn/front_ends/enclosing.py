"""Rigorous enclosures of what users' code computes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from exactattn._limits import MAX_DIGITS, describe, whole
from exactattn._watch import outside_claims
from exactattn.arrays import Array, array
from exactattn.errors import InputError, Undecided
from exactattn.front_ends.entries import Entries, filled, given, is_entries, is_finite
from exactattn.front_ends.notes import Notes
from exactattn.front_ends.numpy_arrays import leaves, mapped
from exactattn.front_ends.running import Outputs, load_torch, name_of, run_exactly
from exactattn.front_ends.surroundings import is_module
from exactattn.numbers import Ball, working_digits
from exactattn.numbers.precision import precisions

_GUARD_DIGITS = 15
_MOST_EXTRA_DIGITS = 1000


def enclose(f: Callable[..., Any], *inputs: Any, digits: int = 30) -> Any:
    """What a NumPy function, or a torch function or module, gives on real numbers: an Array of Balls.

    The inputs and a module's parameters count at their binary values. Each entry has `digits` significant
    digits, or lies within 10^-digits of 0. A function that returns several arrays gives a tuple of them.

    >>> weights = enclose(lambda z: np.exp(z) / np.exp(z).sum(), np.array([0.0, 1.0]))
    >>> f"{weights[1]:.25f}"
    '0.7310585786300048792511592'
    """
    if not callable(f):
        raise InputError(f"enclose takes a function or a torch module, not {describe(f)}")
    digits = whole(digits, "digits", least=1, most=MAX_DIGITS - _GUARD_DIGITS)
    kinds, doubt, record = _kinds(f, inputs), "", Notes()
    for working in precisions(digits + _GUARD_DIGITS, min(MAX_DIGITS, digits + _MOST_EXTRA_DIGITS)):
        try:
            with outside_claims(), working_digits(working):
                arguments = [_argument(value) for value in inputs]
                outputs = run_exactly(f, arguments, record, kinds)
                results = _as_balls(f, outputs)
        except Undecided as error:
            doubt = f": {error}"
            continue
        if not (record.has_parameters or any(map(is_entries, leaves(arguments)))):
            raise InputError(
                "enclose needs real inputs; give whole numbers as floats, or they count as options"
            )
        if all(_is_sharp(x, digits) for entries in results for x in entries.flat):
            arrays = [Array.of(x.shape, x.flat) if x.ndim else x[()] for x in results]
            return arrays[0] if len(arrays) == 1 else tuple(arrays)
    raise Undecided(f"{name_of(f)} could not be enclosed to {digits} digits with {working} digits{doubt}")


def _is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _kinds(f: Any, inputs: tuple[Any, ...]) -> list[Any] | None:
    """For torch, the dtype that the code sees for each input."""
    if not (is_module(f) or any(map(_is_tensor, leaves(inputs)))):
        return None
    torch = load_torch()

    def floats(values: Any) -> list[Any]:
        return [x.dtype for x in values if _is_tensor(x) and x.is_floating_point()]

    usual = [*floats(f.parameters() if is_module(f) else []), *floats(leaves(inputs)), torch.float64][0]
    return [[*floats(leaves(value)), usual][0] for value in inputs]


def _argument(value: Any) -> Any:
    """Real numbers as entries. Masks, torch's indices and Python's ints are options, and stay as they are."""
    if (
        isinstance(value, list)
        and value
        and not any(_is_tensor(x) or isinstance(x, np.ndarray) for x in leaves(value))
    ):
        value = array(value, "an input")
    return mapped(_entries, value)


def _entries(value: Any) -> Any:
    if _is_tensor(value):
        return given(value.double().numpy(force=True)) if value.is_floating_point() else value
    if isinstance(value, float | np.floating) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        return given(np.asarray(value, dtype=float))
    if isinstance(value, Array | Fraction | Ball) or (
        isinstance(value, np.ndarray) and value.dtype.kind in "iuO"
    ):
        numbers = np.asarray(value, dtype=object)
        return filled(numbers.shape, (x if type(x) is Ball else Ball(x) for x in numbers.flat))
    return value.copy() if isinstance(value, np.ndarray) else value


def _as_balls(f: Any, outputs: Outputs) -> list[Entries]:
    if not all(is_finite(x) for entries in outputs.values() for x in entries.flat):
        raise InputError(f"{name_of(f)} returns an infinity, which no ball holds")
    return [filled(x.shape, (e if type(e) is Ball else Ball(e) for e in x.flat)) for x in outputs.values()]


def _is_sharp(ball: Ball, digits: int) -> bool:
    value = ball._arb
    scale = 1 if value.contains(0) else abs(value.mid())
    return bool(value.rad() * 2 * 10**digits <= scale)
