"""What holds while a claim runs. `expressions.running.RunningClaim` sets it up; elsewhere it is None."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol


class Watch(Protocol):
    traced: bool  # whether the claim runs on symbols, and not on plain numbers

    def read(self, value: float) -> Any:
        """The number that a finite binary64 float stands for."""

    def own(self, value: Any) -> Any:
        """An int or a Fraction as the claim's own type, on which nothing rounds. Others are unchanged."""

    def symbol(self, value: Any) -> Any:
        """A constant as a symbol."""


watch: ContextVar[Watch | None] = ContextVar("watch", default=None)

# Collects every error of the library's that is made, so that catching one does not hide it.
raised_errors: ContextVar[list[Any] | None] = ContextVar("raised_errors", default=None)


@contextmanager
def outside_claims() -> Iterator[None]:
    """For floats that the library computes or loads itself, which mean their binary values everywhere."""
    outer = watch.set(None)
    try:
        yield
    finally:
        watch.reset(outer)


def is_traced() -> bool:
    return (current := watch.get()) is not None and current.traced


def handed_out(value: Any) -> Any:
    """A number on its way to the user. Inside a claim, a rational gets the claim's own type."""
    return value if (current := watch.get()) is None else current.own(value)
