"""Matrices of exact numbers as matrices of flint's polynomials, in which elimination can divide exactly.

With D the common denominator of all exponents, every entry is a ratio of polynomials in t = e^(1/D).
Since t is transcendental, such a ratio is zero only if it is zero as a polynomial.
"""

import math
from collections.abc import Sequence
from typing import Any

from flint import fmpq_mpoly_ctx, fmpq_poly
from gmpy2 import mpq

from exactattn.errors import LimitError
from exactattn.numbers.convert import to_fmpq, to_mpq
from exactattn.numbers.expnumber import _parts_of, from_ratios
from exactattn.numbers.expsums import ExpSum

_MOST_DENSE_DEGREE = 200_000
_MOST_SPARSE_PRODUCTS = 2**24


class ExpPolynomials:
    """`rows` holds the given rows, each multiplied by the number whose polynomial is in `factors`."""

    def __init__(self, rows: Sequence[Sequence[Any]]) -> None:
        ratios = [[_parts_of(entry) or () for entry in row] for row in rows]
        exponents = [
            [s for entry in row for ratio in entry for terms in ratio for s, _ in terms] for row in ratios
        ]
        self._denominator = math.lcm(*{int(s.denominator) for row in exponents for s in row})
        bottoms = [list({bottom: None for entry in row for bottom, _ in entry}) for row in ratios]
        degree = sum(max(row, default=0) - min(row, default=0) for row in exponents)
        degree += sum(bottom[0][0] - bottom[-1][0] for row in bottoms for bottom in row)
        self._is_dense = degree * self._denominator <= _MOST_DENSE_DEGREE
        self.one = self._polynomial(((mpq(0), mpq(1)),), mpq(0))
        self.rows: list[list[Any]] = []
        self.factors: list[Any] = []
        self.shift = mpq(0)  # The rows were also divided by powers of e, whose exponents have this sum.
        for row, distinct in zip(ratios, bottoms):
            self._clear(row, distinct)

    def _clear(self, row: list[Any], bottoms: list[ExpSum]) -> None:
        below = {bottom: self._polynomial(bottom, bottom[-1][0]) for bottom in bottoms}
        factor = self.one
        for polynomial in below.values():
            factor = self.times(
                factor, polynomial // polynomial.gcd(factor) if self._is_dense else polynomial
            )
        least = min((top[-1][0] - bottom[-1][0] for entry in row for bottom, top in entry), default=mpq(0))

        def cleared(bottom: ExpSum, top: ExpSum) -> Any:
            return self.times(self._polynomial(top, least + bottom[-1][0]), factor // below[bottom])

        self.rows.append([sum((cleared(*ratio) for ratio in entry), 0 * self.one) for entry in row])
        self.factors.append(factor)
        self.shift += least

    def _polynomial(self, terms: ExpSum, least: mpq) -> Any:
        coefficients = {int((s - least) * self._denominator): to_fmpq(c) for s, c in terms}
        if self._is_dense:
            return fmpq_poly([coefficients.get(k, 0) for k in range(max(coefficients) + 1)])
        return fmpq_mpoly_ctx.get(("t",)).from_dict({(k,): c for k, c in coefficients.items()})

    def times(self, a: Any, b: Any) -> Any:
        if not self._is_dense and len(a) * len(b) > _MOST_SPARSE_PRODUCTS:
            raise LimitError(
                f"exact elimination needs more than the limit of {_MOST_SPARSE_PRODUCTS:,} terms; use "
                "entries whose exponents are small integers, or enclosures, from .ball(digits)"
            )
        return a * b

    def number(self, top: Any, bottom: Any, shift: Any = 0) -> Any:
        """top/bottom · e^shift, as a Fraction or an ExpNumber."""
        if self._is_dense:
            common = top.gcd(bottom)
            top, bottom = top // common, bottom // common
        return from_ratios([(self._terms(bottom, 0), self._terms(top, shift))] if top else [])

    def _terms(self, polynomial: Any, shift: Any) -> ExpSum:
        pairs = (
            enumerate(polynomial.coeffs()) if self._is_dense else ((k, c) for (k,), c in polynomial.terms())
        )
        terms = [(mpq(int(k), self._denominator) + shift, to_mpq(c)) for k, c in pairs if c]
        return tuple(sorted(terms, reverse=True))
