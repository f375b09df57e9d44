"""How a check can fail, and the limits on its work."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

MAX_BYTES = 2**25  # of a file
MAX_FORMULA = 200_000  # characters
MAX_BITS = 2**18  # of a numerator or a denominator
MAX_STEPS = 20_000_000  # a step takes a few microseconds
MAX_MEMBERS = 10**7  # of the finite domains
TOO_MANY_MEMBERS = f"its domains have more members than the limit of {MAX_MEMBERS:,}"
STEPS_PER_MEMBER = 20_000  # in addition
MAX_DEPTH = 10_000  # of Python's calls
PRECISIONS = (256, 2048, 16384)  # bits, tried in turn

Number = int | Fraction


class Malformed(ValueError):
    """The file is not a certificate, or lies past a limit."""


class Invalid(Exception):
    """A fact is false, an expression is undefined, or a step of the proof is wrong."""


class Unsettled(Exception):
    """Something is shown neither true nor false. If an operation's condition, that is `needed`."""

    def __init__(self, message: str, needed: Any = None) -> None:
        super().__init__(message)
        self.needed = needed


class Work(threading.local):
    steps: float = math.inf
    steps_per_member = 0
    precision = PRECISIONS[0]


work = Work()


@contextmanager
def allowing(steps: float, per_member: int = 0) -> Iterator[None]:
    """Let the enclosed work take so many steps."""
    outer, precision, depth = work.steps, work.precision, sys.getrecursionlimit()
    work.steps = granted = min(steps, outer)
    work.steps_per_member = per_member
    sys.setrecursionlimit(max(depth, MAX_DEPTH))
    try:
        yield
    finally:
        work.steps = outer if outer == math.inf else outer - (granted - work.steps)
        work.precision, work.steps_per_member = precision, 0
        sys.setrecursionlimit(depth)


def spend(steps: int) -> None:
    work.steps -= steps
    if work.steps < 0:
        raise Malformed("checking it needs more steps than the limit allows")


def sized(number: Number, power: int = 1) -> Number:
    """`number`, once its `power` is known to be within the limits."""
    bits = (max(abs(number.numerator), number.denominator).bit_length() - 1) * abs(power)
    if bits > MAX_BITS:
        raise Malformed(f"a number needs more than the limit of {MAX_BITS:,} bits")
    spend(1 + (bits >> 10) ** 2)
    return number.numerator if number.denominator == 1 else number
