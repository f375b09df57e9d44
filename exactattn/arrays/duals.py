"""Taking dual numbers apart, so that a sum or a softmax can treat values and slopes as arrays."""

import itertools
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from exactattn.expressions.dual import Dual as Dual

new_level = itertools.count().__next__


def top_level(values: Iterable[Any]) -> int | None:
    """The latest level among the values, or None if none is a dual number."""
    return max((value.level for value in values if type(value) is Dual), default=None)


def parts(number: Any, level: int) -> tuple[Any, Any]:
    """The value and the slope at this level, which must be the number's latest or a later one."""
    return (
        (number.value, number.slope)
        if type(number) is Dual and number.level == level
        else (number, Fraction(0))
    )
