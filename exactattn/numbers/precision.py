"""Scoped precision: flint's for our own arithmetic, and the default for new enclosures."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from flint import ctx

from exactattn._limits import MAX_DIGITS, whole
from exactattn.errors import LimitError

_GUARD_BITS = 16
MAX_WORKING_BITS = 16 * MAX_DIGITS  # leaves room for heavy cancellation above the digit limit

_digits: ContextVar[int] = ContextVar("digits", default=30)
_flint_lock = threading.RLock()


class workprec:
    """Run a block with flint at `bits` of precision, then restore the caller's setting.

    flint has one precision for all threads, so the block holds a lock: never call an oracle inside it.
    """

    __slots__ = ("_bits", "_outer")

    def __init__(self, bits: int) -> None:
        if bits > MAX_WORKING_BITS:
            raise LimitError(f"this needs {bits:,} bits of precision, past the limit of {MAX_WORKING_BITS:,}")
        self._bits = max(bits, 2)

    def __enter__(self) -> None:
        _flint_lock.acquire()
        self._outer = ctx.prec
        ctx.prec = self._bits

    def __exit__(self, *_: object) -> None:
        ctx.prec = self._outer
        _flint_lock.release()


def precisions(bits: int, most: int = MAX_WORKING_BITS) -> Iterator[int]:
    """The precisions to try in turn: `bits`, then twice as many each time, and last of all `most`.

    Leave the loop once a result is good enough. What follows the loop says what could not be resolved.

    >>> list(precisions(100, most=500))
    [100, 200, 400, 500]
    """
    yield bits
    while bits < most:
        bits = min(2 * max(bits, 1), most)
        yield bits


def bits_for(digits: int | None) -> int:
    """Bits that hold `digits` decimal digits with a small margin; None means the working digits."""
    count = current_digits() if digits is None else whole(digits, "digits", least=1, most=MAX_DIGITS)
    return math.ceil(count * math.log2(10)) + _GUARD_BITS


def digits_in(bits: int) -> int:
    """The inverse of `bits_for`."""
    return max(1, int((bits - _GUARD_BITS) / math.log2(10)))


def current_digits() -> int:
    """The precision of enclosures for which no `digits` is given."""
    return _digits.get()


@contextmanager
def working_digits(digits: int) -> Iterator[None]:
    """Inside the block, enclosures made without a `digits` argument have this many digits (default 30).

    >>> import exactattn as ea
    >>> with ea.working_digits(100):
    ...     ea.log(2).radius < 10**-100
    True
    """
    outer = _digits.set(whole(digits, "digits", least=1, most=MAX_DIGITS))
    try:
        yield
    finally:
        _digits.reset(outer)
