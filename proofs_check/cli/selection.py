"""From the names on the command line to claims."""

import difflib
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from exactattn._limits import describe
from exactattn.cli.user_code import load_module
from exactattn.errors import InputError
from proofs_check import Claim, catalogue
from proofs_check.catalogue import Entry


class Selection(NamedTuple):
    """`extras` are the entries, by group and name, that only extend the full name of another."""

    entries: list[Entry]
    extras: frozenset[tuple[str, str]] = frozenset()


def select(names: Sequence[str], *, deep: bool) -> Selection:
    """The entries that `names` ask for, each once; the whole catalogue if there are none.

    An entry that is only for deep runs is left out of the others, unless it is asked for by its full name.
    """
    if not names:
        return Selection([entry for entry in catalogue.entries() if deep or not entry.deep_only])
    chosen: dict[tuple[str, str], Entry] = {}
    asked: set[tuple[str, str]] = set()
    files: dict[str, list[Entry]] = {}
    for name in names:
        path, _, wanted = name.rpartition(":") if ".py:" in name else (name, "", "")
        if path.endswith(".py"):
            if os.path.realpath(path) not in files:
                files[os.path.realpath(path)] = _from_file(path)
            found = files[os.path.realpath(path)]
            found = _matching(wanted, found, path, []) if wanted else found
        else:
            wanted, found = name, _from_catalogue(name)
        found = [entry for entry in found if deep or not entry.deep_only or entry.name == wanted] or found
        chosen.update({(entry.group, entry.name): entry for entry in found})
        exact = [entry for entry in found if _belongs(wanted, entry.name) and _belongs(entry.name, wanted)]
        is_group = not path.endswith(".py") and any(_belongs(group, name) for group in catalogue.groups())
        asked |= {(entry.group, entry.name) for entry in (found if is_group else exact or found)}
    return Selection(list(chosen.values()), frozenset(chosen.keys() - asked))


def is_users(entry: Entry) -> bool:
    return entry.group.endswith(".py")


def _belongs(name: str, family: str) -> bool:
    """lemma-4.1 takes in lemma-4.1-wrong-sign, but not lemma-4.10."""
    name, family = (text.lower().replace("_", "-") for text in (name, family))
    return name == family or name.startswith(f"{family}-")


def _from_catalogue(name: str) -> list[Entry]:
    if groups := [group for group in catalogue.groups() if _belongs(group, name)]:
        return catalogue.entries(*groups)
    return _matching(name, catalogue.entries(), "the catalogue", catalogue.groups())


def _matching(name: str, entries: list[Entry], place: str, other_names: list[str]) -> list[Entry]:
    if found := [entry for entry in entries if _belongs(entry.name, name)]:
        return found
    close = difflib.get_close_matches(name, [entry.name for entry in entries] + other_names, n=1)
    hint = f"did you mean {close[0]}?" if close else "`proofs-check list` shows the names"
    if os.path.exists(name):
        hint = "a file of claims must end in .py"
    raise InputError(f"{place} has no claim named {describe(name)}; {hint}")


def _from_file(path: str) -> list[Entry]:
    """The file's claims, in its order. Those that it merely imports are not its own."""
    module = load_module(path)
    listed = [replace(entry, group=path) for entry in catalogue.entries_of(module)]
    found: dict[int, list[Entry]] = {}
    for name, value in vars(module).items():
        if isinstance(value, Claim) and id(value) not in found:
            if own := [entry for entry in listed if entry.claim is value]:
                found[id(value)] = own
            elif not _is_imported(value, module.__name__):
                statement = " ".join(value.statement.split())
                found[id(value)] = [Entry(value, name, path, Path(path).name, statement)]
    entries = [entry for own in found.values() for entry in own]
    entries += [entry for entry in listed if id(entry.claim) not in found]
    if not entries:
        raise InputError(f"{path} defines no claim; decorate a function with @claim(x=SPACE, ...)")
    names = [entry.name for entry in entries]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{path} has two claims named {repeated}")
    return entries


def _is_imported(claim: Claim, module_name: str) -> bool:
    home = sys.modules.get(claim.__module__)
    return claim.__module__ != module_name and any(value is claim for value in vars(home or object).values())
