"""From a claim to its verdict."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import Any, Literal

from exactattn._limits import MAX_DIGITS, describe, whole
from exactattn.errors import InputError
from exactattn.numbers.claim_numbers import fresh
from exactattn.sweeps import sweep
from exactattn.sweeps.run import check_workers
from proofs_check.engine import evidence
from proofs_check.engine.chunks import MOST_UNDECIDED, Searcher
from proofs_check.engine.limits import OutOfTime, limited
from proofs_check.engine.proving import Effort, Glance, load_tactics
from proofs_check.engine.results import Example, Result
from proofs_check.engine.tallies import Tally
from proofs_check.search.advice import missing_hypothesis
from proofs_check.search.instances import Decider, claim_error
from proofs_check.stating.claims import Claim, Verdict, truth
from proofs_check.stating.running import Status
from proofs_check.stating.space_kinds import Continuous, Drawn, Finite, has_strategy
from proofs_check.tracing.tracer import Traced, trace, unsteady

SECONDS_FOR_A_PROOF = 60
_MOST_BUDGET = 10**9
_NO_EVIDENCE = evidence.Evidence()

Seconds = float | Literal["default"] | None


def check(
    claim: Claim,
    *,
    seed: int = 0,
    budget: int | None = None,
    seconds: Seconds = "default",
    using: Iterable[Claim | Result] = (),
    max_digits: int = 2000,
    jobs: int = 1,
    scheduler: Any = None,
    store: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Result:
    """Prove, exhaust, sample or refute a claim. Raises `ClaimError` if the claim itself is in error.

    `seconds` bounds the whole check, and None lifts the bound. By default each proof has 60 seconds, and a
    finite space has as long as it needs. `using` lists proved claims, which a proof may then cite.

    `budget` bounds the instances (by default 2,000,000 of a finite space, 10,000,000 if arrays settle nearly
    all of them, or 500 samples) or, over real spaces alone, the cases of the proof. An instance that
    enclosures leave open is run again with up to `max_digits`. `jobs` processes, or the Dask cluster at
    `scheduler`, share the work without changing the result. With `store`, a file, finished work is kept,
    and the same check resumes from it.

    >>> import exactattn as ea
    >>> from proofs_check import claim, spaces
    >>> @claim(z=spaces.vectors("n"), c=spaces.symbol())
    ... def shifts_cancel(z, c):
    ...     return ea.softmax(z + c) == ea.softmax(z)
    >>> check(shifts_cancel).verdict
    'proved'
    """
    return check_or_glance(
        claim, None, seed, budget, seconds, using, max_digits, jobs, scheduler, store, progress
    )


def check_or_glance(
    claim: Claim,
    glance: Glance | None,
    seed: int,
    budget: int | None,
    seconds: Seconds,
    using: Iterable[Claim | Result],
    max_digits: int,
    jobs: int,
    scheduler: Any,
    store: str | os.PathLike[str] | None,
    progress: bool | None,
) -> Result:
    """`check`, which with a `glance` tries no proof over the reals."""
    require_claim(claim)
    seed, max_digits = whole(seed, "seed"), whole(max_digits, "max_digits", least=1, most=MAX_DIGITS)
    budget = None if budget is None else whole(budget, "budget", least=1, most=_MOST_BUDGET)
    limit, jobs = read_seconds(seconds), check_workers(jobs, scheduler)
    leaves = claim._leaves()
    has_reals = any(isinstance(leaf, Continuous) for leaf in leaves)
    pure = has_reals and all(isinstance(leaf, Continuous) for leaf in leaves)
    effort = Effort(seed, max_digits, limit, budget if pure else None, _lemmas(using), glance)
    if pure or any(
        map(has_strategy, leaves)
    ):  # One proof is one task, and Hypothesis draws otherwise elsewhere.
        jobs, scheduler = 1, None
    checking = _Checking(claim, effort, None if pure else budget)
    if seconds == "default":
        limit = limit * checking.most_proofs() if has_reals else math.inf
    if has_reals:
        load_tactics()
    work = partial(checking.result, limit, jobs=jobs, scheduler=scheduler, store=store, progress=progress)
    try:
        return work() if limit == math.inf or jobs > 1 or scheduler is not None else limited(work, limit)
    except OutOfTime as error:
        return checking.outcome(Verdict.UNDECIDED, Tally(), reason=str(error))


def find(claim: Claim, **options: Any) -> Example:
    """Look for the smallest instance on which the function is True. The options are those of `check`.

    >>> from proofs_check import claim, spaces
    >>> find(claim(x=spaces.rationals(0, 2, 10))(lambda x: 2 < x * x < 2 + x / 20)).witness
    {'x': Fraction(10, 7)}
    """
    require_claim(claim)
    absence = Claim(partial(_negation, claim.function), claim.spaces, name=claim.name)
    absence.statement = claim.statement
    return Example(check(absence, **options))


def read_seconds(seconds: Any) -> float:
    if seconds is None or (isinstance(seconds, str) and seconds == "default"):
        return math.inf if seconds is None else SECONDS_FOR_A_PROOF
    if isinstance(seconds, bool) or not hasattr(seconds, "__float__") or not seconds > 0:
        raise InputError(f"seconds must be a positive number, or None for no limit, not {describe(seconds)}")
    return float(seconds)


class _Checking:
    def __init__(self, claim: Claim, effort: Effort, budget: int | None) -> None:
        self._claim, self._effort, self._budget = claim, effort, budget
        leaves = claim._leaves()
        self._size = math.prod(leaf.size for leaf in leaves if isinstance(leaf, Finite))
        self._is_drawn = any(isinstance(leaf, Drawn) for leaf in leaves)
        self._is_pure = bool(leaves) and all(isinstance(leaf, Continuous) for leaf in leaves)

    def most_proofs(self) -> int:
        """A claim with reals needs one for each instance of its other spaces that is tried."""
        searcher = Searcher(self._claim, None, self._effort)
        chunks = searcher.chunks(self._budget, searcher.most_enumerated(self._budget))
        return sum(length for _, _, length in chunks)

    def result(self, seconds: float, **options: Any) -> Result:
        deadline, traced = time.monotonic() + seconds, trace(self._claim)
        searcher, total = Searcher(self._claim, traced, self._effort), Tally()
        most_enumerated = searcher.most_enumerated(self._budget)
        chunks = searcher.chunks(self._budget, most_enumerated)
        shown = evidence.Evidence(traced.statement if traced and not traced.objection else None)
        try:
            with closing(sweep(searcher, chunks, deadline=deadline, **options)) as tallies:
                for chunk, tally in zip(chunks, tallies):
                    total.include(tally)
                    failure = (chunk, tally) if tally.failed else None
                    if failure or total.undecided >= MOST_UNDECIDED:
                        break
        except (OutOfTime, TimeoutError) as error:
            reason = (
                str(error) if isinstance(error, OutOfTime) else f"the limit of {seconds:g} seconds ran out"
            )
            return self.outcome(Verdict.UNDECIDED, total, shown, reason=reason)
        if failure:
            return self._refutation(traced, searcher.failing_arguments(*failure), total)
        if reason := _shortfall(total, None if self._is_drawn else self._size, most_enumerated):
            return self.outcome(Verdict.UNDECIDED, total, shown, reason=reason)
        found = evidence.of_truth(self._claim, traced, total)
        if found.objection:
            return self.outcome(
                Verdict.UNDECIDED, total, shown, reason=f"the checker disagrees: {found.objection}"
            )
        verdict = (
            Verdict.SAMPLED if self._is_drawn else Verdict.PROVED if self._is_pure else Verdict.EXHAUSTED
        )
        return self.outcome(verdict, total, found)

    def _refutation(self, traced: Traced | None, arguments: dict[str, Any], total: Tally) -> Result:
        """The failure is confirmed in this process. It raises if that is an error of the claim's."""
        status, cause, _ = Decider(self._claim, self._effort.max_digits)(lambda: fresh(arguments))
        if status is Status.ERROR:
            advice = missing_hypothesis(traced.statement, traced.values(arguments)) if traced else ""
            raise claim_error(self._claim, arguments, cause, advice)
        if status is not Status.FALSE:
            raise unsteady(self._claim)
        return self.outcome(
            Verdict.REFUTED, total, evidence.of_witness(self._claim, traced, arguments), witness=arguments
        )

    def outcome(
        self, verdict: Verdict, total: Tally, found: evidence.Evidence = _NO_EVIDENCE, **rest: Any
    ) -> Result:
        claim = self._claim
        counts = total.instances, total.discarded, total.undecided
        rest |= {"formula": found.formula, "certificate": found.certificate, "checked": found.checked}
        return Result(claim.name, claim.statement, verdict, claim.scope, self._effort.seed, *counts, **rest)


