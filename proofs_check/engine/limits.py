"""Work under a limit of time and memory. flint answers no signal, so the work gets a process of its own."""

from __future__ import annotations

import math
import multiprocessing
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
MOST_MEMORY = 4 * 2**30  # bytes, beyond what the caller has
_GRACE = 1.0  # seconds in which the work may end by itself, and give a better reason
_LONGEST_WAIT = 3600.0


class OutOfTime(Exception):
    """The work was ended before it had an answer. The message says why."""


def limited(work: Callable[[], T], seconds: float) -> T:
    """The result of `work`, or its exception. It raises OutOfTime within two seconds of the limit."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    deadline, stop = time.monotonic() + seconds + _GRACE, _start(work, sender, seconds)
    try:
        sender.close()
        while not receiver.poll(min(max(0, deadline - time.monotonic()), _LONGEST_WAIT)):
            if time.monotonic() >= deadline:
                raise OutOfTime(f"the limit of {seconds:g} seconds ran out")
        result, error, cause = pickle.loads(receiver.recv_bytes())
    except EOFError:
        raise OutOfTime(
            f"the work was aborted; it may need more than the limit of {MOST_MEMORY >> 30} GB"
        ) from None
    finally:
        stop()
        receiver.close()
    if isinstance(error, MemoryError):
        raise OutOfTime(f"the work needs more than the limit of {MOST_MEMORY >> 30} GB")
    if error is not None:
        raise error from cause
    return result  # type: ignore[no-any-return]


def _start(work: Callable[[], Any], sender: Any, seconds: float) -> Callable[[], None]:
    """Start the process, and give the function that ends it."""
    import cloudpickle

    if not hasattr(os, "fork"):
        process = multiprocessing.get_context("spawn").Process(
            target=_unpack, args=(cloudpickle.dumps(work), sender)
        )
        process.start()
        return process.kill
    _flush()
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore", DeprecationWarning
        )  # about other threads, whose locks the work avoids
        child = os.fork()
    if child == 0:
        try:
            _restrain(seconds)
            _report(work, sender)
        finally:
            os._exit(0)

    def stop() -> None:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)

    return stop


def _restrain(seconds: float) -> None:
    """Bound the memory, and see that the process ends even if its parent is killed."""
    import resource

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(min(math.ceil(seconds + 2 * _GRACE), 2**30))
    with suppress(OSError, ValueError):  # Only Linux tells the size and holds the limit.
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or used + MOST_MEMORY < soft:
            resource.setrlimit(resource.RLIMIT_AS, (used + MOST_MEMORY, hard))


def _unpack(payload: bytes, sender: Any) -> None:
    _report(pickle.loads(payload), sender)


def _report(work: Callable[[], Any], sender: Any) -> None:
    import cloudpickle

    try:
        message = cloudpickle.dumps((work(), None, None))
    except BaseException as error:
        message = _packed(error)
    _flush()
    sender.send_bytes(message)


def _packed(error: BaseException) -> bytes:
    """As much of an exception as survives the journey. Its cause is the user's, and may not."""
    import cloudpickle

    # Once Dask is imported, a pickle of an exception includes the whole chain.
    cause, error.__cause__, error.__context__ = error.__cause__, None, None
    for attempt in (error, cause), (error, None):
        with suppress(Exception):
            message: bytes = cloudpickle.dumps((None, *attempt))
            pickle.loads(message)
            return message
    return pickle.dumps((None, RuntimeError(repr(error)), None))


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()
