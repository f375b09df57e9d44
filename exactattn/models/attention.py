"""The scalar multi-head attention model."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, cmp_to_key
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import MAX_DIGITS, MAX_DIM, MAX_HEADS, MAX_PARAMETERS, MAX_SYMBOLS, describe, whole
from exactattn._watch import handed_out, outside_claims
from exactattn.arrays import Array, array, attend
from exactattn.arrays.bases import Base, read_base
from exactattn.arrays.duals import Dual
from exactattn.arrays.grid import Grid, lines
from exactattn.arrays.lengths import Length, is_fixed, length_text, mismatch
from exactattn.errors import InputError
from exactattn.expressions.nodes import Node, node
from exactattn.expressions.symbols import Symbol, call, lift
from exactattn.models import display
from exactattn.models.digits import DigitsEvaluator
from exactattn.models.exact import exact_output
from exactattn.models.floating import FloatEvaluator, float_array, float_weights
from exactattn.models.head import Head, is_plain_zero
from exactattn.models.scoring import Scorer
from exactattn.models.small_exact import SmallEvaluator
from exactattn.numbers import Ball, bits_for, enclose, scalar, scalar_rows, working_digits
from exactattn.numbers.reading import items
from exactattn.numbers.scalar_base import is_formula
from exactattn.oracles import Oracle, Tokens
from exactattn.oracles.formats import read_precision

_SPARE_BITS = 12  # of the margin that bits_for adds
_EXTRA_DIGITS = (0, 50, 500, 5000)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Attention:
    """F(X) = constant + Σ_h Σ_i softmax_i(x_iᵀ(W_h x_N + b_h)) · x_iᵀv_h, where x_N is the last token.

    `heads` holds (W, v) or (W, v, b) for each head; a model without heads needs `dim`. Calling the model
    gives its exact output: a Fraction if that is rational, else an ExpNumber. `==` compares parameters,
    in any order of the heads; to compare functions, compare `canonical()` forms.

    >>> heads = [([[1, 0], [2, -1]], [1, 2]), ([[0, 1], [-1, 1]], [3, -1])]
    >>> X = [[1, 0], [0, 1], [1, 1]]
    >>> Attention(heads, base=2)(X)
    Fraction(81, 20)
    >>> Attention(heads).evaluate(X, digits=20)
    [4.3204069149093710410 +/- ...]
    """

    heads: tuple[Head, ...]
    dim: int
    base: Base
    constant: Any
    _small: ClassVar[SmallEvaluator | None] = None  # until the instance's first call

    def __init__(
        self, heads: Iterable[Any], base: Any = "e", *, constant: Any = 0, dim: int | None = None
    ) -> None:
        given = items(heads, "heads", "(W, v) pairs")
        whole(len(given), "the number of heads", most=MAX_HEADS)
        read = tuple(_read_head(head, f"heads[{index}]") for index, head in enumerate(given))
        if dim is None and not read:
            raise InputError("a model without heads needs dim=, the number of entries in a token")
        size = len(read[0].v) if dim is None else whole(dim, "dim", least=1, most=MAX_DIM)
        for index, head in enumerate(read):
            if len(head.v) != size:
                raise InputError(f"heads[{index}] has dimension {len(head.v)}, but the model has {size}")
        object.__setattr__(self, "heads", read)
        object.__setattr__(self, "dim", size)
        object.__setattr__(self, "base", read_base(base))
        object.__setattr__(self, "constant", scalar(constant, "constant"))

    @classmethod
    def random(cls, dim: int, heads: int, seed: int = 0, *, base: Any = "e") -> Attention:
        """Small rationals, with distinct W and non-zero v, so that `heads` is the canonical count.

        In a rational base, W has integer entries.
        """
        dim, heads = check_size(dim, heads)
        draws, reach = random.Random(whole(seed, "seed")), 3
        while (2 * reach + 1) ** min(dim * dim, 4) < heads:
            reach += 1

        def entries(largest_denominator: int) -> tuple[Fraction, ...]:
            return tuple(
                Fraction(draws.randint(-reach, reach), draws.randint(1, largest_denominator))
                for _ in range(dim)
            )

        found: dict[Any, Any] = {}
        denominators = 4 if read_base(base) == "e" else 1
        while len(found) < heads:
            W, v = tuple(entries(denominators) for _ in range(dim)), entries(4)
            if any(v):
                found.setdefault(W, v)
        return cls(list(found.items()), base, dim=dim)

    @classmethod
    def gaussian(cls, dim: int, heads: int, seed: int = 0) -> Attention:
        """Independent standard normal binary64 entries, with W divided by √dim."""
        dim, heads = check_size(dim, heads)
        normal = np.random.default_rng(whole(seed, "seed")).standard_normal
        with outside_claims():  # These floats stand for their binary values.
            return cls([(normal((dim, dim)) / math.sqrt(dim), normal(dim)) for _ in range(heads)], dim=dim)

    @classmethod
    def symbolic(cls, dim: int, heads: int, *, base: Any = "e") -> Attention:
        """Entries are real sympy symbols W_h_i_j and v_h_i, counted from 1; calling it gives a formula."""
        dim, heads = check_size(dim, heads)
        whole(heads * dim * (dim + 1), "the number of symbols", most=MAX_SYMBOLS)
        names = range(1, heads + 1)
        pairs = [(display.symbols(f"W_{h}", dim, dim), display.symbol_row(f"v_{h}", dim)) for h in names]
        return cls(pairs, base, dim=dim)

    def __call__(self, tokens: Any) -> Any:
        is_plain = type(tokens) is Array and type(tokens._grid) is Grid and tokens.shape[1:] == (self.dim,)
        if (small := self._small) is None:  # A cached property would add a sixth to the first call.
            small = SmallEvaluator(self.heads, self.dim, self.base, self.constant)
            object.__setattr__(self, "_small", small)
        if (output := small(lines(tokens._grid, self.dim) if is_plain else tokens)) is not None:
            return handed_out(output)
        rows = read_tokens(tokens)
        if not (isinstance(rows, Tokens) and self._is_rational):
            return self._by_definition(array(rows))
        self._check_width(rows.dim)
        return handed_out(exact_output(self._scorer, rows, self.base, self.constant))

    def _by_definition(self, X: Array) -> Any:
        if X.ndim != 2:
            raise InputError("tokens must be a matrix, with one token in each row")
        self._check_width(X._grid.shape[1])
        parts = [X, *(part for head in self.heads for part in (head.W, head.v, head.b))]
        kinds = {type(entry) for part in parts for entry in part._grid.samples()}
        if Symbol in kinds and Dual not in kinds | {type(self.constant)}:
            return call("attention", self._node(), X._node())
        total = self.constant
        for head in self.heads:
            total = total + attend([head.W @ X[-1] + head.b], X, (X @ head.v)[:, None], base=self.base)[0, 0]
        return handed_out(total)

    def evaluate(self, tokens: Any, digits: int = 50) -> Ball:
        """An enclosure of the output with `digits` correct significant digits, for exact input."""
        needed = bits_for(digits) - _SPARE_BITS
        rows = tokens if isinstance(tokens, Tokens) else scalar_rows(tokens, "tokens")
        # Irrational logits are enclosed before they are exponentiated, which can cost digits.
        for extra in _EXTRA_DIGITS:
            with working_digits(min(digits + extra, MAX_DIGITS)):
                ball = enclose(self(rows), digits)
            if ball._arb.rel_accuracy_bits() >= needed or self._holds_a_ball(rows):
                break
        return ball

    def _holds_a_ball(self, rows: Any) -> bool:
        parameters = (row for head in self.heads for row in (*head.W, head.v, head.b))
        return any(isinstance(entry, Ball) for row in (*rows, *parameters, [self.constant]) for entry in row)

    def oracle(self, precision: str | int = "exact", *, record: bool = False) -> Oracle:
        """This model as a black box.

        With a number of digits its answers are Fractions of that relative accuracy. With "float64" or
        "float32" it does all its arithmetic in that format; `oracle().rounded(...)` rounds only the result.
        """
        self._require_rational("an oracle")
        kind = read_precision(precision)
        return Oracle(_Answers(self, kind), precision=kind, base=self.base, record=record)

    def canonical(self) -> Attention:
        """The same function with equal (W, b) merged, heads whose v is zero dropped, and the rest sorted."""
        merged: list[Head] = []
        for head in self.heads:
            twin = next((i for i, other in enumerate(merged) if other._same_logits(head)), None)
            if twin is None:
                merged.append(head)
            else:
                merged[twin] = head._with_values([x + y for x, y in zip(merged[twin].v, head.v)])
        kept = [head for head in merged if any(entry != 0 for entry in head.v)]
        # A claim's symbols must see the order that rationals would; sympy's and Balls have none.
        entries = (entry for head in kept for row in (*head.W, head.b) for entry in row)
        if self._is_rational or not any(is_formula(entry) or isinstance(entry, Ball) for entry in entries):
            kept.sort(key=cmp_to_key(_order))
        return Attention(kept, self.base, constant=self.constant, dim=self.dim)

    def to_numpy(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """W and v rounded to float64 arrays of shapes (H, d, d) and (H, d). Biases are in `heads[h].b`."""
        self._require_rational("to_numpy")
        W = np.array([float_weights(head) for head in self.heads]).reshape(-1, self.dim, self.dim)
        return W, float_array([head.v for head in self.heads], np.float64).reshape(-1, self.dim)

    def to_sympy(self, length: int) -> Any:
        """The output as a formula in `length` tokens of real symbols x_i_j, counted from 1."""
        import sympy

        return sympy.Add(self(display.symbols("x", whole(length, "length", least=1, most=1024), self.dim)), 0)

    @cached_property
    def _is_rational(self) -> bool:
        return type(self.constant) is Fraction and all(head._is_rational for head in self.heads)

    @property
    def _has_biases(self) -> bool:
        """Whether recovering this model needs `biases=True`."""
        return not is_plain_zero(self.constant) or any(head._has_bias for head in self.heads)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.heads)

    def _node(self) -> Node:
        heads = [[part._node() for part in (head.W, head.v, head.b)] for head in self.heads]
        return node(
            "model", lift(heads), lift(self.constant), *([] if self.base == "e" else [lift(self.base)])
        )

    def _require_rational(self, purpose: str) -> None:
        if not self._is_rational:
            raise InputError(f"{purpose} needs a model whose entries are all rational")

    def _check_width(self, width: Length) -> None:
        if width != self.dim:
            mismatch(
                f"each token has {length_text(width)} entries, but the model has dimension {self.dim}",
                [width],
            )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Attention):
            return NotImplemented
        if (self.dim, self.base, len(self.heads)) != (other.dim, other.base, len(other.heads)):
            return False
        unmatched = list(other.heads)
        for head in self.heads:
            if head not in unmatched:
                return False
            unmatched.remove(head)
        return bool(self.constant == other.constant)

    def __hash__(self) -> int:
        return hash((self.dim, self.base, self.constant, frozenset(map(hash, self.heads))))

    def __reduce__(self) -> tuple[Any, ...]:
        comment = {"_comment": self._comment} if hasattr(self, "_comment") else None  # a recovery's caveat
        return _rebuild, (self.heads, self.base, self.constant, self.dim), comment

    def __repr__(self) -> str:
        return display.source(self.heads, self.dim, self.base, self._shown_constant)

    def __str__(self) -> str:
        return display.text(self.heads, self.dim, self.base, self._shown_constant)

    def _repr_latex_(self) -> str:
        return display.latex(self.heads, self.dim, self.base, self._shown_constant)

    @property
    def _shown_constant(self) -> Any:
        return None if is_plain_zero(self.constant) else self.constant


class _Answers:
    """A model's outputs at one precision. It pickles as the model, without the evaluator's caches."""

    def __init__(self, model: Attention, precision: str | int) -> None:
        self._model, self._precision = model, precision
        self._evaluate: Any = model
        if isinstance(precision, int):
            self._evaluate = DigitsEvaluator(model._scorer, model.base, model.constant, precision)
        elif precision != "exact":
            self._evaluate = FloatEvaluator(model.heads, model.dim, model.base, model.constant, precision)

    def __call__(self, tokens: Tokens) -> Any:
        if tokens.dim != self._model.dim:
            self._model._check_width(tokens.dim)
        return self._evaluate(tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Answers, (self._model, self._precision)


def check_size(dim: Any, heads: Any, name: str = "heads") -> tuple[int, int]:
    """The dimension and head count of a dense model, within the limits."""
    dim, heads = whole(dim, "dim", least=1, most=MAX_DIM), whole(heads, name, most=MAX_HEADS)
    whole(heads * dim * (dim + 1), "the number of parameters", most=MAX_PARAMETERS)
    return dim, heads


def read_tokens(tokens: Any) -> Tokens | Array:
    """Rational tokens in the form that the fast evaluators take, and any others as an Array."""
    if isinstance(tokens, Tokens) or (isinstance(tokens, Array) and not is_fixed(tokens._grid.shape)):
        return tokens
    rows = scalar_rows(tokens, "tokens")
    is_rational = all(isinstance(entry, Fraction) for row in rows for entry in row)
    return Tokens.from_fractions(rows) if is_rational else Array.of_rows(rows)


def _read_head(head: Any, name: str) -> Head:
    if isinstance(head, Head):
        return head
    if not isinstance(head, list | tuple) or len(head) not in (2, 3):
        raise InputError(f"{name} must be (W, v) or (W, v, b), not {describe(head)}")
    return Head(head[0], head[1], head[2] if len(head) == 3 else None, name=name)


def _order(first: Head, second: Head) -> int:
    """Lexicographic in (W, b), multiplying factors out only to break a tie."""
    if first._first_row != second._first_row:
        return -1 if first._first_row < second._first_row else 1
    return -1 if [*first.W.ravel(), *first.b] < [*second.W.ravel(), *second.b] else 1


def _rebuild(heads: tuple[Head, ...], base: Base, constant: Any, dim: int) -> Attention:
    return Attention(heads, base, constant=constant, dim=dim)
