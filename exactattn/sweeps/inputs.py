"""What running work reads from outside the process, and whether that is still the same.

Python's audit events show each file that is opened. Work may keep in memory what it read for an earlier
task, so a result rests on all that its process has read since the sweep began. Each `Record` therefore lists
only what is new, and names the record before it.
"""

import hashlib
import inspect
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from exactattn.sweeps.origin import is_installed, is_users, source_file, users_modules

Input = tuple[str, str, str]  # its kind, its name and its state
_UNKNOWN = "unknown"  # a state that equals no other, itself included
_OUT_OF_SIGHT = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "builtins.input"}
_OUT_OF_SIGHT |= {"socket.connect", "socket.sendto", "sqlite3.connect"}
_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "os.mkdir", "exec", *_OUT_OF_SIGHT})

_watching: list["Recorder"] = []
_inside_hook = threading.local()


class Record(NamedTuple):
    previous: str
    inputs: tuple[Input, ...]

    @property
    def key(self) -> str:
        """Empty if nothing has been read."""
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest() if self.inputs else ""

    def still_holds(self) -> bool:
        return all(state != _UNKNOWN and _state(kind, name) == state for kind, name, state in self.inputs)


def file_state(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device, which reading would drain
        return _UNKNOWN
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return "absent"


def _state(kind: str, name: str) -> str:
    if kind == "file":
        return file_state(name)
    if kind == "module":
        return file_state(source_file(name) or "")
    if kind != "folder":
        return _UNKNOWN
    try:
        return hashlib.sha256(ascii(sorted(os.listdir(name))).encode()).hexdigest()
    except (OSError, ValueError):
        return "absent"


def note_unknown_input(cause: str) -> None:
    """Say that the work now running rests on something out of sight, so that it is never reused."""
    for recorder in _watching:
        recorder.note("other", cause)


class Recorder:
    """The inputs of one process's share of a sweep."""

    def __init__(self) -> None:
        self._record = Record("", ())
        self._fresh: list[Input] = []
        self._stamps: dict[tuple[str, str], object] = {}
        self._written: set[str] = set()
        self._created: set[str] = set()
        self._bystanders: set[int | None] = set()
        self._folder, self._module_count = os.getcwd(), 0

    @contextmanager
    def watching(self, named_files: Iterable[str]) -> Iterator[None]:
        """Record what the block reads. Compiled code may read `named_files`, so they count unless written."""
        _install_hook()
        self._note_modules()
        named = [path for path in named_files if os.path.abspath(path) not in self._written]
        states = [("file", path, file_state(path)) for path in named if self._is_news("file", path)]
        self._created = set()
        self._bystanders = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)
            self._fresh += [item for item in states if os.path.abspath(item[1]) not in self._written]
            self._note_modules()

    def record(self) -> Record:
        """The latest record, which covers all that has been read so far."""
        if self._fresh:
            self._record, self._fresh = Record(self._record.key, tuple(self._fresh)), []
        return self._record

    def note(self, kind: str, name: str) -> None:
        if self._is_news(kind, name):
            self._fresh.append((kind, name, _state(kind, name)))

    def _is_news(self, kind: str, name: str) -> bool:
        """False if it was seen before and has not been touched since, which saves reading it again."""
        stamp: object = None
        if kind in ("file", "folder"):
            with suppress(OSError, ValueError):
                status = os.stat(name)
                stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        known, self._stamps[kind, name] = self._stamps.get((kind, name), _UNKNOWN), stamp
        return known != stamp

    def _note_modules(self) -> None:
        if self._module_count != len(sys.modules):
            self._module_count = len(sys.modules)
            for name in sorted(users_modules()):
                self.note("module", name)

    def _see(self, event: str, arguments: tuple[Any, ...]) -> None:
        if threading.get_ident() in self._bystanders:
            return
        if event in _OUT_OF_SIGHT:
            self.note("other", event)
            return
        target = getattr(arguments[0], "co_filename", "<") if event == "exec" else arguments[0]
        if isinstance(target, int):  # an open file, whose opening was seen
            return
        given = os.fsdecode(target or ".")
        path = os.path.abspath(given)
        if given.startswith("<") or is_installed(path) or path in self._created or path == os.devnull:
            return
        # A relative path stays so, since a rerun in another folder reads that folder's file.
        name = given if os.getcwd() == self._folder else path
        flags = arguments[2] if event == "open" else 0
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        if event == "os.mkdir":
            self._created.update([] if os.path.exists(path) else [path])
        elif flags & (os.O_TRUNC | os.O_EXCL):
            self._created.add(path)
        elif event in ("os.listdir", "os.scandir"):
            self.note("folder", name)
        elif not flags & os.O_WRONLY and not os.path.isdir(path):
            self.note("file", name)


@cache
def _install_hook() -> None:
    sys.addaudithook(_hook)  # It cannot be removed, so it waits until a store needs it.


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _watching or getattr(_inside_hook, "now", False):
        return
    _inside_hook.now = True
    try:
        frame = inspect.currentframe()
        if not _is_housekeeping(event, arguments, frame and frame.f_back):
            for recorder in _watching:
                recorder._see(event, arguments)
    finally:
        _inside_hook.now = False


def _is_housekeeping(event: str, arguments: tuple[Any, ...], frame: FrameType | None) -> bool:
    """Whether Python is looking for a module, or a library is setting itself up."""
    is_search = event == "os.listdir" or (event == "open" and str(arguments[0]).endswith(".pyc"))
    if is_search and _home(frame).startswith("importlib"):
        return True
    while frame is not None and not is_users(_home(frame)):
        if frame.f_code.co_name == "<module>":
            return True
        if _home(frame) == "exactattn.sweeps.running":  # where the task began
            return False
        frame = frame.f_back
    return False


def _home(frame: FrameType | None) -> str:
    return "" if frame is None else str(frame.f_globals.get("__name__", ""))
