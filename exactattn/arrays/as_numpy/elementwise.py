"""NumPy's and SciPy's universal functions, by name."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from exactattn.arrays import entries
from exactattn.arrays.array import array, entrywise, from_grid
from exactattn.arrays.entries import ONE, ZERO, truth
from exactattn.arrays.folds import FOLDS
from exactattn.arrays.grid import mapped
from exactattn.arrays.infinity import choose, unmasked
from exactattn.arrays.reading import read_grid
from exactattn.arrays.weights import logsumexp
from exactattn.errors import InputError
from exactattn.numbers import FUNCTIONS, erf, exp, log, power, sigmoid, sqrt, xlogx


def operand(value: Any) -> Any:
    """An Array, or a lone exact entry."""
    return from_grid(read_grid(value))


def _on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    return partial(entrywise, function)


def _on_entries(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: from_grid(mapped(function, *map(read_grid, operands)))


def _operator(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def function(x: Any, y: Any, /) -> Any:
        first, second = read_grid(x), read_grid(y)
        if first.shape or second.shape:
            return operation(from_grid(first), from_grid(second))
        return entrywise(operation, from_grid(first), from_grid(second))

    return function


def _bitwise(sign: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return _on_entries(lambda *values: function(*(entries.need_truth(value, sign) for value in values)))


def _log_where_weighted(x: Any, y: Any) -> Any:
    """x·log y, which is 0 wherever x is."""
    return x * log(choose(entries.plain_truth(x == 0), ONE, y))


def _xlogy(x: Any, y: Any) -> Any:
    return xlogx(x) if x is y else _log_where_weighted(x, y)


def _relative_entropy(x: Any, y: Any) -> Any:
    return xlogx(x) - _log_where_weighted(x, y)


def _sign(x: Any) -> Any:
    return choose(entries.plain_truth(x > 0), ONE, choose(entries.plain_truth(x < 0), -ONE, ZERO))


def _is_close(a: Any, b: Any, rtol: Any = "1e-5", atol: Any = "1e-8") -> Any:
    return entrywise(lambda x, y, r, t: entries.plain_truth(abs(x - y) <= t + r * abs(y)), a, b, rtol, atol)


def _where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None or y is None:
        raise InputError("np.where needs a mask and two values here; select entries with z[mask]")
    return _on_entries(entries.where)(condition, x, y)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    result = operand(a) if low is None else UFUNCS["maximum"](a, low)
    is_open = high is None or (isinstance(high, float) and high == math.inf)
    return result if is_open else UFUNCS["minimum"](result, high)


def _all_close(a: Any, b: Any, rtol: Any = "1e-5", atol: Any = "1e-8") -> Any:
    return array([_is_close(a, b, rtol, atol)]).all()


def _round(a: Any, decimals: int = 0) -> Any:
    return entrywise(lambda x: round(x, decimals), a)


def _rounding(function: Callable[[Any], int]) -> Callable[[Any], Any]:
    return _on_numbers(lambda x: Fraction(function(x)))


_UNARY: dict[str, Callable[[Any], Any]] = {
    **{name: FUNCTIONS[name] for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf")},
    "absolute": abs,
    "fabs": abs,
    "negative": operator.neg,
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "sign": _sign,
    "expm1": lambda x: exp(x) - 1,
    "exp2": lambda x: power(2, x),
    "log1p": lambda x: log(1 + x),
    "log2": lambda x: _log_to_base(x, 2),
    "log10": lambda x: _log_to_base(x, 10),
    "tan": lambda x: FUNCTIONS["sin"](x) / FUNCTIONS["cos"](x),
    "sinh": lambda x: (exp(x) - exp(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "arctanh": lambda x: log((1 + x) / (1 - x)) / 2,
    "arcsinh": lambda x: log(x + sqrt(x**2 + 1)),
    "isfinite": lambda x: unmasked(x)[0],
    "isinf": lambda x: entries.negated(unmasked(x)[0]),
    "isnan": lambda x: False,
    "expit": sigmoid,
    "log_expit": lambda x: -log(1 + exp(-x)),
    "logit": lambda x: log(x / (1 - x)),
    "erfc": lambda x: 1 - erf(x),
    "ndtr": lambda x: (1 + erf(x / sqrt(2))) / 2,
    "entr": lambda x: -xlogx(x),
}


def _log_to_base(x: Any, base: int) -> Any:
    if isinstance(x, Fraction) and x > 0:
        guess = round(math.log(x.numerator, base) - math.log(x.denominator, base))
        if Fraction(base) ** guess == x:
            return Fraction(guess)
    return log(x) / log(base)


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "power": power,
    "float_power": power,
    "floor_divide": lambda x, y: entries.read(x // y),
    "hypot": lambda x, y: sqrt(x**2 + y**2),
    "logaddexp": lambda x, y: logsumexp([x, y]),
    "xlogy": _xlogy,
    "rel_entr": _relative_entropy,
    "kl_div": lambda x, y: _relative_entropy(x, y) - x + y,
}
_OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "remainder": operator.mod,
    "matmul": operator.matmul,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}

UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: _on_numbers(function) for name, function in (_UNARY | _BINARY).items()},
    **{name: _operator(operation) for name, operation in _OPERATORS.items()},
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "maximum": _on_entries(lambda x, y: FOLDS["max"]([x, y])),
    "minimum": _on_entries(lambda x, y: FOLDS["min"]([x, y])),
    "logical_and": _on_entries(lambda x, y: entries.both(truth(x), truth(y))),
    "logical_or": _on_entries(lambda x, y: entries.either(truth(x), truth(y))),
    "logical_xor": _on_entries(lambda x, y: truth(x) != truth(y)),
    "logical_not": _on_entries(lambda x: entries.negated(truth(x))),
    "bitwise_and": _bitwise("&", entries.both),
    "bitwise_or": _bitwise("|", entries.either),
    "bitwise_xor": _bitwise("^", operator.ne),
    "invert": _bitwise("~", entries.negated),
}
ELEMENTWISE: dict[str, Callable[..., Any]] = UFUNCS | {
    "where": _where,
    "round": _round,
    "clip": _clip,
    "isclose": _is_close,
    "allclose": _all_close,
    "isneginf": UFUNCS["isinf"],
}
