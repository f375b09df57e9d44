"""A function of tokens as a black box that counts its calls."""

from __future__ import annotations

import random
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb

from exactattn._limits import describe, whole
from exactattn._watch import outside_claims
from exactattn.arrays.bases import read_base
from exactattn.errors import InputError
from exactattn.numbers import Ball, as_typed, rational, scalar
from exactattn.numbers.from_sympy import from_sympy
from exactattn.numbers.scalar_base import is_formula
from exactattn.oracles.formats import FLOAT_TYPES, read_precision, round_to
from exactattn.oracles.tokens import Tokens

_NOISE_STEPS = 2**64


class Oracle:
    """Wrap `function`, which maps tokens to a number, and count what it is asked.

    `precision`, `base` and `noise` (an absolute bound) declare how to read its answers; recovery takes
    them as defaults. `queries` counts the calls and `max_length` is the most tokens in one of them.
    With `record=True`, `transcript` lists every (tokens, answer) pair.

    >>> oracle = Oracle(lambda tokens: tokens[0][0])
    >>> oracle([["1/3"], [2]]), oracle.queries, oracle.max_length
    (Fraction(1, 3), 1, 2)
    """

    def __init__(
        self,
        function: Callable[[Tokens], Any],
        *,
        precision: str | int = "exact",
        base: Any = "e",
        noise: Any = 0,
        record: bool = False,
    ) -> None:
        if not callable(function):
            raise InputError(
                f"an oracle must be a function from tokens to a number, not {describe(function)}"
            )
        self._function = function
        self._record = record
        self.precision = read_precision(precision)
        self.base = read_base(base)
        self.noise = read_noise(noise)
        self.queries = 0
        self.max_length = 0
        self.transcript: list[tuple[Tokens, Any]] = []

    def __call__(self, tokens: Any) -> Any:
        if type(tokens) is not Tokens:
            tokens = Tokens.of(tokens)
        self.queries += 1
        if tokens._length > self.max_length:
            self.max_length = tokens._length
        answer = self._function(tokens)
        if self._record:
            self.transcript.append((tokens, answer))
        return answer

    def rounded(self, precision: str | int) -> Oracle:
        """An oracle that rounds this exact one's answers, once, to a number of digits or a float format."""
        target = read_precision(precision)
        if self.precision != "exact" or target == "exact":
            raise InputError('rounded takes an exact oracle to a number of digits, "float64" or "float32"')
        return self._derived(partial(self._rounded_answer, target), target, self.noise)

    def noisy(self, tau: Any, *, seed: int = 0) -> Oracle:
        """An oracle that adds to each answer an independent error, uniform in [−tau, tau]."""
        bound, draws = read_noise(tau), random.Random(whole(seed, "seed"))
        return self._derived(partial(self._noisy_answer, bound, draws), self.precision, self.noise + bound)

    def signs(self) -> Oracle:
        """An oracle that tells only whether this one's answer is positive."""
        return self._derived(self._sign, self.precision, self.noise)

    # Methods and not closures, so that derived oracles pickle.
    def _rounded_answer(self, precision: str | int, tokens: Tokens) -> Any:
        return round_to(self._number(tokens), precision)

    def _noisy_answer(self, bound: Fraction, draws: random.Random, tokens: Tokens) -> Any:
        error = bound * Fraction(draws.randint(-_NOISE_STEPS, _NOISE_STEPS), _NOISE_STEPS)
        value = self._number(tokens) + error
        return round_to(value, self.precision) if self.precision in FLOAT_TYPES else value

    def _sign(self, tokens: Tokens) -> Any:
        return self._number(tokens) > 0

    def _number(self, tokens: Tokens) -> Any:
        """The answer in our own types, whichever library it came from."""
        answer = self(tokens)
        if isinstance(answer, arb) and not answer.is_exact():
            return Ball(answer, digits=self.precision if isinstance(self.precision, int) else None)
        with outside_claims():
            value = scalar(answer, "the answer")
        return from_sympy(value, "the answer") if is_formula(value) else value

    def _derived(self, function: Callable[[Tokens], Any], precision: str | int, noise: Fraction) -> Oracle:
        return Oracle(function, precision=precision, base=self.base, noise=noise, record=self._record)

    def __repr__(self) -> str:
        return f"Oracle(precision={self.precision!r}, base={self.base}, queries={self.queries})"


def read_noise(noise: Any) -> Fraction:
    bound = rational(as_typed(noise), "noise")
    if bound < 0:
        raise InputError(f"noise bounds the size of an error, so it cannot be {describe(noise)}")
    return bound
