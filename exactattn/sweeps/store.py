"""Finished results on disk: a header line, then one checksummed line of JSON a result, only ever appended."""

import contextlib
import json
import os
import threading
import zlib
from pathlib import Path
from typing import Any

from exactattn._limits import describe
from exactattn.errors import ExactAttnError, InputError
from exactattn.sweeps.codec import MALFORMED, decode, encode
from exactattn.sweeps.errors import TooDeep

FORMAT = 1
_HEADER = json.dumps({"format": FORMAT, "kind": "sweep-store"}).encode() + b"\n"
MISSING: Any = object()


class Store:
    """A map from keys to results. A damaged line counts as work not done; other sweeps' lines are kept."""

    def __init__(self, path: Any) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"store must be the path of a file, not {describe(path)}")
        self._path = Path(path, "sweep.store") if os.path.isdir(path) else Path(path)
        self._lock = threading.Lock()
        self._offsets: dict[str, int] = {}
        self._written: set[str] = set()
        try:
            if self._path.exists() and not self._path.is_file():
                raise InputError(f"the store {self._path} must be an ordinary file")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("a+b")
        except OSError as error:
            raise InputError(f"cannot open the store {self._path}: {error.strerror}") from None
        try:
            self._index()
        except BaseException:
            self._file.close()
            raise

    def _index(self) -> None:
        self._file.seek(0)
        header = self._file.readline(1000)
        if header != _HEADER and _HEADER.startswith(header):  # new, or torn within the header
            self._append(_HEADER[len(header) :])
            return
        self._check_header(header)
        offset = len(header)
        for line in self._file:
            if _intact(line):
                self._offsets[line.split(b" ", 2)[1].decode(errors="replace")] = offset
            offset += len(line)

    def _check_header(self, line: bytes) -> None:
        try:
            header = json.loads(line)
        except (ValueError, RecursionError):
            header = None
        if not isinstance(header, dict) or header.get("kind") != "sweep-store":
            raise InputError(f"{self._path} is not a sweep store, and was left untouched")
        if header.get("format") != FORMAT:
            raise InputError(
                f"{self._path} has format {describe(header.get('format'))}; we read format {FORMAT}"
            )

    def get(self, key: str) -> Any:
        """The result that an earlier run stored under `key`, or MISSING."""
        if key not in self._offsets:
            return MISSING
        with self._lock:
            self._file.seek(self._offsets[key])
            line = self._file.readline()
        try:
            return decode(json.loads(line.split(b" ", 2)[2]))
        except (*MALFORMED, ExactAttnError):
            return MISSING

    def put(self, key: str, result: Any) -> None:
        with self._lock:
            if key not in self._written and not self._file.closed:
                try:
                    body = f"{key} {json.dumps(encode(result), separators=(',', ':'))}".encode()
                except RecursionError:
                    raise TooDeep("the result is nested too deeply to be stored") from None
                self._append(self._line_break() + b"%08x %s\n" % (zlib.crc32(body), body))
                self._written.add(key)

    def _line_break(self) -> bytes:
        """Ends a line that a killed writer left unfinished, so that it cannot spoil the next."""
        self._file.seek(-1, os.SEEK_END)
        return b"" if self._file.read(1) == b"\n" else b"\n"

    def _append(self, data: bytes) -> None:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise InputError(f"cannot write to the store {self._path}: {error.strerror}") from None

    def close(self) -> None:
        with self._lock, contextlib.suppress(OSError):  # a failed write has been reported already
            self._file.close()


def _intact(line: bytes) -> bool:
    checksum, _, body = line.rstrip(b"\r\n").partition(b" ")
    return b" " in body and checksum == b"%08x" % zlib.crc32(body)
