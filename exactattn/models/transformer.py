"""The one-layer Transformer: attention heads, a layer of ReLU units and a linear read-out."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from exactattn._limits import MAX_DIM, MAX_HEADS, MAX_PARAMETERS, describe, whole
from exactattn.arrays import Array, inner
from exactattn.arrays.bases import Base, read_base
from exactattn.arrays.display import MOST_ENTRIES_SHOWN, latex_matrix
from exactattn.arrays.functions import relu
from exactattn.errors import InputError
from exactattn.models import display
from exactattn.models.attention import Attention, check_size, read_tokens
from exactattn.models.floating import float_array
from exactattn.models.head import holds_rationals, literal
from exactattn.numbers import Ball, bits_for, enclose, scalar_rows, scalars, working_digits
from exactattn.numbers.reading import items
from exactattn.oracles import Oracle, Tokens
from exactattn.oracles.formats import FLOAT_TYPES, read_precision

MAX_UNITS = 2**14
_REGIONS_KEPT = 64


@dataclass(frozen=True, repr=False)
class TransformerHead:
    """W is d×d, and V is d×K with one column for each hidden unit. It unpacks as (W, V)."""

    W: Array
    V: Array

    def __iter__(self) -> Iterator[Array]:
        return iter((self.W, self.V))

    def __repr__(self) -> str:
        return f"({literal(self.W)}, {literal(self.V)})"


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Transformer:
    """T(X) = wᵀReLU(y), where y = Σ_h Σ_i softmax_i(x_iᵀW_h x_N) · V_hᵀx_i and x_N is the last token.

    Calling the model gives its exact output. `==` compares parameters, in any order of the heads;
    `equivalent` also allows for the symmetries of the hidden units.

    >>> model = Transformer([([[1]], [[1, -1]])], [3, 1], base=2)
    >>> model([[2], [1]]), model([[-2], [-1]])
    (Fraction(5, 1), Fraction(5, 3))
    >>> model.odd_part()([[2], [1]])
    Fraction(10, 3)
    """

    heads: tuple[TransformerHead, ...]
    w: Array
    base: Base

    def __init__(self, heads: Iterable[Any], w: Any, *, base: Any = "e") -> None:
        given, readout = items(heads, "heads", "(W, V) pairs"), scalars(w, "w")
        whole(len(given), "the number of heads", least=1, most=MAX_HEADS)
        units = whole(len(readout), "the number of entries in w", least=1, most=MAX_UNITS)
        read = tuple(_read_head(head, f"heads[{index}]", units) for index, head in enumerate(given))
        for index, head in enumerate(read):
            if len(head.W) != len(read[0].W):
                raise InputError(
                    f"heads[{index}] has dimension {len(head.W)}, but heads[0] has {len(read[0].W)}"
                )
        object.__setattr__(self, "heads", read)
        object.__setattr__(self, "w", Array.of((units,), readout))
        object.__setattr__(self, "base", read_base(base))

    @classmethod
    def random(cls, dim: int, heads: int, units: int, seed: int = 0, *, base: Any = "e") -> Transformer:
        """Independent small rationals, except that the W are distinct and no entry of w is zero.

        In a rational base, W has integer entries.
        """
        dim, heads = check_size(dim, whole(heads, "heads", least=1))
        units = whole(units, "units", least=1, most=MAX_UNITS)
        whole(heads * dim * (dim + units), "the number of parameters", most=MAX_PARAMETERS)
        attention = Attention.random(dim, heads, seed, base=base)
        draws = random.Random(f"transformer {seed}")

        def row(numerators: Sequence[int]) -> list[Fraction]:
            return [Fraction(draws.choice(numerators), draws.randint(1, 4)) for _ in range(units)]

        pairs = [(head.W, [row(range(-3, 4)) for _ in range(dim)]) for head in attention.heads]
        return cls(pairs, row((-3, -2, -1, 1, 2, 3)), base=base)

    @property
    def dim(self) -> int:
        """The number of entries in a token."""
        return len(self.heads[0].W)

    @property
    def units(self) -> int:
        """The number of hidden units."""
        return len(self.w)

    def __call__(self, tokens: Any) -> Any:
        rows = read_tokens(tokens)
        if isinstance(rows, Tokens) and self._is_rational:
            return self._region(tuple(unit(rows) > 0 for unit in self._units))(rows)
        return self.w @ relu(self.hidden(rows))

    def hidden(self, tokens: Any) -> Array:
        """y(X): what each hidden unit receives, before the ReLU."""
        rows = read_tokens(tokens)
        return Array.of((self.units,), [unit(rows) for unit in self._units])

    def evaluate(self, tokens: Any, digits: int = 50) -> Ball:
        """An enclosure of the output with `digits` correct significant digits, for exact input."""
        bits_for(digits)
        with working_digits(digits):
            return enclose(self(tokens), digits)

    def oracle(self, precision: str | int = "exact", *, record: bool = False) -> Oracle:
        """This model as a black box; `precision` means what it does in `Attention.oracle`."""
        self._require_rational("an oracle")
        kind = read_precision(precision)
        if kind == "exact":
            return Oracle(self, base=self.base, record=record)
        units = [unit.oracle(kind) for unit in self._units]
        region = lru_cache(_REGIONS_KEPT)(lambda active: self._region(active).oracle(kind))

        def in_digits(tokens: Tokens) -> Any:  # A relative error never changes a sign.
            return region(tuple(unit(tokens) > 0 for unit in units))(tokens)

        if isinstance(kind, int):
            return Oracle(in_digits, precision=kind, base=self.base, record=record)
        w = float_array(self.w, FLOAT_TYPES[kind])

        def in_floats(tokens: Tokens) -> Any:
            with np.errstate(all="ignore"):
                return w @ np.maximum(np.array([unit(tokens) for unit in units]), 0)

        return Oracle(in_floats, precision=kind, base=self.base, record=record)

    def odd_part(self) -> Attention:
        """T(X) − T(−X), which is the attention model with heads (W_h, V_h w)."""
        return self._attention(self.w)

    def equivalent(self, other: Transformer) -> bool:
        """Whether the parameters agree up to symmetry, which proves that the outputs always agree.

        Since 2·ReLU(y) = y + |y|, a model is its odd part and a sum of terms w_k·|y_k|. Heads and units
        may be reordered, merged or dropped when idle, a unit may be scaled against its w_k, and units may
        change sign if that keeps the odd part.

        >>> a = Transformer([([[1]], [[1, -1]])], [3, 1])
        >>> a.equivalent(Transformer([([[1]], [[-2, 3]])], ["1/2", 1]))
        True
        >>> a.equivalent(Transformer([([[1]], [[-1, 1]])], [3, 1]))
        False
        """
        if not isinstance(other, Transformer):
            raise InputError(f"a Transformer is compared with another, not with {describe(other)}")
        for model in (self, other):
            model._require_rational("a comparison")
        if self.base != other.base:
            raise InputError(f"the models have different bases, {self.base} and {other.base}")
        same_odd_part = self.odd_part().canonical() == other.odd_part().canonical()
        return same_odd_part and self._even_part() == other._even_part()

    def _even_part(self) -> dict[Any, Fraction]:
        """The weight of each |y|, with y in canonical form and scaled so that its first value is 1."""
        weights: dict[Any, Fraction] = {}
        for unit, weight in zip(self._units, self.w):
            if heads := unit.canonical().heads:
                leading = next(entry for entry in heads[0].v if entry)
                key = tuple((head.W, tuple(entry / leading for entry in head.v)) for head in heads)
                weights[key] = weights.get(key, 0) + weight * abs(leading)
        return {key: weight for key, weight in weights.items() if weight}

    def _attention(self, readout: Sequence[Any]) -> Attention:
        return Attention([(h.W, [inner(row, readout) for row in h.V]) for h in self.heads], self.base)

    @cached_property
    def _units(self) -> tuple[Attention, ...]:
        return tuple(
            Attention([(h.W, [row[k] for row in h.V]) for h in self.heads], self.base)
            for k in range(self.units)
        )

    @cached_property
    def _region(self) -> Callable[[tuple[bool, ...]], Attention]:
        """The attention model that this one equals wherever the given units are active."""
        return lru_cache(_REGIONS_KEPT)(
            lambda active: self._attention([weight * on for weight, on in zip(self.w, active)])
        )

    @cached_property
    def _is_rational(self) -> bool:
        return holds_rationals(self.w, *(part for head in self.heads for part in head))

    def _require_rational(self, purpose: str) -> None:
        if not self._is_rational:
            raise InputError(f"{purpose} needs a model whose entries are all rational")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Transformer):
            return NotImplemented
        if (self.base, len(self.heads), self.w) != (other.base, len(other.heads), other.w):
            return False
        return all(self.heads.count(head) == other.heads.count(head) for head in self.heads)

    def __hash__(self) -> int:
        return hash((self.base, self.w, frozenset(self.heads)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (tuple(map(tuple, self.heads)), self.w, self.base)

    @property
    def _title(self) -> str:
        heads, units = len(self.heads), self.units
        return (
            f"Transformer with {heads} head{'s' * (heads != 1)} of dimension {self.dim} "
            f"and {units} hidden unit{'s' * (units != 1)} in base {display._entry(self.base)}"
        )

    @property
    def _is_large(self) -> bool:
        return len(self.heads) * self.dim * (self.dim + self.units) > MOST_ENTRIES_SHOWN

    def __repr__(self) -> str:
        if self._is_large:
            return f"<{self._title}>"
        pairs = ", ".join(map(repr, self.heads))
        base = "" if self.base == "e" else f", base={literal(self.base)}"
        return f"Transformer([{pairs}], {literal(self.w)}{base})"

    def __str__(self) -> str:
        if self._is_large:
            return self._title
        lines = [self._title]
        for number, head in enumerate(self.heads, 1):
            lines += map(str.__add__, _block(f"W{number}", head.W), _block(f"V{number}", head.V))
        return "\n".join(lines + _block("w", [self.w]))

    def _repr_latex_(self) -> str:
        lines = [rf"&\text{{{self._title}}}"]
        if not self._is_large:
            for number, head in enumerate(self.heads, 1):
                W, V = map(latex_matrix, head)
                lines.append(rf"&W_{{{number}}} = {W}, \quad V_{{{number}}} = {V}")
            lines.append(rf"&w^\top = {latex_matrix([self.w])}")
        return r"$\displaystyle \begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}$"


def _read_head(head: Any, name: str, units: int) -> TransformerHead:
    pair = tuple(head) if isinstance(head, TransformerHead) else head
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(f"{name} must be (W, V), not {describe(head)}")
    W, V = scalar_rows(pair[0], f"{name}.W"), scalar_rows(pair[1], f"{name}.V")
    dim = whole(len(W), "the dimension", most=MAX_DIM)
    if len(W[0]) != dim:
        raise InputError(f"{name}.W must be square, not {dim}×{len(W[0])}")
    if (len(V), len(V[0])) != (dim, units):
        raise InputError(
            f"{name}.V must be {dim}×{units}, with a row for each entry of a token and a column for each "
            f"entry of w, not {len(V)}×{len(V[0])}"
        )
    return TransformerHead(Array.of_rows(W), Array.of_rows(V))


def _block(name: str, rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [list(map(display._entry, row)) for row in rows]
    widths, label = [max(map(len, column)) for column in zip(*cells)], f"  {name} = "
    return [
        f"{' ' * len(label) if i else label}[{'  '.join(map(str.rjust, row, widths))}]"
        for i, row in enumerate(cells)
    ]


def _rebuild(heads: Any, w: Any, base: Base) -> Transformer:
    return Transformer(heads, w, base=base)
