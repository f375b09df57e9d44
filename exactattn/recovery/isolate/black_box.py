"""The oracle as the learner sees it: arrays of tokens in, finite floats out."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._options import option
from exactattn.errors import InputError, RecoveryError
from exactattn.numbers import enclose, scalar
from exactattn.oracles import Oracle, Tokens
from exactattn.oracles.formats import FLOAT_TYPES
from exactattn.recovery.answers import ask

Array = NDArray[Any]

_FAR = 2.0**40  # saturates any W above about 1e-8, and leaves float32 room for the logits


class Setback(RecoveryError):
    """This attempt failed. Other directions may do better; if none does, the message is the cause."""


class Mismatch(Setback):
    """A setback that is costly to reach or likely to recur, and so is tried again less often."""


class Overflow(Setback):
    """The oracle's answer to long tokens was not finite."""


class BlackBox:
    """Asks the oracle, and holds what is known about its answers.

    Attributes:
        epsilon: The relative rounding error of an answer: the format's, until more has been measured.
        noise: The declared bound on any further, absolute error.
        cap: The largest entry that a token may have.
        reach: The largest entry of an offset u, which leaves room for q under the cap.
        fits_float32: Whether every answer so far was a float32.
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        dim: int,
        precision: str,
        noise: float,
        cap: float,
        count: Callable[[int], Any],
    ) -> None:
        self._oracle, self._count = oracle, count
        self.dim, self.precision, self.noise, self.cap = dim, precision, noise, cap
        self.unit_roundoff = self.epsilon = float(np.finfo(FLOAT_TYPES[precision]).eps) / 2
        self.reach = min(_FAR, cap / 2)
        self.fits_float32 = True

    @property
    def saturation(self) -> float:
        """The logit beyond which σ is 0 or 1 to within rounding."""
        return 2 - math.log(self.epsilon)

    def representable(self, tokens: Array) -> Array:
        """The nearest tokens that the oracle can read without rounding and that respect the cap."""
        limit = self.cap * (1 - 4 * self.unit_roundoff)
        return np.clip(tokens, -limit, limit).astype(FLOAT_TYPES[self.precision]).astype(np.float64)

    def __call__(self, inputs: Array) -> Array:
        """The answers to n inputs, given as an array n × length × dim."""
        inputs = inputs.astype(FLOAT_TYPES[self.precision])
        largest = float(np.abs(inputs).max(initial=0))
        if not math.isfinite(largest):
            raise Setback(f"the tokens needed are too large for {self.precision}")
        if largest > self.cap:
            raise self.too_short()
        answers = np.array([self._read(ask(self._oracle, Tokens.of(tokens))) for tokens in inputs])
        self._count(len(inputs))
        if not np.isfinite(answers).all():
            self.fits_float32 = False
            raise Overflow(
                f"the oracle's answer is not finite on tokens with entries up to {largest:.3g}; "
                "if it computes a softmax, subtract the largest logit before exponentiating"
            )
        self.fits_float32 = self.fits_float32 and bool((answers.astype(np.float32) == answers).all())
        return answers

    def offsets(self, offsets: Array, query: Array, repeats: int = 1) -> Array:
        """F([q + u, q × repeats]) for each row u."""
        inputs = np.empty((len(offsets), 1 + repeats, self.dim))
        inputs[:] = query
        inputs[:, 0] += offsets
        return self(inputs)

    def too_short(self) -> Setback:
        if self.reach < _FAR:
            return Setback(
                f"tokens with entries up to {self.cap:g} do not isolate every head; "
                f"raise {option('max_token')}"
            )
        return Setback("some head does not saturate even on the longest tokens: its W is tiny but not zero")

    def _read(self, answer: Any) -> float:
        if isinstance(answer, float | np.floating):
            return float(answer)
        if getattr(answer, "shape", None) is not None and math.prod(answer.shape) == 1:
            answer = answer.item()  # an array or a tensor of one element
        try:
            return answer if isinstance(answer, float) else float(enclose(scalar(answer, "it"), 20))
        except (InputError, OverflowError) as error:
            raise RecoveryError(f"the oracle's answer {self._oracle.queries} is unusable: {error}") from None
