"""A non-adaptive method's queries, available before any answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cache
from itertools import chain, islice
from typing import Any

from exactattn._limits import describe
from exactattn._options import option
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.oracles import Tokens
from exactattn.recovery.answers import Answer, AnswerLengths, read_answer
from exactattn.recovery.confirmation import confirming_inputs
from exactattn.recovery.diagnosis import explain
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.attempt import Answered, Finding, SpareQueries, attempt
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.interpolate.probes import Batch, batches
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery


class Schedule:
    """The queries of one attempt, from `schedule`. Iterating makes them one by one, the same each time.

    Attributes:
        confirmations: How many of them, at the end, only confirm the result.
    """

    def __init__(self, problem: Problem, directions: Directions) -> None:
        self._problem, self._directions = problem, directions
        # Under a bound, the heads found may be fewer.
        self.confirmations = problem.confirmations(problem.heads if problem.count_known else 0)

    def _batches(self) -> Iterator[Batch]:
        return batches(self._problem, self._directions)

    def _probes(self) -> Iterator[Tokens]:
        return chain.from_iterable(batch.queries() for batch in self._batches())

    def _confirming_inputs(self) -> Iterator[Tokens]:
        return confirming_inputs(self._problem, self.confirmations)

    def __iter__(self) -> Iterator[Tokens]:
        return chain(self._probes(), self._confirming_inputs())

    def __len__(self) -> int:
        return sum(batch.size for batch in self._batches()) + self.confirmations

    @property
    def max_length(self) -> int:
        """The most tokens in any query, the confirming ones included."""
        return max([self._longest_probe, *map(len, islice(self._confirming_inputs(), 1))])

    @property
    def _longest_probe(self) -> int:
        return 1 + max(batch.samples for batch in self._batches())

    def solve(self, answers: Iterable[Any]) -> Recovery[Attention]:
        """The model that gave these answers, one for each query and in the same order.

        An unlucky draw raises `RecoveryError`; a schedule with another seed is the redraw.
        """
        if isinstance(answers, str | bytes) or not isinstance(answers, Iterable):
            raise InputError(f"answers must be a sequence of numbers, not {describe(answers)}")
        if isinstance(answers, Sized) and len(answers) != len(self):
            raise self._miscounted(len(answers))
        stream, queries = iter(answers), len(self) - self.confirmations

        @cache
        def confirming() -> list[tuple[Tokens, Answer]]:
            return list(zip(self._confirming_inputs(), self._read(stream, queries, self.confirmations)))

        try:
            model, guarantee, error = self._attempt(stream, SpareQueries(lambda _: confirming()))
        except (Contradiction, Unlucky, Unresolved) as failure:
            raise explain(failure, self._problem, 1) from None
        if list(islice(stream, 1)):
            raise InputError(f"the schedule has {len(self):,} queries, but there are more answers")
        method = self._problem.method
        return Recovery(model, queries, self._longest_probe, 1, guarantee, error, self.confirmations, method)

    def _attempt(
        self, answers: Iterator[Any], spare: SpareQueries, advance: Callable[[int], Any] = lambda _: None
    ) -> Finding:
        """`answers` are those to the probes."""
        lengths = AnswerLengths(self._problem)

        def answered() -> Iterator[Answered]:
            seen = 0
            for batch in self._batches():
                read = self._read(answers, seen, batch.size)
                lengths.add(read)
                seen += len(read)
                advance(len(read))
                yield batch, read

        finding = attempt(self._problem, self._directions, answered(), spare)
        # Only a model without logits has exact outputs that are short.
        entries = (entry for head in finding.model.heads for row in (*head.W, head.b) for entry in row)
        if any(abs(entry) > finding.error for entry in entries):
            lengths.check()
        return finding

    def _read(self, answers: Iterator[Any], seen: int, count: int) -> list[Answer]:
        numbered = enumerate(islice(answers, count), seen + 1)
        read = [read_answer(value, self._problem, number) for number, value in numbered]
        if len(read) < count:
            raise self._miscounted(seen + len(read))
        return read

    def _miscounted(self, answers: int) -> InputError:
        message = f"the schedule has {len(self):,} queries, but there are {answers:,} answers"
        if answers == len(self) - self.confirmations:
            message += f"; the last {self.confirmations} confirm the result, and "
            message += f"{option('confirm', 0)} leaves them out"
        return InputError(message)

    def __repr__(self) -> str:
        return f"<Schedule of {len(self):,} queries of at most {self.max_length} tokens>"
