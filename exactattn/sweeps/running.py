"""Running one task, in the same way in the caller's process and in a worker."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactattn.sweeps.inputs import Record, Recorder
from exactattn.sweeps.precisions import Precisions


class Finished(NamedTuple):
    result: Any
    record: Record | None  # what it rests on, if it is to be stored


@dataclass
class Job:
    task: Any
    key: str = ""  # in the store, while the result remains to be stored
    files: tuple[str, ...] = ()  # that the function or the task names
    finished: Finished | None = None
    error: Exception | None = None


class Runner:
    def __init__(self, function: Callable[[Any], Any], precisions: Precisions) -> None:
        self._function, self._precisions, self._recorder = function, precisions, Recorder()

    def run(self, job: Job) -> Finished:
        with self._precisions.in_force(), self._recorder.watching(job.files) if job.key else nullcontext():
            result = self._function(job.task)
        return Finished(result, self._recorder.record() if job.key else None)
