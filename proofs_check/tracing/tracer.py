"""Tracing a claim once, with each argument as symbols wherever the claim allows that."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactattn.expressions.nodes import TRUE, walk
from proofs_check import spaces
from proofs_check.stating.claims import Claim, ClaimError, truth
from proofs_check.stating.copies import exact_copy
from proofs_check.stating.space_kinds import Continuous, Drawn, Finite, Space
from proofs_check.tracing.bindings import Binder, Binding, TooLarge, Values
from proofs_check.tracing.merging import mentions_a_name
from proofs_check.tracing.paths import Explorer, Stopped, Unsteady
from proofs_check.tracing.runs import Run
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.telltales import telltale

_MOST_PATHS = 4096
_PATHS_ON_A_GRID = (16, 256)  # There the claim itself can be run instead, and a path costs several instances.


@dataclass(frozen=True)
class Traced:
    """A claim's Statement.

    With an `objection` it may not be what the claim says, and can only guide a search.
    """

    statement: Statement
    bindings: dict[str, Binding]
    objection: str = ""
    failure: str = ""  # what the claim raised on some path
    forks: tuple[Any, ...] = ()  # the conditions at which its paths part
    is_pinned: bool = False  # whether some argument was given as numbers

    def values(self, arguments: Mapping[str, Any]) -> Values:
        found = (self.bindings[key].values(argument) for key, argument in arguments.items())
        return {name: value for values in found for name, value in values.items()}


def is_continuous(space: Space) -> bool:
    return any(isinstance(leaf, Continuous) for leaf in space.leaves())


def trace(claim: Claim) -> Traced | None:
    """The whole claim. None if it has a sampled space, or if its finite spaces cannot be traced."""
    if any(isinstance(leaf, Drawn) for leaf in claim._leaves()):
        return None
    return _Tracing(claim, None).traced()


def trace_at(claim: Claim, arguments: Mapping[str, Any]) -> Traced | None:
    """The one path that the claim takes on these arguments, as a Statement about them alone."""
    return _Tracing(
        claim.over(**{key: spaces.choice([x]) for key, x in arguments.items()}), arguments
    ).traced()


def unsteady(claim: Claim) -> ClaimError:
    return ClaimError(
        f"{claim.name} behaved differently when it was run again; a claim must depend on its arguments "
        "alone, and not on a counter, a clock or unseeded randomness"
    )


class _Tracing:
    def __init__(self, claim: Claim, guide: Mapping[str, Any] | None) -> None:
        self._claim, self._guide, self._function = claim, guide, exact_copy(claim.function)
        self._finite = {key for key, space in claim.spaces.items() if not is_continuous(space)}
        self._has_reals = len(self._finite) < len(claim.spaces)
        self._pinned: set[str] = set()
        fewest, most = _PATHS_ON_A_GRID
        self._most_paths = (
            _MOST_PATHS if self._has_reals else max(fewest, min(most, self._size(self._finite) // 8))
        )

    def _size(self, keys: set[str]) -> int:
        leaves = (leaf for key in keys for leaf in self._claim.spaces[key].leaves())
        return math.prod(leaf.size for leaf in leaves if isinstance(leaf, Finite))

    def traced(self) -> Traced | None:
        """Finite arguments that the claim cannot take as symbols are pinned, and it is traced again."""
        if not self._has_reals and telltale(self._claim.function):
            return None
        while True:
            try:
                bindings, explorer = self._prepared()
            except TooLarge:
                return None
            try:
                return self._finished(bindings, explorer, explorer.statement())
            except Unsteady:
                raise unsteady(self._claim) from None
            except TooLarge as error:
                if self._finite:
                    return None
                return Traced(Statement(explorer._variables, (), TRUE), bindings, str(error))
            except Stopped:
                self._pinned |= self._blamed(bindings, explorer.runs[-1])
                if not self._can_go_on or self._is_futile():
                    return None

    def _is_futile(self) -> bool:
        """Whether pinning gives too many paths, or would only run a grid once more."""
        is_all = self._pinned == self._finite and not self._has_reals and self._guide is None
        return is_all or self._size(self._pinned) > self._most_paths

    def _prepared(self) -> tuple[dict[str, Binding], Explorer]:
        binder = Binder(self._claim.spaces)
        bindings = {
            key: binder.bind(key, space, key in self._pinned) for key, space in self._claim.spaces.items()
        }
        variables = [*binder.lengths(), *(x for binding in bindings.values() for x in binding.variables)]

        def work(run: Run) -> Any:
            return truth(
                self._function(**{key: x.symbolic(run.pin) for key, x in bindings.items()}), "it returned"
            )

        self._can_go_on = self._pinned != self._finite
        return bindings, Explorer(
            work,
            variables,
            most_paths=self._most_paths,
            guide=None if self._guide is None else Traced(None, bindings).values(self._guide),  # type: ignore[arg-type]
            stops_at_objections=self._can_go_on or not self._has_reals,
            members=[list(getattr(binding, "members", ())) for binding in bindings.values()],
        )

    def _blamed(self, bindings: dict[str, Binding], run: Run) -> set[str]:
        """The finite arguments that an objection mentions; or all, as when the library refused a symbol."""
        names = {
            x.value for x in walk(*(objection.expression for objection in run.objections)) if x.op == "name"
        }
        loose = self._finite - self._pinned
        return {key for key in loose if any(x.name in names for x in bindings[key].variables)} or loose

    def _finished(
        self, bindings: dict[str, Binding], explorer: Explorer, statement: Statement
    ) -> Traced | None:
        runs, claim = explorer.runs, self._claim
        objection = next((f"it {objection.reason}" for run in runs for objection in run.objections), "")
        if any(run.is_refused for run in runs):
            errors = (str(run.error) for run in runs if run.is_refused and run.error is not None)
            raise ClaimError(f"{claim.name} is in error: {next(errors, objection)}")
        if self._has_reals and not objection:
            explorer.check_steadiness()
            objection = f"it uses {name}" if (name := telltale(claim.function)) else ""
        failure = next(
            (f"{type(run.error).__name__}: {run.error}" for run in runs if run.error is not None), ""
        )
        compared = [
            event.expression for run in runs for event in run.events if event.kind in ("fork", "assume")
        ]
        compared += [run.result for run in runs if run.result is not None] + [statement.conclusion]
        is_pinned = any(run.pins for run in runs)
        is_free = claim.spaces and not is_pinned and not any(map(_is_single, claim.spaces.values()))
        if is_free and not (mentions_a_name(*compared) or runs[0].result is None or objection or failure):
            raise ClaimError(
                f"{claim.name} is in error: it returned a truth value without comparing anything that "
                "depends on an argument; is a generator or a function being taken for True?"
            )
        if not self._has_reals and not any(run.has_compared for run in runs):
            return None  # Python did all the work, so there is nothing for the checker.
        forks = tuple(
            dict.fromkeys(event.expression for run in runs for event in run.events if event.kind == "fork")
        )
        return Traced(statement, bindings, objection, failure, forks, is_pinned)


def _is_single(space: Space) -> bool:
    return all(isinstance(leaf, Finite) and leaf.size == 1 for leaf in space.leaves())
