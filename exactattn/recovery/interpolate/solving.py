"""Linear algebra over any of the number systems: inverses, and completing a low-rank table."""

from typing import Any

from flint import fmpq

from exactattn.recovery.failures import Contradiction, Unresolved
from exactattn.recovery.interpolate.arithmetic import Arithmetic


def rational_rows(rows: list[list[int]], denominator: int) -> list[list[fmpq]]:
    return [[fmpq(entry, denominator) for entry in row] for row in rows]


def inverse(matrix: Any) -> Any:
    try:
        return matrix.inv()
    except ZeroDivisionError:
        raise Unresolved("a basis of directions is too close to singular") from None


def complete(arithmetic: Arithmetic, table: list[list[Any]], core: int) -> tuple[Any, int]:
    """A matrix from its first `core` columns and its whole rows, and the rank of the block they share."""
    rows, columns = _pivots(arithmetic, [row[:core] for row in table if len(row) == len(table[0])])
    if rows:
        left = arithmetic.matrix([[row[j] for j in columns] for row in table])
        block = arithmetic.matrix([[table[i][j] for j in columns] for i in rows])
        full = left * (inverse(block) * arithmetic.matrix([table[i] for i in rows]))
    else:
        full = arithmetic.matrix([[0] * len(table[0])] * len(table))
    for known, completed in zip(table, full.tolist()):
        if not all(map(arithmetic.same, known, completed)):
            raise (Contradiction if len(rows) == core else Unresolved)("the probed logits do not complete")
    return full, len(rows)


def _pivots(arithmetic: Arithmetic, block: list[list[Any]]) -> tuple[list[int], list[int]]:
    """Rows and columns of a largest certainly non-singular part, by elimination with full pivoting."""
    rest = {(i, j): entry for i, row in enumerate(block) for j, entry in enumerate(row)}
    rows, columns = [], []
    while rest:
        row, column = max(rest, key=lambda place: arithmetic.size(rest[place]))
        if not arithmetic.size(rest[row, column]) > 0:
            break
        rows.append(row)
        columns.append(column)
        rest = {
            (i, j): entry - rest[i, column] * rest[row, j] / rest[row, column]
            for (i, j), entry in rest.items()
            if i != row and j != column
        }
    return rows, columns
