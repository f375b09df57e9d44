"""π, at whatever precision it is asked for."""

import operator
from collections.abc import Callable
from typing import Any

from flint import arb

from exactattn._watch import watch
from exactattn.numbers.ball import Ball
from exactattn.numbers.concrete import Concrete
from exactattn.numbers.formatting import Rounding
from exactattn.numbers.in_claims import follows_claims
from exactattn.numbers.precision import bits_for, workprec
from exactattn.numbers.scalar_base import Scalar, is_formula

_SPARE_DIGITS = 10


def _operator(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Pi", other: Any) -> Any:
        if is_formula(other) or (isinstance(other, Scalar) and not isinstance(other, Concrete)):
            return NotImplemented  # A formula, a symbol or a dual number keeps π as it is.
        value = self._beside(other)
        return operation(other, value) if reflected else operation(value, other)

    return method


def _comparison(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    method = _operator(operation)
    return lambda self, other: operation(0, 0) if other is self else method(self, other)


@follows_claims
class Pi(Concrete):
    """The number π. Arithmetic encloses it to the working digits; beside a symbol it stays exact."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def _enclosure(self, bits: int) -> arb:
        with workprec(bits):
            return arb.pi()

    def _beside(self, other: Any = None) -> Any:
        if (current := watch.get()) is not None and current.traced:
            return current.symbol(self)
        bits = max(bits_for(None), other._bits if isinstance(other, Ball) else 0)
        return Ball._wrap(self._enclosure(bits), bits)

    def ball(self, digits: int | None = None) -> Ball:
        """An enclosure with `digits` correct significant digits."""
        return Ball(self, digits=digits)

    __add__, __radd__ = _operator(operator.add), _operator(operator.add, reflected=True)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, reflected=True)
    __mul__, __rmul__ = _operator(operator.mul), _operator(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = _operator(operator.truediv), _operator(operator.truediv, reflected=True)
    __pow__, __rpow__ = _operator(operator.pow), _operator(lambda value, base: value.__rpow__(base))
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)

    def __neg__(self) -> Any:
        return -self._beside()

    def __pos__(self) -> "Pi":
        return self

    __abs__ = __pos__

    def _apply(self, function: Any) -> Any:
        return self._beside()._apply(function)

    def _maximum(self, other: Any) -> Any:
        return _operator(lambda value, other: value._maximum(other))(self, other)

    def _minimum(self, other: Any) -> Any:
        return _operator(lambda value, other: value._minimum(other))(self, other)

    def __float__(self) -> float:
        return float(self._enclosure(bits_for(30)))

    def _sympy_(self) -> Any:
        import sympy

        return sympy.pi

    def __reduce__(self) -> str:
        return "pi"

    def __repr__(self) -> str:
        return "pi"

    def __format__(self, spec: str) -> str:
        if (rounding := Rounding.of(spec)) is None:
            return format("pi", spec)
        return format(self.ball(rounding.digits(self._enclosure(64)) + _SPARE_DIGITS), spec)

    def _repr_latex_(self) -> str:
        return r"$\pi$"


pi = Pi()
