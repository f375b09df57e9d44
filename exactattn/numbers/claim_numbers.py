"""The rationals that claims compute with: ordinary ones, except that nothing on them rounds."""

import copy
import operator
from abc import ABCMeta
from collections.abc import Callable
from fractions import Fraction
from types import CodeType
from typing import Any

import numpy as np

from exactattn._watch import watch
from exactattn.numbers.in_claims import is_readable
from exactattn.numbers.powers import power
from exactattn.numbers.scalar_base import Scalar

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow")
_BITWISE = ("lshift", "rshift", "and", "or", "xor")
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


class Integer(int):
    """An int whose quotients and powers are exact, and whose arithmetic keeps that property.

    >>> (Integer(2) + 1) / 9, 2 ** -Integer(3), Integer(9) ** Fraction(1, 2)
    (Fraction(1, 3), Fraction(1, 8), Fraction(3, 1))
    """

    __slots__ = ()


_INTS = (int, Integer)


class Rational(Fraction):
    """A Fraction whose powers are exact or enclosed, and which reads the floats that it meets in a claim.

    >>> 4 ** Rational(1, 2), 2 ** Rational(1, 2) < "1.415"
    (Fraction(2, 1), True)
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(Fraction(self))


class Literal(float):
    """A float written in a claim. A plain one on the left of an Integer would round without asking it."""

    __slots__ = ()


def own(value: Any) -> Any:
    """An int as an Integer and a Fraction as a Rational. Anything else is unchanged."""
    kind = type(value)
    return Integer(value) if kind is int else Rational(value) if kind is Fraction else value


def fresh(value: Any) -> Any:
    """An argument for a claim: with rationals of the claim's own, and copied so that it cannot be changed."""
    kind = type(value)
    if kind in (tuple, list):
        return kind(map(fresh, value))
    if kind is dict:
        return {key: fresh(entry) for key, entry in value.items()}
    return copy.deepcopy(value) if kind.__hash__ is None else own(value)


def with_literals(code: CodeType) -> CodeType:
    """The code with a Literal for each float that is written in it."""

    def marked(constant: Any) -> Any:
        if type(constant) is tuple:
            return tuple(map(marked, constant))
        if type(constant) is CodeType:
            return with_literals(constant)
        return Literal(constant) if type(constant) is float else constant

    return code.replace(co_consts=marked(code.co_consts))


class _StandsForFraction(ABCMeta):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Fraction)


class FractionInClaims(Fraction, metaclass=_StandsForFraction):
    """What the name `Fraction` means in a claim: it makes a Rational, and takes symbols as well."""

    def __new__(cls, numerator: Any = 0, denominator: Any = None, **options: Any) -> Any:
        if isinstance(numerator, Scalar) or isinstance(denominator, Scalar):
            return numerator if denominator is None else numerator / denominator
        return Rational(numerator, denominator, **options)


def _quotient(a: Any, b: Any) -> Any:
    return Fraction(a) / b


def _power(base: Any, exponent: Any) -> Any:
    result = power(base, exponent)
    return result.numerator if type(base) is type(exponent) is int and exponent >= 0 else result


def _plain(value: Any) -> int | Fraction | None:
    if isinstance(value, (int, np.integer)):
        return int(value)
    if isinstance(value, Fraction):
        return value if type(value) is Fraction else Fraction(value)
    return None


def _operation(name: str) -> Callable[[Any, Any], Any]:
    return divmod if name == "divmod" else getattr(operator, f"__{name}__")


def _closed(base: type, name: str, *, reflected: bool = False) -> Callable[..., Any]:
    inherited, operation = getattr(base, f"__r{name}__" if reflected else f"__{name}__"), _operation(name)
    exact = {"truediv": _quotient, "pow": _power}.get(name, operation)

    is_exact_on_ints = base is int and exact is operation and name != "divmod"

    def method(self: Any, other: Any, *modulus: Any) -> Any:
        if modulus or (is_exact_on_ints and type(other) in _INTS):
            return own(inherited(self, other, *modulus))
        if (rational := _plain(other)) is not None:
            result = exact(rational, _plain(self)) if reflected else exact(_plain(self), rational)
            return fresh(result) if type(result) is tuple else own(result)
        if name not in _BITWISE and is_readable(other) and (current := watch.get()) is not None:
            other = current.read(other)
            return operation(other, self) if reflected else operation(self, other)
        if name == "pow" and not isinstance(other, float):
            return NotImplemented  # Fraction would turn itself into a float before it asks.
        return inherited(self, other)

    return method


def _closed_alone(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: own(method(*operands))


def _deferring(name: str) -> Callable[[Any, Any], Any]:
    inherited = getattr(float, f"__{name}__")
    turned = f"__{_MIRRORED[name]}__" if name in _MIRRORED else f"__r{name}__"

    def method(self: float, other: Any) -> Any:
        if (type(other) is Integer or type(other) is Fraction) and is_readable(self) and watch.get():
            return getattr(own(other), turned)(self)
        return inherited(self, other)

    return method


for _class, _base, _binary, _unary in (
    (Integer, int, (*_ARITHMETIC, *_BITWISE), ("neg", "pos", "abs", "invert")),
    (Rational, Fraction, _ARITHMETIC, ("neg", "pos", "abs", "floor", "ceil", "trunc", "round")),
):
    for _name in (*_binary, *_MIRRORED):
        setattr(_class, f"__{_name}__", _closed(_base, _name))
    for _name in _binary:
        setattr(_class, f"__r{_name}__", _closed(_base, _name, reflected=True))
    for _name in _unary:
        setattr(_class, f"__{_name}__", _closed_alone(getattr(_base, f"__{_name}__")))
for _name in (*_ARITHMETIC, *_MIRRORED):
    setattr(Literal, f"__{_name}__", _deferring(_name))
