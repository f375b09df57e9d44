"""Results in task order from an executor of joblib's or Dask's, which decides who runs what, and when.

`joblib.Parallel` cannot stand in for this. It runs ahead of its reader without a bound, so endless tasks
would fill the memory, and it can neither store a result on arrival nor name a task that crashes.
"""

import contextlib
import pickle
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

from exactattn._limits import describe
from exactattn.errors import InputError
from exactattn.sweeps.errors import WorkerError
from exactattn.sweeps.inputs import note_unknown_input
from exactattn.sweeps.origin import library_edition
from exactattn.sweeps.pickling import loose_modules, pack
from exactattn.sweeps.precisions import Precisions
from exactattn.sweeps.remote import Assignment, OtherCode, run_remotely, this_process
from exactattn.sweeps.reuse import SavedWork
from exactattn.sweeps.running import Job
from exactattn.sweeps.workers import DaskWorkers, LocalWorkers

_AHEAD_PER_WORKER = 16  # results held back behind a slow task
_CRASHES_ALONE = 2
_POLL_SECONDS = 1


class Dispatcher:
    """Hands out jobs, a bounded number ahead of the caller. What workers cannot run comes back unfinished."""

    def __init__(
        self,
        function: Callable[[Any], Any],
        precisions: Precisions,
        jobs: int,
        client: Any,
        saved: SavedWork | None,
        deadline: float,
    ) -> None:
        note_unknown_input("a sweep on workers")  # if this sweep is itself part of stored work
        self._loose = loose_modules()
        parcel = pack(function, "the function", self._loose)
        self._assignment = Assignment(uuid.uuid4().hex, this_process(), parcel, precisions, library_edition())
        self._workers = LocalWorkers(jobs) if client is None else DaskWorkers(client)
        self._saved, self._deadline = saved, deadline
        self._queue: deque[tuple[Job, Future[bytes] | None]] = deque()

    def run(self, jobs: Iterator[Job]) -> Generator[Job, None, None]:
        interrupted = False
        try:
            while self._fill(jobs):
                job, future = self._queue[0]
                if future is not None and not future.done():
                    self._wait([future, *self._running()])
                    continue
                if future is not None:
                    self._settle(job, future)
                self._queue.popleft()
                yield job
        except (KeyboardInterrupt, TimeoutError):
            interrupted = True
            raise
        finally:
            self._workers.close(self._running(), at_once=interrupted)
            for job, future in self._queue:
                if future is not None and future.done():
                    self._keep(job, future)

    def _running(self) -> list[Future[bytes]]:
        return [future for _, future in self._queue if future is not None and not future.done()]

    def _wait(self, futures: list[Future[bytes]]) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError
        if not wait(futures, timeout=_POLL_SECONDS, return_when=FIRST_COMPLETED).done:
            self._workers.check()

    def _fill(self, jobs: Iterator[Job]) -> bool:
        """Submit what there is room for; False when nothing is left."""
        width = _AHEAD_PER_WORKER * self._workers.count
        while len(self._queue) < width and len(self._running()) < self._workers.room:
            try:
                job = next(jobs)
            except StopIteration:
                break
            except Exception as error:  # raised in its turn, as it would be without workers
                job = Job(None, error=error)
            self._queue.append((job, None if job.finished or job.error else self._submit(job)))
        return bool(self._queue)

    def _submit(self, job: Job) -> Future[bytes] | None:
        try:
            task = pack(job.task, f"the task {describe(job.task)}", self._loose)
        except InputError as error:
            job.error = error
            return None
        future = self._workers.submit(run_remotely, self._assignment, replace(job, task=task))
        future.add_done_callback(lambda done: self._keep(job, done))
        return future

    def _keep(self, job: Job, future: Future[bytes]) -> None:
        """Store a result on arrival, even while the caller is busy. Failures surface in the task's turn."""
        if self._saved is not None and not future.cancelled():
            with contextlib.suppress(Exception):
                self._saved.save(job, pickle.loads(future.result()))

    def _crashed(self, future: Future[bytes] | None) -> bool:
        finished = future is not None and future.done() and not future.cancelled()
        return finished and isinstance(future.exception(), self._workers.crash)  # type: ignore[union-attr]

    def _settle(self, job: Job, future: Future[bytes]) -> None:
        for _ in range(_CRASHES_ALONE):
            if self._crashed(future):
                future = self._run_alone(job) or future
        if self._crashed(future):
            job.error = WorkerError(
                f"the task {describe(job.task)} killed its worker every time; it may need more memory"
            )
        elif future.cancelled():
            job.error = WorkerError("the Dask scheduler cancelled a task, or the connection was lost")
        else:
            try:
                job.finished = pickle.loads(future.result())
            except OtherCode as reason:
                warnings.warn(f"the work runs here and not on the workers, since {reason}", stacklevel=1)
            except Exception as error:
                job.error = error

    def _run_alone(self, job: Job) -> Future[bytes] | None:
        """A crash fails every task in flight. Only one that crashes with no other beside it is to blame."""
        while running := self._running():
            self._wait(running)
        future = self._submit(job)
        while future is not None and not future.done():
            self._wait([future])
        return future
