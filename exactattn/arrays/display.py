"""Arrays and their entries as text and as LaTeX."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from exactattn.numbers import to_text
from exactattn.numbers.convert import latex_decimal, to_latex
from exactattn.numbers.printing import approximation
from exactattn.numbers.scalar_base import is_formula

MOST_ENTRIES_SHOWN = 2000


def as_tuples(rows: Any, write: Callable[[Any], str]) -> str:
    if type(rows) is not list:
        return write(rows)
    return f"({', '.join(as_tuples(row, write) for row in rows)}{',' * (len(rows) == 1)})"


def entry_source(value: Any) -> str:
    return to_text(value) if isinstance(value, Fraction) and value.denominator == 1 else repr(value)


def entry_text(value: Any) -> str:
    return to_text(value) if isinstance(value, Fraction) else str(value)


def is_long(value: Fraction) -> bool:
    """Such entries come from floats or enclosures, and read better as decimals marked with ≈."""
    return value.numerator.bit_length() + value.denominator.bit_length() > 80


def latex_matrix(rows: Sequence[Sequence[Any]]) -> str:
    body = r" \\ ".join(" & ".join(map(latex_entry, row)) for row in rows)
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


def latex_array(rows: list[Any]) -> str:
    """A vector as a row in brackets, a matrix as usual, and more axes as a row of matrices."""
    if type(rows[0]) is list and type(rows[0][0]) is not list:
        return latex_matrix(rows)
    members = map(latex_array if type(rows[0]) is list else latex_entry, rows)
    return r"\left(" + r",\; ".join(members) + r"\right)"


def latex_entry(value: Any) -> str:
    if isinstance(value, bool):
        return rf"\mathrm{{{value}}}"
    if isinstance(value, Fraction):
        return rf"{{\approx}}{latex_decimal(approximation(value))}" if is_long(value) else to_latex(value)
    if is_formula(value):
        import sympy

        return str(sympy.latex(value))
    return str(value._repr_latex_()).strip("$") if hasattr(value, "_repr_latex_") else r"\ast"
