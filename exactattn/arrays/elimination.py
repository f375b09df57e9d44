"""Determinants, linear systems and ranks, on every kind of number."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

from flint import arb, arb_mat

from exactattn._limits import describe
from exactattn._watch import handed_out
from exactattn.arrays.array import Array, array
from exactattn.arrays.duals import parts, top_level
from exactattn.errors import DivisionByZero, InputError, LimitError, Undecided
from exactattn.expressions.dual import Dual
from exactattn.expressions.symbols import Symbol, call
from exactattn.numbers import (
    Ball,
    ExpNumber,
    bits_for,
    from_fmpq_mat,
    pi,
    scalar,
    to_arb,
    to_fmpq_mat,
    to_fraction,
    workprec,
)
from exactattn.numbers.exp_polynomials import ExpPolynomials
from exactattn.numbers.scalar_base import is_formula

Rows = list[list[Any]]

_MOST_MINORS = 5000
_RANK_BITS = 512


def det(A: Any) -> Any:
    """The determinant of a square matrix.

    >>> import exactattn as ea
    >>> det([[1, 2], [3, 4]]), det([[ea.exp(1), 1], [ea.exp(3), ea.exp(2)]])
    (Fraction(-2, 1), Fraction(0, 1))
    """
    return handed_out(_det(_square(A)))


def solve(A: Any, b: Any) -> Array:
    """The x with A x = b, for an invertible A. `b` is a vector, or a matrix with a column for each system.

    >>> print(solve([[2, 1], [1, 3]], [1, 0]))
    (3/5, -1/5)
    """
    rows, given = _square(A), array(b, "b")
    right = read_matrix(given.reshape(-1, 1) if given.ndim == 1 else given, "b")
    if len(right) != len(rows):
        raise InputError(f"A has {len(rows)} rows, but b has {len(right)}")
    return Array.of(given.shape, [x for row in _solve(rows, right) for x in row])


def inverse(A: Any) -> Array:
    """The inverse of a square matrix. A singular one is an error."""
    rows = _square(A)
    places = range(len(rows))
    return Array.of_rows(_solve(rows, [[Fraction(i == j) for j in places] for i in places]))


def rank(A: Any) -> Any:
    """The rank of a matrix. On balls it is `Undecided` unless every matrix within them has the same rank.

    >>> import exactattn as ea
    >>> rank(ea.jacobian(ea.softmax, [0, 1, 3]))
    2
    """
    rows = read_matrix(A, "A")
    kind, full = _kind(rows), min(len(rows), len(rows[0]))
    if kind is Dual:
        raise InputError("a rank has no derivative")
    if kind is Symbol:
        return _rank_by_minors(rows)
    if kind is Fraction:
        return handed_out(to_fmpq_mat(rows).rank())
    if kind is None:
        return _formulas(rows).rank(simplify=True)
    bits = max(_bits(rows), _RANK_BITS)
    with workprec(bits):
        found = _eliminate([[to_arb(x, bits) for x in row] for row in rows], _ball_step, _certain_size)
    if found.rank == full or all(x.is_zero() for row in found.rows[found.rank :] for x in row):
        return handed_out(found.rank)
    if kind is Ball:
        raise Undecided(
            f"the rank is at least {found.rank}, and the enclosures may hide more; use more digits"
        )
    return handed_out(_eliminate_exactly(ExpPolynomials(rows)).rank)


def read_matrix(values: Any, name: str) -> Rows:
    """The rows of a non-empty matrix. A ball that holds one number alone becomes that number."""
    matrix = array(values, name)
    if matrix.ndim != 2 or not (rows := matrix.tolist()) or not rows[0]:
        raise InputError(f"{name} must be a matrix with at least one entry, not {describe(values)}")

    def read(x: Any) -> Any:
        return x + 0 if x is pi else x.mid if isinstance(x, Ball) and x._arb.is_exact() else scalar(x, name)

    return [[read(x) for x in row] for row in (+matrix).tolist()]


def _square(A: Any) -> Rows:
    rows = read_matrix(A, "A")
    if len(rows) != len(rows[0]):
        raise InputError(f"A must be square, and it has {len(rows)} rows of {len(rows[0])} entries")
    return rows


def _kind(rows: Rows) -> type | None:
    """The kind of number in which to compute, or None for sympy's formulas."""
    kinds = [Fraction, ExpNumber, Ball, None, Symbol, Dual]

    def place(x: Any) -> int:
        kind = None if is_formula(x) else Fraction if isinstance(x, Fraction) else type(x)
        if kind not in kinds:
            raise InputError(f"a matrix of real numbers cannot hold {describe(x)}")
        return kinds.index(kind)

    return kinds[max(place(x) for row in rows for x in row)]


def _det(rows: Rows) -> Any:
    kind = _kind(rows) if rows else None
    if len(rows) <= 1:
        return rows[0][0] if rows else Fraction(1)
    if kind is Fraction:
        return to_fraction(to_fmpq_mat(rows).det())
    if kind is Symbol:
        return call("det", rows)
    if kind is Dual:
        level, (values,), (slopes,) = _split(rows)
        changes = [_det([*values[:i], row, *values[i + 1 :]]) for i, row in enumerate(slopes)]
        return Dual(level, _det(values), sum(changes))
    if kind is Ball:
        with workprec(bits := _bits(rows)):
            return Ball._wrap(_balls(rows, bits).det(), bits)
    if kind is None:
        return _formulas(rows).det()
    polynomials = ExpPolynomials(rows)
    found = _eliminate_exactly(polynomials)
    if found.rank < len(rows):
        return Fraction(0)
    factor = reduce(polynomials.times, polynomials.factors)
    return polynomials.number(found.sign * found.rows[-1][-1], factor, polynomials.shift)


