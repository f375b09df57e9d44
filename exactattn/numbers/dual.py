"""Dual numbers, which carry a derivative along with a value."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn

from exactattn.errors import InputError
from exactattn.numbers import Scalar, exp, log, scalar, sqrt
from exactattn.numbers.reading import NotRational


class Dual(Scalar):
    """value + slope·ε, with ε² = 0. Each derivative has its own ε, and a later level wraps an earlier one."""

    __slots__ = ("level", "slope", "value")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, level: int, value: Any, slope: Any) -> None:
        self.level, self.value, self.slope = level, value, slope

    def _with(self, other: Any, rule: Callable[[Dual, Dual], Any]) -> Any:
        try:
            operand = scalar(int(other) if isinstance(other, bool) else other)
        except NotRational:
            return NotImplemented
        level = max(self.level, operand.level) if type(operand) is Dual else self.level
        a, b = (
            x if type(x) is Dual and x.level == level else Dual(level, x, Fraction(0))
            for x in (self, operand)
        )
        return rule(a, b)

    def _chain(self, value: Any, rate: Any) -> Dual:
        return Dual(self.level, value, rate * self.slope)

    def __add__(self, other: Any) -> Any:
        return self._with(other, lambda a, b: Dual(a.level, a.value + b.value, a.slope + b.slope))

    def __sub__(self, other: Any) -> Any:
        return self._with(other, lambda a, b: Dual(a.level, a.value - b.value, a.slope - b.slope))

    def __rsub__(self, other: Any) -> Any:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Any:
        return self._with(
            other, lambda a, b: Dual(a.level, a.value * b.value, a.slope * b.value + a.value * b.slope)
        )

    def __truediv__(self, other: Any) -> Any:
        return self._with(other, _quotient)

    def __rtruediv__(self, other: Any) -> Any:
        return self._with(other, lambda a, b: _quotient(b, a))

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: Any) -> Any:
        power = scalar(exponent, "the exponent")
        if not isinstance(power, Fraction) or power.denominator > 2:
            return exp(power * self.log())
        if power.denominator == 2:
            return self.sqrt() ** power.numerator
        count = power.numerator
        return self._chain(self.value**count, count * self.value ** (count - 1)) if count else Fraction(1)

    def __rpow__(self, base: Any) -> Any:
        if isinstance(base, float):  # Python turns a Fraction into one before it asks the exponent.
            raise InputError("** would round this base to a float; write exp(t * log(base))")
        return exp(self * log(base))

    def __neg__(self) -> Dual:
        return Dual(self.level, -self.value, -self.slope)

    def __pos__(self) -> Dual:
        return self

    def __abs__(self) -> Any:
        return self._maximum(-self)

    def exp(self) -> Dual:
        value = exp(self.value)
        return self._chain(value, value)

    def log(self) -> Dual:
        return self._chain(log(self.value), 1 / self.value)

    def sqrt(self) -> Dual:
        value = sqrt(self.value)
        if isinstance(value, Fraction) and not value:
            raise InputError("sqrt has no derivative at 0")
        return self._chain(value, 1 / (2 * value))

    def _maximum(self, other: Any) -> Any:
        def larger(a: Dual, b: Dual) -> Dual:
            if a is b or a.value > b.value:
                return a
            if b.value > a.value or a.slope == b.slope:
                return b
            raise InputError(
                "the function has a kink here: relu, abs or maximum changes branch at this point"
            )

        return self._with(other, larger)

    def _compare(self, other: Any, holds: Callable[[Any, Any], Any]) -> Any:
        def answer(a: Dual, b: Dual) -> bool:
            if a is not b and a.value == b.value:  # The branch taken here need not be the one taken nearby.
                raise InputError("the function may have a kink here: a comparison is tied at this point")
            return bool(holds(0, 0) if a is b else holds(a.value, b.value))

        return self._with(other, answer)

    def __lt__(self, other: Any) -> Any:
        return self._compare(other, operator.lt)

    def __le__(self, other: Any) -> Any:
        return self._compare(other, operator.le)

    def __gt__(self, other: Any) -> Any:
        return self._compare(other, operator.gt)

    def __ge__(self, other: Any) -> Any:
        return self._compare(other, operator.ge)

    def __eq__(self, other: Any) -> Any:
        return self._compare(other, operator.eq)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __float__(self) -> NoReturn:
        raise InputError(
            "float() and the math module would lose the derivative; use exactattn's exp, log and sqrt"
        )

    def __repr__(self) -> str:
        return f"({self.value} with slope {self.slope})"


def _quotient(a: Dual, b: Dual) -> Dual:
    value = a.value / b.value
    return Dual(a.level, value, (a.slope - value * b.slope) / b.value)
