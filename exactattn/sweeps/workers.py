"""The two kinds of workers, behind one interface: submit a call, get a future."""

import logging
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any

from exactattn._extras import require
from exactattn._limits import describe
from exactattn.errors import InputError
from exactattn.sweeps.errors import WorkerError

_IDLE_SECONDS = 60
_GRACE_SECONDS = 0.3
_CONNECT_SECONDS = 5
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# Starting a process costs more than most sweeps, so the last pool is kept for the next. loky's own reusable
# executor is one for the whole program: taking it makes the user's next `joblib.Parallel` fail.
_spare: dict[Any, Any] = {}


class LocalWorkers:
    """Processes on this machine, from joblib's loky, which reports a dead worker instead of hanging."""

    def __init__(self, jobs: int) -> None:
        from joblib.externals.loky import BrokenProcessPool

        self.count = jobs
        self.room: float = 2 * jobs  # what fits into loky's own queue; see `close`
        self.crash: type[BaseException] = BrokenProcessPool
        self._setting = (jobs, os.getcwd(), tuple(sys.path), frozenset(os.environ.items()))
        self._pool: Any = _spare.pop(self._setting, None)

    def submit(self, *call: Any) -> Future[bytes]:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._pool is not None:
            try:
                return self._hand_over(call)
            except self.crash:
                self._pool.shutdown(kill_workers=True)
        threads = {name: os.environ.get(name, "1") for name in _THREAD_VARIABLES}
        self._pool = ProcessPoolExecutor(
            self.count, timeout=_IDLE_SECONDS, env=threads, initializer=_serve, initargs=(os.getpid(),)
        )
        return self._hand_over(call)

    def _hand_over(self, call: tuple[Any, ...]) -> Future[bytes]:
        """Workers start here and inherit the signal mask, so a Ctrl-C cannot hit one while it imports."""
        mask = None
        if os.name == "posix":
            resource_tracker.ensure_running()  # starting it later would lift the block
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return self._pool.submit(*call)  # type: ignore[no-any-return]
        finally:
            if mask is not None:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def check(self) -> None:
        """Nothing to do: loky fails the futures of a broken pool."""

    def close(self, unfinished: list[Future[bytes]], *, at_once: bool) -> None:
        if self._pool is None:
            return
        if wait(unfinished, timeout=0 if at_once else _GRACE_SECONDS).not_done:
            # loky's thread dies with a traceback if it is stopped before it has queued every call.
            while not all(future.running() or future.done() for future in unfinished):
                time.sleep(0.001)
            self._pool.shutdown(kill_workers=True)
            return
        while _spare:
            _spare.popitem()[1].shutdown()
        _spare[self._setting] = self._pool


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    os.dup2(2, 1)  # a task's printing must not land inside the parent's results
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def connection(scheduler: Any) -> Iterator[Any]:
    """A Dask client for an address. A client, or None, passes through and is left open."""
    if scheduler is None:
        yield None
        return
    distributed = require("distributed", extra="cluster")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError(
            f'scheduler must be an address such as "tcp://HOST:8786" or a Client, not {describe(scheduler)}'
        )
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {describe(scheduler)}: {error}") from None
    # A lost connection becomes a WorkerError; the client would also log a traceback for each retry.
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield client
    finally:
        client.close()
        log.disabled = was_disabled


class DaskWorkers:
    """The workers behind a Dask client."""

    def __init__(self, client: Any) -> None:
        self.room = math.inf
        self.crash: type[BaseException] = require("distributed", extra="cluster").KilledWorker
        self._client = client
        self.check()
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise WorkerError("the Dask scheduler has no workers") from None
        self.count = max(1, len(client.nthreads()))
        self._executor = client.get_executor(pure=False)

    def submit(self, *call: Any) -> Future[bytes]:
        self.check()
        return self._executor.submit(*call)  # type: ignore[no-any-return]

    def check(self) -> None:
        if self._client.status != "running":
            raise WorkerError("the connection to the Dask scheduler was lost")

    def close(self, unfinished: list[Future[bytes]], *, at_once: bool) -> None:
        for future in unfinished:
            future.cancel()
