"""What the caller declares about the hidden model and its oracle."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactattn._limits import MAX_DIM, MAX_HEADS, MAX_LENGTH, describe, whole
from exactattn._options import option
from exactattn.arrays.bases import MAX_MAGNITUDE, Base, read_base
from exactattn.errors import InputError, LimitError
from exactattn.numbers import as_typed, rational
from exactattn.oracles.formats import FLOAT_TYPES, Precision, read_precision
from exactattn.oracles.oracle import read_noise

METHODS = ("interpolate", "anchored", "isolate")
DEFAULT_MAX_WEIGHT = Fraction(1000)
DEFAULT_CONFIRMATIONS = 4
MAX_INTERPOLATED_HEADS = 64
MAX_INTERPOLATED_PARAMETERS = 2**22
MAX_INTERPOLATED_DIGITS = 2**31  # parameters times digits


@dataclass(frozen=True)
class Problem:
    dim: int
    heads: int
    count_known: bool  # False when `heads` is only an upper bound
    precision: Precision
    base: Base
    method: str
    seed: int
    rank: int | None
    biases: bool
    noise: Fraction
    max_weight: Fraction | None
    max_token: Fraction | None
    confirm: int | None  # None leaves it to `confirmations`
    offers_biases: bool  # whether the caller can pass biases=True

    @classmethod
    def read(
        cls,
        *,
        dim: Any,
        heads: Any,
        max_heads: Any,
        precision: Any,
        base: Any,
        method: Any,
        seed: Any,
        rank: Any,
        biases: Any,
        noise: Any,
        max_weight: Any,
        confirm: Any,
        max_token: Any = None,
        offers_biases: bool = True,
    ) -> Problem:
        if (heads is None) == (max_heads is None):
            raise InputError(
                f"give either heads (the canonical count) or {option('max_heads')} (a bound on it)"
            )
        if np.ndim(biases) or biases not in (True, False):
            raise InputError(f"biases must be True or False, not {describe(biases)}")
        precision, count_known = read_precision(precision), max_heads is None
        if method is None:
            method = "isolate" if precision in FLOAT_TYPES else "interpolate"
        count = (heads, "heads") if count_known else (max_heads, "max_heads")
        problem = cls(
            dim=whole(dim, "dim", least=1, most=MAX_DIM),
            heads=whole(*count, most=MAX_HEADS if method == "isolate" else MAX_INTERPOLATED_HEADS),
            count_known=count_known,
            precision=precision,
            base=read_base(base),
            method=method,
            seed=whole(seed, "seed"),
            rank=None if rank is None else whole(rank, "rank", least=1, most=MAX_DIM),
            biases=bool(biases),
            noise=read_noise(noise),
            max_weight=None if max_weight is None else rational(as_typed(max_weight), "max_weight"),
            max_token=None if max_token is None else rational(as_typed(max_token), "max_token"),
            confirm=None if confirm is None else whole(confirm, "confirm", most=MAX_LENGTH),
            offers_biases=offers_biases,
        )
        problem._check()
        return problem

    def _check(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, not {describe(self.method)}")
        for name, bound in (("max_weight", self.max_weight), ("max_token", self.max_token)):
            if bound is not None and bound <= 0:
                raise InputError(f"{name} must be positive, not {describe(bound)}")
        if self.weight_bound > MAX_MAGNITUDE:
            raise LimitError(f"{option('max_weight')} is past the limit of 1e300")
        if self.max_token is not None and self.method != "isolate":
            raise InputError(
                option("max_token") + ' is for method "isolate"; the other methods ask only short tokens'
            )
        if self.method == "isolate":
            if self.precision not in FLOAT_TYPES:
                raise InputError('method "isolate" is for precision "float64" or "float32"')
            return
        parameters = max(self.heads, 1) * self.dim * (self.dim + 1)
        whole(parameters, "the number of parameters", most=MAX_INTERPOLATED_PARAMETERS)
        if isinstance(self.precision, int):
            whole(parameters * self.precision, "parameters × digits", most=MAX_INTERPOLATED_DIGITS)
        if self.method == "anchored" and self.rank is not None:
            raise InputError('method "anchored" takes no rank; use method "interpolate" for low-rank heads')
        if self.method == "anchored" and self.in_rationals:
            raise InputError(
                'method "anchored" takes tiny steps, whose logits are not integers; '
                'in a rational base give precision in digits, or use method "interpolate"'
            )

    def confirmations(self, heads_found: int) -> int:
        """How many further queries to ask. By default, a few unless spare answers would show a mistake."""
        if self.confirm is not None:
            return self.confirm
        spare = self.method == "interpolate" and self.dim > 1 and 0 < heads_found == self.heads
        return 0 if spare or self.method == "isolate" else DEFAULT_CONFIRMATIONS

    @property
    def bias_advice(self) -> str:
        """To follow a message that suspects biases."""
        return f" (pass {option('biases', True)})" if self.offers_biases else ""

    @property
    def is_exact(self) -> bool:
        return self.precision == "exact" and not self.noise

    @property
    def in_rationals(self) -> bool:
        """Whether the oracle computes in rationals, so that every logit difference must be an integer."""
        return self.precision == "exact" and self.base != "e"

    @property
    def columns(self) -> int:
        """The columns of [W b], and so the number of query directions."""
        return self.dim + self.biases

    @property
    def core(self) -> int | None:
        """How many rows and columns of the logit table determine the rest; None if it takes them all."""
        if self.rank is None or self.rank + self.biases >= self.dim:
            return None
        return self.rank + self.biases

    @property
    def weight_bound(self) -> Fraction:
        return DEFAULT_MAX_WEIGHT if self.max_weight is None else self.max_weight
