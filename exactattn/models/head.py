"""The parameters of one attention head."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

from flint import fmpq_mat

from exactattn._limits import MAX_DIM, whole
from exactattn.arrays import Array
from exactattn.errors import InputError
from exactattn.numbers import from_fmpq_mat, matrix, scalar_rows, scalars, to_text
from exactattn.numbers.integer_form import IntegerForm


@dataclass(frozen=True, init=False)
class LowRank:
    """W = left · right, of shapes d×r and r×d. A head given this for its W keeps the factors apart.

    >>> import exactattn as ea
    >>> ea.Attention([(LowRank([[1], [2]], [[3, 4]]), [1, 0])]) == ea.Attention([([[3, 4], [6, 8]], [1, 0])])
    True
    """

    left: Array
    right: Array

    def __init__(self, left: Any, right: Any) -> None:
        left, right = matrix(left, "left"), matrix(right, "right")
        if (len(left), len(left[0])) != (len(right[0]), len(right)):
            raise InputError(
                f"the factors of W must be d×r and r×d, not {len(left)}×{len(left[0])} "
                f"and {len(right)}×{len(right[0])}"
            )
        object.__setattr__(self, "left", Array.of_rows(left))
        object.__setattr__(self, "right", Array.of_rows(right))


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Head:
    """Token x gets the logit xᵀ(W q + b) against the query q, and the value xᵀv.

    It unpacks as (W, v), or as (W, v, b) when it has a bias.
    """

    _weights: Array | LowRank
    v: Array
    b: Array

    def __init__(self, W: Any, v: Any, b: Any = None, *, name: str = "the head") -> None:
        weights = W if isinstance(W, LowRank) else Array.of_rows(scalar_rows(W, f"{name}.W"))
        dim = whole(len(W.left if isinstance(W, LowRank) else weights), "the dimension", most=MAX_DIM)  # type: ignore[arg-type]
        if not isinstance(weights, LowRank) and weights.shape[1] != dim:
            raise InputError(f"{name}.W must be square, not {dim}×{weights.shape[1]}")
        object.__setattr__(self, "_weights", weights)
        for field, given in (("v", v), ("b", (Fraction(0),) * dim if b is None else b)):
            entries = scalars(given, f"{name}.{field}")
            if len(entries) != dim:
                raise InputError(f"{name}.{field} has {len(entries)} entries, but {name}.W is {dim}×{dim}")
            object.__setattr__(self, field, Array.of((dim,), entries))

    @cached_property
    def W(self) -> Array:
        return (
            Array.of_rows(from_fmpq_mat(self._flint_W))
            if isinstance(self._weights, LowRank)
            else self._weights
        )

    @property
    def factors(self) -> tuple[Array, Array] | None:
        """(left, right) if W was given as a `LowRank`."""
        return (self._weights.left, self._weights.right) if isinstance(self._weights, LowRank) else None

    @cached_property
    def _is_rational(self) -> bool:
        return holds_rationals(self.v, self.b, *([] if self.factors else [self.W]))

    @cached_property
    def _has_bias(self) -> bool:
        return not all(map(is_plain_zero, self.b))

    @cached_property
    def _integer_factors(self) -> tuple[IntegerForm, ...]:
        return tuple(map(IntegerForm.of, self.factors or (self.W,)))

    @property
    def _flint_W(self) -> fmpq_mat:
        return reduce(IntegerForm.times, self._integer_factors).rational()

    def _with_values(self, v: Any) -> Head:
        return Head(self._weights, v, self.b)

    def _same_logits(self, other: Head) -> bool:
        if self.b != other.b:
            return False
        if self.factors and self.factors == other.factors:
            return True
        if self._is_rational and other._is_rational and (self.factors or other.factors):
            return self._first_row == other._first_row and self._flint_W == other._flint_W
        return bool(self.W == other.W)

    @cached_property
    def _first_row(self) -> tuple[Any, ...]:
        """Nearly always enough to tell heads apart, and cheap when W is factored."""
        if not self.factors:
            return tuple(self.W[0])
        return from_fmpq_mat(IntegerForm.of([self.factors[0][0]]).times(self._integer_factors[1]).rational())[
            0
        ]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.W, self.v, self.b) if self._has_bias else (self.W, self.v))

    def __eq__(self, other: object) -> bool:
        return (
            bool(self.v == other.v) and self._same_logits(other)
            if isinstance(other, Head)
            else NotImplemented
        )

    def __hash__(self) -> int:
        return hash((self._first_row, self.v, self.b))

    def __reduce__(self) -> tuple[Any, ...]:
        return Head, (self._weights, self.v, self.b)

    def __repr__(self) -> str:
        weights = f"LowRank{literal(self.factors, '()')}" if self.factors else literal(self.W)
        return f"({weights}, {literal(self.v)}{f', {literal(self.b)}' if self._has_bias else ''})"


def holds_rationals(*arrays: Array) -> bool:
    return all(type(entry) is Fraction for array in arrays for entry in array._grid.entries)


def is_plain_zero(entry: Any) -> bool:
    """True for the rational 0, without asking a symbol a question that it cannot answer."""
    return isinstance(entry, Fraction) and not entry


def literal(value: Any, brackets: str = "[]") -> str:
    """Arrays, or tuples of them, as Python text that reads back to the same values."""
    if isinstance(value, tuple | Array):
        return brackets[0] + ", ".join(map(literal, value)) + brackets[1]
    if not isinstance(value, Fraction):
        return repr(value)
    text = to_text(value)
    return text if value.denominator == 1 and len(text) < 100 else f'"{text}"'
