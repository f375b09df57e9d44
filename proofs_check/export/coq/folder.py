"""The folder that `make` compiles: the library, a file for each certificate, and a Makefile."""

from __future__ import annotations

import re
from collections.abc import Collection
from importlib import resources
from pathlib import Path

from exactattn.errors import InputError
from exactattn.files.atomic import check_writable, write_text
from proofs_check.export.coq.theorems import ALARMING, RESERVED

LIBRARY = ("Definitions", "Signs", "Ring", "Functions", "Sums", "Logic", "Calculus", "Boxes")
MARK = "Written by proofs-check export, which may write it again."
LONGEST_NAME = 80

MAKEFILE = """\
# `make` has Coq check every claim. `make assumptions` also lists the axioms that they rest on.
COQC = coqc -q -noglob -w none -Q library Exactattn -Q claims Claims
INSTALL = On Debian 12: apt-get install --no-install-recommends coq libcoq-interval
CLAIMS ={claims}

all: $(CLAIMS)
\t@echo "Coq accepts every claim."

assumptions: $(CLAIMS)
\t$(COQC) Assumptions.v

# A failed coqc would leave an older result in place.
%.vo: %.v | coq
\t@rm -f $@
\t$(COQC) $<

coq:
\t@command -v coqc >/dev/null || {{ echo "Coq is not installed. $(INSTALL)" >&2; exit 1; }}

.PHONY: all assumptions coq

{dependencies}
"""


def module_name(stem: str, taken: Collection[str]) -> str:
    """A name that suits Coq, make and any file system, and differs from the taken ones in more than case."""
    base = "_".join(re.findall(r"[a-z0-9]+", stem.lower()))[:LONGEST_NAME]
    base = ALARMING.sub(r"\1_\2", base)
    base = base if base[:1].isalpha() and base not in RESERVED else f"claim_{base}".rstrip("_")
    names = (base if count == 1 else f"{base}_{count}" for count in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _needs(source: str) -> list[str]:
    lines = re.findall(r"^From Exactattn Require (?:Import )?(.*)\.$", source, re.MULTILINE)
    return [name for line in lines for name in line.split()]


def contents(claims: dict[str, str]) -> dict[str, str]:
    """The text of each file, given that of each claim's."""
    library = resources.files(__package__) / "library"
    sources = {f"library/{name}.v": (library / f"{name}.v").read_text("utf-8") for name in LIBRARY}
    sources |= {f"claims/{name}.v": source for name, source in claims.items()}
    makefile = MAKEFILE.format(
        claims="".join(f" \\\n  claims/{name}.vo" for name in claims),
        dependencies="\n".join(
            " ".join([f"{path}o:", *(f"library/{name}.vo" for name in _needs(source))])
            for path, source in sources.items()
        ),
    )
    # One question for all the theorems, since each walks the standard library again.
    theorems = [
        f"  let _ := Claims.{name}.{theorem} in\n"
        for name, source in claims.items()
        for theorem in re.findall(r"^Theorem (\w+)", source, re.MULTILINE)
    ]
    required = "".join(f"Require Claims.{name}.\n" for name in claims)
    sources["Assumptions.v"] = (
        f"{required}Definition all :=\n{''.join(theorems)}  tt.\nPrint Assumptions all.\n"
    )
    return {
        "Makefile": f"# {MARK}\n{makefile}",
        **{path: f"(* {MARK} *)\n{x}" for path, x in sources.items()},
    }


def check_folder(folder: Path, names: Collection[str] = ()) -> None:
    """Refuse if a file is in the way that no export wrote."""
    for path in (folder, folder / "library", folder / "claims"):
        if path.exists() and not path.is_dir():
            raise InputError(f"cannot write into {path}: it is not a folder")
    for path in (folder / name for name in contents(dict.fromkeys(names, ""))):
        if path.is_symlink() or (path.exists() and not _is_ours(path)):
            raise InputError(f"{path} is in the way, and no export wrote it; choose another folder")


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.readline(200)


def write_folder(folder: Path, claims: dict[str, str]) -> None:
    check_folder(folder, claims)
    files = {folder / name: text for name, text in contents(claims).items()}
    for path in files:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {path.parent}: {error.strerror}") from error
        check_writable(path)
    for path, text in files.items():
        if not path.exists() or path.read_bytes() != text.encode():  # Otherwise make would compile it again.
            write_text(path, text)
