"""Claims: Python functions that should return True on every member of their spaces."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from enum import StrEnum
from itertools import chain, repeat
from typing import Any, Protocol

import numpy as np

from exactattn._limits import describe
from exactattn._watch import watch
from exactattn.arrays import Array
from exactattn.errors import ExactAttnError, InputError
from exactattn.expressions.running import RunningClaim
from exactattn.expressions.symbols import Condition
from exactattn.numbers.claim_numbers import fresh
from proofs_check.stating.copies import exact_copy
from proofs_check.stating.space_kinds import Space, as_member, as_space, length_names


class Verdict(StrEnum):
    """How much is known about a claim."""

    PROVED = "proved"
    """True for all real values and all named lengths. The checker has accepted the proof."""
    EXHAUSTED = "exhausted"
    """True on every member of a finite space that meets the hypotheses."""
    SAMPLED = "sampled"
    """True on the random instances that were tried."""
    REFUTED = "refuted"
    """False on the witness."""
    UNDECIDED = "undecided"
    """No proof and no counterexample was found, or no instance met the hypotheses."""

    def __repr__(self) -> str:
        return repr(self.value)


class ClaimError(InputError):
    """A claim raised, returned something other than a truth value, or is not a function of its arguments.

    That refutes nothing. `snippet` rebuilds the instance, if it was a concrete one.
    """

    snippet: str = ""


class HypothesisUnmet(ExactAttnError):
    """The condition given to `assume` is false on this instance."""


class Listener(Protocol):
    """Who hears a claim's hypotheses and steps while it is traced."""

    def assume(self, condition: bool | Condition) -> bool:
        """Whether the run may go on."""

    def have(self, condition: bool | Condition) -> None: ...


listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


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
        lengths = dict.fromkeys(name for space in self.spaces.values() for name in length_names(space))
        parts = [f"for every {' and '.join(f'{name} ≥ 1' for name in lengths)}"] * bool(lengths)
        return (
            "; ".join(parts + [f"{key} in {space}" for key, space in self.spaces.items()]) or "one instance"
        )

    def __call__(self, *values: Any, **named: Any) -> Any:
        """The claim's truth on one instance. A vector may be given as a list."""
        function = exact_copy(self.function)
        if watch.get() is not None:  # One claim calls another.
            return truth(function(*fresh(values), **fresh(named)), f"{self.name} returned")
        places = chain(inspect.signature(function).parameters, repeat(""))
        values = tuple(as_member(self.spaces.get(key), value) for key, value in zip(places, values))
        named = {key: as_member(self.spaces.get(key), value) for key, value in named.items()}
        with RunningClaim(members=(values, named)):
            return truth(function(*fresh(values), **fresh(named)), f"{self.name} returned")

    def over(self, **spaces: Any) -> Claim:
        """The same function, with other spaces for some of its arguments."""
        other = Claim(self.function, {**self.spaces, **spaces}, name=self.name)
        other.statement = self.statement
        return other

    def as_test(self, expected: Verdict | str | None = None, **options: Any) -> Callable[[], None]:
        """A pytest function: `test_bound = bound.as_test()`. The options are those of `check`.

        It passes on the expected verdict, or by default on proved, exhausted and sampled.
        """
        if expected is not None and expected not in tuple(Verdict):
            raise InputError(f"expected must be one of {', '.join(Verdict)}, not {describe(expected)}")

        def test() -> None:
            import proofs_check  # `check` lies in a later layer, and is needed only when the test runs.

            __tracebackhide__ = True
            result = proofs_check.check(self, **options)
            if not (result.holds if expected is None else result.verdict == expected):
                raise AssertionError(f"expected {expected or 'the claim to hold'}, but\n{result}")

        test.__doc__ = self.statement
        return test

    def _leaves(self) -> list[Space]:
        return [leaf for space in self.spaces.values() for leaf in space.leaves()]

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
    value = truth(condition, "assume was given")
    if not (value if (current := listener.get()) is None else current.assume(value)):
        raise HypothesisUnmet("this instance does not meet the claim's hypotheses")


def have(condition: Any) -> None:
    """State a step, which the search proves first and may then use.

    A step that is false, or that stays open, makes the claim undecided and never refuted.
    """
    value = truth(condition, "have was given")
    if (current := listener.get()) is not None:
        current.have(value)


def truth(value: Any, source: str) -> bool | Condition:
    """What `return`, `assume` and `have` read. A comparison of arrays speaks of every entry."""
    if isinstance(value, Array):
        try:
            value = value._asserted()
        except InputError as error:
            raise ClaimError(f"{source} an array, which is neither True nor False: {error}") from None
    if type(value) in (bool, np.bool_):
        return bool(value)
    if type(value) is Condition:
        return value
    hint = "; is a `return` missing?" if value is None else ""
    if isinstance(value, tuple | list):
        raise ClaimError(
            f"{source} a {type(value).__name__}, which is neither True nor False; join with `and`"
        )
    shown = "a number" if hasattr(type(value), "node") else describe(value)
    raise ClaimError(f"{source} {shown}, which is neither True nor False{hint}")
