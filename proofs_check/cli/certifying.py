"""The folder behind --certificates."""

import re
from pathlib import Path

from exactattn.errors import InputError
from proofs_check.certificates import Certificate
from proofs_check.checker.documents import read
from proofs_check.checker.limits import Malformed
from proofs_check.cli.resuming import make_folder

_LONGEST_NAME = 60


class CertificateFolder:
    """Certificates go in the folder itself; notes of results that can only be replayed go in replay/.

    So `verify DIR/*.json` passes exactly when everything that can be recomputed is valid.
    """

    def __init__(self, path: Path) -> None:
        self._path = make_folder(path)
        self._names: set[str] = set()
        self._replays = 0

    def save(self, name: str, made: Certificate) -> str:
        claim, name = name, re.sub(r"[^\w.-]|^\.", "_", name)[:_LONGEST_NAME]
        while name.lower() in self._names:  # two files may each have a claim of this name
            name += "_"
        self._names.add(name.lower())
        recomputable, replay = self._path / f"{name}.json", self._path / "replay" / f"{name}.json"
        is_replay = made.document["kind"] == "replay"
        target, stale = (replay, recomputable) if is_replay else (recomputable, replay)
        if target.exists() and not _is_from_a_run(target, claim):
            raise InputError(
                f"{target} was not written by a run, and was left untouched; choose another folder"
            )
        make_folder(target.parent)
        made.save(target)
        if _is_from_a_run(stale, claim):
            stale.unlink()
        self._replays += is_replay
        return str(target)

    def summary(self) -> str:
        count = len(self._names) - self._replays
        text = f"{count} certificate{'s' * (count != 1)} in {self._path}"
        notes = f"; {self._replays} more in {self._path / 'replay'} can only be replayed"
        return text + notes * bool(self._replays) + "."


def _is_from_a_run(path: Path, claim: str) -> bool:
    """A run labels its files with the claim's name, source and verdict."""
    try:
        document = read(path)
    except Malformed:
        return False
    return isinstance(document, dict) and bool(
        re.fullmatch(rf"{re.escape(claim)} \(.*\): \w+", str(document.get("label")), re.DOTALL)
    )


def certificate_files(paths: list[Path]) -> list[Path]:
    """The files that a command is given, with each folder standing for the certificates in it."""
    files = []
    for path in paths:
        found = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"the folder {path} holds no .json file")
        files += found
    return files
