"""The context in which a claim runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactattn._watch import watch
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.floats import reading
from exactattn.expressions.nodes import PI
from exactattn.expressions.symbols import Symbol, lift
from exactattn.numbers import pi
from exactattn.numbers.claim_numbers import own


class RunningClaim:
    """Inside the block, floats that meet exact values are read, and rationals are the claim's own.

    If `traced`, a constant that would be a Ball is a Symbol. Floats among `members`, which are the claim's
    arguments, keep their binary values.

    >>> import exactattn as ea, math
    >>> with RunningClaim() as run:
    ...     ea.exp(0.1) == ea.exp("1/10"), ea.exp(1) > math.log(3)
    (True, True)
    >>> list(run.unread)
    [1.0986122886681098]
    """

    def __init__(self, *, traced: bool = False, members: Any = ()) -> None:
        self.traced, self._members = traced, members
        self.unread: dict[float, None] = {}  # the floats that had no reading, in the order met

    def __enter__(self) -> RunningClaim:
        self._outer = watch.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        watch.reset(self._outer)

    own = staticmethod(own)

    def read(self, value: float) -> Any:
        value = float(value)
        if value in self._binary:
            return own(Fraction(value))
        expression = reading(value)
        if expression.op == "number":
            return own(expression.value)
        if expression.op == "about":
            self.unread[value] = None
        return Symbol(expression) if self.traced else pi if expression is PI else evaluate(expression, {})

    def symbol(self, value: Any) -> Symbol:
        return Symbol(PI if value is pi else lift(value))

    @cached_property
    def _binary(self) -> set[float]:
        return set(_floats_in(self._members))


def _floats_in(value: Any) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, Mapping | list | tuple | set | frozenset | np.ndarray):
        members = value.values() if isinstance(value, Mapping) else getattr(value, "flat", value)
        for member in members:
            yield from _floats_in(member)
