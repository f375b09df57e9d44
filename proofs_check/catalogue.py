"""The registry of catalogue claims: where each comes from, and what a check of it must find."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from exactattn._limits import describe
from exactattn.errors import InputError

if TYPE_CHECKING:
    from proofs_check import Claim, Result
    from proofs_check.certificates import Certificate

_PACKAGE = "proofs_check.claims"
_ENTRIES = "__catalogue__"
_EXPECTABLE = ("proved", "exhausted", "sampled", "refuted")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@dataclass(frozen=True)
class Entry:
    """A claim with its place in a catalogue. `expected` is None for a user's plain claim."""

    claim: Claim
    name: str
    group: str
    source: str
    statement: str
    formula: str = ""
    expected: str | None = None
    neighbour_of: tuple[str, ...] = ()
    budget: int | None = None
    deep: Mapping[str, Any] = field(default_factory=dict)
    deep_budget: int | None = None
    deep_only: bool = False
    certificate: Callable[..., Certificate] | None = None

    def check(self, *, deep: bool = False, **options: Any) -> Result:
        """Check the claim at its default or its deep size; `options` are those of `proofs_check.check`."""
        from proofs_check import check

        claim = self.claim.over(**self.deep) if deep and self.deep else self.claim
        options.setdefault("budget", (deep and self.deep_budget) or self.budget)
        return check(claim, **options)


def entry(
    name: str,
    *,
    source: str,
    formula: str = "",
    expected: str | None = None,
    neighbour_of: str | Sequence[str] = (),
    statement: str | None = None,
    budget: int | None = None,
    deep: Mapping[str, Any] | None = None,
    deep_budget: int | None = None,
    deep_only: bool = False,
    certificate: Callable[..., Certificate] | None = None,
) -> Callable[[Claim], Claim]:
    """A decorator that lists a claim in its module's group, and returns the claim unchanged.

    `formula` is LaTeX; `statement` defaults to the docstring. A false claim names in `neighbour_of` the true
    ones that it lies next to, and is then expected to be refuted. Under `--deep`, the spaces in `deep` and
    `deep_budget` replace the usual ones. `certificate` is called with the witness as keyword arguments, or
    with none if the claim holds.
    """
    namespace = sys._getframe(1).f_globals
    neighbours = (neighbour_of,) if isinstance(neighbour_of, str) else tuple(neighbour_of)
    expected = "refuted" if neighbours and expected is None else expected
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(f"an entry's name is made of letters, digits and . _ -, unlike {describe(name)}")
    for key, text in {"source": source, "formula": formula, "statement": statement or ""}.items():
        if not isinstance(text, str):
            raise InputError(f"{name}: {key} must be text, not {describe(text)}")
    if expected not in _EXPECTABLE or (neighbours and expected != "refuted"):
        allowed = "refuted" if neighbours else ", ".join(_EXPECTABLE)
        raise InputError(f"{name}: expected must be one of: {allowed}; not {describe(expected)}")

    def register(claim: Claim) -> Claim:
        if not hasattr(claim, "spaces"):
            raise InputError(f"{name}: @entry goes above @claim, and got {describe(claim)}")
        listed = Entry(
            claim=claim,
            name=name,
            group=_group(namespace["__name__"]),
            source=source,
            statement=" ".join((statement or claim.statement or "").split()),
            formula=formula,
            expected=str(expected),
            neighbour_of=neighbours,
            budget=budget,
            deep=dict(deep or {}),
            deep_budget=deep_budget,
            deep_only=deep_only,
            certificate=certificate,
        )
        namespace.setdefault(_ENTRIES, []).append(listed)
        return claim

    return register


def entries_of(module: Any) -> list[Entry]:
    """What `entry` listed in a module, in order."""
    return list(vars(module).get(_ENTRIES, []))


def groups() -> list[str]:
    """The names of the catalogue's groups, without importing them."""
    return sorted(_modules())


def _group(module_name: str) -> str:
    parts = module_name.removeprefix(f"{_PACKAGE}.").split(".")
    return "-".join(dict.fromkeys(parts)).replace("_", "-")  # parity.parity is plain "parity"


@cache
def _modules() -> dict[str, str]:
    """The name of each group's module."""
    found = pkgutil.walk_packages(importlib.import_module(_PACKAGE).__path__, f"{_PACKAGE}.")
    return {_group(name): name for _, name, is_folder in found if not is_folder and "._" not in name}


def _module(group: str) -> Any:
    name = _modules().get(group.replace("_", "-"))
    if name is None:
        raise InputError(f"the catalogue has no group named {describe(group)}")
    return importlib.import_module(name)


def title(group: str) -> str:
    return (inspect.getdoc(_module(group)) or group).splitlines()[0].rstrip(".")


def entries(*chosen: str) -> list[Entry]:
    """The entries of the chosen groups, or of the whole catalogue."""
    return [listed for group in chosen or groups() for listed in entries_of(_module(group))]


def markdown() -> str:
    """The catalogue as Markdown: a heading and a table for each group."""
    lines = []
    for group in groups():
        if not entries(group):
            continue
        lines += [f"## {title(group)}", "", f"`proofs-check run {group}`", ""]
        lines += ["| Name | Source | Statement | Verdict |", "|---|---|---|---|"]
        for listed in entries(group):
            verdict = f"{listed.expected}{', with `--deep`' if listed.deep_only else ''}"
            if listed.neighbour_of:
                verdict += "; neighbour of " + ", ".join(f"`{name}`" for name in listed.neighbour_of)
            lines.append(
                f"| `{listed.name}` | {_cell(listed.source)} | {_cell(listed.statement)} | {verdict} |"
            )
        lines.append("")
    return "\n".join(lines)


def _cell(text: str) -> str:
    return re.sub(r"([\\|*_`\[\]])", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")
