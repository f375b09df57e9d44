"""What commands print: JSON, aligned tables and notes."""

import dataclasses
import io
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from typing import Any


def spell_for_any_terminal() -> None:
    """A terminal without ≈ or ≤ must lose neither the result nor its sense."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="namereplace")


def emit(document: Any, text: str, *, as_json: bool) -> None:
    """Print the result on standard output, in the form that was asked for."""
    if as_json:
        print_json(document)
    else:
        print(text)


def print_json(document: Any) -> None:
    from exactattn.files.strict_json import laid_out

    sys.stdout.write(laid_out(jsonable(document)))


def note(message: str) -> None:
    """Say something that is not the result, on standard error."""
    print(message, file=sys.stderr)


def jsonable(value: Any) -> Any:
    """Plain JSON values. Exact numbers become text, a Ball its two ends, a model the object in its file."""
    if isinstance(value, Enum):
        return jsonable(value.value)
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): jsonable(member) for key, member in value.items()}
    if isinstance(value, Sequence):
        return [jsonable(member) for member in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return jsonable(value.tolist())
    return _own_type(value)


def _own_type(value: Any) -> Any:
    from exactattn.files.model_files import to_document
    from exactattn.numbers import Ball, ExpNumber, to_text

    if isinstance(value, Fraction):
        return to_text(value)
    if isinstance(value, Ball):
        return ball_ends(value)
    if isinstance(value, ExpNumber):
        return str(value)
    if type(value).__module__.startswith("exactattn.models."):
        return to_document(value)
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if not field.name.startswith("_")]
        return {name: jsonable(getattr(value, name)) for name in names}
    raise TypeError(f"{type(value).__name__} has no JSON form")


def ball_ends(ball: Any) -> dict[str, str]:
    """Decimal `lower` and `upper`, rounded outward, at any magnitude."""
    from exactattn.numbers.precision import digits_in, workprec

    with workprec(ball._bits + 64):
        mid, radius, exponent = ball._arb.mid_rad_10exp(digits_in(ball._bits))
    lower = max(mid - radius, 0) if ball._nonnegative else mid - radius
    return {"lower": _decimal(lower, exponent), "upper": _decimal(mid + radius, exponent)}


def _decimal(mantissa: Any, exponent: Any) -> str:
    """mantissa · 10^exponent, for flint integers of any length."""
    if not mantissa:
        return "0"
    digits = str(abs(mantissa))
    sign, power = "-" if mantissa < 0 else "", exponent + len(digits) - 1
    return f"{sign}{digits[0]}.{digits[1:].rstrip('0') or '0'}" + (f"e{power}" if power else "")


def rough(value: Any) -> str:
    """An error as `rounded_up` prints it, which may also be zero or infinite."""
    from exactattn.numbers.printing import rounded_up

    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return rounded_up(Fraction(value)) if value else "0"


def aligned(rows: Iterable[Sequence[Any]], *, right: bool = False) -> str:
    """Rows of cells as text in columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    pad = str.rjust if right else str.ljust
    return "\n".join("  ".join(map(pad, row, widths)).rstrip() for row in cells)
