"""Exact numbers as binary64, for the searches that work in floats."""

import math
from fractions import Fraction


def to_float(value: Fraction | int) -> float:
    """The nearest float, which is infinite past the largest."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
