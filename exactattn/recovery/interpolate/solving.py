"""Linear algebra over any of the number systems: inverses, and completing a low-rank table."""

from itertools import product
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
    full = _from_skeleton(arithmetic, table, rows, columns)
    for known, completed in zip(table, full.tolist()):
        if not all(map(arithmetic.same, known, completed)):
            raise (Contradiction if len(rows) == core else Unresolved)("the probed logits do not complete")
    return full, len(rows)


def _from_skeleton(
    arithmetic: Arithmetic, table: list[list[Any]], rows: list[int], columns: list[int]
) -> Any:
    """The matrix of least rank that has these rows and columns of the table."""
    if not rows:
        return arithmetic.matrix([[0] * len(table[0])] * len(table))
    left = arithmetic.matrix([[row[j] for j in columns] for row in table])
    block = arithmetic.matrix([[table[i][j] for j in columns] for i in rows])
    return left * (inverse(block) * arithmetic.matrix([table[i] for i in rows]))


def _pivots(arithmetic: Arithmetic, block: list[list[Any]]) -> tuple[list[int], list[int]]:
    """Rows and columns of a largest certainly regular part. Each pair is where the earlier ones miss most."""
    rows: list[int] = []
    columns: list[int] = []
    while len(rows) < min(len(block), len(block[0])):
        rest = arithmetic.matrix(block) - _from_skeleton(arithmetic, block, rows, columns)
        places = product(range(rest.nrows()), range(rest.ncols()))
        size, row, column = max((arithmetic.size(rest[i, j]), i, j) for i, j in places)
        if not size > 0:
            break
        rows.append(row)
        columns.append(column)
    return rows, columns
