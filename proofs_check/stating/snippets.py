"""Values as Python source that rebuilds them."""

import dataclasses
import enum
import inspect
import math
import sys
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from exactattn.arrays import Array
from exactattn.numbers import ExpNumber

_LONGEST_DECIMAL_BITS = 10_000  # Python reads no decimal literal of more than 4300 digits.


def snippet(values: Mapping[str, Any]) -> str:
    """Imports, then one assignment for each value.

    >>> print(snippet({"x": (Fraction(1, 2), 3)}))
    from fractions import Fraction
    x = (Fraction(1, 2), 3)
    """
    imports: set[str] = set()
    assignments = [f"{name} = {_source(value, imports)}" for name, value in values.items()]
    return "\n".join([*sorted(imports), *assignments])


def source(value: Any) -> str:
    return _source(value, set())


def _source(value: Any, imports: set[str]) -> str:
    def listed(members: Any) -> str:
        return ", ".join(_source(member, imports) for member in members)

    kind = type(value)
    if value is None or kind in (bool, str, bytes, range):
        return repr(value)
    if isinstance(value, enum.Enum):
        return f"{_imported(kind, imports)}.{value.name}"
    if isinstance(value, int):
        return hex(value) if value.bit_length() > _LONGEST_DECIMAL_BITS else str(int(value))
    if kind is float:
        return repr(value) if math.isfinite(value) else f'float("{value}")'
    if isinstance(value, Fraction):
        parts = [value.numerator] if value.denominator == 1 else [value.numerator, value.denominator]
        return f"{_imported(Fraction, imports)}({listed(parts)})"
    if isinstance(value, Array):
        imports.add("from exactattn import array")
        return f"array({listed([_with_ints(value)])})"
    if kind is tuple:
        return f"({listed(value)}{',' if len(value) == 1 else ''})"
    if kind is list:
        return f"[{listed(value)}]"
    if kind in (set, frozenset):
        return f"{kind.__name__}([{listed(sorted(value, key=source))}])"
    if kind is dict:
        return "{" + ", ".join(f"{listed([key])}: {listed([entry])}" for key, entry in value.items()) + "}"
    if isinstance(value, np.ndarray | np.generic):
        imports.add("import numpy")
        return f'numpy.array({listed([value.tolist()])}, dtype="{value.dtype}")' + "[()]" * (not value.ndim)
    if kind is ExpNumber:
        imports.add("from exactattn import exp")
        return " + ".join(f"({_sum(top, imports)}) / ({_sum(low, imports)})" for top, low in value._ratios())
    if inspect.isroutine(value) or inspect.isclass(value):
        return _imported(value, imports)
    name = _imported(kind, imports)
    if dataclasses.is_dataclass(value) and not kind.__module__.startswith("exactattn."):
        named = [
            (field.name, getattr(value, field.name)) for field in dataclasses.fields(value) if field.init
        ]
        return f"{name}({', '.join(f'{key}={listed([entry])}' for key, entry in named)})"
    if isinstance(value, tuple):
        return f"{name}({listed(value)})"
    text = repr(value)
    imports.update(line for word, line in _MENTIONED.items() if f"{word}(" in text)
    return text


def _with_ints(value: Any) -> Any:
    if isinstance(value, Array):
        return list(map(_with_ints, value))
    return value.numerator if isinstance(value, Fraction) and value.denominator == 1 else value


_MENTIONED = {"Fraction": "from fractions import Fraction", "LowRank": "from exactattn import LowRank"}


def _sum(terms: list[tuple[Fraction, Fraction]], imports: set[str]) -> str:
    return " + ".join(f"{_source(c, imports)} * exp({_source(s, imports)})" for c, s in terms)


def _imported(definition: Any, imports: set[str]) -> str:
    """The name of a class or function, after adding its import from the most public place that has it."""
    name, module = str(definition.__name__), getattr(definition, "__module__", None) or "builtins"
    for home in (module.partition(".")[0], module):
        if home not in ("builtins", "__main__") and getattr(sys.modules.get(home), name, None) is definition:
            imports.add(f"from {home} import {name}")
            break
    return name
