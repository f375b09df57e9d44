"""Python's own functions as a claim sees them. They keep numbers exact, and on symbols they do not branch."""

import builtins
import operator
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

from exactattn.arrays.array import Comparison
from exactattn.arrays.folds import fold
from exactattn.expressions.nodes import junction
from exactattn.expressions.symbols import Condition, is_symbolic
from exactattn.numbers import Ball, Scalar
from exactattn.numbers.claim_numbers import own

# Whether `all` and `any` may read on past an open condition, and whether one of them is doing so now.
may_read_ahead: ContextVar[bool] = ContextVar("may_read_ahead", default=True)
is_reading_ahead: ContextVar[bool] = ContextVar("is_reading_ahead", default=False)


def _are_numbers(values: list[Any]) -> bool:
    return builtins.all(isinstance(value, int | float | Fraction | Scalar) for value in values)


def _extreme(name: str) -> Callable[..., Any]:
    def extreme(*given: Any, **options: Any) -> Any:
        values = list(given[0] if builtins.len(given) == 1 else given)
        needs_no_order = builtins.any(is_symbolic(value) or type(value) is Ball for value in values)
        if given and needs_no_order and "key" not in options and _are_numbers(values):
            return fold(name, values)
        return own(getattr(builtins, name)(values, **options))

    return extreme


def _sum(values: Iterable[Any], /, start: Any = 0) -> Any:
    terms = [start, *values]
    if builtins.any(map(is_symbolic, terms)) and _are_numbers(terms):
        return fold("sum", terms)
    return own(builtins.sum(terms[1:], start))


def _quantifier(op: str) -> Callable[[Iterable[Any]], Any]:
    def quantify(values: Iterable[Any], /) -> Any:
        members: Iterator[Any] = iter(values)
        conditions, token = [], is_reading_ahead.set(is_reading_ahead.get())
        try:
            for value in members:
                if type(value) is Comparison and value._holds not in (operator.lt, operator.gt):
                    value = value._asserted()  # which is what `bool` asks
                if type(value) is Condition and may_read_ahead.get():
                    conditions.append(value.node)
                    is_reading_ahead.set(True)
                elif bool(value) is (op == "or"):
                    return op == "or"
        finally:
            is_reading_ahead.reset(token)
        return Condition(junction(op, conditions)) if conditions else op == "and"

    return quantify


EXACT_BUILTINS: dict[str, Callable[..., Any]] = {
    "max": _extreme("max"),
    "min": _extreme("min"),
    "sum": _sum,
    "all": _quantifier("and"),
    "any": _quantifier("or"),
    "len": lambda sized, /: own(builtins.len(sized)),
}
