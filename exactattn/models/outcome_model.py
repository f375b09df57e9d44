"""What softmax and leverage-score models share: a matrix with one row for each outcome."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactattn.arrays import Array
from exactattn.arrays.display import latex_matrix
from exactattn.numbers import scalar_rows, scalars, to_text
from exactattn.numbers.reading import items

_SHOWN_ENTRIES = 64


def rows_or_column(values: Any, name: str) -> tuple[tuple[Any, ...], ...]:
    """A matrix; a flat sequence of numbers is read as one column."""
    members = items(values, name, "rows")
    if members and not any(isinstance(row, Iterable) and not isinstance(row, str) for row in members):
        return tuple((entry,) for entry in scalars(members, name))
    return scalar_rows(members, name)


def all_rational(rows: Iterable[Iterable[Any]]) -> bool:
    return all(isinstance(entry, Fraction) for row in rows for entry in row)


@dataclass(frozen=True, init=False, repr=False)
class OutcomeModel:
    """An n×d matrix `A` that turns a query into a distribution over its n rows."""

    A: Array

    def __init__(self, A: Any) -> None:
        object.__setattr__(self, "A", Array.of_rows(rows_or_column(A, "A")))

    @property
    def outcomes(self) -> int:
        """n, the number of rows."""
        return len(self.A)

    @property
    def dim(self) -> int:
        """d, the number of columns."""
        return int(self.A.shape[1])

    def __repr__(self) -> str:
        if self.outcomes * self.dim > _SHOWN_ENTRIES:
            return f"<{type(self).__name__} with {self.outcomes} outcomes in dimension {self.dim}>"
        rows = ", ".join(f"[{', '.join(map(_literal, row))}]" for row in self.A)
        return f"{type(self).__name__}([{rows}])"

    def _repr_latex_(self) -> str | None:
        if self.outcomes * self.dim > _SHOWN_ENTRIES:
            return None
        return rf"$\operatorname{{{type(self).__name__}}}{latex_matrix(self.A)}$"


def _literal(entry: Any) -> str:
    if not isinstance(entry, Fraction):
        return repr(entry)
    return to_text(entry) if entry.denominator == 1 else repr(to_text(entry))
