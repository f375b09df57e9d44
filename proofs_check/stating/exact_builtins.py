"""Python's own functions as a claim sees them. They keep numbers exact, and on symbols they do not branch."""

import builtins
import operator
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from exactattn.arrays.array import Array, Comparison
from exactattn.arrays.folds import ascending, fold
from exactattn.expressions.nodes import junction
from exactattn.expressions.symbols import Condition, Symbol, is_symbolic
from exactattn.numbers import Ball, Scalar
from exactattn.numbers.claim_numbers import own


@dataclass
class ReadingAhead:
    """On numbers `all` and `any` stop once they know the answer. On symbols they read on, and do not branch.

    That is right only if reading has no other effect. To find out, a second run is given the `answers` of
    the first as `told`, and stops reading at the first open condition.
    """

    told: Iterator[Any] | None = None
    answers: list[Any] = field(default_factory=list)
    is_on: bool = False  # whether a member is being read that numbers might not reach


reading_ahead: ContextVar[ReadingAhead | None] = ContextVar("reading_ahead", default=None)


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


def _sorted(values: Iterable[Any], /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    """Any member but a symbol keeps its identity, and its place among equal ones."""
    members = list(values)
    if key is None and type(reverse) is bool and set(map(type, members)) == {Symbol}:
        return ascending(members)[:: -1 if reverse else 1]
    return builtins.sorted(members, key=key, reverse=reverse)


def _quantifier(op: str) -> Callable[[Iterable[Any]], Any]:
    def quantify(values: Iterable[Any], /) -> Any:
        members, reading = iter(values), reading_ahead.get()
        state = reading or ReadingAhead()
        was_on, conditions = state.is_on, []
        answer: Any = None
        is_compared = not was_on and not isinstance(values, list | tuple | Array)
        try:
            for value in members:
                if type(value) is Comparison and value._holds not in (operator.lt, operator.gt):
                    value = value._asserted()  # which is what `bool` asks
                if type(value) is Condition and reading:
                    if is_compared and state.told:
                        return next(state.told, value)
                    conditions.append(value.node)
                    state.is_on = True
                elif bool(value) is (op == "or"):
                    answer = op == "or"
                    break
        finally:
            state.is_on = was_on
        if answer is None:
            answer = Condition(junction(op, conditions)) if conditions else op == "and"
        if is_compared and conditions:
            state.answers.append(answer)
        return answer

    return quantify


EXACT_BUILTINS: dict[str, Callable[..., Any]] = {
    "max": _extreme("max"),
    "min": _extreme("min"),
    "sum": _sum,
    "sorted": _sorted,
    "all": _quantifier("and"),
    "any": _quantifier("or"),
    "len": lambda sized, /: own(builtins.len(sized)),
}
