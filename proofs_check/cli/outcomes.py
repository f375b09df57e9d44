"""Checking entries, and judging each result against what was expected."""

import hashlib
import shlex
import sys
import time
from collections.abc import Generator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from exactattn.cli.running import Status
from exactattn.cli.user_code import running_user_code
from exactattn.errors import InputError
from exactattn.sweeps import sweep
from exactattn.sweeps.errors import Unstorable, WorkerError
from proofs_check import Result
from proofs_check.catalogue import Entry
from proofs_check.certificates import Certificate
from proofs_check.cli.certificates_of_entries import certify
from proofs_check.cli.selection import is_users
from proofs_check.export.explanations import Explanation, explained
from proofs_check.export.passages import Listing

_STRENGTH = ("sampled", "exhausted", "proved")
_SEVERITY = (Status.DONE, Status.UNDECIDED, Status.NEGATIVE, Status.BAD_INPUT)
_CERTIFICATE_STATUS = {"invalid": Status.NEGATIVE, "undecided": Status.UNDECIDED}
_CLAIMS_PER_WORKER = 8


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    deep: bool = False
    budget: int | None = None
    seconds: float | None = None
    jobs: int = 1
    scheduler: Any = None
    store: Path | None = None
    certify: bool = False
    progress: bool | None = None
    extras: frozenset[tuple[str, str]] = frozenset()  # entries that are shown only if they need attention
    tell_all: bool = False  # whether the terminal gives every statement, or only those that need attention
    explain: bool = False  # whether the steps of proofs are wanted


@dataclass(frozen=True)
class Outcome:
    """`record` is the entry's object in the output of --json."""

    record: dict[str, Any]
    status: Status
    certificate: Certificate | None = None
    explanation: Explanation | None = None
    is_folded: bool = False  # into one line with others, since nobody asked for it and it is as expected
    is_told: bool = False  # in full, on the terminal

    @property
    def tells_its_witness(self) -> bool:
        return self.explanation is not None and any(isinstance(x, Listing) for x in self.explanation.evidence)


def outcomes(entries: list[Entry], settings: Settings) -> Generator[Outcome, None, None]:
    """Workers share each search; but many short searches go faster when each worker takes whole claims."""
    if settings.jobs > 1 and not settings.deep and len(entries) >= _CLAIMS_PER_WORKER * settings.jobs:
        alone = replace(settings, jobs=1, progress=False)
        return sweep(lambda entry: outcome(entry, alone), entries, jobs=settings.jobs, progress=False)
    return (outcome(entry, settings) for entry in entries)


def outcome(entry: Entry, settings: Settings) -> Outcome:
    """A claim that fails to run is reported like any other, so that it costs the rest nothing."""
    record = {
        **description(entry),
        "verdict": None,
        "checked": False,
        "instances": 0,
        "error": None,
        "certificate": None,
    }
    started, made, result = time.perf_counter(), None, None
    try:
        with redirect_stdout(sys.stderr):
            result = _check(entry, settings)
        record = {**record, **result.to_dict(), **description(entry)}
        status = _judged(entry, result, settings.deep)
        if settings.certify:
            with running_user_code("making the certificate"):
                made, verification = certify(entry, result, _command(entry, settings))
            record["certificate"] = {"kind": made.document["kind"], **verification._asdict()}
            status = worst([status, _CERTIFICATE_STATUS.get(verification.status, Status.DONE)])
    except (InputError, WorkerError) as error:
        record["error"], status = str(error), Status.BAD_INPUT
        record["snippet"] = getattr(error, "snippet", "") or record.get("snippet", "")
    record.update(ok=status == Status.DONE, seconds=round(time.perf_counter() - started, 3))
    is_folded = status == Status.DONE and (entry.group, entry.name) in settings.extras
    is_told = not is_folded and (settings.tell_all or status != Status.DONE or entry.expected is None)
    explanation = None
    if result is not None and not is_folded and (is_told or settings.explain):
        explanation = explained(result, with_proof=settings.explain, with_words=False)
    return Outcome(record, status, made, explanation, is_folded, is_told)


def description(entry: Entry) -> dict[str, Any]:
    fields = ("name", "group", "source", "statement", "formula", "expected", "neighbour_of", "deep_only")
    return {field: getattr(entry, field) for field in fields}


def worst(statuses: list[Status]) -> Status:
    return max(statuses, key=_SEVERITY.index, default=Status.DONE)


def _check(entry: Entry, settings: Settings) -> Result:
    names = ("seed", "deep", "jobs", "scheduler", "progress")
    options = {name: getattr(settings, name) for name in names}
    if settings.budget is not None:
        options["budget"] = settings.budget
    if settings.seconds is not None:
        options["seconds"] = settings.seconds
    if settings.store is not None:
        name = hashlib.sha256(f"{entry.group} {entry.name}".encode(errors="replace")).hexdigest()[:16]
        try:
            return entry.check(store=settings.store / f"{name}.store", **options)
        except Unstorable as error:
            print(f"{entry.name} will not be resumable: {error}", file=sys.stderr)
    return entry.check(**options)


def _judged(entry: Entry, result: Result, deep: bool) -> Status:
    if result.verdict == "undecided":
        return Status.UNDECIDED
    if entry.expected == "refuted":
        return {"refuted": Status.DONE, "sampled": Status.UNDECIDED}.get(result.verdict, Status.NEGATIVE)
    if result.verdict == "refuted":
        return Status.NEGATIVE
    # Larger spaces may have to be sampled, so only the default size is held to its verdict.
    if entry.expected and not deep and _STRENGTH.index(result.verdict) < _STRENGTH.index(entry.expected):
        return Status.UNDECIDED
    return Status.DONE


def _command(entry: Entry, settings: Settings) -> str:
    target = f"{entry.group}:{entry.name}" if is_users(entry) else entry.name
    words = ["proofs-check", "run", target, "--seed", str(settings.seed)] + ["--deep"] * settings.deep
    return shlex.join(words + (["--budget", str(settings.budget)] if settings.budget else []))
