"""The sweep itself."""

import math
import operator
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any, TypeVar

from exactattn._limits import describe, whole
from exactattn._progress import progress_bar
from exactattn.errors import InputError
from exactattn.sweeps.fingerprint import identify
from exactattn.sweeps.parallel import Dispatcher
from exactattn.sweeps.precisions import Precisions
from exactattn.sweeps.reuse import SavedWork
from exactattn.sweeps.running import Job, Runner
from exactattn.sweeps.store import Store
from exactattn.sweeps.workers import connection

MAX_JOBS = 256

Task = TypeVar("Task")
Result = TypeVar("Result")


def sweep(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    jobs: int = 1,
    scheduler: Any = None,
    store: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    deadline: float = math.inf,
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task, in task order, whatever the number of workers.

    Tasks are drawn lazily, so they may be endless; closing the generator stops the workers. A task's
    exception is raised in its turn. `jobs` is a number of local processes; `scheduler` is the address of a
    Dask scheduler, or a client. A task whose worker dies is run again.

    With `store`, a file, each result is saved as it arrives and a rerun computes only the rest. A result is
    reused only while the task, the code, the values that it refers to, the files that it read and the
    precisions are all as they were.

    Past the `deadline`, a time on the clock of `time.monotonic`, it raises TimeoutError. Workers are stopped
    at once, while a task in this process runs to its end.

    >>> list(sweep(lambda n: n * n, range(4)))
    [0, 1, 4, 9]
    """
    if not callable(function):
        raise InputError(f"a sweep needs a function of one task, not {describe(function)}")
    if not isinstance(tasks, Iterable):
        raise InputError(f"tasks must be iterable, not {describe(tasks)}")
    jobs = check_workers(jobs, scheduler)
    precisions = Precisions.current()
    if store is not None:
        identify(function)  # Refuse at once. The digest itself is taken when the work starts.

    def results() -> Generator[Result, None, None]:
        with ExitStack() as stack:
            saved = None
            if store is not None:
                saved = SavedWork(stack.enter_context(closing(Store(store))), function, precisions)
            total = _length(tasks)
            queue: Iterator[Job] = map(Job if saved is None else saved.job, tasks)
            if jobs > 1 or scheduler is not None:
                client = stack.enter_context(connection(scheduler))
                dispatcher = Dispatcher(function, precisions, jobs, client, saved, deadline)
                queue = stack.enter_context(closing(dispatcher.run(queue)))
            runner, bar = Runner(function, precisions), None
            if progress is not False:
                bar = stack.enter_context(progress_bar(total, "sweep", unit="tasks", show=progress))
            for job in queue:
                if job.error is not None:
                    raise job.error
                if not job.finished and time.monotonic() > deadline:
                    raise TimeoutError
                finished = job.finished or runner.run(job)
                if saved is not None:
                    saved.save(job, finished)
                if bar is not None:
                    bar.update()
                yield finished.result

    return results()


def check_workers(jobs: Any, scheduler: Any) -> int:
    count = whole(jobs, "jobs", least=1, most=MAX_JOBS)
    if count > 1 and scheduler is not None:
        raise InputError("give jobs or scheduler, not both: a Dask cluster sets its own number of workers")
    return count


def _length(tasks: Iterable[Any]) -> int | None:
    try:
        return operator.length_hint(tasks) or None
    except OverflowError:
        return None
