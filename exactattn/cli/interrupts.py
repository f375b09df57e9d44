"""Ending a command on Ctrl-C even inside a long call to flint, during which Python sees no signal."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from exactattn.cli.running import Status

_GRACE_SECONDS = 1.5
_PR_SET_PDEATHSIG = 1  # of <linux/prctl.h>


def exit_with(work: Callable[[], int], name: str) -> NoReturn:
    """Run `work` and exit with its status. After Ctrl-C it has a moment to clean up, and is then killed.

    The work runs in a forked process, and this one only waits. Forking is safe on Linux alone.
    """
    if sys.platform != "linux" or signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        sys.exit(work())
    if worker := os.fork():
        _wait_for(worker, name)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # The work never outlives the command.
    signal.signal(signal.SIGINT, _interrupt_once)
    sys.exit(work())


def _interrupt_once(*_: Any) -> NoReturn:
    """One Ctrl-C arrives twice, from the terminal and from the waiting process."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def _wait_for(worker: int, name: str) -> NoReturn:
    interrupted = False

    def pass_on(number: int, _: Any) -> None:
        nonlocal interrupted
        os.kill(worker, number)
        if number == signal.SIGINT and not interrupted:
            interrupted = True
            signal.setitimer(signal.ITIMER_REAL, _GRACE_SECONDS)

    signal.signal(signal.SIGALRM, lambda *_: os.kill(worker, signal.SIGKILL))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, pass_on)
    # The worker is left unreaped, so that a late signal cannot reach another process of its number.
    ending = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert ending  # Only WNOHANG gives None.
    signal.setitimer(signal.ITIMER_REAL, 0)
    if ending.si_code == os.CLD_EXITED:
        status = ending.si_status
    elif interrupted:
        print(f"{name}: interrupted", file=sys.stderr, flush=True)
        status = Status.INTERRUPTED
    else:
        if ending.si_status != signal.SIGKILL:
            signal.signal(ending.si_status, signal.SIG_DFL)
        signal.raise_signal(ending.si_status)
        status = 128 + ending.si_status
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.waitpid(worker, 0)
    os._exit(status)  # The worker has run the exit handlers, and has flushed what was to be printed.
