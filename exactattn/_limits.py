"""Size limits, checked before work starts, because flint aborts the interpreter when memory runs out."""

import operator
import reprlib
from fractions import Fraction
from typing import Any

from exactattn._options import option
from exactattn.errors import InputError, LimitError

MAX_DIM = 4096
MAX_HEADS = 1024
MAX_PARAMETERS = 2**25
MAX_SYMBOLS = 2**16
MAX_LENGTH = 2**20
MAX_DIGITS = 100_000
MAX_DECIMAL_EXPONENT = 100_000
MAX_BITS = 2**24  # of a numerator or a denominator
MAX_TERMS = 2**20  # products formed in one multiplication of exponential sums
MAX_FILE_BYTES = 2**29


def describe(value: object) -> str:
    """A repr short enough for an error message, whatever the value."""
    try:
        return reprlib.repr(str(value)).strip("'") if isinstance(value, Fraction) else reprlib.repr(value)
    except ValueError:  # Python refuses to print integers of more than 4300 digits
        return f"a very long {type(value).__name__}"


def whole(value: Any, name: str, *, least: int = 0, most: int | None = None) -> int:
    """`value` as an int in [least, most], or an error that names the argument."""
    name = option(name) if "_" in name else name  # A plain word, such as heads, reads well as it is.
    if isinstance(value, bool) or not hasattr(type(value), "__index__"):
        raise InputError(f"{name} must be a whole number, not {describe(value)}")
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {describe(value)}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least}, not {describe(number)}")
    if most is not None and number > most:
        raise LimitError(f"{name} is {describe(number)}, past the limit of {most:,}")
    return number


def check_bits(bits: int, what: str) -> None:
    """Refuse an exact number that would need `bits` bits."""
    if bits > MAX_BITS:
        size = f"{bits:,}" if bits < 10**30 else "more than 10^30"
        raise LimitError(f"{what} needs {size} bits, past the size limit of {MAX_BITS:,} bits for a number")
