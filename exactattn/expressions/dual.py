"""Dual numbers, which carry a derivative beside a value of any kind."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn

from exactattn._watch import watch
from exactattn.errors import InputError
from exactattn.numbers import Function, Scalar, log, power, scalar
from exactattn.numbers.ball import refuse_float_base
from exactattn.numbers.reading import NotRational, operand


class Dual(Scalar):
    """value + slope·ε, with ε² = 0. Each derivative has its own ε, and a later level wraps an earlier one."""

    __slots__ = ("level", "slope", "value")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, level: int, value: Any, slope: Any) -> None:
        self.level, self.value, self.slope = level, value, slope

    def _with(self, other: Any, rule: Callable[[Dual, Dual], Any]) -> Any:
        try:
            other = scalar(operand(other))
        except NotRational:
            return NotImplemented
        level = max(self.level, other.level) if type(other) is Dual else self.level
        a, b = (
            x if type(x) is Dual and x.level == level else Dual(level, x, Fraction(0)) for x in (self, other)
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
        return self._with(exponent, _power)

    def __rpow__(self, base: Any) -> Any:
        if watch.get() is None:
            refuse_float_base(base)
        return self._with(base, lambda a, b: _power(b, a))

    def __neg__(self) -> Dual:
        return Dual(self.level, -self.value, -self.slope)

    def __pos__(self) -> Dual:
        return self

    def __abs__(self) -> Any:
        return self._maximum(-self)

    def _apply(self, function: Function) -> Any:
        if function.has_kink:
            return function.exact(self)
        value = function(self.value)
        if function.domain is not None and _is_zero(self.value):
            raise InputError(f"{function.name} has no derivative at 0")
        return self._chain(value, function.derivative(self.value, value))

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


def _is_zero(value: Any) -> bool:
    return isinstance(value, Fraction) and not value


def _power(a: Dual, b: Dual) -> Any:
    if not _is_zero(b.slope):
        value = power(a.value, b.value)
        base = 0 * b.value + a.value  # Beside a symbol, the logarithm of a constant must not be rounded.
        return Dual(a.level, value, value * (b.slope * log(base) + b.value * a.slope / a.value))
    if _is_zero(b.value):
        return Fraction(1)
    if _is_zero(a.value) and isinstance(b.value, Fraction) and b.value > 0 and b.value.denominator != 1:
        raise InputError("a fractional power has no derivative at 0")
    return a._chain(power(a.value, b.value), b.value * power(a.value, b.value - 1))


def _quotient(a: Dual, b: Dual) -> Dual:
    value = a.value / b.value
    return Dual(a.level, value, (a.slope - value * b.slope) / b.value)
