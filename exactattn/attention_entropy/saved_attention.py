"""Attention that a user saved from any model: arrays named PROBLEM-CONDITION, in an .npz file or a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from exactattn._limits import describe
from exactattn.attention_entropy.contrasts import Entropies
from exactattn.errors import InputError
from exactattn.files.arrays import Archive, is_numpy
from exactattn.files.sources import naming, read_bytes

FORMAT = 1


def holds_arrays(path: Path) -> bool:
    """Whether the path means saved attention, rather than a model."""
    if os.path.isdir(path):
        return not (path / "config.json").exists() and any(path.glob("*.npy"))
    return path.suffix.lower() == ".npz"


def read_entropies(path: Path, *, precision: str | None = None) -> Entropies:
    """The entropies of a saved study. A folder's arrays are read one at a time, so it may be any size."""
    with naming(path):
        return Entropies.of(_labelled(path), precision=precision)


def _labelled(path: Path) -> Iterator[tuple[str, str, NDArray[Any]]]:
    for name, array in _arrays(path):
        if name == "format":
            if array.tolist() != FORMAT:
                raise InputError(
                    f"its format is {describe(array.tolist())}; this release reads format {FORMAT}"
                )
            continue
        problem, _, condition = name.rpartition("-")
        if not problem:
            raise InputError(f"the array {describe(name)} must be named PROBLEM-CONDITION, as in 0-solution")
        yield problem, condition, array


def _arrays(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    if not path.is_dir():
        archive = _open(path)
        yield from ((name, archive.array(name)) for name in archive.names)
        return
    for file in sorted(path.glob("[!.]*.npy")):
        with naming(file.name):
            array = read_array(file)
        yield file.stem, array


def read_array(path: Path) -> NDArray[Any]:
    archive = _open(path)
    if len(archive.names) > 1:
        raise InputError("this is an archive of several arrays; give it a name that ends in .npz")
    return archive.array(archive.names[0])


def _open(path: Path) -> Archive:
    data = read_bytes(path)
    if not is_numpy(data):
        raise InputError("this is not a NumPy file; write attention with numpy.save or numpy.savez")
    return Archive(data)
