"""How the operators of exact numbers and balls behave while a claim runs."""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from exactattn._watch import watch

_Class = TypeVar("_Class", bound=type)
_ARITHMETIC = ("add", "sub", "mul", "truediv", "pow")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


def is_readable(value: Any) -> bool:
    """Whether the rule for floats applies. It is not for float32, where every number looks simple."""
    return isinstance(value, float) and math.isfinite(value)


def follows_claims(cls: _Class) -> _Class:
    """Inside a claim, the class's operators read floats, and hand out rationals of the claim's own type."""
    for name in (*_ARITHMETIC, *_COMPARISONS):
        setattr(cls, f"__{name}__", _following(getattr(cls, f"__{name}__"), getattr(operator, name), False))
    for name in _ARITHMETIC:
        setattr(cls, f"__r{name}__", _following(getattr(cls, f"__r{name}__"), getattr(operator, name), True))
    return cls


def _following(method: Callable[..., Any], operation: Callable[..., Any], reflected: bool) -> Any:
    def following(self: Any, other: Any) -> Any:
        current = watch.get()
        if current is None:
            return method(self, other)
        if is_readable(other):
            other = current.read(other)
            return operation(other, self) if reflected else operation(self, other)
        return current.own(method(self, other))

    return following
