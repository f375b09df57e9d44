"""How far from 1 the sum of a row of attention weights may be, in each number format."""

from __future__ import annotations

from typing import Any, NoReturn

from exactattn._limits import describe
from exactattn.errors import InputError

# The gap between 1 and the next number, and the smallest positive number.
_FORMATS = {
    "float64": (2.0**-52, 2.0**-1074),
    "float32": (2.0**-23, 2.0**-149),
    "float16": (2.0**-10, 2.0**-24),
    "bfloat16": (2.0**-7, 2.0**-133),
}


def read_format(precision: Any, values: Any) -> str:
    """The format that `precision` names, or else the one that `values` is stored in, or "exact"."""
    if precision is None:
        stored = str(getattr(values, "dtype", "")).rpartition(".")[2]  # also reads "torch.float32"
        return stored if stored in _FORMATS else "float64" if stored.startswith("float") else "exact"
    if not isinstance(precision, str) or precision not in ("exact", *_FORMATS):
        raise InputError(f"precision must be one of exact, {', '.join(_FORMATS)}, not {describe(precision)}")
    return precision


def tolerance(precision: str, keys: Any) -> Any:
    """Each weight may be rounded twice, and the sum once for each key, in float32 at the least."""
    if precision == "exact":
        return 0 * keys
    gap, smallest = _FORMATS[precision]
    return 2 * gap + keys * (min(gap, _FORMATS["float32"][0]) + smallest)


def refuse_sum(name: str, total: str, excess: float, precision: str, keys: int) -> NoReturn:
    allowed = "" if precision == "exact" else f" within the rounding of {precision}"
    coarser = [other for other in _FORMATS if other != precision and abs(excess) <= tolerance(other, keys)]
    if coarser:
        hint = f"if they were computed in {coarser[0]}, give that as the precision"
    else:
        hint = "pass the weights after softmax and without dropout, with keys along the last axis"
    raise InputError(f"{name} does not sum to 1{allowed}: its sum is {total}; {hint}")
