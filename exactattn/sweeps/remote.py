"""What a worker does with a task: check that it has the caller's code, and run it."""

import functools
import importlib
import os
import pickle
import sys
import threading
import uuid
from dataclasses import replace
from typing import Any, NamedTuple

import cloudpickle

from exactattn.sweeps.origin import library_edition, users_modules
from exactattn.sweeps.pickling import Imports, Parcel, pack_reply
from exactattn.sweeps.precisions import Precisions
from exactattn.sweeps.running import Job, Runner

_PROCESS = uuid.uuid4().hex
# A Dask worker may have several threads, but flint's precision and Hypothesis's state belong to the process.
_one_task_at_a_time = threading.RLock()
_modules_at_start = set(sys.modules)


class Assignment(NamedTuple):
    """What all tasks of one sweep have in common."""

    sweep: str
    caller: tuple[str, int]
    function: Parcel
    precisions: Precisions
    edition: tuple[str, ...]


class OtherCode(Exception):
    """This worker would not run what the caller would. The message says why."""


def this_process() -> tuple[str, int]:
    return _PROCESS, os.getpid()


class _Session:
    """One worker's part in one sweep."""

    def __init__(self, assignment: Assignment) -> None:
        if assignment.edition != library_edition():
            raise OtherCode("they have other versions of Python, exactattn or its arithmetic")
        if assignment.caller != this_process():  # The user may have edited these since an earlier sweep.
            for name in users_modules().keys() - _modules_at_start:
                del sys.modules[name]
            importlib.invalidate_caches()
        self._verified: set[Imports] = set()
        self._classes: dict[type, int] = {}
        self._runner = Runner(self._open(assignment.function), assignment.precisions)

    def run(self, job: Job) -> bytes:
        return pack_reply(self._runner.run(replace(job, task=self._open(job.task))), self._classes)

    def _open(self, parcel: Parcel) -> Any:
        if parcel.imports not in self._verified:
            if reason := parcel.imports.mismatch():
                raise OtherCode(reason)
            self._verified.add(parcel.imports)
        value, classes = parcel.open()
        self._classes |= classes
        return value


_session = functools.lru_cache(maxsize=4)(_Session)


def run_remotely(assignment: Assignment, job: Job) -> bytes:
    """The job's task is a `Parcel`, and the answer is a pickled `Finished`."""
    with _one_task_at_a_time:
        try:
            return _session(assignment).run(job)
        except Exception as error:
            if _can_travel(error):
                raise
            raise RuntimeError(f"{type(error).__name__}: {error}") from error


def _can_travel(error: Exception) -> bool:
    """An exception that fails to unpickle would look like a crash of the pool."""
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return False
    return True
