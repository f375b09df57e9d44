"""Minus infinity, as attention code uses it to hide scores. What would give NaN in floats is an error."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from exactattn.arrays.duals import Dual, parts, top_level
from exactattn.errors import InputError
from exactattn.expressions.symbols import call, is_symbolic
from exactattn.numbers import Scalar, maximum, scalar
from exactattn.numbers.reading import NotRational

_FLOAT_TYPES = (float, np.floating)
_LIMITS = {"exp": 0, "relu": 0, "sigmoid": 0, "tanh": -1, "erf": -1}  # at −∞


def choose(condition: Any, first: Any, second: Any) -> Any:
    """`first if condition else second`, without forking a trace."""
    if not is_symbolic(condition):
        return first if condition else second
    if type(first) is Masked or type(second) is Masked:
        (seen, value), (other_seen, other) = unmasked(first), unmasked(second)
        if other_seen is False:
            return Masked(condition if seen is True else condition & seen, value)
        if seen is False:
            return Masked(~condition if other_seen is True else ~condition & other_seen, other)
        return Masked(call("if", condition, seen, other_seen), choose(condition, value, other))
    if (level := top_level([first, second])) is not None:
        return Dual(
            level, *(choose(condition, *pair) for pair in zip(parts(first, level), parts(second, level)))
        )
    return call("if", condition, first, second)


def unmasked(entry: Any) -> tuple[Any, Any]:
    """Whether the entry is finite, and its value if so."""
    return (entry.seen, entry.value) if type(entry) is Masked else (True, entry)


def finite(entry: Any) -> Any:
    """The value of an entry that must not be −∞."""
    seen, value = unmasked(entry)
    if not seen:
        raise InputError(
            "-inf can be shifted, scaled, compared and exponentiated, but this needs a real number"
        )
    return value


def read_entry(value: Any, name: str = "number") -> Any:
    """An exact number of any kind, or −∞."""
    if isinstance(value, _FLOAT_TYPES) and value == -math.inf:
        return MINUS_INFINITY
    return scalar(value, name)


def _with_number(method: Callable[[Masked, Any], Any]) -> Callable[[Masked, Any], Any]:
    def reading(self: Masked, other: Any) -> Any:
        try:
            operand = read_entry(int(other) if isinstance(other, bool) else other)
        except NotRational:
            return NotImplemented
        return method(self, operand)

    return reading


def _if_finite(operation: Callable[[Any, Any], Any]) -> Callable[[Masked, Any], Any]:
    return _with_number(lambda self, other: operation(finite(self), other))


def _comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Masked, Any], Any]:
    def method(self: Masked, other: Any) -> Any:
        seen, value = unmasked(other)
        both_finite = choose(seen, holds(self.value, value), holds(1, 0))
        return choose(self.seen, both_finite, choose(seen, holds(0, 1), holds(0, 0)))

    return _with_number(method)


class Masked(Scalar):
    """`value` where `seen` holds, and −∞ elsewhere. `seen` is False, or a condition on a claim's symbols."""

    __slots__ = ("seen", "value")

    def __init__(self, seen: Any, value: Any) -> None:
        self.seen, self.value = seen, value

    def _plus(self, other: Any) -> Any:
        seen, value = unmasked(other)
        if self.seen is False or seen is False:
            return MINUS_INFINITY
        return Masked(self.seen if seen is True else self.seen & seen, self.value + value)

    def _times(self, factor: Any) -> Any:
        if type(factor) is not Masked and factor > 0:
            return Masked(self.seen, self.value * factor)
        return finite(self) * factor

    __add__ = __radd__ = _with_number(_plus)
    __mul__ = __rmul__ = _with_number(_times)
    __sub__ = _with_number(lambda self, other: self._plus(-other))
    __truediv__ = _with_number(lambda self, other: self._times(1 / other))
    __rsub__, __rtruediv__ = _if_finite(lambda x, y: y - x), _if_finite(lambda x, y: y / x)
    __pow__, __floordiv__, __mod__ = map(_if_finite, (operator.pow, operator.floordiv, operator.mod))
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)

    def __neg__(self) -> Any:
        return -finite(self)

    def __abs__(self) -> Any:
        return abs(finite(self))

    def _apply(self, function: Any) -> Any:
        if function.name not in _LIMITS:
            return function(finite(self))
        return choose(self.seen, function(self.value), Fraction(_LIMITS[function.name]))

    def _minimum(self, other: Any) -> Any:
        return choose(self <= other, self, other)

    def _maximum(self, other: Any) -> Any:
        seen, value = unmasked(other)
        return choose(self.seen, choose(seen, maximum([self.value, value]), self.value), other)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __float__(self) -> float:
        return float(self.value) if self.seen else -math.inf

    def __hash__(self) -> int:
        return hash(self.value if self.seen else -math.inf)

    def __repr__(self) -> str:
        return repr(self.value) if self.seen else "-inf"

    def _repr_latex_(self) -> str:
        return r"$-\infty$"


MINUS_INFINITY = Masked(False, Fraction(0))
