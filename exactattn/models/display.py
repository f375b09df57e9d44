"""An attention model as Python source, as aligned text, as LaTeX, and its sympy symbols."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactattn.arrays.bases import Base
from exactattn.arrays.display import MOST_ENTRIES_SHOWN, is_long, latex_entry, latex_matrix
from exactattn.models.head import Head, literal
from exactattn.numbers import to_text
from exactattn.numbers.printing import approximation


def _summary(heads: Sequence[Head], dim: int, base: Base) -> str:
    count = f"{len(heads)} head{'' if len(heads) == 1 else 's'}"
    return f"Attention with {count} of dimension {dim} in base {_entry(base)}"


def too_large(heads: Sequence[Head], dim: int) -> bool:
    return len(heads) * dim * dim > MOST_ENTRIES_SHOWN


def _entry(value: Any) -> str:
    if not isinstance(value, Fraction):
        return str(value)
    return f"≈{approximation(value)}" if is_long(value) else to_text(value)


def _named_parts(head: Head) -> list[tuple[str, Sequence[Sequence[Any]]]]:
    columns = [("v", head.v), ("b", head.b)] if head._has_bias else [("v", head.v)]
    return [("W", head.W)] + [(name, [(entry,) for entry in column]) for name, column in columns]


def source(heads: Sequence[Head], dim: int, base: Base, constant: Any) -> str:
    if too_large(heads, dim):
        return f"<{_summary(heads, dim, base)}>"
    arguments = [repr(list(heads))]
    if base != "e":
        arguments.append(f"base={literal(base)}")
    if constant is not None:
        arguments.append(f"constant={literal(constant)}")
    if not heads:
        arguments.append(f"dim={dim}")
    return f"Attention({', '.join(arguments)})"


def text(heads: Sequence[Head], dim: int, base: Base, constant: Any) -> str:
    lines = [_summary(heads, dim, base) + ("" if constant is None else f", plus {_entry(constant)}")]
    for number, head in enumerate(() if too_large(heads, dim) else heads, 1):
        block = [""] * dim
        for name, rows in _named_parts(head):
            cells = [[_entry(entry) for entry in row] for row in rows]
            widths = [max(map(len, column)) for column in zip(*cells)]
            label = f"  {name}{number} = "
            for i, row in enumerate(cells):
                body = "  ".join(cell.rjust(width) for cell, width in zip(row, widths))
                block[i] += f"{label if i == 0 else ' ' * len(label)}[{body}]"
        lines += block
    return "\n".join(lines)


def latex(heads: Sequence[Head], dim: int, base: Base, constant: Any) -> str:
    title = _summary(heads, dim, base) + ("" if constant is None else ", plus ")
    lines = [rf"&\text{{{title}}}" + ("" if constant is None else latex_entry(constant))]
    for number, head in enumerate(() if too_large(heads, dim) else heads, 1):
        parts = [f"{name}_{{{number}}} = {latex_matrix(rows)}" for name, rows in _named_parts(head)]
        lines.append("&" + r", \quad ".join(parts))
    return r"$\displaystyle \begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}$"


def symbol_row(name: str, count: int) -> list[Any]:
    import sympy

    return [sympy.Symbol(f"{name}_{i}", real=True) for i in range(1, count + 1)]


def symbols(name: str, rows: int, columns: int) -> list[list[Any]]:
    return [symbol_row(f"{name}_{i}", columns) for i in range(1, rows + 1)]
