"""A non-adaptive method's queries, available before any answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain, islice
from typing import Any

from exactattn._limits import describe
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.oracles import Tokens
from exactattn.recovery.answers import read_answer
from exactattn.recovery.diagnosis import explain
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.attempt import Answered, Finding, attempt
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.interpolate.probes import Batch, batches
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery


class Schedule:
    """The queries of one attempt, from `schedule`. Iterating makes them one by one, the same each time."""

    def __init__(self, problem: Problem, directions: Directions) -> None:
        self._problem, self._directions = problem, directions

    def _batches(self) -> Iterator[Batch]:
        return batches(self._problem, self._directions)

    def __iter__(self) -> Iterator[Tokens]:
        return chain.from_iterable(batch.queries() for batch in self._batches())

    def __len__(self) -> int:
        return sum(batch.size for batch in self._batches())

    @property
    def max_length(self) -> int:
        """The most tokens in any query."""
        return 1 + max(batch.samples for batch in self._batches())

    def solve(self, answers: Iterable[Any]) -> Recovery[Attention]:
        """The model that gave these answers, one for each query and in the same order.

        An unlucky draw raises `RecoveryError`; a schedule with another seed is the redraw.
        """
        if isinstance(answers, str | bytes) or not isinstance(answers, Iterable):
            raise InputError(f"answers must be a sequence of numbers, not {describe(answers)}")
        if isinstance(answers, Sized) and len(answers) != len(self):
            raise InputError(
                f"the schedule has {len(self):,} queries, but there are {len(answers):,} answers"
            )
        stream = iter(answers)
        try:
            model, guarantee, error = self._attempt(stream, lambda _: None)
        except (Contradiction, Unlucky, Unresolved) as failure:
            raise explain(failure, self._problem, 1) from None
        if list(islice(stream, 1)):
            raise InputError(f"the schedule has {len(self):,} queries, but there are more answers")
        return Recovery(model, len(self), self.max_length, 1, guarantee, error, method=self._problem.method)

    def _attempt(self, answers: Iterator[Any], advance: Callable[[int], Any]) -> Finding:
        def answered() -> Iterator[Answered]:
            seen = 0
            for batch in self._batches():
                numbered = enumerate(islice(answers, batch.size), seen + 1)
                read = [read_answer(value, self._problem, number) for number, value in numbered]
                seen += len(read)
                if len(read) < batch.size:
                    raise InputError(
                        f"the schedule has {len(self):,} queries, but there are {seen:,} answers"
                    )
                advance(len(read))
                yield batch, read

        return attempt(self._problem, self._directions, answered())

    def __repr__(self) -> str:
        return f"<Schedule of {len(self):,} queries of at most {self.max_length} tokens>"
