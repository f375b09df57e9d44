"""Watching a run for two slips by which Python answers another question than the one that was meant.

`1 / len(z)` is a rounded float, and a tuple never equals a list. Watching is slow, so a search watches its
witness and a few other instances, and all of them only once a float has turned up.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from math import isclose, isfinite
from types import FrameType
from typing import Any

from exactattn.errors import ExactAttnError
from exactattn.models.blocks import array_wrapper
from exactattn.numbers import Ball, ExpNumber
from exactattn.sweeps.origin import is_users
from proofs_check.engine.claims import ClaimError
from proofs_check.engine.observing import Observation, Status, observe

_COMPARISONS = {"lt", "le", "gt", "ge", "eq", "ne"}
_SUMS = {"add", "radd", "sub", "rsub"}
_PRODUCTS = {"mul", "rmul", "truediv", "rtruediv", "pow", "rpow"}
# Fraction and Integer make their operators from these closures.
_CLOSURES = {"forward": "fallback_operator", "reverse": "fallback_operator", "method": "operation"}
_WATCHED = {*_CLOSURES, "scale", *(f"__{name}__" for name in _COMPARISONS | _SUMS | _PRODUCTS)}
_NUMBER_MODULES = (
    "fractions",
    "exactattn.numbers.",
    "exactattn.models.linear",
    "exactattn.numbers.claim_numbers",
)
_TOLERANCE = 1e-5  # A smaller float is a margin, whose own rounding is beside the point.
_SHORT_BITS = 40


class Audit:
    """An `observe` under which a slip is an error.

    Unless `strict`, a float may be added or subtracted, as when a claim measures a floating-point error.
    With `tuples` the claim gets a subclass of tuple, so it must not be one that looks at types.
    """

    def __init__(self, *, tuples: bool, strict: bool = False) -> None:
        self._tuples, self._strict = tuples, strict
        self._slip: str | None = None
        self.met_floats = False

    def __call__(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Observation:
        self._slip = None
        guarded = {name: self._guarded(value) for name, value in arguments.items()}
        # A space of floats asks for floating point.
        with self._watching(floats=not _holds_floats(list(arguments.values()))):
            seen = observe(function, guarded)
        return seen if self._slip is None else Observation(Status.ERROR, ClaimError(self._slip))

    @contextmanager
    def _watching(self, *, floats: bool) -> Iterator[None]:
        hooked = floats and sys.getprofile() is None  # A profiler could not be put back afterwards.
        token = array_wrapper.set(self._guarded)
        if hooked:
            sys.setprofile(self._on_event)
        try:
            yield
        finally:
            if hooked:
                sys.setprofile(None)
            array_wrapper.reset(token)

    def _guarded(self, value: Any) -> Any:
        if type(value) is not tuple or not self._tuples:
            return value
        guarded = _GuardedTuple(map(self._guarded, value))
        guarded.audit = self
        return guarded

    def report(self, slip: str) -> None:
        self._slip = self._slip or slip

    def _on_event(self, frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or (name := frame.f_code.co_name) not in _WATCHED or frame.f_back is None:
            return
        if not str(frame.f_globals.get("__name__")).startswith(_NUMBER_MODULES):
            return
        caller = frame.f_back.f_back if name == "scale" else frame.f_back  # past `gives_arrays`
        local = frame.f_locals
        operands = local.get("operands") or [
            local[key] for key in frame.f_code.co_varnames[:2] if key in local
        ]
        if (
            len(operands) == 2
            and any(map(_is_float, operands))
            and caller
            and is_users(caller.f_globals.get("__name__"))
        ):
            operation = getattr(local.get(_CLOSURES.get(name, "")), "__name__", name).strip("_")
            self._judge(operation, *sorted(operands, key=_is_float, reverse=True))

    def _judge(self, operation: str, inexact: float, other: Any) -> None:
        if not isfinite(inexact):
            return
        self.met_floats = True
        rounds = _is_long(inexact)
        if operation in _COMPARISONS:
            rounds = rounds and _nearly(other, inexact)
        elif abs(inexact) < _TOLERANCE or (operation in _SUMS and not self._strict):
            return
        elif isinstance(other, int | Fraction):  # Python then computes in floating point.
            rounds |= not _fits_float(other) or (operation == "pow" and not inexact.is_integer())
        if rounds:
            self.report(
                f"its answer rests on rounding, where the float {inexact} meets an exact number; write "
                "Fraction(1, n) for 1 / n and ea.sqrt for a root, or Fraction(x) for the binary value of x"
            )


class _GuardedTuple(tuple[Any, ...]):
    audit: Audit
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        self._check(other)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        self._check(other)
        return super().__ne__(other)

    def _check(self, other: object) -> None:
        if type(other) is not list:
            return
        frame = sys._getframe()
        while frame.f_back and frame.f_globals is globals():  # Rows are compared from within their matrix.
            frame = frame.f_back
        if is_users(frame.f_globals.get("__name__")):
            self.audit.report(
                "it compares a tuple with a list, which Python never finds equal; use tuple(...)"
            )

    def __getitem__(self, index: Any) -> Any:
        entry = super().__getitem__(index)
        return self.audit._guarded(entry) if type(index) is slice else entry

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


def _is_float(value: Any) -> bool:
    return issubclass(type(value), float)


def _is_long(value: float) -> bool:
    """Whether the float fills its mantissa, as rounded ones do, and 0.5 or 1000.0 do not."""
    top = abs(value.as_integer_ratio()[0])
    return bool(top) and (top // (top & -top)).bit_length() > _SHORT_BITS


def _fits_float(value: int | Fraction) -> bool:
    bottom = int(value.denominator)
    return not bottom & (bottom - 1) and int(value.numerator).bit_length() <= _SHORT_BITS


def _nearly(exact: Any, inexact: float) -> bool:
    if isinstance(exact, int | Fraction | ExpNumber | Ball):
        with suppress(OverflowError, ExactAttnError):
            return isclose(float(exact.mid if isinstance(exact, Ball) else exact), inexact, rel_tol=1e-13)
    return False


def _holds_floats(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_floats, value))
    return isinstance(value, float) or getattr(getattr(value, "dtype", None), "kind", "") == "f"
