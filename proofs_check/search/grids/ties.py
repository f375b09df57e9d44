"""The second pass, for instances that intervals leave open: each value gets an exact form as well."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from exactattn.expressions.evaluation import COMPARE
from exactattn.expressions.nodes import Node, node
from exactattn.numbers import FUNCTIONS
from proofs_check.search.grids import batches, intervals, rationals
from proofs_check.search.grids.batches import Truths
from proofs_check.search.grids.exponentials import ONE, ZERO, Ratios, Sums, unknown
from proofs_check.search.grids.intervals import Intervals
from proofs_check.search.grids.rationals import Rationals

_NEGATIVE = node("neg")


class _Value(NamedTuple):
    enclosure: Intervals
    form: Ratios  # It is the number wherever the enclosure shows that the number is defined.


class Ties:
    """Steps like those of `batches`, on a block of `size` instances.

    A value with no exact form, such as a logarithm, is an unknown. Where its arguments equal those of an
    earlier call of the same function, it is the same unknown.
    """

    def __init__(self, size: int) -> None:
        self._size, self._ordinals = size, count()
        self._divisors: list[Sums] = []
        self._calls: dict[str, list[tuple[Sequence[Any], Rationals]]] = defaultdict(list)

    def step(self, expression: Node, operands: Sequence[Any]) -> Any:
        if expression.op == "number":
            return batches.numbers([expression.value], may_grow=True)
        if expression.op in COMPARE:
            return self._compare(expression.op, *operands)
        value = batches.step(expression, [_plain(x) for x in operands])
        if not isinstance(value, Intervals):
            return value
        try:
            form = self._result(expression.op, operands)
        except OverflowError:
            return value
        is_zero = form.is_zero() & _is_defined(value)
        return _Value(intervals.select(is_zero, Intervals(np.zeros(1), np.zeros(1), True), value), form)

    def _compare(self, op: str, a: Any, b: Any) -> Truths:
        rough = batches.compare(op, _plain(a), _plain(b))
        asked = ~(rough.yes | rough.no) & _is_defined(a) & _is_defined(b)
        if asked.any():
            with suppress(OverflowError):
                gap = self._form(a).only(asked).plus(self._form(b).only(asked).negative())
                is_tied, holds = asked & gap.is_zero(), COMPARE[op](0, 0)
                return Truths(rough.yes | (is_tied & holds), rough.no | (is_tied & (not holds)))
        return rough

    def _result(self, op: str, operands: Sequence[Any]) -> Ratios:
        if op in ("+", "-"):
            a, b = map(self._form, operands)
            return a.plus(b if op == "+" else b.negative())
        if op in ("*", "/"):
            a, b = map(self._form, operands)
            return a.times(b) if op == "*" else a.over(b, self._divisors)
        if op == "neg":
            return self._form(operands[0]).negative()
        if op == "if":
            return self._chosen(*operands)
        if op in ("maximum", "minimum"):
            return self._chosen(self._compare(">=" if op == "maximum" else "<=", *operands), *operands)
        if op == "abs":
            x, opposite = operands[0], self.step(_NEGATIVE, operands)
            return self._chosen(self._compare(">=", x, ZERO), x, opposite)
        if op == "exp" and isinstance(operands[0], Rationals):
            return self._term(ONE, operands[0])
        if op in FUNCTIONS:
            return self._function(op, operands[0])
        return self._term(ONE, unknowns=self._unknowns(op, operands))

    def _chosen(self, test: Truths, yes: Any, no: Any) -> Ratios:
        form = self._form(yes).only(test.yes).plus(self._form(no).only(test.no))
        if (is_open := ~(test.yes | test.no)).any():
            return form.plus(self._term(ONE, unknowns=unknown(next(self._ordinals))).only(is_open))
        return form

    def _function(self, name: str, x: Any) -> Ratios:
        """The rational values that the table knows, and elsewhere an unknown."""
        if isinstance(x, Rationals):
            points, places = x.distinct()
        else:
            points = [Fraction(-1), Fraction(0), Fraction(1)]
            at = [self._compare("==", x, Rationals.of([point], True)).yes for point in points]
            places = np.select(at, range(len(points)), len(points))
        row = FUNCTIONS[name]
        values = [*(row.exact(point) if row.domain is None or point >= 0 else None for point in points), None]
        is_known = np.array([isinstance(value, Fraction) for value in values])[places]
        known = Rationals.of([value if isinstance(value, Fraction) else 1 for value in values], True).take(
            places
        )
        if is_known.all():
            return self._term(known)
        return self._term(known, unknowns=rationals.select(is_known, ZERO, self._unknowns(name, [x])))

    def _unknowns(self, op: str, operands: Sequence[Any]) -> Rationals:
        unknowns = unknown(next(self._ordinals))
        if operands:
            for earlier, theirs in self._calls[op]:
                same = True
                for a, b in zip(operands, earlier):
                    same = same & self._compare("==", a, b).yes
                unknowns = rationals.select(same, theirs, unknowns)
            self._calls[op].append((operands, unknowns))
        return unknowns

    def _term(
        self, coefficients: Rationals, exponents: Rationals = ZERO, unknowns: Rationals = ZERO
    ) -> Ratios:
        return Ratios(Sums.single(self._size, coefficients, exponents, unknowns), Counter())

    def _form(self, x: Any) -> Ratios:
        if isinstance(x, Intervals):  # Its form grew too large.
            raise OverflowError
        return self._term(x) if isinstance(x, Rationals) else x.form


def _plain(x: Any) -> Any:
    return x.enclosure if isinstance(x, _Value) else x


def _is_defined(x: Any) -> Any:
    return True if isinstance(x, Rationals) else _plain(x).low <= _plain(x).high
