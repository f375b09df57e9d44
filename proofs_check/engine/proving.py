"""Settling a claim over the reals: refute first, then look for a proof, and believe only the checker."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from exactattn.errors import InputError, LimitError, NotExact, Undecided
from exactattn.expressions.evaluation import Evaluation
from exactattn.expressions.nodes import walk
from exactattn.expressions.running import RunningClaim
from exactattn.numbers.claim_numbers import fresh
from proofs_check.checker.documents import verify
from proofs_check.checker.limits import Malformed
from proofs_check.engine.limits import OutOfTime
from proofs_check.engine.tallies import Tally
from proofs_check.search.instances import Decider, about_floats, status_of
from proofs_check.search.refuting import Problem, find_examples, find_witness, sample_points
from proofs_check.stating.claims import Claim, ClaimError
from proofs_check.stating.running import Status
from proofs_check.tracing.bindings import Values
from proofs_check.tracing.tracer import Traced
from proofs_check.tracing.variables import formula

_SHARE_FOR_THE_PROOF = 0.75  # of the time that is left; the rest is for a harder look for a counterexample
_POINTS_COMPARED = 6
_POINTS_FOR_PATHS = 60
_EXAMPLES_TRIED = 8


@dataclass(frozen=True)
class Glance:
    """A search for a counterexample with no attempt at a proof. `near` is a witness against a like claim."""

    thorough: bool
    near: Mapping[str, Any] | None


@dataclass(frozen=True)
class Effort:
    seed: int
    max_digits: int
    seconds: float
    cases: int | None
    lemmas: tuple[dict[str, Any], ...]
    glance: Glance | None = None


def load_tactics() -> None:
    """Import the search here, or each process that works under a limit would do so again."""
    import scipy.optimize  # noqa: F401

    import proofs_check.tactics.driver  # noqa: F401


class Settling:
    """One Statement, with the claim's finite arguments at the given members."""

    def __init__(self, claim: Claim, traced: Traced, given: Mapping[str, Any], effort: Effort) -> None:
        self._claim, self._traced, self._given, self._effort = claim, traced, given, effort
        self._statement, self._decide = traced.statement, Decider(claim, effort.max_digits)
        self._fixed = traced.values(given)
        self._problem = Problem(self._statement, self._fixed, effort.seed, time.monotonic() + effort.seconds)
        self._disagrees = False

    def arguments(self, values: Values) -> dict[str, Any]:
        bindings = self._traced.bindings.items()
        return {
            key: fresh(self._given[key]) if key in self._given else x.argument(values) for key, x in bindings
        }

    def tally(self) -> Tally:
        if self._effort.glance is not None:
            return self._glanced(self._effort.glance)
        witness = find_witness(self._problem, self._confirms, thorough=bool(self._traced.objection))
        witness = witness or self._failing_point()
        if witness is not None:
            return Tally(instances=1, failed=True, point=witness)
        if self._traced.objection:
            return self._undecided(f"it cannot be proved, since {self._traced.objection}")
        reason, evidence, suspect = self._attempt()
        if evidence is not None:
            return self._accepted(evidence)
        witness = find_witness(self._problem, self._confirms, thorough=True)
        if (
            witness is None
            and suspect is not None
            and self._is_complete(suspect)
            and self._confirms(suspect | self._fixed)
        ):
            witness = suspect | self._fixed
        if witness is not None:
            return Tally(instances=1, failed=True, point=witness)
        if self._disagrees and self._traced.failure:
            raise ClaimError(f"{self._claim.name} is in error: on symbols it raised {self._traced.failure}")
        if time.monotonic() > self._problem.deadline - self._effort.seconds * (1 - _SHARE_FOR_THE_PROOF):
            raise OutOfTime(reason)  # This depends on the load, so no store may keep it.
        return self._undecided(reason)

    def _glanced(self, glance: Glance) -> Tally:
        near = {key: value for key, value in (glance.near or {}).items() if key not in self._given}
        problem = replace(self._problem, hint=self._traced.values(near) if near else None)
        witness = find_witness(problem, self._confirms, thorough=glance.thorough)
        if witness is None:
            return self._undecided("no proof was tried")
        return Tally(instances=1, failed=True, point=witness)

    def _attempt(self) -> tuple[str, dict[str, Any] | None, Values | None]:
        from proofs_check.tactics.driver import find_proof

        attempt = find_proof(
            self._statement.document(self._fixed),
            (self._problem.deadline - time.monotonic()) * _SHARE_FOR_THE_PROOF,
            steps=list(map(self._statement.printer, self._statement.steps)),
            lemmas=self._effort.lemmas,
            budget=self._effort.cases,
        )
        return attempt.reason, attempt.evidence, attempt.counterexample

    def _accepted(self, evidence: dict[str, Any]) -> Tally:
        """A proof counts once the checker accepts it, with a point that meets the hypotheses."""
        document, proofs = (
            self._statement.document(self._fixed),
            {formula(list(self._fixed.values())): evidence["proof"]},
        )
        example = next(self._examples(document), None)
        if example is None and not self._given:
            return self._undecided("no point was found that meets the hypotheses")
        if example is None:  # Another member may meet them. The checker sees this proof with all the others.
            return Tally(instances=1, discarded=1, proofs=proofs)
        try:
            verification = verify(document | {"example": self._statement.point(example)} | evidence)
        except Malformed as error:
            return self._undecided(f"the proof that was found is past the checker's limits: {error}")
        if not verification:
            return self._undecided(
                f"the checker did not accept the proof that was found: {verification.reason}"
            )
        return Tally(instances=1, example=example, proofs=proofs)

    def _examples(self, document: dict[str, Any]) -> Iterator[Values]:
        for values in itertools.islice(find_examples(self._problem), _EXAMPLES_TRIED):
            with suppress(Malformed):  # A witness against `False` is a point that meets the hypotheses.
                if verify(document | {"facts": ["False"], "witness": self._statement.point(values)}):
                    yield values

    def _confirms(self, values: Values) -> bool:
        """Whether the claim itself fails there, by being false or by raising."""
        seen, expected = self._decide(lambda: self.arguments(values)), status_of(self._statement, values)
        if isinstance(seen.cause, NotExact | LimitError) and not self._traced.failure:
            # The library refuses some numbers but takes symbols, as with fractional logits in base 2.
            return False
        self._disagrees |= seen.status is Status.TRUE and expected in (Status.FALSE, Status.ERROR)
        return seen.status is Status.FALSE or (
            seen.status is Status.ERROR and expected is not Status.DISCARDED
        )

    def _failing_point(self) -> Values | None:
        """The tracer is trusted, so test it: run the claim itself at a few points, and on each path."""
        paths: set[tuple[Any, ...]] = set()
        count = _POINTS_FOR_PATHS if self._traced.forks or self._traced.objection else _POINTS_COMPARED
        for number, values in enumerate(itertools.islice(sample_points(self._problem), count)):
            path = self._path_of(values)
            if number < _POINTS_COMPARED or path not in paths or self._traced.objection:
                paths.add(path)
                seen = self._decide.run(lambda: self.arguments(values))  # noqa: B023
                if seen.status is Status.FALSE or (seen.status is Status.ERROR and self._confirms(values)):
                    return values
        return None

    def _path_of(self, values: Values) -> tuple[Any, ...]:
        evaluation, answers = Evaluation(values), []
        with RunningClaim():
            for condition in self._traced.forks[:_POINTS_FOR_PATHS]:
                try:
                    answers.append(evaluation(condition))
                except (InputError, Undecided):
                    answers.append(None)
        return tuple(answers)

    def _is_complete(self, values: Values) -> bool:
        return all(variable.name in values for variable in self._statement.variables)

    def _undecided(self, reason: str) -> Tally:
        roots: Sequence[Any] = [*self._statement.hypotheses, self._statement.conclusion]
        floats = [x.value[2] for x in walk(*roots) if x.op == "about" and not x.value[2].startswith("[")]
        if floats:
            reason += f"; {about_floats((float(floats[0]),))}"
        return Tally(instances=1, undecided=1, reason=reason)
