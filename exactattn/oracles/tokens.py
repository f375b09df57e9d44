"""Inputs to a model, held so that neither repeats nor Fractions are built before someone asks for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, groupby, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import MAX_DIM, MAX_LENGTH, whole
from exactattn.arrays import Array
from exactattn.arrays.grid import Grid
from exactattn.numbers import matrix, to_text
from exactattn.numbers.integer_form import IntegerForm


class Token(Array):
    """One token: an Array of Fractions."""

    __slots__ = ("_column", "_entries", "_size")

    def __init__(self, source: tuple[Fraction, ...] | IntegerForm) -> None:
        self._column: IntegerForm | None = None
        self._entries: tuple[Fraction, ...] | None = None
        if isinstance(source, IntegerForm):
            self._column, self._size = source, source.numerators.nrows()
        else:
            self._entries, self._size = source, len(source)

    @property
    def entries(self) -> tuple[Fraction, ...]:
        if self._entries is None:
            numerators, denominator = self.column
            self._entries = tuple(Fraction(int(entry), denominator) for entry in numerators.entries())
        return self._entries

    @property
    def column(self) -> IntegerForm:
        if self._column is None:
            self._column = IntegerForm.column(self.entries)
        return self._column

    @property
    def _grid(self) -> Grid:  # type: ignore[override]
        return Grid((self._size,), self.entries)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, key: Any) -> Any:
        return self.entries[key] if type(key) is int else super().__getitem__(key)

    def __iter__(self) -> Iterator[Fraction]:
        return iter(self.entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return Token, (self.entries,)


Run = tuple[Token, int]


class Tokens(Array):
    """An Array with one token in each row; the last is the query.

    `numpy.asarray(tokens, dtype=float)` converts it to floats.
    """

    __slots__ = ("_array", "_expanded", "_length", "_runs", "dim")

    def __init__(self, runs: Iterable[Run]) -> None:
        """From (token, number of repeats) pairs."""
        self._runs: tuple[Run, ...] | None = tuple(runs)
        self._array: NDArray[np.floating] | None = None
        self._expanded: Grid | None = None
        length = 0
        for token, count in self._runs:
            length += count
            self.dim = token._size
        self._length = length

    @classmethod
    def of(cls, rows: Any) -> Tokens:  # type: ignore[override]
        """From a matrix with one token in each row."""
        if isinstance(rows, Tokens):
            return rows
        if _is_float_matrix(rows):
            tokens = cls(())
            tokens._runs, tokens._array = None, rows.copy()
            tokens._length, tokens.dim = rows.shape
        else:
            tokens = cls.from_fractions(matrix(rows, "tokens"))
        whole(len(tokens), "the number of tokens", most=MAX_LENGTH)
        whole(tokens.dim, "the dimension", most=MAX_DIM)
        return tokens

    @classmethod
    def from_fractions(cls, rows: Sequence[tuple[Fraction, ...]]) -> Tokens:
        return cls((Token(row), len(list(repeats))) for row, repeats in groupby(rows))

    @property
    def runs(self) -> tuple[Run, ...]:
        if self._runs is None:
            self._runs = Tokens.from_fractions(matrix(self._array, "tokens")).runs
        return self._runs

    @property
    def _grid(self) -> Grid:  # type: ignore[override]
        if self._expanded is None:
            self._expanded = Grid(self.shape, tuple(chain.from_iterable(self)))
        return self._expanded

    @property
    def shape(self) -> tuple[int, int]:
        return self._length, self.dim

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Token]:
        return chain.from_iterable(repeat(token, count) for token, count in self.runs)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not int:
            return super().__getitem__(key)
        position = range(self._length)[key]
        for token, count in self.runs:
            if position < count:
                return token
            position -= count

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self._array is not None and (dtype is None or np.dtype(dtype).kind == "f"):
            return self._array.astype(np.float64 if dtype is None else dtype)
        distinct = np.array([token.entries for token, _ in self.runs], dtype=dtype)
        return np.repeat(distinct, [count for _, count in self.runs], axis=0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokens, (self.runs,)

    def __repr__(self) -> str:
        runs = (
            f"[{', '.join(map(to_text, token))}]" + (f" × {n}" if n > 1 else "") for token, n in self.runs
        )
        return f"Tokens({', '.join(runs)})"

    __str__ = __repr__


def _is_float_matrix(rows: Any) -> bool:
    return (
        type(rows) is np.ndarray
        and rows.dtype in (np.float64, np.float32)
        and rows.ndim == 2
        and rows.size > 0
        and bool(np.isfinite(rows).all())
    )