def _lemmas(using: Iterable[Claim | Result]) -> tuple[dict[str, Any], ...]:
    if isinstance(using, Claim | Result) or not isinstance(using, Iterable):
        raise InputError(f"using takes a list of proved claims or of their results, not {describe(using)}")
    documents = []
    for given in using:
        result = check(given) if isinstance(given, Claim) else given
        if not isinstance(result, Result):
            raise InputError(f"using takes proved claims or their results, not {describe(given)}")
        if not (result.holds and result.checked and result.certificate):
            raise InputError(f"using takes only checked proofs, and {result.name} is {result.verdict}")
        documents.append(result.certificate.document)
    return tuple(documents)


def _negation(function: Callable[..., Any], /, **arguments: Any) -> Any:
    answer = truth(function(**arguments), "it returned")
    return not answer if isinstance(answer, bool) else ~answer


def require_claim(claim: Any) -> None:
    if not isinstance(claim, Claim):
        raise InputError(f"{describe(claim)} is not a claim; decorate the function with @claim(...)")


def _shortfall(total: Tally, size: int | None, budget: int) -> str:
    """Why a search that met no counterexample still shows nothing."""
    if total.undecided:
        return total.reason
    if size is not None and size > budget:
        members = f"{size:,}" if size < 10**15 else f"about 10^{round(math.log10(size))}"
        return (
            f"the space has {members} members, past the budget of {budget:,}; "
            "raise the budget, or ask for spaces.sampled(...)"
        )
    if total.instances == total.discarded:
        return "the hypotheses excluded every instance" if total.instances else "no instance could be drawn"
    return ""
