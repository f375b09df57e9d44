"""The table of scalar functions. Each takes every kind of number, and is exact wherever the result allows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from exactattn._limits import describe
from exactattn._watch import handed_out, watch
from exactattn.errors import InputError, Undecided
from exactattn.numbers.ball import Ball, refine, to_arb
from exactattn.numbers.constants import pi
from exactattn.numbers.enclosures import (
    Enclosure,
    increasing,
    log_at,
    normal_distribution,
    piecewise,
    smooth,
    valley,
)
from exactattn.numbers.expnumber import ExpNumber, exact_exp, exact_log, exact_sqrt
from exactattn.numbers.reading import scalar, scalars
from exactattn.numbers.scalar_base import Scalar, is_formula


class Domain(NamedTuple):
    """A half-line that starts at zero."""

    holds_zero: bool
    words: str

    def check(self, name: str, x: Any) -> None:
        low, high = x._ends() if isinstance(x, Ball) else (x, x)
        if high < 0 if self.holds_zero else high <= 0:
            shown = x.ball(6) if isinstance(x, ExpNumber) else x if isinstance(x, Ball) else describe(x)
            raise InputError(f"{name} needs {self.words}, not {shown}")
        if low is not high and (low < 0 if self.holds_zero else low <= 0):
            raise Undecided(f"{name} needs {self.words}, and {x} may not be one; use more digits")


POSITIVE = Domain(False, "a positive number")
NONNEGATIVE = Domain(True, "a number that is not negative")


@dataclass(frozen=True)
class Function:
    """One row of the table. Calling it applies the function to a number of any kind."""

    name: str
    exact: Callable[[Any], Any]  # at a Fraction or an ExpNumber: a value of those kinds, or None
    enclosure: Enclosure
    estimate: Callable[[Any], Any]  # on NumPy's floats
    derivative: Callable[[Any, Any], Any]  # from the point and the value there
    latex: str  # with # for the argument
    formula: Callable[[Any, Any], Any]  # from the module sympy and a formula
    domain: Domain | None = None  # None if the function is defined everywhere
    has_kink: bool = False  # at zero. Then `exact` picks the branch, for any number that has an order.

    def __call__(self, x: Any) -> Any:
        x = scalar(x, "x")
        if isinstance(x, Scalar):
            return handed_out(x._apply(self))
        return handed_out(self.at(x)) if isinstance(x, Fraction) else self.formula(_sympy(), x)

    def at(self, x: Any) -> Any:
        """The value at a Fraction or an ExpNumber. A traced claim gets a symbol in place of a Ball."""
        if self.domain is not None:
            self.domain.check(self.name, x)
        if (value := self.exact(x)) is not None:
            return value
        if (current := watch.get()) is not None and current.traced:
            return current.symbol(x)._apply(self)
        return refine(lambda bits: self.enclosure.at(x, bits))

    def over(self, ball: Ball) -> Any:
        if self.domain is not None:
            self.domain.check(self.name, ball)
        return self.enclosure.over(ball)

    def __reduce__(self) -> tuple[Any, ...]:
        return _row, (self.name,)


def _at_rationals(value: Callable[[Fraction], Any]) -> Callable[[Any], Any]:
    return lambda x: value(x) if isinstance(x, Fraction) else None


def _at_zero(value: int) -> Callable[[Any], Any]:
    return _at_rationals(lambda x: None if x else Fraction(value))


def _positive_part(x: Any) -> Any:
    return _extreme("_maximum", x, Fraction(0))


def _exact_xlogx(x: Any) -> Any:
    if x == 0:
        return x
    return None if (logarithm := exact_log(x)) is None else x * logarithm


_ROWS = [
    Function(
        "exp",
        exact=_at_rationals(exact_exp),
        enclosure=increasing(arb.exp, nonnegative=True),
        estimate=np.exp,
        derivative=lambda x, value: value,
        latex=r"\exp(#)",
        formula=lambda sympy, x: sympy.exp(x),
    ),
    Function(
        "log",
        exact=exact_log,
        enclosure=increasing(arb.log)._replace(at=log_at),
        estimate=np.log,
        derivative=lambda x, value: 1 / x,
        latex=r"\log(#)",
        formula=lambda sympy, x: sympy.log(x),
        domain=POSITIVE,
    ),
    Function(
        "sqrt",
        exact=exact_sqrt,
        enclosure=increasing(arb.sqrt, nonnegative=True),
        estimate=np.sqrt,
        derivative=lambda x, value: 1 / (2 * value),
        latex=r"\sqrt{#}",
        formula=lambda sympy, x: sympy.sqrt(x),
        domain=NONNEGATIVE,
    ),
    Function(
        "abs",
        exact=abs,
        enclosure=piecewise(abs),
        estimate=np.abs,
        derivative=lambda x, value: value / x,
        latex=r"\left|#\right|",
        formula=lambda sympy, x: sympy.Abs(x),
        has_kink=True,
    ),
    Function(
        "relu",
        exact=_positive_part,
        enclosure=piecewise(_positive_part),
        estimate=lambda x: np.maximum(x, 0.0),
        derivative=lambda x, value: value / x,
        latex=r"\operatorname{relu}(#)",
        formula=lambda sympy, x: sympy.Max(x, 0),
        has_kink=True,
    ),
    Function(
        "sin",
        exact=_at_zero(0),
        enclosure=smooth(arb.sin),
        estimate=np.sin,
        derivative=lambda x, value: cos(x),
        latex=r"\sin(#)",
        formula=lambda sympy, x: sympy.sin(x),
    ),
    Function(
        "cos",
        exact=_at_zero(1),
        enclosure=smooth(arb.cos),
        estimate=np.cos,
        derivative=lambda x, value: -sin(x),
        latex=r"\cos(#)",
        formula=lambda sympy, x: sympy.cos(x),
    ),
    Function(
        "tanh",
        exact=_at_rationals(lambda x: 1 - 2 / (exact_exp(2 * x) + 1)),
        enclosure=increasing(arb.tanh),
        estimate=np.tanh,
        derivative=lambda x, value: 1 - value**2,
        latex=r"\tanh(#)",
        formula=lambda sympy, x: sympy.tanh(x),
    ),
    Function(
        "sigmoid",
        exact=_at_rationals(lambda x: 1 / (1 + exact_exp(-x))),
        enclosure=increasing(lambda x: 1 / (1 + (-x).exp()), nonnegative=True),
        estimate=lambda x: _special().expit(x),
        derivative=lambda x, value: value * (1 - value),
        latex=r"\operatorname{sigmoid}(#)",
        formula=lambda sympy, x: 1 / (1 + sympy.exp(-x)),
    ),
    Function(
        "erf",
        exact=_at_zero(0),
        enclosure=increasing(arb.erf),
        estimate=lambda x: _special().erf(x),
        derivative=lambda x, value: 2 * exp(-(x**2)) / sqrt(_beside(x, pi)),
        latex=r"\operatorname{erf}(#)",
        formula=lambda sympy, x: sympy.erf(x),
    ),
    Function(
        "gelu",
        exact=_at_zero(0),
        enclosure=valley(lambda x: x * normal_distribution(x), -0.751792, -0.751791),
        estimate=lambda x: x * _special().ndtr(x),
        derivative=lambda x, value: (
            (1 + erf(x / sqrt(_beside(x, 2)))) / 2 + x * exp(-(x**2) / 2) / sqrt(2 * _beside(x, pi))
        ),
        latex=r"\operatorname{GELU}(#)",
        formula=lambda sympy, x: x * (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
    ),
    Function(
        "xlogx",
        exact=_exact_xlogx,
        enclosure=valley(lambda x: x if x.is_zero() else x * x.log(), 0.367879, 0.367880)._replace(
            at=lambda x, bits: to_arb(x, bits) * log_at(x, bits)
        ),
        estimate=lambda x: _special().xlogy(x, x),
        derivative=lambda x, value: log(x) + 1,
        latex=r"# \log(#)",
        formula=lambda sympy, x: sympy.Piecewise((0, sympy.Eq(x, 0)), (x * sympy.log(x), True)),
        domain=NONNEGATIVE,
    ),
]
FUNCTIONS = {row.name: row for row in _ROWS}

for _name in FUNCTIONS:
    setattr(Scalar, _name, lambda self, name=_name: FUNCTIONS[name](self))


def _row(name: str) -> Function:
    return FUNCTIONS[name]


def _beside(x: Any, constant: Any) -> Any:
    """The constant as a number of the kind of x, so that beside a symbol its root is not rounded."""
    return 0 * x + constant


def exp(x: Any) -> Any:
    """e^x: exact for a rational x, an enclosure for an ExpNumber or a Ball.

    >>> exp("1/2") * exp("-1/2")
    Fraction(1, 1)
    """
    return FUNCTIONS["exp"](x)


def log(x: Any) -> Any:
    """The natural logarithm: exact for 1 and for e to a rational power, otherwise an enclosure.

    >>> log(exp(10**9))
    Fraction(1000000000, 1)
    """
    return FUNCTIONS["log"](x)


def sqrt(x: Any) -> Any:
    """The square root: exact for the square of a rational or of one exponential, otherwise an enclosure.

    >>> sqrt("9/4")
    Fraction(3, 2)
    """
    return FUNCTIONS["sqrt"](x)


def relu(x: Any) -> Any:
    """max(x, 0)."""
    return FUNCTIONS["relu"](x)


def sin(x: Any) -> Any:
    """The sine of an angle in radians: exact at 0, otherwise an enclosure."""
    return FUNCTIONS["sin"](x)


def cos(x: Any) -> Any:
    """The cosine of an angle in radians: exact at 0, otherwise an enclosure."""
    return FUNCTIONS["cos"](x)


def tanh(x: Any) -> Any:
    """The hyperbolic tangent: exact for a rational x.

    >>> tanh(20) < 1  # math.tanh(20) is 1.0
    True
    """
    return FUNCTIONS["tanh"](x)


def sigmoid(x: Any) -> Any:
    """1/(1 + e^−x): exact for a rational x.

    >>> sigmoid(3) + sigmoid(-3)
    Fraction(1, 1)
    """
    return FUNCTIONS["sigmoid"](x)


def erf(x: Any) -> Any:
    """The error function: exact at 0, otherwise an enclosure."""
    return FUNCTIONS["erf"](x)


def gelu(x: Any) -> Any:
    """x·Φ(x), where Φ is the standard normal distribution function. This is not the form with tanh."""
    return FUNCTIONS["gelu"](x)


def xlogx(x: Any) -> Any:
    """x·log x, with the value 0 at 0."""
    return FUNCTIONS["xlogx"](x)


def maximum(xs: Iterable[Any]) -> Any:
    """The largest of the numbers. Overlapping balls give an enclosure of it, where `max` cannot decide."""
    return _extreme_of("_maximum", xs)


def minimum(xs: Iterable[Any]) -> Any:
    """The smallest of the numbers; see `maximum`."""
    return _extreme_of("_minimum", xs)


def _extreme_of(hook: str, xs: Iterable[Any]) -> Any:
    values = scalars(xs, "xs")
    if not values:
        raise InputError("an empty sequence has no largest or smallest member")
    return handed_out(reduce(lambda a, b: _extreme(hook, a, b), values))


def _extreme(hook: str, a: Any, b: Any) -> Any:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return max(a, b) if hook == "_maximum" else min(a, b)
    if is_formula(a) or is_formula(b):
        return _sympy().Max(a, b) if hook == "_maximum" else _sympy().Min(a, b)
    for first, second in ((a, b), (b, a)):
        if isinstance(first, Scalar) and (chosen := getattr(first, hook)(second)) is not NotImplemented:
            return chosen
    raise InputError(f"cannot compare {describe(a)} with {describe(b)}")


def _sympy() -> Any:
    import sympy

    return sympy


def _special() -> Any:
    import scipy.special

    return scipy.special
