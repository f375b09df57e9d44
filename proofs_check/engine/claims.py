"""Claims: Python functions that should return True on every member of their spaces."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np

from exactattn._limits import describe
from exactattn.errors import ExactAttnError, InputError
from exactattn.numbers.claim_numbers import fresh
from proofs_check.engine.results import Verdict
from proofs_check.engine.space_kinds import Space, as_space

unmet_hypotheses: ContextVar[list[None] | None] = ContextVar("unmet_hypotheses", default=None)


class ClaimError(InputError):
    """A claim raised, returned something other than a truth value, or is not a function of its arguments.

    That refutes nothing. `snippet` rebuilds the instance, if it was a concrete one.
    """

    snippet: str = ""


class HypothesisUnmet(ExactAttnError):
    """The condition given to `assume` is false on this instance."""


class Claim:
    """A function, with a space for each of its arguments. Its docstring is its statement."""

    def __init__(
        self, function: Callable[..., Any], spaces: Mapping[str, Any], *, name: str | None = None
    ) -> None:
        if isinstance(function, Claim) or not callable(function):
            raise InputError(f"a claim is made from a plain function, not {describe(function)}")
        self.function = function
        self.name = name or getattr(function, "__name__", "claim")
        self.statement = inspect.cleandoc(function.__doc__ or "") if inspect.isroutine(function) else ""
        self.spaces = {key: as_space(space, f"the space for {key}") for key, space in spaces.items()}
        try:
            inspect.signature(function).bind(**self.spaces)
        except TypeError as error:
            raise InputError(f"the spaces do not fit the arguments of {self.name}: {error}") from None
        self.__name__, self.__doc__ = self.name, self.statement
        self.__module__ = getattr(function, "__module__", __name__)

    @property
    def scope(self) -> str:
        """What the claim ranges over, as text."""
        return "; ".join(f"{key} in {space}" for key, space in self.spaces.items()) or "one instance"

    def __call__(self, *values: Any, **named: Any) -> bool:
        """The claim's truth on one instance."""
        answer = self.function(*fresh(values), **fresh(named))
        return truth(answer, f"{self.name} returned")

    def over(self, **spaces: Any) -> Claim:
        """The same function, with other spaces for some of its arguments."""
        return Claim(self.function, {**self.spaces, **spaces}, name=self.name)

    def as_test(self, expected: Verdict | str | None = None, **options: Any) -> Callable[[], None]:
        """A pytest function: `test_bound = bound.as_test()`. The options are those of `check`.

        It passes on the expected verdict, or by default on proved, exhausted and sampled.
        """
        if expected is not None and expected not in tuple(Verdict):
            raise InputError(f"expected must be one of {', '.join(Verdict)}, not {describe(expected)}")

        def test() -> None:
            from proofs_check.engine.search import check

            __tracebackhide__ = True
            result = check(self, **options)
            if not (result.holds if expected is None else result.verdict == expected):
                raise AssertionError(f"expected {expected or 'the claim to hold'}, but\n{result}")

        test.__doc__ = self.statement
        return test

    def _leaves(self) -> list[tuple[str, Space]]:
        return [leaf for key, space in self.spaces.items() for leaf in space.leaves(key)]

    def _arguments(self, coordinates: Iterable[Any]) -> dict[str, Any]:
        source = iter(coordinates)
        return {key: space.build(source) for key, space in self.spaces.items()}

    def __repr__(self) -> str:
        return f"<Claim {self.name}: {self.scope}>"


def claim(bare: Any = None, /, **spaces: Any) -> Callable[[Callable[..., Any]], Claim]:
    """Turn a function into a `Claim`, given a space for each argument.

    >>> from proofs_check import check, spaces
    >>> @claim(n=spaces.integers(0, 50))
    ... def below_a_thousand(n):
    ...     return n * n < 1000
    >>> check(below_a_thousand).witness
    {'n': 32}
    """
    if bare is not None:
        raise InputError("name the argument that each space is for, as in @claim(x=spaces.symbol())")
    return lambda function: Claim(function, spaces)


def assume(condition: Any) -> None:
    """State a hypothesis. An instance on which it is false is discarded, and counted as such."""
    if not truth(condition, "assume was given"):
        if (unmet := unmet_hypotheses.get()) is not None:
            unmet.append(None)
        raise HypothesisUnmet("this instance does not meet the claim's hypotheses")


def truth(value: Any, source: str) -> bool:
    if type(value) in (bool, np.bool_):
        return bool(value)
    hint = "; is a `return` missing?" if value is None else ""
    raise ClaimError(f"{source} {describe(value)}, which is neither True nor False{hint}")
