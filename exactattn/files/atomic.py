"""Writing a file so that it holds either its old contents or all of the new ones."""

import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from exactattn.errors import InputError
from exactattn.files.inputs import refuse_an_input
from exactattn.files.sources import PathLike, as_path


def check_writable(path: PathLike) -> Path:
    """Refuse, before any long work, a path that could not be written afterwards."""
    given = as_path(path)
    refuse_an_input(given)
    try:
        if given.is_dir():
            raise InputError(f"cannot write {given}: it is a folder")
        if given.exists() and not os.access(given, os.W_OK):
            raise InputError(f"cannot write {given}: it is read-only")
        if not _is_stream(given):
            folder = Path(os.path.realpath(given)).parent
            if not folder.is_dir():
                raise InputError(f"cannot write {given}: there is no folder {folder}")
            if not os.access(folder, os.W_OK):
                raise InputError(f"cannot write {given}: its folder is read-only")
    except OSError as error:
        raise InputError(f"cannot write {given}: {error.strerror}") from error
    return given


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """A binary stream whose contents replace `path` only if the block ends without an error."""
    given = check_writable(path)
    try:
        with given.open("wb") if _is_stream(given) else _replacing(Path(os.path.realpath(given))) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {given}: {error.strerror or error}") from error


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_writer(path) as stream:
        # Python's strings may hold the halves of a letter, as JSON escapes it. UTF-16 joins them.
        stream.write(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode())


def _is_stream(path: Path) -> bool:
    """A pipe or a device must be written to, never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    # The contents gather in a file without a name, which vanishes however the process ends.
    with tempfile.TemporaryFile(dir=target.parent) as contents:
        yield contents
        refuse_an_input(target)  # The block may have read it.
        contents.seek(0)
        # Unlike tempfile's, this draft gets the permissions of an ordinary new file.
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        with _removed_at_the_end(draft):
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                shutil.copyfileobj(contents, stream)
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, target)


@contextmanager
def _removed_at_the_end(draft: Path) -> Iterator[None]:
    """Also if SIGTERM ends the process, which runs no `finally`. Only the main thread can catch that."""

    def terminate(*_: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    fatal = signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if catching := fatal and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        draft.unlink(missing_ok=True)
        if catching:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
