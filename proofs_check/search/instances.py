"""Deciding a claim on one concrete instance."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from exactattn.errors import InputError, Undecided
from exactattn.expressions.evaluation import Evaluation
from exactattn.expressions.nodes import junction, negation
from exactattn.expressions.running import RunningClaim
from exactattn.numbers import current_digits, working_digits
from proofs_check.stating.claims import Claim, ClaimError
from proofs_check.stating.running import Observation, Runner, Status
from proofs_check.stating.snippets import snippet
from proofs_check.tracing.paths import is_valid_at
from proofs_check.tracing.statements import Statement
from proofs_check.tracing.tracer import trace_at

Arguments = Callable[[], Mapping[str, Any]]  # gives them afresh for each run
_DIGITS_BEFORE_ALGEBRA = 100


class Decider:
    def __init__(self, claim: Claim, max_digits: int) -> None:
        self._claim, self._max_digits = claim, max_digits
        self.run = Runner(claim.function)

    def __call__(self, arguments: Arguments) -> Observation:
        """Run the claim. While it stays open, add digits; and once try algebra, which can settle a tie."""
        first = seen = self.run(arguments)
        digits, tried_algebra = current_digits(), False
        while seen.status is Status.OPEN and (digits < self._max_digits or not tried_algebra):
            if not tried_algebra and digits >= min(_DIGITS_BEFORE_ALGEBRA, self._max_digits):
                tried_algebra, seen = True, self._by_algebra(arguments())
            else:
                with working_digits(digits := min(4 * digits, self._max_digits)):
                    seen = self.run(arguments)
        if seen.status is not Status.OPEN:
            return seen
        where = "; ".join(line for line in snippet(arguments()).splitlines() if " = " in line) or "it"
        if first.unread:
            return Observation(
                Status.OPEN, ClaimError(f"{where} is not settled: {about_floats(first.unread)}")
            )
        why = textwrap.shorten(str(first.cause).removesuffix("; use more digits"), 300)
        return Observation(Status.OPEN, ClaimError(f"{digits:,} digits did not settle {where}: {why}"))

    def _by_algebra(self, arguments: Mapping[str, Any]) -> Observation:
        traced = trace_at(self._claim, arguments)
        if traced is not None and not traced.objection and not traced.failure:
            statement, values = traced.statement, traced.values(arguments)
            met = junction("and", statement.hypotheses)
            outcomes = {
                Status.TRUE: junction("and", [met, statement.conclusion]),
                Status.FALSE: junction("and", [met, negation(statement.conclusion)]),
                Status.DISCARDED: negation(met),
            }
            for status, formula in outcomes.items():
                if is_valid_at(replace(statement, hypotheses=(), conclusion=formula, steps=()), values):
                    return Observation(status)
        return Observation(Status.OPEN)


def status_of(statement: Statement, values: Mapping[str, Any]) -> Status:
    """What a Statement gives at these values, in exact numbers and balls."""
    evaluation = Evaluation(values)
    try:
        with RunningClaim():
            if not evaluation(junction("and", statement.hypotheses)):
                return Status.DISCARDED
            return Status.TRUE if evaluation(statement.conclusion) else Status.FALSE
    except Undecided:
        return Status.OPEN
    except InputError:
        return Status.ERROR


def about_floats(unread: tuple[float, ...]) -> str:
    return (
        f"the float {unread[0]!r} stands for no simple number, so it counts as anything within 10⁻¹³ of it. "
        "Write it exactly, as in ea.log(3) or ea.sqrt(n), or as Fraction(x) for its binary value"
    )


def claim_error(
    claim: Claim, arguments: Mapping[str, Any], cause: BaseException | None, advice: str = ""
) -> ClaimError:
    """The error for a claim that raised on these arguments."""
    if type(cause).__module__.startswith("hypothesis"):
        return ClaimError(
            f"{claim.name} cannot be checked on {claim.scope}: a strategy such as data(), randoms() or "
            "functions() draws while the claim runs, so its instances cannot be run again"
        )
    what = str(cause) if isinstance(cause, ClaimError) else f"it raised {type(cause).__name__}: {cause}"
    source = snippet(arguments)
    instance = f"\non the instance\n{textwrap.indent(source, '    ')}" if source else ""
    error = ClaimError(f"{claim.name} is in error: {what}{instance}" + f"\n{advice}" * bool(advice))
    error.snippet, error.__cause__ = source, None if isinstance(cause, ClaimError) else cause
    return error
