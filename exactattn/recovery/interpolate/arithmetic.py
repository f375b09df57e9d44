"""What matching and solving need from a number system. Only this differs between kinds of oracle."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from flint import fmpq

from exactattn.recovery.answers import Answer


class Pole(NamedTuple):
    """One head as a probe (u, q) sees it: the logit uᵀ(W q + b) and the value uᵀv."""

    logit: Any
    value: Any
    ratio: Any = None  # base^logit, which the decoder in balls finds first and keeps


class Arithmetic(Protocol):
    """Its numbers are flint's, and combine with + − × ÷ inside `scope()`."""

    is_exact: bool

    def scope(self) -> AbstractContextManager[Any]: ...

    def number(self, value: fmpq) -> Any: ...

    def read(self, answer: Answer) -> Any:
        """The true output, allowing for the answer's declared error."""

    def same(self, a: Any, b: Any) -> bool:
        """False only if the two certainly differ."""

    def size(self, a: Any) -> Any:
        """An exact lower bound on |a|."""

    def matrix(self, rows: Sequence[Sequence[Any]]) -> Any: ...

    def decode(
        self, probes: Sequence[Sequence[Any]], baseline: Any, degree: int | None = None
    ) -> list[list[Pole]]:
        """Each probe's poles, where R(m) = probe[m − 1] − baseline. `degree` is how many to expect."""

    def total(self, outputs: Sequence[Any], baseline: Any, poles: Sequence[Pole]) -> Any:
        """The sum of the poles' values, which is R(0)."""
