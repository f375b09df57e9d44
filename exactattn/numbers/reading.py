"""The one place where numbers, vectors and matrices of any type come in."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from flint import arb, fmpq, fmpz

from exactattn._limits import MAX_BITS, MAX_LENGTH, MAX_PARAMETERS, check_bits, describe, whole
from exactattn._watch import watch
from exactattn.errors import InputError, LimitError
from exactattn.numbers.convert import dyadic, height_bits, midpoint, to_fraction
from exactattn.numbers.in_claims import is_readable
from exactattn.numbers.parsing import parse
from exactattn.numbers.scalar_base import Scalar, SpeaksNumpy, is_formula

T = TypeVar("T")


class NotRational(InputError):
    """The value's type is none of those that hold a rational."""


def rational(value: Any, name: str = "number") -> Fraction:
    """The exact value of a number or of text. Floats count at their binary value.

    >>> rational("0.1"), rational(0.1)
    (Fraction(1, 10), Fraction(3602879701896397, 36028797018963968))
    """
    # A Fraction built from NumPy integers keeps them, and overflows later.
    if type(value) is Fraction and type(value.numerator) is int and type(value.denominator) is int:
        exact = value
    else:
        exact = _convert(value, name)
    if exact.numerator.bit_length() > MAX_BITS or exact.denominator.bit_length() > MAX_BITS:
        check_bits(height_bits(exact), name)
    return exact


def _convert(value: Any, name: str) -> Fraction:
    if isinstance(value, int) and not isinstance(value, bool):
        return Fraction(int(value))
    if isinstance(value, float | np.floating):
        if not (math.isfinite(value) or np.isfinite(value)):
            raise InputError(f"{name} is {value}, not a finite number")
        return Fraction(*value.as_integer_ratio())
    if isinstance(value, str | Decimal):
        return parse(str(value), name)
    if isinstance(value, bool | np.bool_):
        raise NotRational(f"{name} is {value}, a truth value and not a number")
    if isinstance(value, numbers.Rational | fmpq | fmpz) and not isinstance(value, np.timedelta64):
        return to_fraction(value)
    if isinstance(value, arb):
        if not (value.is_finite() and value.is_exact()):
            raise InputError(f"{name} is the ball {value}, not one exact number")
        return midpoint(value, name)
    if isinstance(value, Scalar):
        raise NotRational(f"{name} is {describe(value)}, where a rational number is needed")
    if isinstance(value, SpeaksNumpy):  # Every number * Array comes by here, so the Array is not printed.
        raise NotRational(f"{name} is an Array, not one number")
    # Constants such as mpmath.pi also have _mpf_, but round themselves to the global precision.
    if hasattr(type(value), "_mpf_") and (value.is_Float if is_formula(value) else not callable(value)):
        return _from_mpf(value, name)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):  # 0-d arrays and tensors, bfloat16
        item = value[()] if isinstance(value, np.ndarray) and value.dtype.kind == "f" else value.item()
        if not isinstance(value, np.timedelta64 | np.datetime64) and type(item) is not type(value):
            return _convert(item, name)
    raise NotRational(f"{name} is {describe(value)}, not a rational number")


def _from_mpf(value: Any, name: str) -> Fraction:
    """mpmath's mpf, gmpy2's mpfr or sympy's Float."""
    sign, mantissa, exponent, _ = value._mpf_
    if not mantissa and value:  # how NaN and the infinities are stored
        raise InputError(f"{name} is {value}, not a finite number")
    return dyadic(-int(mantissa) if sign else int(mantissa), int(exponent), name)


def operand(value: Any) -> Any:
    """In arithmetic a truth value counts as 0 or 1, as it does with Fraction: `(i == j) - p[j]`."""
    return int(value) if isinstance(value, bool | np.bool_) else value


def scalar(value: Any, name: str = "number") -> Any:
    """A Fraction where the value is rational; other kinds of number and sympy formulas pass through.

    Inside a claim, a float is read as the number that it stands for.
    """
    if type(value) is not Fraction and (current := watch.get()) is not None and is_readable(value):
        value = current.read(value)
    if isinstance(value, Scalar):
        return value
    if type(value) is not Fraction and is_formula(value) and not (value.is_Rational or value.is_Float):
        if value.is_number and not value.is_real:
            raise InputError(f"{name} is {value}, not a finite real number")
        return value
    return rational(value, name)


def items(values: Any, name: str, holding: str) -> list[Any]:
    """The members of any ordered collection, refusing text, mappings, sets and endless iterators."""
    if type(values) not in (list, tuple):
        if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            raise InputError(f"{name} has masked entries")
        if hasattr(values, "tolist") and getattr(values, "dtype", None) is not np.dtype(np.longdouble):
            whole(math.prod(getattr(values, "shape", ())), f"the size of {name}", most=MAX_PARAMETERS)
            values = values.tolist()
        elif hasattr(values, "columns") and hasattr(values, "to_numpy"):  # iterating a table gives its labels
            values = values.to_numpy().tolist()
        if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
            raise InputError(f"{name} must be a sequence of {holding}, not {describe(values)}")
    members = list(islice(values, MAX_LENGTH + 1))
    if len(members) > MAX_LENGTH:
        raise LimitError(f"{name} has more entries than the length limit of {MAX_LENGTH:,}")
    return members


def _entries(members: list[Any], name: str, read: Callable[[Any, str], T]) -> tuple[T, ...]:
    try:
        return tuple([read(member, name) for member in members])
    except InputError:  # Only now is it worth building each entry's name.
        return tuple([read(member, f"{name}[{index}]") for index, member in enumerate(members)])


def _vector(values: Any, name: str, read: Callable[[Any, str], T]) -> tuple[T, ...]:
    members = items(values, name, "numbers")
    if (
        hasattr(values, "tolist") and members and isinstance(members[0], list)
    ):  # a one-row or one-column matrix
        if len(members) == 1:
            members = members[0]
        elif len(members[0]) == 1:
            members = [row[0] for row in members]
    return _entries(members, name, read)


def _rows(rows: Any, name: str, read: Callable[[Any, str], T]) -> tuple[tuple[T, ...], ...]:
    table: list[tuple[T, ...]] = []
    members = items(rows, name, "rows")
    for index, row in enumerate(members):
        label = f"{name}[{index}]"
        table.append(_entries(items(row, label, "numbers"), label, read))
        if not index:
            whole(len(members) * len(table[0]), f"the size of {name}", most=MAX_PARAMETERS)
        if len(table[-1]) != len(table[0]):
            raise InputError(
                f"{name} is ragged: {name}[0] has {len(table[0])} entries and {label} has {len(table[-1])}"
            )
    if not table or not table[0]:
        raise InputError(f"{name} is empty")
    return tuple(table)


def vector(values: Any, name: str = "vector") -> tuple[Fraction, ...]:
    return _vector(values, name, rational)


def matrix(rows: Any, name: str = "matrix") -> tuple[tuple[Fraction, ...], ...]:
    """A non-empty rectangular matrix of Fractions."""
    return _rows(rows, name, rational)


def scalars(values: Any, name: str = "vector") -> tuple[Any, ...]:
    return _vector(values, name, scalar)


def scalar_rows(rows: Any, name: str = "matrix") -> tuple[tuple[Any, ...], ...]:
    """A non-empty rectangular matrix of numbers of any kind."""
    return _rows(rows, name, scalar)