def _solve(rows: Rows, right: Rows) -> Rows:
    size, joined = len(rows), [row + more for row, more in zip(rows, right)]
    kind = _kind(joined)
    if _kind(rows) in (Fraction, ExpNumber) and kind not in (Fraction, ExpNumber):
        return (inverse(rows) @ Array.of_rows(right)).tolist()  # type: ignore[no-any-return]
    if kind is Dual:  # From A X = B follows A X′ = B′ − A′ X.
        level, (A, B), (slope_A, slope_B) = _split(rows, right)
        X = _solve(A, B)
        slopes = _solve(A, (Array.of_rows(slope_B) - Array.of_rows(slope_A) @ Array.of_rows(X)).tolist())
        return [[Dual(level, *pair) for pair in zip(*both)] for both in zip(X, slopes)]
    if kind is Symbol or kind is None:
        whole, places = _det(rows), range(size)
        if kind is None and whole.simplify().is_zero:
            raise _singular()
        adjugate = [[_cofactor(rows, j, i) for j in places] for i in places]
        return (Array.of_rows(adjugate) @ Array.of_rows(right) / whole).tolist()  # type: ignore[no-any-return]
    if kind is Ball:
        return _solve_in_balls(rows, right, _bits(joined))
    if kind is Fraction:
        try:
            return list(map(list, from_fmpq_mat(to_fmpq_mat(rows).solve(to_fmpq_mat(right)))))
        except ZeroDivisionError:
            raise _singular() from None
    polynomials = ExpPolynomials(joined)
    found = _eliminate_exactly(polynomials, solved=size)
    if found.rank < size:
        raise _singular()
    return [[polynomials.number(x, found.rows[-1][size - 1]) for x in row[size:]] for row in found.rows]


def _solve_in_balls(rows: Rows, right: Rows, bits: int) -> Rows:
    with workprec(bits):
        try:
            solution = _balls(rows, bits).solve(_balls(right, bits))
        except ZeroDivisionError:
            raise Undecided("the enclosures of A may hold a singular matrix; use more digits") from None
    return [[Ball._wrap(x, bits) for x in row] for row in solution.tolist()]


def _singular() -> DivisionByZero:
    return DivisionByZero("A is singular")


def _cofactor(rows: Rows, i: int, j: int) -> Any:
    minor = _det([row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]])
    return -minor if (i + j) % 2 else minor


def _rank_by_minors(rows: Rows) -> Any:
    """The number of sizes at which some minor is not zero. This asks no question, so it forks no trace."""
    height, width = len(rows), len(rows[0])
    if math.comb(height + width, width) > _MOST_MINORS:
        raise LimitError(
            f"the rank of this matrix of symbols needs more than the limit of {_MOST_MINORS:,} minors"
        )

    def has_minor(size: int) -> Any:
        choices = [(r, c) for r in combinations(rows, size) for c in combinations(range(width), size)]
        return call("any", [_det([[row[j] for j in c] for row in r]) != 0 for r, c in choices])

    return call("sum", [+has_minor(size) for size in range(1, min(height, width) + 1)])


def _split(*matrices: Rows) -> tuple[int, list[Rows], list[Rows]]:
    """The outermost level of dual numbers, and each matrix's values and slopes at that level."""
    level = top_level([x for rows in matrices for row in rows for x in row])
    assert level is not None
    values, slopes = (
        [[[parts(x, level)[k] for x in row] for row in rows] for rows in matrices] for k in (0, 1)
    )
    return level, values, slopes


def _bits(rows: Rows) -> int:
    return max((x._bits for row in rows for x in row if isinstance(x, Ball)), default=bits_for(None))


def _balls(rows: Rows, bits: int) -> arb_mat:
    return arb_mat([[to_arb(x, bits) for x in row] for row in rows])


def _formulas(rows: Rows) -> Any:
    import sympy

    return sympy.Matrix(rows)


class _Eliminated(NamedTuple):
    rows: Rows
    rank: int
    sign: int  # of the permutation of the rows


def _eliminate(
    rows: Rows, step: Callable[..., list[Any]], merit: Callable[[Any], Any], solved: int = 0
) -> _Eliminated:
    """Clear each column below a pivot of the greatest merit; an entry without any is no pivot.

    With `solved`, only that many columns have pivots, and they are cleared above them too.
    """
    rows, rank, sign, last = list(rows), 0, 1, None
    for column in range(solved or len(rows[0])):
        best = max(range(rank, len(rows)), key=lambda i: merit(rows[i][column]), default=None)
        if best is None or not merit(rows[best][column]) > 0:
            continue
        if best != rank:
            rows[rank], rows[best], sign = rows[best], rows[rank], -sign
        for i in range(0 if solved else rank + 1, len(rows)):
            if i != rank:
                rows[i] = step(rows[i], rows[rank], column, last)
        rank, last = rank + 1, rows[rank][column]
    return _Eliminated(rows, rank, sign)


def _certain_size(x: Any) -> Any:
    return x.abs_lower()


def _ball_step(row: list[Any], pivots: list[Any], column: int, _: Any) -> list[Any]:
    factor = row[column] / pivots[column]
    return [arb(0) if j == column else x - factor * p for j, (x, p) in enumerate(zip(row, pivots))]


def _eliminate_exactly(polynomials: ExpPolynomials, solved: int = 0) -> _Eliminated:
    """Bareiss's form, in which every entry is a minor, so that each division is exact."""

    def step(row: list[Any], pivots: list[Any], column: int, last: Any) -> list[Any]:
        times = polynomials.times
        crossed = [times(x, pivots[column]) - times(row[column], p) for x, p in zip(row, pivots)]
        return crossed if last is None else [x // last for x in crossed]

    return _eliminate(polynomials.rows, step, lambda x: 1 / len(x) if x else 0, solved)
